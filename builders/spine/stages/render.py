"""Renders one shard of the plan."""

from pathlib import Path
from typing import cast

from builders.spine.recipe import Renderer
from builders.spine.stages.plan import read_plan, task_file
from builders.spine.workspace import FILES, Workspace
from manifests import receipts
from manifests.files import empty_folder
from manifests.tables import read_rows, write_jsonl
from manifests.tree import list_files
from schemas.errors import GateError, first_few
from schemas.recipes import recipe_module

RESULTS = "results.jsonl"


def load_renderer(workspace: Workspace) -> Renderer:
    return cast(Renderer, recipe_module("builders", workspace.name, "render"))


def run(workspace: Workspace, receipt: Path, plan_receipt: Path) -> None:
    folder, renderer = receipt.parent, load_renderer(workspace)
    short_digest = folder.name.rpartition("-")[2]
    digest = next(task for task in read_plan(plan_receipt).tasks if task.startswith(short_digest))
    receipts.honour(plan_receipt, [task_file(digest)])
    tasks = read_rows(plan_receipt.parent / task_file(digest), renderer.Task)

    empty_folder(folder / FILES)
    results = list(renderer.render(workspace.render_settings, tasks, folder / FILES))
    planned, rendered = [task.id for task in tasks], [result.id for result in results]
    if rendered != planned:
        odd = first_few(sorted({*planned} ^ {*rendered})) or "their order or number"
        raise GateError(f"{folder}: the rendered items differ from the planned ones ({odd})")

    write_jsonl(folder / RESULTS, results)
    outputs = [RESULTS, *(f"{FILES}/{path}" for path in list_files(folder / FILES))]
    made = receipts.identify(folder, outputs)
    receipts.issue(receipt, "render", {"tasks": digest}, made, {"items": len(results)})
