"""The checks that suit any audio, on a recipe's release, and what the recipe says is intended."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from posixpath import dirname

from earmark_audit.audio_checks import AudioLimits, check_audio
from earmark_audit.clips import Clip, Source
from earmark_audit.contents import Snapshot
from earmark_audit.duplicates.checks import Corpus, any_repeat, find_duplicates
from earmark_audit.layouts import is_audio
from earmark_audit.layouts.splits import Splits
from earmark_audit.signals.measuring import Measured
from earmark_audit.signals.store import Store, cache_folder
from earmark_audit.signals.verdict import WARNINGS
from earmark_manifests.threads import usable_cores
from earmark_schemas.findings import Finding, Severity

FIRST_FORMAT_THAT_COUNTS = 2
"""Older releases, and other people's, passed without these checks, and get notes."""
EXACT_COPIES = AudioLimits(min_correlation=0.95)
"""For leaks that stop a build: another gain, rate or container, but no mere likeness."""
_LEAK, _REPEAT = "split.content", "signal.duplicate"


def by_folder(snapshot: Snapshot) -> Iterator[tuple[str, str]]:
    """Yield each audio file that lies in a folder named like a split, and that split."""
    paths = list(filter(is_audio, snapshot.files))
    splits = Splits(set(map(dirname, paths)), None)
    return ((path, split) for path in paths if (split := splits.of_audio(path)))


@dataclass(frozen=True, kw_only=True)
class Sounds:
    """What a recipe says of its audio. With the defaults, every check applies to every file."""

    kinds: Mapping[str, Collection[str]] = field(default_factory=dict)
    """For a pattern such as "audio/*", the codes of what such files have on purpose.

    A file is judged against those of the first pattern that it matches, or else against the rest.
    """
    supplied: Callable[[Snapshot], Collection[str]] = lambda _: ()
    """Gives the files that hold the user's own audio, whose quality is the user's affair."""
    splits: Callable[[Snapshot], Iterable[tuple[str, str]]] = by_folder
    """Gives pairs of a file and a split that uses it. It is called after the rules."""
    repeats: bool = False
    """Whether sound repeats within a split on purpose. Then only leaks are sought."""
    split_code: str | None = None
    """The code of a rule of the recipe's, under which leaks count in every format."""
    limits: AudioLimits = field(default_factory=AudioLimits)

    def check(self, snapshot: Snapshot) -> None:
        """Decode every audio file once, and report. No finding holds a measured number."""
        built = snapshot.built
        as_notes = built is None or built.format_version < FIRST_FORMAT_THAT_COUNTS
        kinds, measured = defaultdict(list), Measured()
        supplied = set(self.supplied(snapshot))
        for path in sorted(filter(is_audio, snapshot.files)):
            pattern = next((pattern for pattern in self.kinds if fnmatchcase(path, pattern)), "")
            kinds[pattern, path in supplied].append(Clip(path, Source(path)))
        for (pattern, is_supplied), clips in kinds.items():
            # That files hold pauses is no news to their recipe, but a silent file is.
            meant = {"signal.silent": lambda _: False}
            meant |= dict.fromkeys(self.kinds.get(pattern, ()), lambda _: True)
            if is_supplied:
                meant = dict.fromkeys(WARNINGS, lambda _: True) | meant
            heard = check_audio(
                snapshot.root,
                clips,
                snapshot.report,
                limits=self.limits,
                intended=meant,
                repeats=any_repeat,  # Copies are sought below, over all kinds.
                as_notes=as_notes,
                numbers=False,
                cores=usable_cores(),
            )
            measured.rows |= heard.measured.rows
            measured.fingerprints |= heard.measured.fingerprints
        self._check_copies(snapshot, measured, as_notes)

    def _check_copies(self, snapshot: Snapshot, measured: Measured, as_notes: bool) -> None:
        report = snapshot.report
        uses = sorted({use for use in self.splits(snapshot) if Source(use[0]) in measured.rows})
        clips = [Clip(path, Source(path), split=split) for path, split in uses]
        own = report.checks.get(self.split_code or "")
        if own and own.gaps and snapshot.is_foreign:  # The rule is not for such snapshots.
            own = None
        codes = {}
        if len({split for _, split in uses}) > 1:
            codes[_LEAK] = own.code if own else _LEAK
        elif own:
            own.examined += len(uses)  # One split shares nothing.
        if not self.repeats:
            codes[_REPEAT] = _REPEAT
            placed = {clip.source for clip in clips}
            clips += [Clip(source.path, source) for source in measured.rows if source not in placed]
        if not codes:
            return
        corpus = Corpus(snapshot.root, clips, measured.rows, measured.fingerprints)
        with Store(cache_folder(snapshot.root), "pairs") as cache:
            intended = any_repeat if self.repeats else None
            outcome = find_duplicates(corpus, self.limits, intended=intended, cache=cache)
        for kind, code in codes.items() if outcome.examined else ():
            check = report.declared(code)
            check.examined += outcome.examined
            severity: Severity = report.weigh("error" if kind == _LEAK else "warning")
            if own and kind == _LEAK:
                severity = own.severity
            elif as_notes:
                severity = "note"
            groups = {
                tuple(sorted({(each.path, each.clip.split or "") for each in fault.passages}))
                for fault in outcome.faults
                if fault.code == kind
            }
            for (path, split), *others in sorted(groups):
                other, its = next((use for use in others if use[1] != split), others[0])
                message = f"holds the same sound as {other}"
                if kind == _LEAK:
                    message = f"is in {split}, and {message} in {its}; keep it in one split"
                check.add(Finding(code, severity, path, message, tuple(p for p, _ in others)))
            for gap in outcome.gaps:
                if severity == "note":
                    report.notes.append(f"{code} was not checked in full: {gap}.")
                else:
                    check.skip(gap)
