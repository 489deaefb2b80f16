"""Recorded speech: a folder in any layout that the audit knows, or a dataset of `datasets`."""

import io
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from earmark_audit.clips import Clip, Source
from earmark_audit.layouts import Dataset, read_dataset
from earmark_audit.layouts.splits import split_kind
from earmark_audit.signals.decoding import Audio, AudioError, Samples, decode
from earmark_audit.signals.meter import Measurement, Meter
from earmark_builders.speech.normalise import normalise
from earmark_manifests import readers
from earmark_recipes.dish_bench.build.clips import LeftOut, Reason
from earmark_recipes.dish_bench.build.draws import shuffled
from earmark_recipes.dish_bench.build.text import scoring_fault, tidy, words
from earmark_recipes.dish_bench.schema.options import PoolOptions
from earmark_schemas.errors import InputError, first_few

MAX_RECORDING_S = 120
COLUMNS = {
    "audio": ("audio", "path", "file", "file_name", "audio_path", "audio_filepath", "wav"),
    "text": ("text", "transcript", "transcription", "sentence"),
    "speaker": ("speaker", "speaker_id", "spk", "spk_id", "client_id"),
}
_KEY = "dish-bench.speech"
_NOT_VALIDATED = ("invalidated.tsv", "other.tsv")  # of Common Voice


class TooLongError(InputError):
    """A recording is longer than can be aligned."""


@dataclass(frozen=True)
class Entry:
    """One utterance of a corpus."""

    corpus_id: str
    text: str
    speaker: str
    open: Callable[[], AbstractContextManager[Audio]]
    place: str
    """Its table and line, for messages."""
    start_s: float = 0.0
    end_s: float | None = None
    channels: tuple[int, ...] = ()

    def load(self) -> tuple[Samples, Measurement]:
        """Decode and measure the utterance, and no more of its recording than that."""
        with self.open() as audio:
            limit, blocks = MAX_RECORDING_S * audio.rate_hz, []
            start = round(self.start_s * audio.rate_hz)
            stop = start + limit + 1
            if self.end_s is not None:
                stop = min(stop, round(self.end_s * audio.rate_hz))
            for block in [audio.span(start, stop)] if start or self.end_s else audio.blocks():
                blocks.append(block)
                if sum(map(len, blocks)) > limit:
                    raise TooLongError(f"is longer than {MAX_RECORDING_S} s; split it")
        samples = np.concatenate(blocks)
        if not len(samples) or max(self.channels, default=0) >= audio.channels:
            raise AudioError("has no such span or channel; correct the row")
        samples = samples[:, self.channels] if self.channels else samples
        meter = Meter(audio.rate_hz, samples.shape[1], audio.encoding)
        meter.feed(samples)
        return samples, meter.result("", audio.container)

    def left_out(self, reason: Reason, why: str) -> LeftOut:
        return LeftOut(reason=reason, why=f"{self.place}: {why}", corpus_id=self.corpus_id)


@dataclass
class Corpus:
    """The usable rows of a corpus, and why the others are not."""

    entries: list[Entry] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)

    def leave_out(self, reason: Reason, place: str, why: str) -> None:
        self.left_out.append(LeftOut(reason=reason, why=f"{place}: {why}"))


def read_corpus(options: PoolOptions) -> Corpus:
    """List a corpus without reading its audio."""
    corpus, places, spellings = Corpus(), dict[str, str](), dict[str, str]()
    for entry in _entries(options, corpus):
        if not entry.speaker:
            corpus.leave_out("row", entry.place, "it has no speaker; fill it in")
        elif entry.corpus_id in places:
            earlier = f"{entry.corpus_id} is also at {places[entry.corpus_id]}"
            corpus.leave_out("copy", entry.place, f"{earlier}; give each recording once")
        else:
            places[entry.corpus_id] = entry.place
            # One person under two spellings could end up in two splits.
            person = re.sub(r"\.0+$", "", unicodedata.normalize("NFKC", entry.speaker).casefold())
            speaker = spellings.setdefault(person, entry.speaker)
            corpus.entries.append(replace(entry, speaker=speaker))
    if not corpus.entries:
        why = first_few((each.why for each in corpus.left_out), 3) or "it has no rows"
        raise InputError(f"has no utterance to use ({why})", options.corpus or options.dataset)
    return corpus


def choose(corpus: Corpus, count: int, seed: int) -> Corpus:
    """Take from each speaker in turn, so that a small pool still has them all.

    A line whose text cannot be gold gives its place to the next.
    """
    turns: Counter[str] = Counter()
    ranked = []
    for entry in shuffled(corpus.entries, seed, "corpus", lambda entry: entry.corpus_id):
        turns[entry.speaker] += 1
        ranked.append((turns[entry.speaker], entry))
    chosen = Corpus([], list(corpus.left_out))
    for _, entry in sorted(ranked, key=lambda pair: pair[0]):
        if len(chosen.entries) == count:
            break
        if fault := scoring_fault(entry.text) or reading_fault(entry.text):
            chosen.left_out.append(entry.left_out("text", fault))
        else:
            chosen.entries.append(entry)
    return chosen


def reading_fault(text: str) -> str | None:
    """Say which token is not written as it is said, or return None.

    Its usual reading is not put in its place: an aligner also accepts one that is nearly right.

    >>> reading_fault("Carry 25 boxes")
    "'25' is not written as it is said; spell it out, as in 'twenty five'"
    >>> reading_fault("The FBI's well-known agent")
    """
    try:
        tokens = normalise(text)
    except InputError as error:
        return error.reason
    for token in tokens:
        spoken = " ".join(token.words)
        if len({"".join(words(form)).replace("'", "") for form in (token.text, spoken)}) > 1:
            return f"{token.text!r} is not written as it is said; spell it out, as in {spoken!r}"
    return None


def _entries(options: PoolOptions, corpus: Corpus) -> Iterator[Entry]:
    folder = options.corpus
    if folder is None:
        return _dataset(str(options.dataset), options)
    if not folder.is_dir():
        raise InputError("is not a folder; name the folder that holds table and audio", folder)
    if options.dataset_config:
        return _dataset(str(folder), options)
    try:
        dataset = _read_folder(folder, options)
    except InputError:
        # `datasets` also reads audio that is stored as bare bytes.
        if options.names_corpus_parts or not any(folder.rglob("*.parquet")):
            raise
        return _dataset(str(folder), options)
    return _clips(dataset, options, corpus)


def _read_folder(folder: Path, options: PoolOptions) -> Dataset:
    named = options.corpus_columns.model_dump(exclude_none=True)

    def read(table: str | None, columns: dict[str, str]) -> Dataset:
        layout = options.corpus_layout
        dataset = read_dataset(
            folder, columns=columns, layout=layout, table=table or (), follow_links=True
        )
        if not dataset.clips or not dataset.tables:
            faults = [p for p in dataset.problems if p.code != "link.orphan"]
            if faults:
                raise InputError(faults[0].message, folder / faults[0].path, faults[0].line)
        for role in ("text", "speaker"):
            if not any(getattr(clip, role) for clip in dataset.clips):
                raise InputError(
                    f"gives no {role} for its audio, when read as {dataset.layout}; add a table "
                    f"with the columns audio, text and speaker, or set {_KEY}.corpus_columns."
                    f"{role}, corpus_table or corpus_layout",
                    folder,
                )
        return dataset

    try:
        return read(options.corpus_table, named)
    except InputError:
        if options.names_corpus_parts or not (table := _top_table(folder)):
            raise
        return read(*table)


def _top_table(folder: Path) -> tuple[str, dict[str, str]] | None:
    """Find the one table at the top that has our three columns, whatever else the folder holds."""
    found, empty = [], []
    for file in sorted(folder.glob("[!.]*")):
        if file.name.lower().endswith(readers.TEXT_TABLE_SUFFIXES):
            with suppress(InputError):
                names = next((list(row.cells) for row in readers.read_table(file)), [])
                places = readers.find_columns(names, COLUMNS)
                if places.keys() == COLUMNS.keys():
                    found.append((file.name, {role: names[at] for role, at in places.items()}))
                elif not names:
                    empty.append(file)
    if empty and not found:
        raise InputError("has no rows; add some below the header", empty[0])
    found = [table for table in found if not table[0].lower().endswith(".json")] or found
    return found[0] if len(found) == 1 else None


def _clips(dataset: Dataset, options: PoolOptions, corpus: Corpus) -> Iterator[Entry]:
    root, groups = dataset.root, set()
    for problem in dataset.problems:
        if problem.code in ("schema.row", "link.path"):
            corpus.leave_out("row", _place(root, problem.path, problem.line), problem.message)
    for entry in dataset.unchecked:
        if entry.line:
            corpus.leave_out("row", _place(root, entry.path, entry.line), entry.reason)
    is_parquet = all(table.endswith(".parquet") for table in dataset.tables)
    for at, clip in enumerate(_of_split(dataset, options) if is_parquet else dataset.clips):
        place = _place(root, clip.table or clip.source.path, clip.line)
        # Only the folder's content is watched for changes and recorded in the provenance.
        if clip.source.path.startswith("../"):
            corpus.leave_out("row", place, "its audio is outside the corpus; copy or link it in")
        elif dataset.layout == "common-voice" and _is_unvalidated(clip, options):
            corpus.leave_out("unvalidated", place, "listeners have not confirmed its sentence")
        elif not (clip.group and clip.group in groups):  # one microphone of a take is enough
            groups.add(clip.group)
            yield Entry(
                _name(dataset, clip, f"{options.dataset_split}-{at}" if is_parquet else None),
                tidy(clip.text or ""),
                clip.speaker or "",
                partial(decode, root, clip.source),
                place,
                clip.start_s,
                clip.end_s,
                clip.channels,
            )


def _is_unvalidated(clip: Clip, options: PoolOptions) -> bool:
    return not options.corpus_table and PurePosixPath(clip.table).name in _NOT_VALIDATED


def _place(root: Path, path: str, line: int) -> str:
    return f"{root / path}:{line}" if line else str(root / path)


def _name(dataset: Dataset, clip: Clip, number: str | None) -> str:
    """Name an utterance. The name decides whether a seed takes it, so it must not change."""
    if number:
        return clip.id if "id" in dataset.columns else number
    if dataset.layout in ("librispeech", "libritts", "vctk", "kaldi", "lhotse"):
        return clip.id
    return clip.source.name + (f"@{clip.start_s:.3f}" if clip.start_s else "")


def _of_split(dataset: Dataset, options: PoolOptions) -> Sequence[Clip]:
    """Parquet files are a Hub dataset's, of which one split is taken."""
    wanted = options.dataset_split.lower()
    files = [clip for clip in dataset.clips if (clip.split or "").lower() == wanted]
    if kind := split_kind(wanted):  # `datasets` reads dev.parquet as the split validation
        files = files or [clip for clip in dataset.clips if split_kind(clip.split or "") == kind]
    if files or not dataset.splits or options.corpus_table:
        return files or dataset.clips
    splits = first_few(dataset.splits)
    raise InputError(f"has no split {wanted!r}; set {_KEY}.dataset_split ({splits})", dataset.root)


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
        remedy = f"check {_KEY}.dataset, dataset_config and dataset_split"
        raise InputError(f"cannot be loaded ({error}); {remedy}", name) from error
    named = options.corpus_columns.model_dump(exclude_none=True)
    wanted = {role: [named[role]] if role in named else usual for role, usual in COLUMNS.items()}
    places = readers.find_columns(rows.column_names, wanted)
    if missing := readers.missing_columns(places, wanted):
        raise InputError(f"{missing}, or set {_KEY}.corpus_columns", name)
    audio, text, speaker = (rows.column_names[places[column]] for column in COLUMNS)
    # Decoding is left to soundfile; `datasets` would need torch for it.
    sounds = rows.select_columns(audio).cast_column(audio, datasets.Audio(decode=False))
    has_ids = "id" in rows.column_names
    labels = rows.select_columns([text, speaker, "id"] if has_ids else [text, speaker])
    for at, row in enumerate(labels):
        yield Entry(
            str(row["id"]) if has_ids else f"{options.dataset_split}-{at}",
            tidy(str(row[text] or "")),
            "" if row[speaker] is None else str(row[speaker]),
            partial(_open_cell, sounds, audio, at, name),
            f"{name}:{at + 1}",
        )


def _open_cell(sounds: Any, column: str, at: int, name: str) -> AbstractContextManager[Audio]:
    cell = sounds[at][column] or {}
    if cell.get("bytes") or not cell.get("path"):
        return Audio(io.BytesIO(cell.get("bytes") or b""), cell.get("path") or "")
    return decode(Path(name), Source(cell["path"]))
