"""Builds an extension on the audited base. The result is audited in its turn."""

from pathlib import Path
from typing import Any, cast

from earmark_builders.spine.builder import Extension
from earmark_builders.spine.stages import release
from earmark_builders.spine.stages.package import HEADLINE, STAGING
from earmark_builders.spine.workspace import Workspace
from earmark_manifests import receipts
from earmark_manifests.files import empty_folder, link_file, write_text


def run(workspace: Workspace, receipt: Path, audit_receipt: Path) -> None:
    base, root = audit_receipt.with_name(STAGING), receipt.with_name(STAGING)
    manifest = release.audited_manifest(audit_receipt)
    if not release.matches_manifest(base, manifest):
        release.invalidate_assembly(audit_receipt)
    empty_folder(root)
    # Links save the copy of a whole release, and the base is deleted once this one is released.
    package = cast(Extension[Any], workspace.builder.extension).extend(
        workspace.settings, base, root, link_file
    )
    write_text(receipt.with_name(HEADLINE), package.headline)
    made = receipts.folder_digests(receipt, STAGING)
    receipts.write_receipt(receipt, "extend", {"base": manifest}, made, package.counts)
