"""The audit that a release carries, accepted only for the very bytes that it examined."""

import re
from pathlib import Path

from pydantic import BaseModel, NonNegativeInt

from earmark_audit.page.verified import VerifiedRelease
from earmark_audit.snapshot import STALE_REPORT, check_bytes, require_listing
from earmark_manifests.manifest import REPORT, payload_digest
from earmark_schemas.errors import InputError
from earmark_schemas.findings import Check, Finding, Report, Status


class StoredCheck(BaseModel):
    code: str
    status: Status
    examined: NonNegativeInt
    reason: str = "the stored audit gives no reason"


class StoredAudit(BaseModel):
    ok: bool
    payload_blake3: str
    checks: list[StoredCheck]
    findings: list[Finding]
    not_applicable: dict[str, str] = {}


def recall_audit(root: Path) -> Report:
    """Verify the bytes, then add the stored checks if they speak of those bytes."""
    report = Report(root)
    compared = check_bytes(report, require_listing(root))
    report.declare(["bytes.stale_report"])
    with report["bytes.stale_report"].reading(REPORT):
        if REPORT not in compared.listed:
            raise InputError("is absent; leave out --stored-audit to run an audit")
        release = VerifiedRelease(root, {})
        stored = release.record(REPORT, StoredAudit)
        if not report.ok or stored.payload_blake3 != payload_digest(release.listed.values()):
            raise InputError(STALE_REPORT)
        failed = any(check.status == "failed" for check in stored.checks)
        failed |= any(finding.severity == "error" for finding in stored.findings)
        if failed or not stored.ok or not stored.checks:
            raise InputError("does not record an audit that passed")
        for check in stored.checks:
            report.checks.setdefault(check.code, _revived(check, stored.findings))
        report.not_applicable |= {
            code: why for code, why in stored.not_applicable.items() if code not in report.checks
        }
    return report


def _revived(stored: StoredCheck, findings: list[Finding]) -> Check:
    examined = stored.examined if stored.status == "passed" else 0
    check = Check(stored.code, "warning", examined, skip_reason=stored.reason)
    for finding in findings:
        if finding.code != stored.code:
            continue
        if not finding.path and (
            more := re.fullmatch(r"and (\d[\d,]{0,14}) more", finding.message)
        ):
            check.tally[finding.severity] += int(more[1].replace(",", ""))
        else:
            check.add(finding)
    check.faults = check.tally["warning"]
    return check
