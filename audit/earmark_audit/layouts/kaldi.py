"""Kaldi data folders: `wav.scp`, `text`, `utt2spk`, and perhaps `segments` and durations."""

import posixpath
import re
from collections.abc import Mapping, Sequence

from earmark_audit.clips import Source
from earmark_audit.layouts.dataset import Problem, Unchecked
from earmark_audit.layouts.folder import Folder
from earmark_audit.layouts.reading import Reading, Table, amount
from earmark_manifests.readers import read_lines
from earmark_schemas.errors import InputError

Entries = dict[str, tuple[int, str]]
"""For each key of a Kaldi file, its line and the rest of that line."""

_FILES = {"text": "text", "speaker": "utt2spk", "duration": "utt2dur"}
_OPTIONAL = ("utt2lang", "utt2gender")
_ARCHIVE_OFFSET = re.compile(r":\d+(\[.*\])?$")
# What Kaldi's own scripts leave in a data folder: its parts for parallel jobs, and its old state.
_DERIVED = re.compile(r"(^|/)(split\d+(utt)?/\d+|\.backup)/wav\.scp$")


def find_kaldi(folder: Folder) -> list[str]:
    """Return each data folder's `wav.scp`."""
    return [path for path in folder.ending("/wav.scp") if not _DERIVED.search(path)]


def read_kaldi(reading: Reading, tables: Sequence[str]) -> None:
    """A clip is a line of `segments`, or of `wav.scp` where there is no such file."""
    for path in tables:
        scp = Table(path, reading.folder.splits.of_audio(path), _FILES)
        recordings = _entries(reading, path)
        sources = {key: _source(reading, scp, *entry) for key, entry in recordings.items()}
        paths = {name: posixpath.join(scp.folder, name) for name in (*_FILES.values(), *_OPTIONAL)}
        files = {name: _entries(reading, p) for name, p in paths.items() if p in reading.folder}
        segments = posixpath.join(scp.folder, "segments")
        table = Table(segments, scp.split, _FILES) if segments in reading.folder else scp
        utterances = recordings if table is scp else _entries(reading, segments)
        lengths = _lengths(reading, posixpath.join(scp.folder, "reco2dur"))
        for key, (line, rest) in utterances.items():
            row = {"id": key} | {name: e.pop(key, (0, ""))[1] for name, e in files.items()}
            if table is not scp:
                with reading.guard(table.path, line):
                    _add_segment(reading, table, line, row, rest.split(), sources, lengths)
            elif source := sources[key]:
                reading.add(table, line, row, source, recording_s=lengths.get(key))
        for name, entries in files.items():  # what no utterance took
            for key, (line, _) in entries.items():
                message = f"{key[:200]!r} is not in {table.path}; add it there, or remove this"
                reading.problems.append(Problem("link.path", message, paths[name], line))


def _entries(reading: Reading, path: str) -> Entries:
    entries: Entries = {}
    reading.tables[path] = None
    with reading.guard(path):
        for line, text in read_lines(reading.folder.root / path):
            key, *rest = text.split(maxsplit=1)
            if key in entries:
                first = f"{path}:{entries[key][0]}"
                message = f"the id {key[:200]!r} is also at {first}; remove or rename one"
                reading.problems.append(Problem("link.id", message, path, line))
            else:
                entries[key] = line, "".join(rest).strip()
    return entries


def _lengths(reading: Reading, path: str) -> dict[str, float]:
    lengths = {}
    if path in reading.folder:
        for key, (line, text) in _entries(reading, path).items():
            with reading.guard(path, line):
                lengths[key] = amount(text, "the duration")
    return lengths


def _source(reading: Reading, table: Table, line: int, entry: str) -> Source | None:
    if entry.endswith("|"):
        reason = "is a command, which is never run"
        reading.mention(table, [word.strip("'\"<|") for word in entry.split()])
    elif _ARCHIVE_OFFSET.search(entry):
        reason = "lies in a Kaldi archive, which is not opened"
    else:
        return reading.locate(table, line, entry)
    reading.unchecked.append(Unchecked(reason, table.path, line))
    return None


def _add_segment(
    reading: Reading,
    table: Table,
    line: int,
    row: Mapping[str, str],
    fields: Sequence[str],
    sources: Mapping[str, Source | None],
    lengths: Mapping[str, float],
) -> None:
    if len(fields) not in (3, 4):
        raise InputError("expected an utterance, a recording, a start and an end; correct the line")
    recording, start, end, *channel = fields
    if recording not in sources:
        message = f"the recording {recording[:200]!r} is not in wav.scp; add it, or remove this"
        reading.problems.append(Problem("link.path", message, table.path, line))
    elif source := sources[recording]:
        to_the_end = end in ("-1", "-1.0", "-1.00")
        times = {"start": amount(start, "start"), "end": None if to_the_end else amount(end, "end")}
        reading.add(
            table,
            line,
            {**row, "recording": recording, **times},
            source,
            recording_s=lengths.get(recording),
            channels=tuple(round(amount(number, "the channel")) for number in channel),
        )
