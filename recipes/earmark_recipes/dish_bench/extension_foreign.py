"""Adds KW-ASR to a base that Earmark did not build, and whose own labels it cannot audit."""

from dataclasses import replace
from pathlib import Path

from earmark_audit.snapshot import require_whole
from earmark_manifests.files import copy_file
from earmark_manifests.json_files import write_json
from earmark_manifests.manifest import MANIFEST, describe_files, write_manifest
from earmark_manifests.tree import list_files
from earmark_recipes.dish_bench.build.extend import empty_cases, write_extension
from earmark_recipes.dish_bench.build.keywords import Script
from earmark_recipes.dish_bench.build.questions import stage_of
from earmark_recipes.dish_bench.check.foreign_base import SPLIT, check_extension, read_foreign
from earmark_recipes.dish_bench.schema import layout
from earmark_recipes.dish_bench.schema.options import Quotas
from earmark_schemas.errors import GateError
from earmark_schemas.findings import Report

SEED = 0


def extend_foreign(base: Path, table: Path, root: Path, report_file: Path) -> None:
    """Write, audit and seal. The card, summary and index, whose form we do not know, stay."""
    require_whole(base)
    files = {entry.path: entry for entry in describe_files(base, list_files(base))}
    worlds = read_foreign(base, files, table)
    # Its manifest may lack BLAKE3, so ours is archived, and its own is kept beside the extension.
    for path in files:
        copy_file(base / path, root / (f"{layout.KW_ASR}base_{path}" if path == MANIFEST else path))
    write_manifest(root / layout.ARCHIVE, (e for e in files.values() if e.path != MANIFEST))
    stages = {
        name: replace(stage_of(w.scene, None, w.recordings.values()), views=list(w.views.values()))
        for name, w in worlds.items()
    }
    scripts = [Script.of(world.scene, world.sources) for world in worlds.values()]
    counts = write_extension(root, SPLIT, scripts, stages, Quotas(), SEED)
    summary = {"counts": dict(sorted(counts.items())), "exceptions": empty_cases(counts)}
    write_json(root / layout.KW_ASR / "summary.json", summary)

    entries, report = describe_files(root, list_files(root)), Report(root, strict=True)
    check_extension(entries, worlds, report)
    write_json(report_file, report.as_json())
    if not report.ok:
        raise GateError(
            f"the extension failed its audit, so nothing was released; see {report_file}"
        )
    write_manifest(root, entries)
