"""What an extension or a revision inherits must be unchanged."""

from collections.abc import Sequence

from earmark_audit.release import Release
from earmark_manifests.manifest import MANIFEST, REPORT, read_manifest, vouches_for
from earmark_manifests.tables import read_model
from earmark_recipes.dish_bench.check.reading import by_id, stream
from earmark_recipes.dish_bench.check.world import World
from earmark_recipes.dish_bench.schema import layout, rows
from earmark_schemas.errors import InputError
from earmark_schemas.findings import Report
from earmark_schemas.provenance import Provenance

UPLOAD_PROOF = f"{layout.ARCHIVE}upload_proof.json"


def check_base(release: Release, splits: Sequence[str], report: Report) -> None:
    """The archived manifest lists the base, and the archived report vouches for that list."""
    replaced = {*layout.REPLACED, *map(layout.index, splits)}
    check_inherited(release, {path: layout.ARCHIVE + path for path in replaced}, report)
    check = report["identity.base"]
    with check.reading(path := layout.ARCHIVE + REPORT):
        base = read_manifest(release.file(layout.ARCHIVE + MANIFEST).parent)
        if not vouches_for(release.file(path), base):
            raise InputError("does not vouch for the archived manifest")
    with check.reading(path := f"{layout.ARCHIVE}provenance.json"):
        own = {"exceptions"}
        before = read_model(release.file(path), Provenance).model_dump(exclude=own)
        same = before == release.provenance.model_dump(exclude=own)
        check.expect(same, "provenance.json", "differs from the base's in more than its exceptions")


def check_inherited(release: Release, moved: dict[str, str], report: Report) -> None:
    report.declare(["identity.base"])
    check = report["identity.base"]
    with check.reading(manifest := layout.ARCHIVE + MANIFEST):
        base = {e.path: e for e in read_manifest(release.file(manifest).parent)}
        for path, entry in base.items():
            now = release.files.get(moved.get(path, path))
            same = now is not None and (now.blake3, now.sha256) == (entry.blake3, entry.sha256)
            check.expect(same, moved.get(path, path), "is absent, or not the base release's file")
        known = {*base, *moved.values(), manifest, UPLOAD_PROOF}
        for path in release.files:
            if path not in known and not path.startswith(layout.KW_ASR):
                check.expect(False, path, "is neither the base release's nor the extension's")


def check_parent(
    release: Release, worlds: Sequence[World], is_revision: bool, report: Report
) -> None:
    if not is_revision and layout.MAPPING not in release.files:
        return
    report.declare(["identity.parent"])
    check, path = report["identity.parent"], layout.MAPPING
    mapping = by_id(stream(release, path, rows.Revision, report), "scene_id", path, report)
    whole = is_revision and mapping.keys() == {world.scene.scene_id for world in worlds}
    check.expect(whole, path, "must list each scene of a release that has a parent")
    parent = release.inputs.get("dish-bench.parent")
    originals = {entry.path: entry.sha256 for entry in read_manifest(parent)} if parent else None
    for world in worlds:
        if (row := mapping.get(world.scene.scene_id)) is None:
            continue
        now = {recording.recording_id: recording.sha256 for recording in world.recordings.values()}
        status = (
            "retained" if now == row.parent_sha256 else "rebuilt" if row.parent_sha256 else "added"
        )
        check.expect(row.status == status, path, f"{row.scene_id} is {status}, not {row.status}")
        for name in now if originals is not None else ():
            same = row.parent_sha256.get(name) == (originals or {}).get(
                layout.audio(world.split, name)
            )
            check.expect(same, path, f"misstates the parent's {name}")
