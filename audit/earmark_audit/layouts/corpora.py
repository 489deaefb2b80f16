"""Layouts that are told by their folders: plain folders, LibriSpeech, LibriTTS and VCTK."""

import posixpath
import re
from collections.abc import Sequence

from earmark_audit.clips import Source
from earmark_audit.layouts.dataset import Problem
from earmark_audit.layouts.folder import Folder, stem
from earmark_audit.layouts.reading import Reading, Table
from earmark_manifests.readers import read_lines, read_text

MAX_TRANSCRIPT_BYTES = 16 << 20
_SUBSET = re.compile(r"(train|dev|test)-(clean|other)(-\d+)?")
_VCTK_TEXT = re.compile(r"(?P<base>(.*/)?)txt/(?P<speaker>[^/]+)/(?P<id>[^/]+)\.txt")
_VCTK_AUDIO = re.compile(r"(?P<base>(.*/)?)wav48[^/]*/[^/]+/(?P<id>[^/]+?)(_mic\d)?\.\w+")
_NORMALIZED = ".normalized.txt"


def read_folders(reading: Reading, _: Sequence[str]) -> None:
    """The folder that holds a file is its label, where folders below the split differ."""
    splits = reading.folder.splits
    below = {splits.of_folder(posixpath.dirname(path))[1] for path in reading.folder.audio}
    shared = posixpath.commonpath(below) if below else ""
    labelled = len(below) > 1
    table = Table("", fixed={"audio": "", "label": "folder" if labelled else ""})
    for path in reading.folder.audio:
        inner = splits.of_folder(posixpath.dirname(path))[1]
        name = inner.removeprefix(shared).lstrip("/") if labelled else inner
        reading.add(table, 0, {"folder": name.partition("/")[0]}, Source(path))
    for path in sorted(splits.classes):
        reading.note(f"{path}/ is taken as a label like the folders beside it, and not as a split")


def find_librispeech(folder: Folder) -> list[str]:
    """Return each chapter's transcripts."""
    return folder.ending(".trans.txt")


def read_librispeech(reading: Reading, tables: Sequence[str]) -> None:
    """Each line is an id, a space and the words. The audio lies beside the file."""
    beside = _by_stem(reading.folder)
    for path in tables:
        with reading.guard(path):
            for line, text in read_lines(reading.folder.root / path, MAX_TRANSCRIPT_BYTES):
                name, *words = text.split(maxsplit=1)
                _add_libri(reading, beside, path, line, name, "".join(words))


def find_libritts(folder: Folder) -> list[str]:
    """Return each utterance's transcript."""
    return folder.ending(_NORMALIZED)


def read_libritts(reading: Reading, tables: Sequence[str]) -> None:
    """Each utterance has a text file of its own beside it."""
    beside = _by_stem(reading.folder)
    for path in tables:
        with reading.guard(path):
            text = read_text(reading.folder.root / path, MAX_TRANSCRIPT_BYTES)
            name = posixpath.basename(path)[: -len(_NORMALIZED)]
            _add_libri(reading, beside, path, 1, name, text)


def find_vctk(folder: Folder) -> list[str]:
    """Return the transcripts under each `txt/` that is beside a `wav48*/`."""
    texts = [match for path in folder.ending(".txt") if (match := _VCTK_TEXT.fullmatch(path))]
    if not texts:
        return []
    bases = {match["base"] for path in folder.audio if (match := _VCTK_AUDIO.fullmatch(path))}
    return [match[0] for match in texts if match["base"] in bases]


def read_vctk(reading: Reading, tables: Sequence[str]) -> None:
    """An utterance is one clip for each microphone, and these are one group."""
    takes: dict[tuple[str, str], list[str]] = {}
    for match in filter(None, map(_VCTK_AUDIO.fullmatch, reading.folder.audio)):
        takes.setdefault((match["base"], match["id"]), []).append(match[0])
    for match in filter(None, map(_VCTK_TEXT.fullmatch, tables)):
        path, files = match[0], takes.get((match["base"], match["id"]), [])
        if not files:
            _no_audio(reading, path, 1, match["id"])
        with reading.guard(path):
            text = read_text(reading.folder.root / path, MAX_TRANSCRIPT_BYTES)
            for file in files:
                row = {"id": stem(posixpath.basename(file)), "text": text}
                table = Table(path, scope="/".join(file.split("/")[:-2]))
                group = match["base"] + match["id"] if len(files) > 1 else ""
                reading.add(
                    table, 1, row | {"speaker": match["speaker"]}, Source(file), group=group
                )
        if len(files) > 1:
            reading.note("the microphones of one utterance hold the same speech on purpose")


def _by_stem(folder: Folder) -> dict[str, str]:
    return {stem(path): path for path in reversed(folder.audio)}


def _add_libri(
    reading: Reading, beside: dict[str, str], path: str, line: int, name: str, text: str
) -> None:
    file = beside.get(posixpath.join(posixpath.dirname(path), name))
    if file is None:
        _no_audio(reading, path, line, name)
        return
    # SUBSET/SPEAKER/CHAPTER/, of which the folder that is audited may itself be any part.
    *_, subset, speaker, chapter = ["", "", *reading.folder.real.parts, *path.split("/")[:-1]]
    named = [*re.split("[-_]", name), ""]
    if named[1] != chapter:
        subset, speaker, chapter = "", named[0], named[1]
    inside = path.count("/") >= 3
    split = reading.folder.splits.of_audio(file)
    if split is None and (_SUBSET.fullmatch(subset) or (inside and subset)):
        split = subset
    row = {"id": name, "text": text, "speaker": speaker, "chapter": chapter}
    reading.add(Table(path, split), line, row, Source(file))


def _no_audio(reading: Reading, path: str, line: int, name: str) -> None:
    message = f"{name[:200]!r} has no audio file; add it, or remove the transcript"
    reading.problems.append(Problem("link.path", message, path, line))
