"""How far a build has come, and the table that ends it."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from earmark_builders.spine.stages.audit import doubts_file
from earmark_builders.spine.stages.release import ReleaseReceipt
from earmark_builders.spine.workspace import PlanRecord, Workspace
from earmark_manifests.tables import read_model


def overview(workspaces: Iterable[Workspace]) -> str:
    """Return the table, and under it a line on each release."""
    rows = [("Release", "Checks", "Files", "Size", "Manifest", "Report")]
    headlines = []
    for workspace in workspaces:
        has_page = workspace.config.report and workspace.page.exists()
        report = _shown(workspace.page if has_page else workspace.audit_report)
        # The last stage prunes every other assembly.
        for receipt in workspace.work.glob("assembly-*/**/release.json"):
            made = read_model(receipt, ReleaseReceipt)
            skipped = f", {made.skipped} not checked: incomplete" if made.skipped else ""
            figures = (
                f"{made.checks} passed{skipped}",
                f"{made.files:,}",
                f"{made.bytes / 1e6:,.1f} MB",
            )
            rows.append((_shown(workspace.release), *figures, made.manifest_sha256[:12], report))
            headlines.append(f"{workspace.name}: {made.headline}")
            headlines += [f"{workspace.name}: not checked: {gap}" for gap in made.gaps]
            if (doubts := doubts_file(workspace.audit_report)).exists():
                headlines.append(f"{workspace.name}: clips in doubt are listed in {_shown(doubts)}")
    return "\n".join([aligned(rows), "", *headlines])


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """Lay rows out in columns."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def progress(workspace: Workspace) -> tuple[int, int]:
    """Return how many jobs are done, and of how many. Shards are known once the plan is made."""
    work = workspace.work
    plan_receipt = work / workspace.plan_name / "plan-receipt.json"
    receipts = [*(work / name / "prepare.json" for name in workspace.prepared_names), plan_receipt]
    last_stages = 5 if workspace.is_extended else 3
    assembled = 0
    if plan_receipt.exists():
        plan = read_model(plan_receipt.with_name("plan.json"), PlanRecord)
        receipts += [work / name / "render.json" for name in workspace.shard_names(plan)]
        attempts = sorted(work.glob(f"{workspace.assembly_stem(plan)}-*"), key=os.path.getmtime)
        if attempts:
            folders = (attempts[-1], attempts[-1] / "extended")
            names = ("package.json", "audit.json", "release.json")
            assembled = sum((folder / name).exists() for folder in folders for name in names)
    return sum(map(Path.exists, receipts)) + assembled, len(receipts) + last_stages


def _shown(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
