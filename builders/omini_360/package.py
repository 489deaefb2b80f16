"""Writes the tables of Omini-360, and their Parquet copies for `datasets`."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, get_args

from builders.omini_360.items import Result
from builders.omini_360.policy import start_of, target_of
from builders.omini_360.workspace import Tables, write_tables
from builders.spine.recipe import Package
from manifests.tables import write_jsonl, write_parquet
from schemas.omini_360 import Settings, layout
from schemas.omini_360.rows import SPLITS, Task


def package(settings: Settings, results: Sequence[Result], root: Path) -> Package:
    tables = Tables(
        episodes=[result.episode for result in results if result.episode],
        policy_rows=[row for result in results for row in result.policy_rows],
        aux_rows=[row for result in results for row in result.aux_rows],
        rejections=[row for result in results for row in result.rejections],
        dropped=[result.dropped for result in results if result.dropped],
    )
    write_tables(tables, root)
    assets = sorted((result.asset for result in results if result.asset), key=lambda a: a.path)
    write_jsonl(root / layout.ASSETS, assets)

    counts = Counter(f"episodes.{episode.split}.{episode.task}" for episode in tables.episodes)
    counts.update(f"policy.{row.split}.{row.supervision_kind}" for row in tables.policy_rows)
    counts.update(f"aux.{row.split}.rows" for row in tables.aux_rows)
    counts.update(
        f"aux.{split}.clips" for split, _ in {(r.split, r.clip_id) for r in tables.aux_rows}
    )
    tests = [episode for episode in tables.episodes if episode.split == "test"]
    procedural = settings.options.sources is None
    return Package(
        counts=counts,
        configs=_write_copies(tables, root),
        exceptions=_exceptions(counts, procedural),
        headline=(
            f"{len(tests):,} test episodes, {len(tables.policy_rows):,} policy rows, "
            f"{len(tables.aux_rows):,} auxiliary rows; {len(tables.dropped):,} source "
            f"trajectories dropped; {'procedural' if procedural else 'your'} sources"
        ),
        card={
            "options": settings.options,
            "procedural": procedural,
            "tasks": get_args(Task),
            "withheld": sum(not asset.included for asset in assets),
            "dropped": len(tables.dropped),
            "rejected": sorted(Counter(row.reason for row in tables.rejections).items()),
            "solved_at_start": sum(target_of(e).accepts(start_of(e)) for e in tests),
        },
    )


def _write_copies(tables: Tables, root: Path) -> dict[str, dict[str, str]]:
    """JSON Lines has no schema, and a reader that guesses one fails on a long run of nulls."""
    configs: dict[str, dict[str, str]] = {}
    by_config: dict[str, Sequence[Any]] = {
        "policy": tables.policy_rows,
        "episodes": tables.episodes,
        "auxiliary": tables.aux_rows,
        "public": tables.public_rows,
    }
    for config, rows in by_config.items():
        for split in SPLITS:
            if own := [row for row in rows if getattr(row, "split", "test") == split]:
                path = layout.PARQUET.format(config=config, split=split)
                write_parquet(root / path, own, type(own[0]))
                configs.setdefault(config, {})[split] = path
    return configs


def _exceptions(counts: Counter[str], procedural: bool) -> list[str]:
    own = ", ".join(f"{counts[f'episodes.test.{task}']:,}" for task in get_args(Task))
    exceptions = [
        "Upstream has 4,536 HOS, 716 sound_class, 1,076 duration and 1,076 order test episodes. "
        f"This release has {own}.",
        "Paths in rows are relative to the release's root, where upstream wants paths that "
        "resolve on the training machine. `earmark export` writes those.",
        "The expert, the recovery rows, the prompts and the auxiliary mixtures are our own.",
    ]
    if procedural:
        exceptions.append("Panoramas, sounds and source trajectories are procedural, not recorded.")
    return exceptions
