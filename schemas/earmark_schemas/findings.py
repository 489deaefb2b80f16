"""Checks, what they found, and the report that lists both."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from earmark_schemas.errors import InputError, printable

Severity = Literal["error", "warning", "note"]
"""An error fails an audit. A warning fails it under --strict, which lists it as an error."""
Status = Literal["passed", "failed", "skipped"]
MAX_FINDINGS_A_CODE = 200
MAX_REASONS = 3
WORDS = "signal.words"
"""The one check that needs a model. A build may go without it, and stores none of its notes."""


@dataclass(frozen=True)
class Finding:
    """One thing that a check found. Paths count from the dataset's root."""

    code: str
    severity: Severity
    path: str
    message: str
    related: tuple[str, ...] = ()
    """The other files that it is about."""
    badness: float | None = None
    """Orders the findings of one code: higher is worse."""
    span_s: tuple[float, float] | None = None
    """Where in the recording to listen."""
    accepted: str | None = None
    """A contract's reason for accepting it, which made it a note."""

    def as_json(self) -> dict[str, Any]:
        """Return the fields that have a value."""
        fields = ((name, value) for name, value in vars(self).items() if value not in (None, ()))
        return {name: list(value) if isinstance(value, tuple) else value for name, value in fields}


@dataclass
class Check:
    code: str
    severity: Severity = "error"
    examined: int = 0
    faults: int = 0
    """Errors and warnings, also those past `limit`."""
    findings: list[Finding] = field(default_factory=list)
    skip_reason: str = "there was nothing to examine"
    gaps: list[str] = field(default_factory=list)
    limit: int | None = MAX_FINDINGS_A_CODE
    """How many findings of each severity are kept. The rest are counted."""
    tally: Counter[Severity] = field(default_factory=Counter)

    def skip(self, reason: str) -> None:
        """Say why some or all of the check cannot run. It may still fail, but no longer pass."""
        if reason not in self.gaps and len(self.gaps) < MAX_REASONS:
            self.gaps.append(reason)
            self.skip_reason = "; ".join(self.gaps)

    def expect(self, passes: object, path: str, message: str) -> bool:
        """Count one thing as examined, and record `message` unless it passes."""
        self.examined += 1
        if not passes:
            self.add(Finding(self.code, self.severity, path, message))
        return bool(passes)

    def add(self, finding: Finding) -> None:
        """Record a finding as it is. Add the worst first, and count `examined` yourself."""
        self.tally[finding.severity] += 1
        if finding.severity != "note":
            self.faults += 1
        if self.limit is None or self.tally[finding.severity] <= self.limit:
            self.findings.append(finding)

    def accept(self, is_known: Callable[[Finding], bool], reason: str) -> None:
        """Make notes of the findings that are known."""
        for at, finding in enumerate(self.findings):
            if not finding.accepted and is_known(finding):
                self.findings[at] = replace(finding, severity="note", accepted=reason)
                self.tally[finding.severity] -= 1
                self.tally["note"] += 1
                if finding.severity != "note":
                    self.faults -= 1

    @property
    def unlisted(self) -> Counter[Severity]:
        """How many findings were past the limit."""
        return self.tally - Counter(finding.severity for finding in self.findings)

    @contextmanager
    def reading(self, path: str) -> Iterator[None]:
        """Examine by reading: what cannot be read is a finding, and the audit goes on."""
        try:
            yield
        except InputError as error:
            self.unreadable(path, error)
        else:
            self.examined += 1

    def unreadable(self, path: str, error: InputError) -> None:
        self.expect(
            False, path, f"line {error.line}: {error.reason}" if error.line else error.reason
        )

    @property
    def status(self) -> Status:
        if self.tally["error"]:
            return "failed"
        return "passed" if self.examined and not self.gaps else "skipped"


class Report:
    """Checks are declared before they run, so one that never ran shows as skipped."""

    def __init__(self, root: Path, *, strict: bool = False, every_finding: bool = False) -> None:
        self.root = root
        self.subject = str(root)
        self.strict = strict
        self._limit = None if every_finding else MAX_FINDINGS_A_CODE
        self.checks: dict[str, Check] = {}
        self.notes: list[str] = []
        self.not_applicable: dict[str, str] = {}
        """Codes for which this dataset holds nothing to examine, and why. They leave no gap."""

    def declare(self, codes: Iterable[str], severity: Severity = "error") -> None:
        """List codes before their checks run. Under `strict`, a warning is an error."""
        for code in codes:
            self.checks.setdefault(code, Check(code, self.weigh(severity), limit=self._limit))

    def weigh(self, severity: Severity) -> Severity:
        """Return the severity that a finding gets in this report."""
        return "error" if self.strict and severity == "warning" else severity

    def declared(self, code: str) -> Check:
        """Return a code's check, which is declared as an error if it is new."""
        self.declare([code])
        return self.checks[code]

    def withdraw(self, code: str, reason: str) -> None:
        """Say that a declared check, which has examined nothing, has nothing to apply to."""
        if not self.checks[code].examined and not self.checks[code].gaps:
            del self.checks[code]
            self.not_applicable[code] = reason

    def __getitem__(self, code: str) -> Check:
        return self.checks[code]

    def count(self, status: Status) -> int:
        return sum(check.status == status for check in self.checks.values())

    @property
    def complete(self) -> bool:
        return not self.count("skipped")

    @property
    def ok(self) -> bool:
        return not self.count("failed") and (self.complete or not self.strict)

    @property
    def findings(self) -> list[Finding]:
        found = []
        for check in self.checks.values():
            found += check.findings
            for severity, count in check.unlisted.items():
                found.append(Finding(check.code, severity, "", f"and {count:,} more"))
        return found

    def as_json(self) -> dict[str, Any]:
        """Return the report as `--json` prints it, and as a release stores it."""
        checks = [
            {"code": check.code, "status": check.status, "examined": check.examined}
            | ({"reason": check.skip_reason} if check.status == "skipped" else {})
            for check in self.checks.values()
        ]
        findings = [finding.as_json() for finding in self.findings]
        record = {"ok": self.ok, "complete": self.complete, "checks": checks, "findings": findings}
        return record | ({"not_applicable": self.not_applicable} if self.not_applicable else {})

    def as_text(self) -> str:
        """Return a line for each finding and each skipped check, then the verdict."""
        lines = [
            " ".join(filter(None, [f.severity, f.code, f.path and f"{f.path}:", f.message]))
            for f in self.findings
        ]
        skipped = [check for check in self.checks.values() if check.status == "skipped"]
        lines += [f"skipped {check.code} {check.skip_reason}" for check in skipped]
        for reason in dict.fromkeys(self.not_applicable.values()):
            codes = [code for code, own in self.not_applicable.items() if own == reason]
            lines.append(f"not applicable {', '.join(codes)}: {reason}")
        return "\n".join(map(printable, [*lines, *self.notes, self.verdict()]))

    def verdict(self) -> str:
        """Return the report's last line, which counts the checks."""
        tally, skipped = f"{self.count('passed')} passed", self.count("skipped")
        # Beside checks that did not run, "0 failed" would promise too much.
        if self.count("failed") or not skipped:
            tally += f", {self.count('failed')} failed"
        return f"{self.subject}: {'ok' if self.ok else 'NOT OK'}: {tally}, {skipped} not checked"

    def excerpt(self, lines: int = 20) -> str:
        """Return the start of the report, for an error message."""
        return "\n".join(self.as_text().splitlines()[:lines])
