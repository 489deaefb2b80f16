"""Audits the staged payload, stores the report in it, and seals it."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from audit.auditor import audit_payload
from audit.findings import Report
from builders.spine.stages.package import STAGING
from builders.spine.workspace import Workspace
from manifests import receipts
from manifests.hashing import digest_file
from manifests.json_files import write_json
from manifests.manifest import (
    MANIFEST,
    REPORT,
    Entry,
    describe_files,
    payload_digest,
    write_manifest,
)
from manifests.tree import list_files
from schemas.errors import GateError


def run(workspace: Workspace, receipt: Path, package_receipt: Path) -> None:
    root = receipt.with_name(STAGING)
    packaged = receipts.read_receipt(package_receipt)
    payload = list_files(root) if root.is_dir() else []
    entries = describe_files(root, [path for path in payload if path not in (MANIFEST, REPORT)])
    actual = {f"{STAGING}/{entry.path}": entry.blake3 for entry in entries}
    receipts.require_same(package_receipt, packaged.outputs, actual)

    report = audit_and_seal(root, entries, workspace.audit_report, workspace.input_paths(None))
    receipts.issue(
        receipt,
        "audit",
        {"package": digest_file(package_receipt).blake3},
        receipts.identify(receipt.parent, [f"{STAGING}/{REPORT}", f"{STAGING}/{MANIFEST}"]),
        {"checks": report.count("passed")},
    )


def audit_and_seal(
    root: Path, entries: Sequence[Entry], report_file: Path, inputs: Mapping[str, Path]
) -> Report:
    """Payload, audit, report, manifest. `report_file` is written even if the audit fails."""
    report = Report(root, strict=True)
    audit_payload(entries, report, inputs)
    record = report.as_json() | {"payload_blake3": payload_digest(entries)}
    write_json(report_file, record)
    if not report.ok:
        shown = report.excerpt()
        raise GateError(
            f"the audit failed, so nothing was released; all findings are in {report_file}\n{shown}"
        )
    write_json(root / REPORT, record)
    write_manifest(root, [*entries, *describe_files(root, [REPORT])])
    return report
