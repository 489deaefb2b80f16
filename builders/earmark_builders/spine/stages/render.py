"""Renders one shard of the plan."""

from pathlib import Path

from earmark_builders.spine.stages.plan import read_plan, task_file
from earmark_builders.spine.workspace import FILES, Workspace
from earmark_manifests import receipts
from earmark_manifests.files import empty_folder
from earmark_manifests.tables import read_rows, write_jsonl
from earmark_schemas.errors import GateError, first_few

RESULTS = "results.jsonl"


def run(workspace: Workspace, receipt: Path, plan_receipt: Path) -> None:
    folder, builder = receipt.parent, workspace.builder
    short_digest = folder.name.rpartition("-")[2]
    digest = next(task for task in read_plan(plan_receipt).tasks if task.startswith(short_digest))
    receipts.validate(plan_receipt, [task_file(digest)])
    tasks = read_rows(plan_receipt.parent / task_file(digest), builder.task)

    empty_folder(folder / FILES)
    results = list(
        builder.render(workspace.render_settings, tasks, folder / FILES, *workspace.prepared_files)
    )
    planned, rendered = [task.id for task in tasks], [result.id for result in results]
    if rendered != planned:
        odd = first_few(sorted({*planned} ^ {*rendered})) or "their order or number"
        raise GateError(f"{folder}: the rendered items differ from the planned ones ({odd})")

    write_jsonl(folder / RESULTS, results)
    made = receipts.file_digests(folder, [RESULTS]) | receipts.folder_digests(receipt, FILES)
    receipts.write_receipt(receipt, "render", {"tasks": digest}, made, {"items": len(results)})
