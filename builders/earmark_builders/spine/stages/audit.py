"""Audits the staged payload, stores the report in it, and seals it."""

import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from earmark_builders.spine.jobs import MESSAGE_PREFIX
from earmark_builders.spine.stages.package import STAGING
from earmark_builders.spine.workspace import Workspace
from earmark_manifests import receipts
from earmark_manifests.files import require_replaceable, write_json, write_text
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
from earmark_manifests.weights import MODEL_DIR
from earmark_schemas.errors import GateError, printable
from earmark_schemas.findings import WORDS, Finding, Report

Gate = Callable[[Sequence[Entry], Report, Mapping[str, Path]], None]
"""The audit. It takes the files, the report to fill, and the user's inputs."""
_DOUBTS_TITLE = "Clips in doubt"


def run(workspace: Workspace, receipt: Path, package_receipt: Path, *, gate: Gate) -> None:
    root = receipt.with_name(STAGING)
    packaged = receipts.read_receipt(package_receipt)
    payload = list_files(root) if root.is_dir() else []
    entries = describe_files(root, [path for path in payload if path not in (MANIFEST, REPORT)])
    actual = {f"{STAGING}/{entry.path}": entry.blake3 for entry in entries}
    receipts.require_same(package_receipt, packaged.outputs, actual)

    inputs = workspace.audit_inputs
    if model_dir := workspace.config.speech.model_dir:
        inputs[MODEL_DIR] = model_dir
    report = audit_and_seal(gate, root, entries, workspace.audit_report, inputs)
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
    _list_doubts(_take_doubts(report), doubts_file(report_file))
    skipped = [check for check in report.checks.values() if check.status == "skipped"]
    ok = not report.count("failed") and all(c.code == WORDS and c.gaps for c in skipped)
    record = report.as_json() | {"ok": ok, "payload_blake3": payload_digest(entries)}
    write_json(report_file, record)
    if not ok:
        shown = report.excerpt()
        raise GateError(
            f"the audit failed, so nothing was released; all findings are in {report_file}\n{shown}"
        )
    write_json(root / REPORT, record)
    write_manifest(root, [*entries, *describe_files(root, [REPORT])])
    if skipped:
        causes = [note for note in report.notes if note.startswith(WORDS)]
        for line in (f"the audit is incomplete: {WORDS}: {skipped[0].skip_reason}", *causes):
            print(f"{MESSAGE_PREFIX}note: {printable(line)}", file=sys.stderr)
    return report


def doubts_file(report_file: Path) -> Path:
    """Return where the clips in doubt are listed, if there are any."""
    return report_file.with_name(f"{report_file.stem.removesuffix('.audit')}.doubts.txt")


def _take_doubts(report: Report) -> list[Finding]:
    """What the listener doubts can differ between CPUs, and a release's bytes must not."""
    if not (check := report.checks.get(WORDS)):
        return []
    doubts = [finding for finding in check.findings if finding.severity == "note"]
    check.findings = [finding for finding in check.findings if finding.severity != "note"]
    del check.tally["note"]
    return doubts


def _list_doubts(doubts: Sequence[Finding], path: Path) -> None:
    require_replaceable(path, _DOUBTS_TITLE.encode())
    if not doubts:
        path.unlink(missing_ok=True)
        return
    heading = f"{_DOUBTS_TITLE}, worst first. Listen to them: the model may have misheard."
    lines = [printable(f"{doubt.path}: {doubt.message}") for doubt in doubts]
    write_text(path, "\n".join([heading, *lines, ""]))
