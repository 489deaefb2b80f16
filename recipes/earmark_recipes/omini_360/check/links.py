"""Ids, paths, and the agreement of rows that describe the same thing."""

from collections.abc import Iterator

from earmark_audit.common import check_same_rows, check_unique
from earmark_audit.release import Release
from earmark_manifests.tree import path_fault
from earmark_recipes.omini_360.check.contents import Contents
from earmark_recipes.omini_360.schema import Options, layout
from earmark_recipes.omini_360.schema.rows import (
    CLIP_S,
    AuxRow,
    CameraPose,
    Episode,
    PolicyRow,
    PublicRow,
)
from earmark_schemas.errors import first_few
from earmark_schemas.findings import Report

_INHERITED = ("task", "split", "scene", "clip_id", "instruction", "audio_path", "reference")


def check_links(release: Release, contents: Contents, options: Options, report: Report) -> None:
    ids = report["link.id"]
    check_unique(ids, layout.EPISODES["test"], (row.id for _, row in contents.episodes))
    check_unique(ids, layout.POLICY_TABLES["train"], (row.id for _, row in contents.policy))
    check_unique(ids, layout.AUX_TABLES["train"], (row.id for _, row in contents.auxiliary))
    check_unique(ids, layout.ASSETS, (asset.path for asset in contents.assets))
    _check_paths(release, contents, report)
    _check_episodes(contents, options, report)
    _check_public(release, contents, report)
    _check_copies(release, report)


def named_assets(contents: Contents) -> Iterator[tuple[str, Episode | PolicyRow | AuxRow, str]]:
    """Yield file, row and path for every source file that a row names."""
    for file, row in contents.split_rows:
        if isinstance(row, Episode):
            paths = [row.panorama, row.audio_path, *(c.dry_audio for c in row.label.candidates)]
        elif isinstance(row, PolicyRow):
            paths = [row.audio_path, *{view.panorama: None for view in row.observations}]
        else:
            paths = [candidate.dry_audio for candidate in row.candidates]
        yield from ((file, row, path) for path in paths if path)


def _check_paths(release: Release, contents: Contents, report: Report) -> None:
    check = report["link.path"]
    for asset in contents.assets:
        plain = asset.path.startswith(layout.SOURCES) and not path_fault(asset.path)
        check.expect(plain, layout.ASSETS, f"{asset.path!r} is not a plain path under sources/")
        held = asset.path in release.files
        check.expect(held == asset.included, asset.path, f"`included` is {asset.included}")
    media = {asset.path for asset in contents.assets if asset.kind != "record"}
    for file, row, path in named_assets(contents):
        check.expect(path in media, file, f"{row.id}: {path!r} is not in {layout.ASSETS}")
    for rejection in contents.rejections:
        known = rejection.dry_audio is None or rejection.dry_audio in media
        check.expect(known, layout.REJECTIONS, f"{rejection.dry_audio!r} is not in {layout.ASSETS}")
    for file, row in contents.auxiliary:
        held = row.audio_path in release.files
        in_place = f"{row.audio_path.rpartition('/')[0]}/" == layout.WAVEFORMS
        check.expect(held and in_place, file, f"{row.id}: no such waveform: {row.audio_path!r}")
    named = {asset.path for asset in contents.assets} | {
        r.audio_path for _, r in contents.auxiliary
    }
    for path in release.files:
        if path.startswith((layout.SOURCES, layout.WAVEFORMS)):
            check.expect(path in named, path, "no row names it")


def _check_episodes(contents: Contents, options: Options, report: Report) -> None:
    check, front = report["link.episode"], CameraPose(yaw=0, pitch=0)
    taught = {row.episode_id for _, row in contents.policy if row.supervision_kind == "expert"}
    for file, row in contents.episodes:
        heard_at = front if options.audio_heard_at == "front" else row.initial_pose
        message = f"{row.id}: its reference is not the {options.audio_heard_at}"
        check.expect(row.reference in (None, heard_at), file, message)
        check.expect(row.split == "test" or row.id in taught, file, f"{row.id}: has no expert rows")
    for file, step in contents.policy:
        episode = contents.episode_by_id.get(step.episode_id)
        if episode is None:
            check.expect(False, file, f"{step.id}: there is no episode {step.episode_id}")
            continue
        audible = episode.audio_path is not None
        agrees = {name: getattr(step, name) == getattr(episode, name) for name in _INHERITED} | {
            "observations": all(view.panorama == episode.panorama for view in step.observations),
            "dynamic": step.dynamic == audible,
            "audio_end_s": step.audio_end_s == (CLIP_S if audible else None),
        }
        wrong = [name for name, same in agrees.items() if not same]
        check.expect(not wrong, file, f"{step.id}: differs from its episode in {first_few(wrong)}")


def _check_public(release: Release, contents: Contents, report: Report) -> None:
    got = release.stream(layout.PUBLIC_TEST, PublicRow, report["schema.row"])
    public = (
        PublicRow(**{name: value for name, value in row if name in PublicRow.model_fields})
        for _, row in contents.episodes
        if row.split == "test"
    )
    check_same_rows(
        report["link.episode"], layout.PUBLIC_TEST, got, public, layout.EPISODES["test"]
    )


def _check_copies(release: Release, report: Report) -> None:
    check = report["link.copy"]
    for config, paths, model in (
        ("public", {"test": layout.PUBLIC_TEST}, PublicRow),
        ("episodes", layout.EPISODES, Episode),
        ("policy", layout.POLICY_TABLES, PolicyRow),
        ("auxiliary", layout.AUX_TABLES, AuxRow),
    ):
        for split, origin in paths.items():
            path = layout.PARQUET.format(config=config, split=split)
            got, due = release.stream(path, model, check), release.reread(origin, model)
            check_same_rows(check, path, got, due, origin)
