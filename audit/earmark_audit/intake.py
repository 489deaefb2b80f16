"""The signal checks on recordings that a build takes in. They tell, and the recipe decides."""

import os
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from earmark_audit.clips import Clip, Source
from earmark_audit.duplicates.checks import Corpus, Intended, Outcome, find_duplicates
from earmark_audit.duplicates.limits import DuplicateLimits
from earmark_audit.layouts import is_audio
from earmark_audit.signals.checks import check
from earmark_audit.signals.measuring import measure
from earmark_manifests.tree import regular_files
from earmark_schemas.errors import first_few, printable
from earmark_schemas.speech import SpeechOptions

_NAMED = 2


def find_copies(
    root: Path, clips: Sequence[Clip], intended: Intended, limits: DuplicateLimits | None = None
) -> Outcome:
    """Find the clips that hold the same sound, on the one core that a plan's job has."""
    heard = measure(root, [clip.source for clip in clips], cores=1)
    corpus = Corpus(root, clips, heard.rows, heard.fingerprints)
    return find_duplicates(corpus, limits or DuplicateLimits(), intended=intended)


def review(
    files: Iterable[Path], *, ignore: Collection[str] = (), limits: DuplicateLimits | None = None
) -> list[str]:
    """Check recordings of one kind against each other, and return a short note for each code.

    `ignore` has the codes that say nothing of this kind. `limits` say what a copy is.
    """
    paths = sorted(set(files))
    if not paths:
        return []
    root = Path(os.path.commonpath([path.parent for path in paths]))
    names = [path.relative_to(root).as_posix() for path in paths]
    clips = [Clip(name, Source(name)) for name in names]
    heard = measure(root, [clip.source for clip in clips], cores=1)
    verdict = check(clips, heard.rows)
    found = [(fault.code, f"{fault.path} {fault.message}") for fault in verdict.faults]
    if "signal.duplicate" not in ignore:
        corpus = Corpus(root, clips, heard.rows, heard.fingerprints)
        for fault in find_duplicates(corpus, limits or DuplicateLimits()).faults:
            found.append((fault.code, f"{fault.path} has the sound of {first_few(fault.related)}"))
    notes = describe(pair for pair in found if pair[0] not in ignore)
    facts = [*verdict.notes, *verdict.unchecked]
    return notes + [f"{code}: {fact}" for code, fact in facts if code not in ignore]


def review_voices(options: SpeechOptions, *, takes: bool = True) -> None:
    """Tell of faults in the recordings that are cloned, and in those that replace takes."""
    if options.xtts.voices_dir:
        tell("speech.xtts.voices_dir", review(_recordings(options.xtts.voices_dir)))
    if takes and options.takes_dir:
        # Several scripts can have the same line.
        notes = review(_recordings(options.takes_dir), ignore=["signal.duplicate"])
        tell("speech.takes_dir", notes)


def _recordings(folder: Path) -> list[Path]:
    files = regular_files(folder) if folder.is_dir() else {}
    return [file for file in files.values() if is_audio(file.name) and file.name[0] != "."]


def describe(findings: Iterable[tuple[str, str]]) -> list[str]:
    """Turn pairs of a code and a message, the worst first, into one line for each code.

    >>> describe([("signal.silent", f"{name}.wav has no sound") for name in "abc"])
    ['signal.silent: a.wav has no sound; b.wav has no sound; and 1 more']
    """
    by_code = defaultdict(list)
    for code, message in findings:
        by_code[code].append(message)
    return [
        f"{code}: {'; '.join(own[:_NAMED])}"
        + (f"; and {len(own) - _NAMED:,} more" if len(own) > _NAMED else "")
        for code, own in by_code.items()
    ]


def tell(subject: str, notes: Iterable[str]) -> None:
    """Print notes as a build shows them. `subject` is a recipe, or the config key of an input."""
    for note in notes:
        print(printable(f"earmark: note: {subject}: {note}"), file=sys.stderr)
