"""The worst cases of each finding: which recordings to show, and which seconds of them."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from earmark_audit.any_dataset.result import TITLES, DatasetReport
from earmark_audit.clips import Clip
from earmark_audit.duplicates.checks import Passage
from earmark_audit.page.excerpts import (
    Excerpt,
    Span,
    excerpt_picture,
    excerpt_sound,
    longest_s,
    read_excerpt,
)
from earmark_audit.page.parts import Gap, Picture, Sound, attempt
from earmark_audit.signals.labels import words
from earmark_audit.signals.meter import Measurement
from earmark_schemas.errors import InputError
from earmark_schemas.findings import Finding

CASES_A_CODE = 3
MAX_VIEWS = 48
MAX_MEDIA_BYTES = 12_000_000
"""No further case is begun past this. Base 64 adds a third."""
_CANDIDATES = 20
_CONTEXT_S = 1.0
_DETAIL_S = 0.01


@dataclass
class View:
    """One recording in a case."""

    path: str
    facts: list[tuple[str, str]] = field(default_factory=list)
    text: str | None = None
    picture: Picture | Gap | None = None
    sound: Sound | Gap | None = None

    @property
    def media_bytes(self) -> int:
        parts = self.picture, self.sound
        return sum(len(part.media.data) for part in parts if isinstance(part, Picture | Sound))


@dataclass
class Group:
    """The findings of one kind and code, the worst first. `cases` are those that are shown."""

    kind: str
    code: str
    findings: Sequence[Finding]
    cases: list[tuple[Finding, list[View]]] = field(default_factory=list)

    @property
    def rest(self) -> list[Finding]:
        return [f for f in self.findings if not any(f is shown for shown, _ in self.cases)]

    @property
    def title(self) -> str:
        title = TITLES.get(self.code, self.code)
        return title[0].upper() + title[1:] if self.code in TITLES else title


@dataclass(frozen=True)
class _Recording:
    path: str
    root: Path
    row: Measurement
    clips: Sequence[Clip]


def gather_groups(report: DatasetReport) -> list[Group]:
    """Give every group its worst case before any gets a second, until the page is full."""
    groups = [Group(kind, code, findings) for (kind, code), findings in report.groups.items()]
    recordings = _recordings(report, [f for group in groups for f in group.findings[:_CANDIDATES]])
    matches = {(str(m.code), m.path, m.message): m.passages[:2] for m in report.heard.matches}
    turns: list[tuple[int, Group, Finding]] = []
    for group in groups:
        worst: dict[object, Finding] = {}
        for finding in group.findings[:_CANDIDATES]:
            if recordings.keys() & {finding.path, *finding.related[:1]}:
                # A file at fault in two ways would give the same picture twice.
                worst.setdefault((finding.path, finding.related, finding.span_s), finding)
        turns += [(n, group, f) for n, f in enumerate(list(worst.values())[:CASES_A_CODE])]
    shown: list[View] = []
    for _, group, finding in sorted(turns, key=lambda turn: turn[0]):
        if len(shown) + 2 > MAX_VIEWS or sum(view.media_bytes for view in shown) > MAX_MEDIA_BYTES:
            break
        if passages := matches.get((finding.code, finding.path, finding.message)):
            views = _aligned([recordings[each.path] for each in passages], passages)
        else:
            paths = finding.path, *finding.related[:1]
            views = [_alone(recordings[path], finding) for path in paths if path in recordings]
        group.cases.append((finding, views))
        shown += views
    return groups


def _recordings(report: DatasetReport, findings: Sequence[Finding]) -> dict[str, _Recording]:
    wanted = {path for finding in findings for path in (finding.path, *finding.related[:1])}
    own = [*report.dataset.clips, *report.dataset.unlisted]
    datasets = [("", report.root, own, report.heard.measured)]
    datasets += [
        (o.prefix, o.root, list(o.clips), report.heard.others[o.prefix]) for o in report.against
    ]
    recordings = {}
    for prefix, root, clips, measured in datasets:
        by_path = defaultdict(list)
        for clip in clips:
            if (path := prefix + clip.source.name) in wanted:
                by_path[path].append(clip)
        for path, those in by_path.items():
            recordings[path] = _Recording(path, root, measured.rows[those[0].source], those)
    return recordings


def _clip_of(recording: _Recording, finding: Finding) -> Clip | None:
    """Return the row that a finding is about, where a recording has several."""
    if len(recording.clips) == 1:
        return recording.clips[0]

    def is_named(clip: Clip) -> bool:
        if finding.code == "split.key":
            return any(f"'{key}'" in finding.message for key in (clip.speaker, *clip.keys.values()))
        if finding.code == "split.text":
            said = " ".join(words(clip.text or ""))[:50]
            return f'"{said}"' in finding.message or f'"{said}..."' in finding.message
        row = f"({clip.table}, line {clip.line})"
        return finding.message.endswith(row) or finding.message.startswith(f"in {clip.id}, ")

    return next(filter(is_named, recording.clips), None)


def window_s(span_s: Span, bounds_s: Span, length_s: float) -> Span:
    """Return a stretch within the bounds that has the span in its middle, or starts just before it.

    >>> window_s((100, 102), (0, 3600), 10), window_s((1, 2), (0, 5), 10)
    ((96.0, 106.0), (0, 5))
    >>> window_s((100, 200), (0, 3600), 10)
    (99.0, 109.0)
    """
    lead_s = max((length_s - (span_s[1] - span_s[0])) / 2, min(_CONTEXT_S, length_s / 10))
    start_s = max(bounds_s[0], min(span_s[0] - lead_s, bounds_s[1] - length_s))
    return start_s, min(start_s + length_s, bounds_s[1])


def _alone(recording: _Recording, finding: Finding) -> View:
    row, clip = recording.row, _clip_of(recording, finding)
    if row.fault:
        gap = Gap("The audio", f"it {row.fault}")
        return View(recording.path, _facts(row, clip), clip.text if clip else None, gap)
    span_s = finding.span_s if recording.path == finding.path else None
    bounds_s = 0.0, row.duration_s
    if clip and (clip.start_s or clip.end_s is not None) and not finding.code.startswith("schema."):
        end_s = row.duration_s if clip.end_s is None else clip.end_s
        if finding.code.startswith(("label.", "split.")):
            span_s = span_s or (clip.start_s, end_s)
        if 0 <= clip.start_s < end_s <= row.duration_s and span_s and span_s[0] >= clip.start_s:
            last_s = max(end_s, span_s[1]) + _CONTEXT_S / 2
            bounds_s = max(clip.start_s - _CONTEXT_S / 2, 0), min(last_s, row.duration_s)
    if span_s and not all(map(math.isfinite, span_s)):
        span_s = None
    start_s, end_s = window_s(span_s or (0, 0), bounds_s, longest_s(row))
    if span_s and end_s == row.duration_s < span_s[1]:  # show that the span outlasts the audio
        end_s = min(span_s[1], end_s + (end_s - start_s) / 2)
    marks_s = [span_s] if span_s else []
    if finding.code == "signal.dropout":
        marks_s += [each for each in row.dropouts_s if each != span_s]
    return _view(recording, clip, (start_s, end_s), finding.code, marks_s)


def _aligned(recordings: Sequence[_Recording], passages: Sequence[Passage]) -> list[View]:
    """Show both copies on one scale, with the shared sound at the same place."""
    pairs = list(zip(recordings, passages, strict=True))
    most_s = min(longest_s(recording.row) for recording in recordings)
    before_s = min(_CONTEXT_S, most_s / 6, max(passage.start_s for passage in passages))
    after_s = min(_CONTEXT_S, max(r.row.duration_s - passage.end_s for r, passage in pairs))
    shared_s = max(passage.end_s - passage.start_s for passage in passages)
    length_s = min(most_s, before_s + shared_s + max(after_s, 0))
    top_hz = max(recording.row.rate_hz for recording in recordings) / 2
    views = []
    for recording, passage in pairs:
        start_s, shared = passage.start_s - before_s, (passage.start_s, passage.end_s)
        window = start_s, start_s + length_s
        views.append(_view(recording, passage.clip, window, "", [shared], top_hz))
    return views


def _view(
    recording: _Recording,
    clip: Clip | None,
    window: Span,
    code: str,
    marks_s: list[Span],
    shared_top_hz: float | None = None,
) -> View:
    view = View(recording.path, _facts(recording.row, clip), clip.text if clip else None)
    try:
        excerpt = read_excerpt(recording.root, recording.clips[0].source, recording.row, window)
    except InputError as error:
        view.picture = Gap("The audio", error.reason)
        return view
    marks_s = [(max(a, window[0]), min(b, window[1])) for a, b in marks_s]
    marks_s = [(a, b) for a, b in marks_s if a <= b]
    detail_s = _detail_s(excerpt, code, marks_s)
    drawn = excerpt, code, marks_s, detail_s, shared_top_hz
    view.picture = attempt("The picture", excerpt_picture, *drawn)
    view.sound = attempt("The sound", excerpt_sound, excerpt, padded=shared_top_hz is not None)
    return view


def _detail_s(excerpt: Excerpt, code: str, marks_s: Sequence[Span]) -> Span | None:
    """Return the stretch to enlarge, for a fault that shows only in the samples."""
    if code == "signal.dropout" and marks_s:
        start_s, end_s = marks_s[0]
    elif code in ("signal.clipped", "signal.channel"):
        start_s, end_s = excerpt.peak_run_s(marks_s[0] if marks_s else excerpt.window_s)
    else:
        return None
    margin_s = max(end_s - start_s, _DETAIL_S / 2)
    return start_s - margin_s, end_s + margin_s


def format_text(row: Measurement) -> str:
    """Return a recording's format in a few words.

    >>> format_text(Measurement(container="FLAC", encoding="PCM_16", rate_hz=44_100, channels=2))
    'FLAC PCM_16, 44.1 kHz, stereo'
    """
    channels = {1: "mono", 2: "stereo"}.get(row.channels, f"{row.channels} channels")
    coding = "MP3" if row.container == "MP3" else f"{row.container} {row.encoding}"
    return f"{coding}, {row.rate_hz / 1000:g} kHz, {channels}"


def _facts(row: Measurement, clip: Clip | None) -> list[tuple[str, str]]:
    facts: dict[str, str | None] = {}
    if clip:
        is_span = clip.start_s or clip.end_s is not None
        facts |= {"Clip": clip.id if is_span else None, "Split": clip.split}
        facts |= {"Speaker": clip.speaker, "Label": clip.label}
    if row.rate_hz:
        facts["Format"] = format_text(row)
    if row.active_db is not None and row.peak:
        facts["Level, peak"] = f"{row.active_db:.1f}, {20 * math.log10(row.peak):z.1f} dBFS"
    return [(name, value) for name, value in facts.items() if value]
