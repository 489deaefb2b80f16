"""The table that ends a build: what was built, and where."""

from collections.abc import Iterable
from pathlib import Path

from builders.spine.stages.release import ReleaseReceipt
from builders.spine.workspace import Workspace
from manifests.tables import read_model


def overview(workspaces: Iterable[Workspace]) -> str:
    rows = [("Release", "Audit", "Files", "Size", "Manifest", "Folder")]
    headlines = []
    for workspace in workspaces:
        # The last stage prunes every other assembly.
        for receipt in workspace.work.glob("assembly-*/**/release.json"):
            made, folder = read_model(receipt, ReleaseReceipt), workspace.release
            shown = folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder
            figures = (f"{made.checks} passed", f"{made.files:,}", f"{made.bytes / 1e6:,.1f} MB")
            rows.append((workspace.name, *figures, made.manifest_sha256[:12], str(shown)))
            headlines.append(f"{workspace.name}: {made.headline}")
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return "\n".join([*lines, "", *headlines])
