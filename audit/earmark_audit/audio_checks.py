"""The checks that suit any audio: one pass measures it, then signals and duplicates are judged."""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from earmark_audit.clips import Clip, Source
from earmark_audit.duplicates import checks as duplicates
from earmark_audit.duplicates.limits import DuplicateLimits
from earmark_audit.signals import checks as signals
from earmark_audit.signals.measuring import Measured, measure
from earmark_audit.signals.store import Store, cache_folder
from earmark_audit.signals.verdict import Fault, Limits, Verdict
from earmark_schemas.findings import Finding, Report, Severity

WRONG_FILE_OR_LABEL = ("schema.audio", "label.duration")
# For a report that must not depend on the last digits of a measurement, which differ by CPU.
_WITHOUT_NUMBERS = {
    "signal.silent": "has no sound, or is far below the dataset's level",
    "signal.clipped": "is clipped",
    "signal.bandwidth": "has far less bandwidth than its rate allows",
    "signal.dropout": "has digital silence within sound",
    "signal.offset": "has a DC offset",
    "signal.channel": "has a channel that is dead, or another's copy or inverse",
    "signal.duplicate": "holds the same sound as another clip of its split",
    "split.content": "holds the same sound as a clip of another split",
    "label.conflict": "holds the same sound as a clip with another label or transcript",
    "leak.shortcut": "duration, level, format or bandwidth alone predicts the label",
}


class AudioLimits(Limits, DuplicateLimits):
    """Every limit of these checks, under the names that a contract uses."""


@dataclass(frozen=True)
class Other:
    """A dataset with which the audited one must share no sound."""

    root: Path
    clips: Sequence[Clip]
    prefix: str
    """Put before its paths in findings."""


@dataclass
class Heard:
    """What the pass measured, and the groups of copies that were found, the worst first."""

    measured: Measured
    matches: list[duplicates.Fault] = field(default_factory=list)
    others: dict[str, Measured] = field(default_factory=dict)
    """The other datasets' measurements, by prefix."""


def check_audio(
    root: Path,
    clips: Sequence[Clip],
    report: Report,
    *,
    limits: AudioLimits | None = None,
    keys: Collection[str] = (),
    intended: Mapping[str, Callable[[Clip], bool]] | None = None,
    repeats: duplicates.Intended | None = None,
    against: Iterable[Other] = (),
    as_notes: bool = False,
    errors: Collection[str] = WRONG_FILE_OR_LABEL,
    numbers: bool = True,
    cores: int | None = None,
    verified: Mapping[Source, tuple[str, int]] | None = None,
) -> Heard:
    """Decode the clips' audio once, and add to `report` each check that applies to them.

    `keys` are "speaker" or names in `Clip.keys`, whose values no two splits may share.
    `intended` says, by code, which clips have that trait on purpose, such as "signal.silent".
    Clips of one split to which `repeats` gives the same key may hold the same sound.
    With `as_notes`, only the codes in `errors` can fail the audit, and it stays complete.
    Without `numbers`, no finding holds a measured value, so a stored report is the same anywhere.
    `verified` has the BLAKE3 digests and sizes that a check of the bytes has just confirmed.
    """
    limits = limits or AudioLimits()
    heard = Heard(measure(root, (clip.source for clip in clips), cores=cores, verified=verified))
    verdict = signals.check(clips, heard.measured.rows, limits, keys)
    _find_copies(root, clips, repeats, against, limits, cores, heard, verdict)
    meant = {
        (code, clip.source.name)
        for code, is_meant in (intended or {}).items()
        for clip in filter(is_meant, clips)
    }
    faults = [fault for fault in verdict.faults if (fault.code, fault.path) not in meant]

    for code, count in verdict.examined.items():
        report.declared(code).examined += count
    findings = []
    for fault in faults:
        severity: Severity = "error" if fault.error else "warning"
        if as_notes and fault.code not in errors:
            severity = "note"
        found = fault.path, fault.message, fault.related, fault.badness, fault.span_s
        findings.append(Finding(fault.code, report.weigh(severity), *found))
    if not numbers:
        findings = sorted(set(map(_without_numbers, findings)), key=repr)
    # A recipe's own rule may have found a file unreadable already.
    broken = {f.path for f in report.findings if f.code == "schema.audio"}
    for finding in findings:
        if finding.code != "schema.audio" or finding.path not in broken:
            report.declared(finding.code).add(finding)
    for code, reason in verdict.unchecked:
        if as_notes:
            report.notes.append(f"{code} was not checked in full: {reason}.")
        else:
            report.declared(code).skip(reason)
    report.notes += [text for code, text in verdict.notes if code not in (intended or {})]
    report.notes += heard.measured.notes
    return heard


def _find_copies(
    root: Path,
    clips: Sequence[Clip],
    repeats: duplicates.Intended | None,
    against: Iterable[Other],
    limits: AudioLimits,
    cores: int | None,
    heard: Heard,
    verdict: Verdict,
) -> None:
    def purpose(clip: Clip) -> Hashable:
        key = repeats(clip) if repeats else None
        return (clip.group or None) if key is None else key

    def take(outcome: duplicates.Outcome, codes: Sequence[str]) -> None:
        heard.matches += outcome.faults
        if outcome.examined:
            for code in codes:
                verdict.examined[code] = outcome.examined
        verdict.unchecked += [(code, gap) for code in codes for gap in outcome.gaps]

    others = list(against)
    own = duplicates.Corpus(root, clips, heard.measured.rows, heard.measured.fingerprints)
    applies = {
        "signal.duplicate": repeats is not duplicates.any_repeat,
        "split.content": len({clip.split for clip in clips} - {None}) > 1,
        "label.conflict": repeats is not duplicates.any_repeat
        and any(clip.label or clip.text for clip in clips),
    }
    with Store(cache_folder(root, *(other.root for other in others)), "pairs") as cache:
        if codes := [code for code, due in applies.items() if due]:
            take(duplicates.find_duplicates(own, limits, intended=purpose, cache=cache), codes)
        for other in others:
            measured = measure(other.root, (clip.source for clip in other.clips), cores=cores)
            heard.others[other.prefix] = measured
            theirs = duplicates.Corpus(
                other.root, other.clips, measured.rows, measured.fingerprints, other.prefix
            )
            take(duplicates.find_shared(own, theirs, limits, cache=cache), ["split.content"])
            if unread := [source.name for source, row in measured.rows.items() if row.fault]:
                reason = f"{len(unread):,} of the other dataset's files could not be decoded"
                verdict.unchecked.append(("split.content", f"{reason} ({other.prefix}{unread[0]})"))
    heard.matches.sort(key=lambda match: -match.badness)
    for match in heard.matches:
        first = match.passages[0]
        found = match.path, match.message, match.badness, tuple(match.related)
        span_s = round(first.start_s, 3), round(first.end_s, 3)
        verdict.faults.append(Fault(match.code, *found, span_s, match.code == "split.content"))


def _without_numbers(finding: Finding) -> Finding:
    if finding.code not in _WITHOUT_NUMBERS:
        return replace(finding, badness=None)
    path, *related = sorted([finding.path, *finding.related])
    message = _WITHOUT_NUMBERS[finding.code] + (f", such as {related[0]}" if related else "")
    return Finding(finding.code, finding.severity, path, message, tuple(related))
