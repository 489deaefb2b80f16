"""The table that ends a build: what was built, and where."""

from collections.abc import Iterable
from pathlib import Path

from earmark_builders.spine.stages.release import ReleaseReceipt
from earmark_builders.spine.workspace import Workspace
from earmark_manifests.tables import read_model


def overview(workspaces: Iterable[Workspace]) -> str:
    rows = [("Release", "Audit", "Files", "Size", "Manifest", "Folder")]
    headlines, pages = [], []
    for workspace in workspaces:
        # The last stage prunes every other assembly.
        for receipt in workspace.work.glob("assembly-*/**/release.json"):
            made, folder = read_model(receipt, ReleaseReceipt), _shown(workspace.release)
            figures = (f"{made.checks} passed", f"{made.files:,}", f"{made.bytes / 1e6:,.1f} MB")
            rows.append((workspace.name, *figures, made.manifest_sha256[:12], folder))
            headlines.append(f"{workspace.name}: {made.headline}")
            if workspace.config.report and workspace.page.exists():
                pages.append(f"Report: {_shown(workspace.page)}")
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return "\n".join([*lines, "", *headlines, "", *pages])


def _shown(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
