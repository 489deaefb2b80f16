"""The checks on clips: `signal.duplicate`, `split.content` and `label.conflict`."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Literal, Protocol

from earmark_audit.clips import Clip, Source
from earmark_audit.duplicates.compare import Match, Sound
from earmark_audit.duplicates.fingerprint import MAX_DURATION_S, Peaks, excerpt
from earmark_audit.duplicates.groups import Cache, Link, search
from earmark_audit.duplicates.limits import DuplicateLimits
from earmark_audit.signals.decoding import Cells, read_span

Code = Literal["signal.duplicate", "split.content", "label.conflict"]
Intended = Callable[[Clip], Hashable]
"""Clips of one split with the same key may repeat each other. None is no key."""

_DEFAULTS = DuplicateLimits()
_NAMED = 3  # values that a message lists


class Recording(Protocol):
    """What the signal pass knows of a recording."""

    @property
    def digest(self) -> str: ...

    @property
    def duration_s(self) -> float: ...

    @property
    def silent(self) -> bool: ...


@dataclass(frozen=True)
class Corpus:
    """A dataset's clips, with what the signal pass made of their recordings."""

    root: Path
    clips: Iterable[Clip]
    recordings: Mapping[Source, Recording]
    """A clip is passed over if its recording is not here, is silent, or has no fingerprint."""
    fingerprints: Mapping[str, Peaks]
    """By digest."""
    prefix: str = ""
    """Put before its paths in findings, such as "../librispeech/" for the other dataset."""


@dataclass(frozen=True, slots=True)
class Passage:
    """Where a clip holds the shared sound. Times count from the start of its recording."""

    clip: Clip
    path: str
    start_s: float
    end_s: float
    whole: bool
    """Whether that is all of the clip's sound."""
    foreign: bool
    """Whether the clip is the other dataset's."""


@dataclass(frozen=True, slots=True)
class Fault:
    """One group of copies. The message is about its first two passages."""

    code: Code
    message: str
    badness: float
    """The seconds of sound that are repeated: sort by it for the worst first."""
    passages: tuple[Passage, ...]

    @property
    def path(self) -> str:
        return self.passages[0].path

    @property
    def related(self) -> list[str]:
        """The group's other recordings."""
        return list(dict.fromkeys(passage.path for passage in self.passages))[1:]


@dataclass
class Outcome:
    """The faults, worst first, and how much was examined."""

    faults: list[Fault] = field(default_factory=list)
    examined: int = 0
    """Clips of the audited dataset."""
    compared: int = 0
    """Pairs whose signals were compared."""
    gaps: list[str] = field(default_factory=list)
    """What could not be examined. With any, the checks are not complete."""


def any_repeat(clip: Clip) -> Hashable:
    """For `intended`: sound may repeat freely within a split, so only leaks are sought."""
    return True


def find_duplicates(
    corpus: Corpus,
    limits: DuplicateLimits = _DEFAULTS,
    *,
    intended: Intended | None = None,
    cache: Cache | None = None,
) -> Outcome:
    """Find repeated sound in a dataset. Intended repeats are not compared, so they cost nothing."""
    catalogue = _Catalogue(limits)
    for number, clip in enumerate(corpus.clips):
        key = intended(clip) if intended else None
        catalogue.add(corpus, clip, clip.split, number if key is None else (clip.split, key))
    for group in catalogue.groups(cache):
        if pair := group.pair(_in_two_parts):
            splits = f"in {pair.first.clip.split} and {pair.second.clip.split}"
            catalogue.report("split.content", group, pair, splits, "keep it in one split")
        elif pair := group.pair(_on_two_sides):
            remedy = "keep one, or declare the repeat in a contract"
            catalogue.report("signal.duplicate", group, pair, "twice", remedy)
        if pair:
            catalogue.outcome.faults.extend(_conflicts(group))
    return catalogue.finish()


def find_shared(
    corpus: Corpus,
    other: Corpus,
    limits: DuplicateLimits = _DEFAULTS,
    *,
    cache: Cache | None = None,
) -> Outcome:
    """Find the sound that two datasets share. Repeats within either are not sought."""
    catalogue = _Catalogue(limits)
    for each, foreign in ((corpus, False), (other, True)):
        for clip in each.clips:
            catalogue.add(each, clip, foreign, foreign, foreign=foreign)
    for group in catalogue.groups(cache):
        if pair := group.pair(_in_two_parts):
            remedy = "leave it out of one, if one is for training and the other for testing"
            catalogue.report("split.content", group, pair, "in both datasets", remedy)
    return catalogue.finish()


@dataclass(frozen=True, slots=True, eq=False)
class _Row:
    clip: Clip
    prefix: str
    part: Hashable
    """The split, or the dataset: sound in two parts is a leak."""
    side: Hashable
    """Rows on one side may share sound."""
    foreign: bool

    @property
    def path(self) -> str:
        return self.prefix + self.clip.source.name


def _lead(rows: Sequence[_Row]) -> _Row:
    return next((row for row in rows if row.part is not None), rows[0])


def _in_two_parts(a: _Row, b: _Row) -> bool:
    return a.part != b.part and a.part is not None and b.part is not None


def _on_two_sides(a: _Row, b: _Row) -> bool:
    return a.side != b.side


@dataclass(frozen=True, slots=True)
class _Pair:
    first: Passage
    second: Passage
    evidence: str


@dataclass
class _Group:
    """Rows that hold one sound, and the pairs of them that are known to match."""

    passages: dict[_Row, Passage] = field(default_factory=dict)
    pairs: list[tuple[_Row, _Row, _Pair]] = field(default_factory=list)

    def pair(self, is_fault: Callable[[_Row, _Row], bool]) -> _Pair | None:
        if pair := next((pair for a, b, pair in self.pairs if is_fault(a, b)), None):
            return pair
        # Two splits may be linked only through a clip that is in neither.
        whole = [row for row, passage in self.passages.items() if passage.whole]
        lead = _lead(whole) if whole else None
        for row in whole:
            if lead and is_fault(lead, row):
                return _Pair(self.passages[lead], self.passages[row], "copies of a third clip")
        return None


class _Catalogue:
    """The distinct sounds of some clips. Rows with the same content and span are one sound."""

    def __init__(self, limits: DuplicateLimits) -> None:
        self.outcome = Outcome()
        self._limits = limits
        self._sounds: list[Sound] = []
        self._rows: list[list[_Row]] = []
        self._numbers: dict[tuple[str, float, float], int] = {}
        self._cells = Cells()

    def add(
        self, corpus: Corpus, clip: Clip, part: Hashable, side: Hashable, *, foreign: bool = False
    ) -> None:
        recording = corpus.recordings.get(clip.source)
        if recording is None or recording.silent or recording.digest not in corpus.fingerprints:
            return
        start_s, end_s = max(clip.start_s, 0.0), recording.duration_s
        if clip.end_s is not None:
            end_s = min(end_s, clip.end_s)
        if end_s <= start_s:
            return
        row = _Row(clip, corpus.prefix, part, side, foreign)
        if not foreign:
            self.outcome.examined += 1
        if end_s > MAX_DURATION_S:
            hours = MAX_DURATION_S // 3600
            self.outcome.gaps.append(f"{row.path}: sound after {hours} hours was not compared")
        number = self._numbers.setdefault((recording.digest, start_s, end_s), len(self._sounds))
        if number == len(self._sounds):
            peaks = corpus.fingerprints[recording.digest]
            if end_s - start_s < recording.duration_s:
                peaks = excerpt(peaks, start_s, end_s)
            read = partial(read_span, corpus.root, clip.source, cells=self._cells)
            self._sounds.append(Sound(recording.digest, start_s, end_s - start_s, peaks, read))
            self._rows.append([])
        self._rows[number].append(row)

    def groups(self, cache: Cache | None) -> Iterator[_Group]:
        """Each set of rows that share sound, once."""
        numbers: dict[Hashable, int] = {}
        sides = [
            numbers.setdefault(frozenset(row.side for row in rows), len(numbers))
            for rows in self._rows
        ]
        del numbers
        found = search(self._sounds, sides, self._limits, cache)
        self.outcome.compared = found.compared
        for a, b, reason in found.unread:
            paths = f"{self._rows[a][0].path} and {self._rows[b][0].path}"
            self.outcome.gaps.append(f"{paths} were not compared: {reason}")

        by_sounds: defaultdict[frozenset[int], list[Link]] = defaultdict(list)
        for links in [*found.groups, *([link] for link in self._overlaps())]:
            by_sounds[frozenset(s for link in links for s in (link.a, link.b))] += links
        covered: set[_Row] = set()
        for links in by_sounds.values():
            group = self._group(sorted(links, key=lambda link: -link.match.shared_s))
            covered.update(row for row, passage in group.passages.items() if passage.whole)
            yield group
        for number, rows in enumerate(self._rows):
            if len(rows) > 1 and rows[0] not in covered:
                match = Match(0, 0, self._sounds[number].duration_s, 1, 1, 1)
                yield self._group([Link(number, number, match)])

    def report(self, code: Code, group: _Group, pair: _Pair, where: str, remedy: str) -> None:
        passages = _led_by(pair.first, pair.second, group.passages.values())
        more = f"; {len(passages):,} clips hold it" if len(passages) > 2 else ""
        names = f"{_name(pair.first)} and {_name(pair.second)}"
        message = f"the same sound is {where}: {names} ({pair.evidence}){more}; {remedy}"
        self.outcome.faults.append(Fault(code, message, _repeated_s(passages), passages))

    def finish(self) -> Outcome:
        self.outcome.faults.sort(key=lambda fault: (-fault.badness, fault.path, fault.message))
        self.outcome.gaps = list(dict.fromkeys(self.outcome.gaps))
        return self.outcome

    def _overlaps(self) -> Iterator[Link]:
        """Spans of one recording that overlap across parts, or nearly coincide within one."""
        sounds, limits = self._sounds, self._limits
        furthest: dict[Hashable, tuple[float, int]] = {}
        digest = None
        for (each, start_s, end_s), b in sorted(self._numbers.items()):
            if each != digest:
                digest, furthest = each, {}
            parts = dict.fromkeys(row.part for row in self._rows[b])
            for part, (reach_s, a) in furthest.items():
                shared_s = min(reach_s, end_s) - start_s
                shares = shared_s / sounds[a].duration_s, shared_s / sounds[b].duration_s
                crosses = part is not None and parts.keys() - {part, None}
                # People talk over each other, so their segments overlap without being copies.
                speakers = {self._rows[sound][0].clip.speaker for sound in (a, b)}
                coincide = min(shares) >= limits.min_share and len(speakers) == 1
                if coincide or (crosses and shared_s > limits.max_overlap_s):
                    yield Link(a, b, Match(start_s - sounds[a].start_s, 0, shared_s, 1, *shares))
            for part in parts:
                furthest[part] = max(furthest.get(part, (0, b)), (end_s, b))

    def _group(self, links: Sequence[Link]) -> _Group:
        group = _Group()
        for link in links:
            match = link.match
            ends = (
                (link.a, match.start_a_s, match.share_a),
                (link.b, match.start_b_s, match.share_b),
            )
            leaders = []
            for number, start_s, share in ends:
                rows = self._rows[number]
                place = partial(self._passage, number, start_s, match.shared_s, share)
                if rows[0] not in group.passages:
                    group.passages.update((row, place(row)) for row in rows)
                    if len(rows) > 1:
                        self._pair_rows(group, rows)
                leaders.append((lead := _lead(rows), place(lead)))
            if link.a != link.b:
                (a, first), (b, second) = sorted(leaders, key=lambda each: _order(each[1]))
                evidence = (
                    f"{match.shared_s:.{1 if match.shared_s >= 1 else 2}f} s shared, "
                    f"from {first.start_s:.1f} s and {second.start_s:.1f} s, "
                    f"correlation {match.correlation:.2f}"
                )
                group.pairs.append((a, b, _Pair(first, second, evidence)))
        return group

    def _pair_rows(self, group: _Group, rows: Sequence[_Row]) -> None:
        """Pair the rows of one sound, which need no comparison, with one of them."""
        lead = _lead(rows)
        for row in rows:
            if row is not lead:
                same = "one recording" if row.path == lead.path else "identical files"
                first, second = sorted((group.passages[lead], group.passages[row]), key=_order)
                group.pairs.append((lead, row, _Pair(first, second, same)))

    def _passage(
        self, number: int, start_s: float, shared_s: float, share: float, row: _Row
    ) -> Passage:
        start_s += self._sounds[number].start_s
        whole = share >= self._limits.whole_share
        return Passage(row.clip, row.path, start_s, start_s + shared_s, whole, row.foreign)


def _conflicts(group: _Group) -> Iterator[Fault]:
    """Only whole copies conflict: an excerpt has other words, and may have another label."""
    whole = sorted((each for each in group.passages.values() if each.whole), key=_order)
    for kind in ("labels", "transcripts"):
        values: dict[str, tuple[str, Passage]] = {}
        for passage in whole:
            if value := passage.clip.label if kind == "labels" else passage.clip.text:
                values.setdefault(value if kind == "labels" else _letters(value), (value, passage))
        if len(values) > 1:
            named = list(values.values())[:_NAMED]
            listed = ", ".join(f"{value[:80]!r} for {_name(each)}" for value, each in named)
            message = f"the same sound has {len(values):,} {kind}: {listed}; listen and correct one"
            passages = _led_by(named[0][1], named[1][1], whole)
            yield Fault("label.conflict", message, _repeated_s(passages), passages)
            return


def _letters(text: str) -> str:
    """A transcript without case, spacing and punctuation.

    >>> _letters("Don't go!") == _letters("DONT GO")
    True
    """
    folded = unicodedata.normalize("NFKC", text).casefold()
    return "".join(c for c in folded if unicodedata.category(c)[0] not in "PZC")


def _order(passage: Passage) -> tuple[bool, str, float, str]:
    return passage.foreign, passage.path, passage.clip.start_s, passage.clip.id


def _led_by(first: Passage, second: Passage, passages: Iterable[Passage]) -> tuple[Passage, ...]:
    rest = (
        each for each in passages if each.clip is not first.clip and each.clip is not second.clip
    )
    return first, second, *sorted(rest, key=_order)


def _name(passage: Passage) -> str:
    clip = passage.clip
    is_span = clip.start_s > 0 or clip.end_s is not None
    return f"{clip.id} in {passage.path}" if is_span else passage.path


def _repeated_s(passages: Sequence[Passage]) -> float:
    return round(sum(passage.end_s - passage.start_s for passage in passages[1:]), 3)
