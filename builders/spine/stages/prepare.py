"""Makes one shard of what a recipe's plan needs."""

from pathlib import Path
from typing import cast

from builders.spine.recipe import Preparation, Preparer
from builders.spine.workspace import FILES, Workspace
from manifests import receipts
from manifests.files import empty_folder
from manifests.hashing import digest_of
from manifests.tree import list_files
from schemas.config import deciding
from schemas.recipes import recipe_module


def run(workspace: Workspace, receipt: Path) -> None:
    folder = receipt.parent
    preparation = cast(Preparation, workspace.recipe.preparation)
    settings = workspace.config.select(preparation.settings)
    shard = int(folder.name.rpartition("-")[2])
    empty_folder(folder / FILES)
    preparer = cast(Preparer, recipe_module("builders", workspace.name, "prepare"))
    preparer.prepare(settings, shard, preparation.shards(settings), folder / FILES)
    made = receipts.identify(folder, [f"{FILES}/{path}" for path in list_files(folder / FILES)])
    taken = {"settings": digest_of(deciding(settings))}
    receipts.issue(receipt, "prepare", taken, made, {"files": len(made)})
