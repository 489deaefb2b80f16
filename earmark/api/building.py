"""Building releases."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from earmark_schemas.findings import Report

if TYPE_CHECKING:
    pass


def build(
    settings: Mapping[str, object] | None = None,
    *,
    config_file: str | Path | None = None,
    cores: int | None = None,
    snakemake_args: Sequence[str] = (),
    verbose: bool = False,
) -> dict[str, Path]:
    """Build and audit releases, and return their folders by recipe. Keys may be dotted."""
    from earmark.runner import run_workflow
    from earmark_builders.spine.configuration import resolve_config

    config = resolve_config(settings or {}, Path(config_file) if config_file else None)
    return run_workflow(config, cores, snakemake_args, verbose=verbose)


def reproduce(
    release: str | Path,
    *,
    sample: int | None = None,
    seed: int = 0,
    inputs: Mapping[str, str | Path] | None = None,
) -> Report:
    """Rebuild a seeded sample of a release's items from its provenance, and compare the bytes.

    `inputs` has, by role, the files and folders of the user's that the release was built from.
    """
    from earmark.reproduction import reproduce_release

    paths = {role: Path(path).expanduser().resolve() for role, path in (inputs or {}).items()}
    return reproduce_release(Path(release), sample, seed, paths)


def extend_kw_asr(
    release: str | Path,
    out: str | Path,
    *,
    utterances: str | Path | None = None,
    base_proof: str | Path | None = None,
) -> Path:
    """Add KW-ASR to a DiSH-Bench base release, and return OUT/releases/dish-bench.

    A base that Earmark did not build needs `utterances`, a table of what its humans say.
    `base_proof` is a JSON record of the base's upload, to be archived with its manifest.
    """
    from earmark_recipes.dish_bench.extension import extend_release

    table, proof = (Path(file) if file else None for file in (utterances, base_proof))
    return extend_release(Path(release), Path(out), table, proof)


def export(release: str | Path, out: str | Path, *, sources: str | Path | None = None) -> Path:
    """Write an Omini-360 release's workspace with absolute paths, and return its folder."""
    from earmark_recipes.omini_360.export import export_workspace

    return export_workspace(Path(release), Path(out), Path(sources) if sources else None)
