"""Lhotse manifests: recordings with their supervisions, or cuts."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from earmark_audit.clips import Source
from earmark_audit.layouts.dataset import Problem, Unchecked
from earmark_audit.layouts.folder import Folder
from earmark_audit.layouts.reading import Reading, Row, Table, amount
from earmark_audit.layouts.rows import read_rows
from earmark_schemas.errors import InputError, first_few

_FIXED = dict.fromkeys(("audio", "sample_rate", "end"), "")
_SAME_TIME_S = 1e-3


@dataclass(frozen=True, slots=True)
class _Recording:
    id: str
    line: int
    duration_s: float
    rate_hz: int | None
    files: tuple[tuple[Source, tuple[int, ...]], ...]
    """Each file that can be checked, and the recording's channels that it holds."""
    group: str


def find_lhotse(folder: Folder) -> list[str]:
    """Return the manifests, which are told by their fields, whatever their names."""
    kinds = _kinds(folder)
    return list(kinds) if {"recordings", "cuts"} & set(kinds.values()) else []


def read_lhotse(reading: Reading, tables: Sequence[str]) -> None:
    """A clip is a supervision, or a recording or a cut that has none."""
    kinds = _kinds(reading.folder)
    found: dict[str, list[Table]] = {"recordings": [], "supervisions": [], "cuts": []}
    for path in tables:
        found[kinds[path]].append(Table(path, reading.folder.splits.of_table(path), _FIXED))
    recordings = {table.path: _recordings(reading, table) for table in found["recordings"]}
    everything = {key: value for own in recordings.values() for key, value in own.items()}
    supervised: set[int] = set()
    for table in found["supervisions"]:
        own = recordings.get(table.path.replace("supervision", "recording"), everything)
        for line, row in read_rows(reading, table.path):
            with _record(reading, table, line):
                if recording := own.get(str(row["recording_id"])):
                    supervised.add(id(recording))
                    _add(reading, table, line, row, recording)
                else:
                    name = str(row["recording_id"])[:200]
                    message = f"the recording {name!r} is in no manifest; add it, or remove this"
                    reading.problems.append(Problem("link.path", message, table.path, line))
    for table in found["recordings"]:
        for recording in recordings[table.path].values():
            if id(recording) not in supervised:
                whole = {"id": recording.id, "start": 0, "duration": recording.duration_s}
                _add(reading, table, recording.line, whole, recording)
    described = {table.split for table in found["supervisions"] if found["recordings"]}
    for table in found["cuts"]:
        if table.split not in described:
            _read_cuts(reading, table)
    if derived := [table.path for table in found["cuts"] if table.split in described]:
        reading.note(f"the supervisions are read, and not the cuts of them: {first_few(derived)}")
        for path in derived:
            del reading.tables[path]


def _kinds(folder: Folder) -> dict[str, str]:
    kinds = {}
    for path, rows in folder.samples.items():
        if any({"sources", "sampling_rate"} <= row.keys() for row in rows):
            kinds[path] = "recordings"
        elif any(str(row.get("type")).endswith("Cut") and "id" in row for row in rows):
            kinds[path] = "cuts"
        elif any({"recording_id", "start", "duration"} <= row.keys() for row in rows):
            kinds[path] = "supervisions"
    return kinds


@contextmanager
def _record(reading: Reading, table: Table, line: int) -> Iterator[None]:
    with reading.guard(table.path, line):
        try:
            yield
        except KeyError as error:
            raise InputError(f"has no {error}; write the manifest again with Lhotse") from error
        except (TypeError, AttributeError, ValueError, OverflowError) as error:
            raise InputError("is not in Lhotse's form; write it again with Lhotse") from error


def _recordings(reading: Reading, table: Table) -> dict[str, _Recording]:
    recordings: dict[str, _Recording] = {}
    for line, row in read_rows(reading, table.path):
        with _record(reading, table, line):
            recording = _recording(reading, table, line, row)
            if (first := recordings.setdefault(recording.id, recording)) is not recording:
                place = f"{table.path}:{first.line}"
                message = f"the id {first.id[:200]!r} is also at {place}; remove or rename one"
                reading.problems.append(Problem("link.id", message, table.path, line))
    return recordings


def _recording(reading: Reading, table: Table, line: int, row: Row) -> _Recording:
    name, duration = str(row["id"]), amount(row["duration"], "duration")
    transforms = {transform["name"] for transform in row.get("transforms") or ()}
    group = f"{table.split or ''}/{name}" if len(row["sources"]) > 1 else ""
    files = []
    for entry in row["sources"]:
        if entry["type"] != "file":
            reason = f"is a {str(entry['type'])[:20]} source, which is never run or fetched"
            reading.unchecked.append(Unchecked(reason, table.path, line))
            if entry["type"] == "command":
                reading.mention(table, str(entry["source"]).split())
        elif source := reading.locate(table, line, str(entry["source"])):
            reading.mentioned[source.path] = group
            files.append((source, tuple(map(int, entry["channels"]))))
    if transforms - {"Resample"}:
        reason = "is changed as it is loaded, so its times are not those of its file"
        reading.unchecked.append(Unchecked(reason, table.path, line))
        files = []
    rate = None if transforms else round(amount(row["sampling_rate"], "sampling_rate"))
    return _Recording(name, line, duration, rate, tuple(files), group)


def _add(reading: Reading, table: Table, line: int, row: Row, recording: _Recording) -> None:
    start, duration = amount(row["start"], "start"), amount(row["duration"], "duration")
    whole = start == 0 and abs(duration - recording.duration_s) < _SAME_TIME_S
    custom = row.get("custom") or {}
    cells = {**custom, **row, "start": None if whole else start, "duration": duration}
    channel = row.get("channel")
    wanted = {*channel} if isinstance(channel, list) else {channel}
    files = [file for file in recording.files if channel is None or wanted & {*file[1]}]
    if recording.files and not files and not recording.group:
        raise InputError(f"its recording has no channel {str(channel)[:40]}; correct the row")
    for source, held in files:
        part = () if channel is None else tuple(at for at, c in enumerate(held) if c in wanted)
        reading.add(
            table,
            line,
            cells | {"id": f"{row['id']}#{held[0]}"} if len(files) > 1 else cells,
            source,
            rate_hz=recording.rate_hz,
            recording_s=None if whole else recording.duration_s,
            channels=part if len(part) < len(held) else (),
            group=recording.group,
        )
    if recording.group:
        reading.note("the files of one recording's channels hold the same sound on purpose")


def _read_cuts(reading: Reading, table: Table) -> None:
    crossing: set[tuple[str, str]] = set()
    for line, row in read_rows(reading, table.path):
        with _record(reading, table, line):
            tracks = [track["cut"] for track in row.get("tracks", ())] or [row]
            cuts = [cut for cut in tracks if "recording" in cut]
            recordings = [_recording(reading, table, line, cut["recording"]) for cut in cuts]
            if len(cuts) == 1:
                for part in _parts(cuts[0], str(row["id"]), crossing):
                    _add(reading, table, line, part, recordings[0])
            elif row["type"] != "PaddingCut":
                reason = "is mixed as it is loaded" if cuts else "names no recording"
                reading.unchecked.append(Unchecked(reason, table.path, line))


def _parts(cut: Row, name: str, crossing: set[tuple[str, str]]) -> Iterator[Mapping[str, object]]:
    """Yield a cut's supervisions, with times that count from the start of the recording."""
    supervisions = cut.get("supervisions") or [
        {"start": 0, "duration": cut["duration"], "channel": cut.get("channel")}
    ]
    for own in supervisions:
        if own["start"] < 0 or own["start"] + own["duration"] > cut["duration"] + _SAME_TIME_S:
            # It crosses the cut's edge, so the next cut has it too.
            if (key := (cut["recording"]["id"], own["id"])) in crossing:
                continue
            crossing.add(key)
        yield {
            **own,
            "id": name if len(supervisions) == 1 else f"{name}/{own['id']}",
            "start": round(cut["start"] + own["start"], 8),
            "custom": {**(cut.get("custom") or {}), **(own.get("custom") or {})},
        }
