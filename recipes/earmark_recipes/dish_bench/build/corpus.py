"""Recorded speech: a LibriSpeech tree, audio files with a table, or a dataset of `datasets`."""

import io
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import soundfile

from earmark_manifests import readers
from earmark_manifests.listings import is_checksum_list
from earmark_manifests.tree import regular_files
from earmark_manifests.wav import MAX_SAMPLES, Audio, read_audio
from earmark_recipes.dish_bench.build.draws import shuffled
from earmark_recipes.dish_bench.build.text import scoring_fault, tidy
from earmark_recipes.dish_bench.schema.options import PoolOptions
from earmark_schemas.errors import InputError, first_few

COLUMNS = {
    "audio": ("audio", "path", "file", "file_name", "audio_path", "audio_filepath", "wav"),
    "text": ("text", "transcript", "transcription", "sentence"),
    "speaker": ("speaker", "speaker_id", "spk", "spk_id", "client_id"),
}


@dataclass(frozen=True)
class Entry:
    corpus_id: str
    text: str
    speaker: str
    load: Callable[[], Audio]
    source: str | Path
    line: int


def read_corpus(options: PoolOptions) -> list[Entry]:
    """List a corpus without reading its audio, and refuse any text that cannot be scored."""
    entries = list(_entries(options))
    first: dict[str, Entry] = {}
    for entry in entries:
        if fault := scoring_fault(entry.text):
            raise InputError(fault, entry.source, entry.line)
        if (earlier := first.setdefault(entry.corpus_id, entry)) is not entry:
            message = f"{entry.corpus_id} is also on line {earlier.line} of {earlier.source}"
            raise InputError(f"{message}; give each recording once", entry.source, entry.line)
    return entries


def choose(entries: Sequence[Entry], count: int, seed: int) -> list[Entry]:
    """Take from each speaker in turn, so that a small pool still has them all."""
    turns: Counter[str] = Counter()
    ranked = []
    for entry in shuffled(entries, seed, "corpus", lambda entry: entry.corpus_id):
        turns[entry.speaker] += 1
        ranked.append((turns[entry.speaker], entry))
    return [entry for _, entry in sorted(ranked, key=lambda pair: pair[0])[:count]]


def _entries(options: PoolOptions) -> Iterator[Entry]:
    folder = options.corpus
    if folder is None:
        return _dataset(str(options.dataset), options)
    if not folder.is_dir():
        raise InputError("is not a folder; name the folder that holds table and audio", folder)
    # macOS leaves a ._ twin beside each file on a foreign disk.
    files = {n: f for n, f in regular_files(folder).items() if not f.name.startswith("._")}
    if transcripts := [file for name, file in files.items() if name.endswith(".trans.txt")]:
        return _librispeech(transcripts)
    if any(name.endswith(".parquet") for name in files):
        return _dataset(str(folder), options)
    tables = [n for n in files if "/" not in n and n.lower().endswith(readers.TEXT_TABLE_SUFFIXES)]
    tables = [name for name in tables if not _lists_only_checksums(files[name])]
    tables = [name for name in tables if not name.lower().endswith(".json")] or tables
    if len(tables) > 1:
        raise InputError(f"holds several tables ({first_few(tables)}); keep one", folder)
    if not tables:
        raise InputError(
            "holds no LibriSpeech *.trans.txt, no Parquet file, and no CSV or JSONL table; "
            "add a table with the columns audio, text and speaker",
            folder,
        )
    return _table(folder / tables[0])


def _lists_only_checksums(file: Path) -> bool:
    """A corpus's own table may be called manifest.jsonl too, and hold digests beside its text."""
    if not is_checksum_list(file):
        return False
    first = next(readers.read_table(file), None)
    return first is None or "text" not in readers.find_columns(list(first.cells), COLUMNS)


def _librispeech(transcripts: Sequence[Path]) -> Iterator[Entry]:
    for path in transcripts:
        for number, line in readers.read_lines(path):
            name, _, text = tidy(line).partition(" ")
            found = [f for end in ("flac", "wav") if (f := path.parent / f"{name}.{end}").is_file()]
            if not found or "/" in name:
                raise InputError(f"there is no {name}.flac beside it; restore it", path, number)
            speaker = name.partition("-")[0]
            yield Entry(name, text, speaker, partial(read_audio, found[0]), path, number)


def _table(path: Path) -> Iterator[Entry]:
    folder = path.parent
    spellings: dict[str, str] = {}
    for row in readers.read_table(path, COLUMNS):
        written, speaker = row.text("audio"), row.text("speaker")
        file = Path(os.path.normpath(folder / written.replace("\\", "/")))
        # Only the folder's content is watched for changes and recorded in the provenance.
        if not file.is_relative_to(folder):
            raise row.error(f"{written} is outside the corpus folder; copy or link it inside")
        if not os.path.isfile(file):  # noqa: PTH113  (Path.is_file raises on an overlong name)
            raise row.error(f"no such audio file: {written[:200]}; give its path from {folder}")
        # One person under two spellings could end up in two splits.
        person = re.sub(r"\.0+$", "", unicodedata.normalize("NFKC", speaker).casefold())
        if (other := spellings.setdefault(person, speaker)) != speaker:
            raise row.error(f"the speaker {speaker!r} is also written {other!r}; use one spelling")
        name, text = file.relative_to(folder).as_posix(), tidy(row.text("text"))
        yield Entry(name, text, speaker, partial(read_audio, file), path, row.line)
    if not spellings:
        raise InputError("has no rows; add some below the header", path)


def _dataset(name: str, options: PoolOptions) -> Iterator[Entry]:
    import datasets

    try:
        rows = datasets.load_dataset(
            name,
            options.dataset_config,
            split=options.dataset_split,
            revision=options.dataset_revision,
        )
    except Exception as error:  # it raises a dozen unrelated types
        remedy = "check dish-bench.speech.dataset, dataset_config and dataset_split"
        raise InputError(f"cannot be loaded ({error}); {remedy}", name) from error
    places = readers.find_columns(rows.column_names, COLUMNS)
    if missing := readers.missing_columns(places, COLUMNS):
        raise InputError(missing, name)
    audio, text, speaker = (rows.column_names[places[column]] for column in COLUMNS)
    # Decoding is left to soundfile; `datasets` would need torch for it.
    sounds = rows.select_columns(audio).cast_column(audio, datasets.Audio(decode=False))
    has_ids = "id" in rows.column_names
    labels = rows.select_columns([text, speaker, "id"] if has_ids else [text, speaker])
    for at, row in enumerate(labels):
        if row[speaker] in (None, ""):
            raise InputError("the row has no speaker; fill it in", name, at + 1)
        yield Entry(
            str(row["id"]) if has_ids else f"{options.dataset_split}-{at}",
            tidy(str(row[text] or "")),
            str(row[speaker]),
            partial(_decode, sounds, audio, at, name),
            name,
            at + 1,
        )


def _decode(sounds: Any, column: str, at: int, name: str) -> Audio:
    cell = sounds[at][column] or {}
    if not cell.get("bytes"):
        return read_audio(Path(name) / (cell.get("path") or f"row {at + 1}"))
    try:
        with soundfile.SoundFile(io.BytesIO(cell["bytes"])) as file:
            if file.frames * file.channels > MAX_SAMPLES:
                raise InputError(f"holds more than {MAX_SAMPLES:,} samples; cut it", name, at + 1)
            return Audio(file.read(always_2d=True), file.samplerate, file.subtype)
    except soundfile.LibsndfileError as error:
        raise InputError("is not readable audio; store it as WAV or FLAC", name, at + 1) from error
