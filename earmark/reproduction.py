"""`earmark reproduce`: builds a sample of a release's items again, and compares."""

import shutil
import tempfile
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

from earmark.runner import run_workflow
from earmark_audit.auditor import read_provenance
from earmark_audit.authorship import PROVENANCE
from earmark_audit.diff import describe_change, read_table
from earmark_audit.snapshot import Comparison, check_bytes, require_listing
from earmark_builders.spine import replay
from earmark_builders.spine.builder import Item
from earmark_builders.spine.workspace import Workspace
from earmark_manifests.hashing import digest_file
from earmark_manifests.manifest import manifest_digest
from earmark_manifests.progress import track
from earmark_manifests.tree import list_files
from earmark_schemas.errors import InputError
from earmark_schemas.findings import Check, Report
from earmark_schemas.provenance import Provenance

MIN_SAMPLE = 20
_LACKING = "is part of the rebuild, but not of the release"


def reproduce_release(
    root: Path, sample: int | None, seed: int, inputs: Mapping[str, Path]
) -> Report:
    report = Report(root)
    held = check_bytes(report, require_listing(root))
    if PROVENANCE not in held.readable:
        raise InputError(f"has no {PROVENANCE}, and only Earmark's releases can be rebuilt", root)
    provenance = read_provenance(root)
    # A new folder, so that nothing comes from a cache.
    with tempfile.TemporaryDirectory(prefix="earmark-") as scratch:
        workspace = replay.replay_workspace(provenance, root / PROVENANCE, inputs, Path(scratch))
        run_workflow(workspace.config, None, (), "plans")
        items = list(replay.planned_items(workspace))
        size = sample or max(workspace.shard_size, MIN_SAMPLE)
        chosen = replay.draw_sample(items, size, manifest_digest(root), seed)
        _compare_items(workspace, chosen, held, report, provenance.format_version)
        _compare_versions(provenance, workspace, report)
    report.notes.append(
        f"Rebuilt {len(chosen):,} of {len(items):,} items"
        + ("." if len(chosen) == len(items) else "; --sample takes more, and --seed others.")
    )
    if not report.ok and provenance.versions.get("earmark") != workspace.versions["earmark"]:
        report.notes.append(f"Versions may differ in content: {replay.install_advice(provenance)}.")
    elif not report.ok and not report["identity.version"].faults:
        report.notes.append(
            "Every recorded version matches this installation. So the release was changed after "
            "it was built, or was built on another kind of CPU."
        )
    return report


def _compare_items(
    workspace: Workspace,
    items: Sequence[Item],
    held: Comparison,
    report: Report,
    format_version: int,
) -> None:
    report.declare(["bytes.reproduced", "label.reproduced"])
    builder, files = workspace.builder, workspace.work / "sample"
    tables = cache(lambda path: read_table(report.root / path))
    results = builder.render(workspace.render_settings, items, files, *workspace.prepared_files)
    for result in track(results, "Rebuilding", len(items)):
        for path in list_files(files) if files.exists() else ():
            _compare_file(report.root, files, path, held, report["bytes.reproduced"])
        shutil.rmtree(files, ignore_errors=True)
        for path, row in builder.rows(result):
            with report["label.reproduced"].reading(path):
                if path not in held.readable:
                    raise InputError(_LACKING)
                # Format 2 added columns, which a release of format 1 cannot be held to.
                columns = set(tables(path).columns) if format_version == 1 else None
                cells = row.model_dump(mode="json", include=columns or None)
                if mismatch := tables(path).mismatch(cells):
                    raise InputError(f"from the release to the rebuild: {mismatch}")


def _compare_file(root: Path, files: Path, path: str, held: Comparison, check: Check) -> None:
    if path not in held.readable:
        check.expect(False, path, _LACKING)
    elif digest_file(root / path) == digest_file(files / path):
        check.examined += 1
    else:
        change = describe_change(root / path, files / path)
        check.expect(False, path, f"from the release to the rebuild: {change}")


def _compare_versions(provenance: Provenance, workspace: Workspace, report: Report) -> None:
    report.declare(["identity.version"], "warning")
    plan = replay.planned(workspace)
    recorded, now = (
        versions
        | {model.name: model.sha256 for model in source.models}
        | {record.role: record.blake3 for record in source.inputs}
        for versions, source in ((provenance.versions, provenance), (workspace.versions, plan))
    )
    for name in recorded | now:
        was, is_now = recorded.get(name, "absent"), now.get(name, "absent")
        message = f"{name} was {was} for the release, and is {is_now} here"
        report["identity.version"].expect(was == is_now, PROVENANCE, message)
