"""Layouts with tables of rows that name audio files.

They are audiofolder, NeMo, Common Voice, LJSpeech, and any other table beside audio.
"""

import posixpath
from collections.abc import Iterable, Mapping, Sequence

from earmark_audit.layouts import columns
from earmark_audit.layouts.folder import Folder, is_audio
from earmark_audit.layouts.reading import Reading, Row, Table, cell_text
from earmark_audit.layouts.rows import read_rows
from earmark_manifests.readers import read_lines
from earmark_schemas.errors import InputError

METADATA_NAMES = ("/metadata.csv", "/metadata.jsonl", "/metadata.parquet")
_DIGESTS = ("sha256", "blake3", "sha1", "md5", "md5sum", "checksum", "hash")
_COMMON_VOICE = ("client_id", "path", "sentence")
_COMMON_VOICE_SPLITS = ("train.tsv", "dev.tsv", "test.tsv")


class _Owners:
    """Refuses a second table that describes the same audio, unless each is a split."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._first: dict[str, tuple[Table, set[str]]] = {}

    def claim(self, path: str, table: Table, roles: set[str]) -> None:
        first, its_roles = self._first.setdefault(path, (table, roles))
        if first is not table and (
            first.split == table.split or (table.split is None and roles - its_roles)
        ):
            raise InputError(
                f"{first.path} and {table.path} could both be the metadata, as both name {path}; "
                "name one of them with --table FILE",
                self._reading.folder.root,
            )


def find_audiofolder(folder: Folder) -> list[str]:
    """Return each `metadata.*` that has `file_name`, and whose paths count from it."""
    found = {p: folder.samples.get(p, []) for p in folder.ending(*METADATA_NAMES)}
    named = {p: column for p, rows in found.items() if (column := _file_name(_names(rows)))}
    exact = (
        posixpath.normpath(posixpath.join(posixpath.dirname(path), cell.replace("\\", "/")))
        for path, column in named.items()
        for cell in _cells(found[path], column)
    )
    return list(named) if any(path in folder for path in exact) else []


def read_audiofolder(reading: Reading, tables: Sequence[str]) -> None:
    """Paths count from the table, as they do for `datasets`."""
    sample = reading.folder.samples
    audio = {path: _file_name(_names(sample[path])) or "" for path in tables}
    _read(reading, audio, search=False)


def find_nemo(folder: Folder) -> list[str]:
    """Return the manifests, which are JSON Lines even where they are named `.json`."""
    found = folder.samples.items()
    return [path for path, rows in found if ".json" in path and "audio_filepath" in _names(rows)]


def read_nemo(reading: Reading, tables: Sequence[str]) -> None:
    """With an `offset`, a row is a span of its file."""
    _read(reading, dict.fromkeys(tables, "audio_filepath"), {"start": "offset", "end": ""})


def find_tables(folder: Folder) -> list[str]:
    """Return the tables with a column whose values name the audio."""
    return [
        path
        for path, rows in folder.samples.items()
        if not is_checksum_list(folder, path) and _audio_column(folder, rows)
    ]


def read_tables(reading: Reading, tables: Sequence[str]) -> None:
    """Names may lack their folder or their suffix."""
    sample = reading.folder.samples
    _read(reading, {p: _audio_column(reading.folder, sample.get(p, [])) or "" for p in tables})


def find_common_voice(folder: Folder) -> list[str]:
    """Return the lists of clips, with the three splits before those that overlap them."""
    beside_clips = {path.rpartition("clips/")[0] for path in folder.audio if "clips/" in path}
    found = [
        path
        for path in folder.ending(".tsv")
        if path.removesuffix(posixpath.basename(path)) in beside_clips
        and all(
            columns.find([name], _names(folder.samples.get(path, []))) for name in _COMMON_VOICE
        )
    ]
    return sorted(found, key=lambda path: posixpath.basename(path) not in _COMMON_VOICE_SPLITS)


def read_common_voice(reading: Reading, tables: Sequence[str]) -> None:
    """Nothing is quoted. A clip that is in a split and in `validated.tsv` is one clip."""
    in_a_split: set[str] = set()
    for path in tables:
        split = reading.folder.splits.of_table(path)
        table = Table(path, split, {"audio": "path", "start": "", "end": ""})
        as_shipped = "\tpath\t" in _first_line(reading.folder, path)  # else a spreadsheet saved it
        for line, row in read_rows(reading, path, delimiter="\t" if as_shipped else None):
            name = cell_text(row.get(reading.roles(table, row).get("audio", "")))
            written = name if "/" in name or not name else f"clips/{name}"
            if written and not is_audio(written):
                written += ".mp3"  # the first releases leave the suffix out
            if not (source := reading.locate(table, line, written, search=False)):
                continue
            if split:
                in_a_split.add(source.path)
            elif source.path in in_a_split:
                reading.note(f"{posixpath.basename(path)} overlaps the splits on purpose")
                continue
            reading.add(table, line, row, source)


def find_ljspeech(folder: Folder) -> list[str]:
    """Return each `metadata.csv` whose first line is already a clip, with bars between cells."""
    lines = {path: _first_line(folder, path) for path in folder.ending("/metadata.csv")}
    return [
        path
        for path, line in lines.items()
        if 1 <= line.count("|") <= 2 and not _is_header(line.split("|"))
    ]


def read_ljspeech(reading: Reading, tables: Sequence[str]) -> None:
    """The text is the last cell, which has numbers and abbreviations as they are spoken."""
    for path in tables:
        _, text, *third = _first_line(reading.folder, path).split("|")
        names = ["id", "text"]
        if third:  # corpora for multi-speaker synthesis have the speaker there
            names.append("normalized_text" if 2 * len(third[0]) >= len(text) else "speaker")
        table = Table(
            path,
            reading.folder.splits.of_table(path),
            {"audio": "id", "text": "text" if "speaker" in names else names[-1]},
        )
        table.scope = table.folder
        for line, row in read_rows(reading, path, delimiter="|", names=names):
            if source := reading.locate(table, line, cell_text(row["id"])):
                reading.add(table, line, row, source)


def _read(
    reading: Reading,
    audio_columns: Mapping[str, str],
    fixed: Mapping[str, str] | None = None,
    search: bool = True,
) -> None:
    folder, owners = reading.folder, _Owners(reading)
    # A table of everything comes after those of the splits, which it repeats.
    for path in sorted(audio_columns, key=lambda path: folder.splits.of_table(path) is None):
        sample = folder.samples.get(path, [])
        names, wanted = _names(sample), reading.named.get("audio") or audio_columns[path]
        if not (audio := columns.find([wanted], names)):
            no_audio = "has no column that names the audio files; say which column is the audio"
            message = columns.no_such_column(wanted, names) if wanted else no_audio
            raise InputError(message, folder.root / path)
        own = {"audio": audio, **_doubtful(reading, sample, audio), **(fixed or {})}
        table = Table(path, folder.splits.of_table(path), own, folder.splits.in_card(path)[0])
        others = [n for n in names if n != audio and any(map(is_audio, _cells(sample, n)))]
        described = set(columns.choose(names, reading.named, own))
        for line, row in read_rows(reading, path):
            split = cell_text(row.get(reading.roles(table, row).get("split", "")))
            if not (name := cell_text(row.get(audio))):
                reading.malformed(path, line, f"{audio} is empty; fill it in, or remove the row")
            elif source := reading.locate(table, line, name, search=search, split=split):
                if len(audio_columns) > 1:
                    owners.claim(source.path, table, described)
                reading.add(table, line, row, source)
            reading.mention(table, [cell_text(row.get(other)) for other in others])


def _doubtful(reading: Reading, sample: Sequence[Row], audio: str) -> dict[str, str]:
    """Correct the roles that a column's name suggests and its values belie."""
    names, files = _names(sample), _cells(sample, audio)
    chosen = columns.choose(names, {}, {})
    own: dict[str, str] = {}
    # In UrbanSound8K each row has a file of its own, and `start` tells where that was cut from.
    if len(set(files)) == len(files) and not {"start", "end"} & reading.named.keys():
        own |= {"start": "", "end": ""}
    elif "end" not in chosen and columns.find(["offset"], names):
        own["end" if "start" in chosen else "start"] = "offset"
    return own | reading.without_sentence_ids(sample)


def _audio_column(folder: Folder, sample: Sequence[Row]) -> str | None:
    names = _names(sample)
    usual = columns.find(columns.ROLES["audio"], names)
    scores = {}
    for name in names:
        cells = _cells(sample[:50], name)
        found = {cell for cell in cells if folder.has_name(cell)}
        like_audio = sum(cell in found or is_audio(cell) for cell in cells)
        # Small numbers in any column would match the files 1.wav, 2.wav and so on.
        by_chance = all(map(str.isdecimal, cells)) and len(set(cells)) < len(cells)
        if cells and 2 * like_audio >= len(cells) and (name == usual or (found and not by_chance)):
            scores[name] = (name == usual and bool(found), len(found), any(map(is_audio, cells)))
    return max(scores, key=scores.__getitem__, default=None)


def is_checksum_list(folder: Folder, path: str) -> bool:
    """Whether a table has digests and says nothing else of the audio, like our own manifest."""
    names = _names(folder.samples.get(path, []))
    roles = columns.choose(names, {}, {})
    return bool(columns.find(_DIGESTS, names)) and roles.keys() <= {"audio"}


def _is_header(cells: Sequence[str]) -> bool:
    return bool({"audio", "id"} & columns.choose(cells[:1], {}, {}).keys()) or (
        len(columns.choose(cells, {}, {})) > 1
    )


def _file_name(names: Sequence[str]) -> str | None:
    return columns.find(["file_name", *(n for n in names if n.endswith("_file_name"))], names)


def _names(rows: Iterable[Row]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))


def _cells(rows: Iterable[Row], name: str) -> list[str]:
    return [cell for row in rows if (cell := cell_text(row.get(name)))]


def _first_line(folder: Folder, path: str) -> str:
    try:
        return next(read_lines(folder.root / path), (0, ""))[1]
    except InputError:
        return ""
