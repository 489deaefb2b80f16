"""Audits the staged payload, stores the report in it, and seals it."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from earmark_builders.spine.stages.package import STAGING
from earmark_builders.spine.workspace import Workspace
from earmark_manifests import receipts
from earmark_manifests.files import write_json
from earmark_manifests.hashing import digest_file
from earmark_manifests.manifest import (
    MANIFEST,
    REPORT,
    Entry,
    describe_files,
    payload_digest,
    write_manifest,
)
from earmark_manifests.tree import list_files
from earmark_schemas.errors import GateError
from earmark_schemas.findings import Report

Gate = Callable[[Sequence[Entry], Report, Mapping[str, Path]], None]
"""The audit. It takes the files, the report to fill, and the user's inputs."""


def run(workspace: Workspace, receipt: Path, package_receipt: Path, *, gate: Gate) -> None:
    root = receipt.with_name(STAGING)
    packaged = receipts.read_receipt(package_receipt)
    payload = list_files(root) if root.is_dir() else []
    entries = describe_files(root, [path for path in payload if path not in (MANIFEST, REPORT)])
    actual = {f"{STAGING}/{entry.path}": entry.blake3 for entry in entries}
    receipts.require_same(package_receipt, packaged.outputs, actual)

    report = audit_and_seal(gate, root, entries, workspace.audit_report, workspace.audit_inputs)
    receipts.write_receipt(
        receipt,
        "audit",
        {"package": digest_file(package_receipt).blake3},
        receipts.file_digests(receipt.parent, [f"{STAGING}/{REPORT}", f"{STAGING}/{MANIFEST}"]),
        {"checks": report.count("passed")},
    )


def audit_and_seal(
    gate: Gate, root: Path, entries: Sequence[Entry], report_file: Path, inputs: Mapping[str, Path]
) -> Report:
    """Payload, audit, report, manifest. `report_file` is written even if the audit fails."""
    report = Report(root, strict=True)
    gate(entries, report, inputs)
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
