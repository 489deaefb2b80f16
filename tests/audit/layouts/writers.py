"""Writes real recordings in each layout, the way that the layout's own corpus ships.

A writer takes a folder and items, and returns the items that a reader should find there.
"""

import csv
import gzip
import io
import json
import shutil
import tarfile
from dataclasses import dataclass, replace
from pathlib import Path

import soundfile


@dataclass(frozen=True)
class Item:
    id: str
    file: Path
    split: str | None
    text: str | None = None
    speaker: str | None = None
    label: str | None = None

    @property
    def info(self):
        return soundfile.info(self.file)

    @property
    def cells(self):
        cells = {"text": self.text, "speaker": self.speaker, "label": self.label}
        return {name: cell for name, cell in cells.items() if cell is not None}


def speech(real_data):
    """LibriSpeech's utterances: four speakers to train on, and one each for dev and test."""
    items = []
    speakers = sorted((real_data / "librispeech/test-other").iterdir())
    for speaker, split in zip(speakers, ["train"] * 4 + ["dev", "test"], strict=True):
        for table in sorted(speaker.glob("*/*.trans.txt")):
            for line in table.read_text().splitlines():
                name, text = line.split(" ", 1)
                items.append(Item(name, table.with_name(f"{name}.flac"), split, text, speaker.name))
    return items


def sounds(real_data):
    """ESC-10's clips, with the first fold as the test split."""
    with (real_data / "esc10/metadata.csv").open(newline="") as file:
        return [
            Item(
                Path(row["file_name"]).stem,
                real_data / "esc10" / row["file_name"],
                "test" if row["fold"] == "1" else "train",
                label=row["category"],
            )
            for row in csv.DictReader(file)
        ]


def by_split(items):
    return {s: [i for i in items if i.split == s] for s in dict.fromkeys(i.split for i in items)}


def place(item, path):
    """Copy a recording, as FLAC or in the format that the path names."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == item.file.suffix:
        shutil.copyfile(item.file, path)
    else:
        soundfile.write(path, *soundfile.read(item.file, dtype="int16"))
    return path


def write_lines(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    data = "".join(f"{line}\n" for line in lines).encode()
    path.write_bytes(gzip.compress(data) if path.suffix == ".gz" else data)


def write_jsonl(path, rows):
    write_lines(path, map(json.dumps, rows))


def write_csv(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def write_tar(path, members):
    path.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, "w") as archive:
        for name, data in members:
            info = tarfile.TarInfo(name)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))


def folders(root, items):
    for item in items:
        place(item, root / item.split / (item.label or "") / item.file.name)
    return [replace(item, text=None, speaker=None) for item in items]


def audiofolder(root, items):
    for split, own in by_split(items).items():
        for item in own:
            place(item, root / split / item.file.name)
        write_csv(
            root / split / "metadata.csv", [{"file_name": i.file.name} | i.cells for i in own]
        )
    return items


def hub_parquet(root, items):
    import datasets

    labels = sorted({item.label for item in items if item.label})
    for split, own in by_split(items).items():
        rows = [
            {"audio": {"bytes": i.file.read_bytes(), "path": i.file.name}} | i.cells for i in own
        ]
        table = datasets.Dataset.from_list(rows).cast_column("audio", datasets.Audio(decode=False))
        if labels:
            table = table.cast_column("label", datasets.ClassLabel(names=labels))
        (root / "data").mkdir(parents=True, exist_ok=True)
        table.to_parquet(root / f"data/{split}-00000-of-00001.parquet", batch_size=4)
    return items


def table(root, items):
    """As ESC-50: names lack their folder, and the fold is the split."""
    folds = {split: str(number) for number, split in enumerate(by_split(items), 1)}
    rows = []
    for item in items:
        place(item, root / "audio" / item.file.name)
        cells = {"target": len(item.label), "category": item.label} if item.label else item.cells
        rows.append({"filename": item.file.name, "fold": folds[item.split]} | cells)
    write_csv(root / "meta/esc50.csv", rows)
    return [replace(item, split=folds[item.split]) for item in items]


def librispeech(root, items):
    chapters = {}
    for item in items:
        speaker, chapter, _ = item.id.split("-")
        folder = root / "LibriSpeech" / f"{item.split}-other" / speaker / chapter
        place(item, folder / item.file.name)
        lines = chapters.setdefault(folder / f"{speaker}-{chapter}.trans.txt", [])
        lines.append(f"{item.id} {item.text}")
    for path, lines in chapters.items():
        write_lines(path, lines)
    return [replace(item, split=f"{item.split}-other") for item in items]


def libritts(root, items):
    found = [replace(i, id=i.id.replace("-", "_"), split=f"{i.split}-other") for i in items]
    for item in found:
        speaker, chapter, _ = item.id.split("_")
        folder = place(item, root / item.split / speaker / chapter / f"{item.id}.wav").parent
        (folder / f"{item.id}.normalized.txt").write_text(item.text)
        (folder / f"{item.id}.original.txt").write_text(item.text.capitalize())
        with (folder / f"{speaker}_{chapter}.trans.tsv").open("a") as file:
            file.write(f"{item.id}\t{item.text.capitalize()}\t{item.text}\n")
    return found


def common_voice(root, items, suffix=".mp3"):
    items = [replace(items[0], text=f'"{items[0].text}'), *items[1:]]
    for item in items:
        place(item, root / "en/clips" / f"{item.id}{suffix}")
    for name, own in (by_split(items) | {"validated": items, "invalidated": []}).items():
        lines = [f"{i.speaker}\t{i.id}{suffix}\t{i.text}\t2\t0\t" for i in own]
        header = "client_id\tpath\tsentence\tup_votes\tdown_votes\tage"
        write_lines(root / f"en/{name}.tsv", [header, *lines])
    lengths = [f"{i.id}{suffix}\t{round(i.info.duration * 1000)}" for i in items]
    write_lines(root / "en/clip_durations.tsv", ["clip\tduration[ms]", *lengths])
    return items


def ljspeech(root, items):
    items = [replace(items[0], text=f'"{items[0].text}'), *items[1:]]
    for item in items:
        place(item, root / "wavs" / f"{item.id}.wav")
    write_lines(root / "metadata.csv", [f"{i.id}|{i.text.capitalize()}|{i.text}" for i in items])
    return [replace(item, split=None, speaker=None) for item in items]


def vctk(root, items):
    """The second microphone is the first at half the gain."""
    found = []
    for number, item in enumerate(items):
        speaker = f"p{item.speaker}"
        name, folder = f"{speaker}_{number:03}", root / "wav48_silence_trimmed" / speaker
        write_lines(root / "txt" / speaker / f"{name}.txt", [item.text])
        place(item, folder / f"{name}_mic1.flac")
        samples, rate = soundfile.read(item.file)
        soundfile.write(folder / f"{name}_mic2.flac", samples / 2, rate)
        found += [replace(item, id=f"{name}_mic{n}", split=None, speaker=speaker) for n in (1, 2)]
    return found


def kaldi(root, items):
    for split, own in by_split(items).items():
        files = [place(item, root / "audio" / item.file.name).name for item in own]
        scp = [f"{i.id} /export/corpora/audio/{file}" for i, file in zip(own, files, strict=True)]
        write_lines(root / "data" / split / "wav.scp", scp)
        write_lines(root / "data" / split / "text", [f"{i.id} {i.text}" for i in own])
        write_lines(root / "data" / split / "utt2spk", [f"{i.id} {i.speaker}" for i in own])
    return items


def nemo(root, items):
    for split, own in by_split(items).items():
        rows = []
        for item in own:
            place(item, root / "wavs" / item.file.name)
            path = f"/home/someone/corpus/wavs/{item.file.name}"
            rows.append({"audio_filepath": path, "duration": item.info.duration} | item.cells)
        write_jsonl(root / f"{split}_manifest.json", rows)
    return items


def lhotse(root, items):
    """By hand; tests/lhotse has Lhotse write its own."""
    for split, own in by_split(items).items():
        recordings, supervisions = [], []
        for item in own:
            path, info = place(item, root / "audio" / item.file.name), item.info
            source = {"type": "file", "channels": [0], "source": str(path.relative_to(root))}
            common = {"id": item.id, "duration": info.duration}
            audio = {"sampling_rate": info.samplerate, "num_samples": info.frames}
            recordings.append(common | audio | {"sources": [source], "channel_ids": [0]})
            said = {"custom": item.cells} if item.label else item.cells
            supervisions.append(common | {"recording_id": item.id, "start": 0, "channel": 0} | said)
        write_jsonl(root / f"manifests/corpus_recordings_{split}.jsonl.gz", recordings)
        write_jsonl(root / f"manifests/corpus_supervisions_{split}.jsonl.gz", supervisions)
    return items


def webdataset(root, items):
    for split, own in by_split(items).items():
        for number, start in enumerate(range(0, len(own), 16)):
            members = []
            for item in own[start : start + 16]:
                members.append((f"{item.id}.flac", item.file.read_bytes()))
                members.append((f"{item.id}.json", json.dumps(item.cells).encode()))
            write_tar(root / f"shard-{split}-{number:06}.tar", members)
    return items


FOR_ANY = {
    "folders": folders,
    "audiofolder": audiofolder,
    "hub-parquet": hub_parquet,
    "table": table,
    "nemo": nemo,
    "lhotse": lhotse,
    "webdataset": webdataset,
}
FOR_SPEECH = {
    "librispeech": librispeech,
    "libritts": libritts,
    "common-voice": common_voice,
    "ljspeech": ljspeech,
    "vctk": vctk,
    "kaldi": kaldi,
}
WRITERS = FOR_ANY | FOR_SPEECH
COPIES = [*((name, speech) for name in WRITERS), *((name, sounds) for name in FOR_ANY)]
"""Each layout with each set of items that it can hold."""


def said(items):
    """What items, or clips, say of each recording, by its file name without the suffix."""

    def name(item):
        return item.id if isinstance(item, Item) else Path(item.source.name.split("#")[-1]).stem

    return sorted((name(i), i.split, i.text, i.speaker, i.label) for i in items)
