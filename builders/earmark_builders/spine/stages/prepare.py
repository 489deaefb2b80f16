"""Makes one shard of what a recipe's plan needs."""

from pathlib import Path
from typing import cast

from earmark_builders.spine.builder import Preparation
from earmark_builders.spine.workspace import FILES, Workspace
from earmark_manifests import receipts
from earmark_manifests.files import empty_folder
from earmark_manifests.hashing import digest_of
from earmark_schemas.config import deciding


def run(workspace: Workspace, receipt: Path) -> None:
    folder = receipt.parent
    preparation = cast(Preparation, workspace.builder.preparation)
    settings = workspace.select(preparation.settings)
    shard = int(folder.name.rpartition("-")[2])
    empty_folder(folder / FILES)
    preparation.prepare(settings, shard, preparation.shards(settings), folder / FILES)
    made = receipts.folder_digests(receipt, FILES)
    taken = {"settings": digest_of(deciding(settings))}
    receipts.write_receipt(receipt, "prepare", taken, made, {"files": len(made)})
