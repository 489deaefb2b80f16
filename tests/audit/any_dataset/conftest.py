import csv
from dataclasses import dataclass
from pathlib import Path

import pytest
import soundfile

import earmark
from tests.audit.layouts import writers
from tests.support import write_noise


@dataclass
class Corpus:
    """Real speech in a folder, with rows that a test may change before it audits."""

    root: Path
    rows: list[dict]

    def path(self, number):
        return self.rows[number]["file_name"]

    def read(self, number):
        return soundfile.read(self.root / self.path(number))[0]

    def write(self, number, samples, rate_hz=16_000):
        soundfile.write(self.root / self.path(number), samples, rate_hz)
        self.rows[number]["duration"] = len(samples) / rate_hz

    def audit(self, contract=None, **options):
        writers.write_csv(self.root / "metadata.csv", self.rows)
        if contract:
            options["contract"] = self.root.parent / "contract.yaml"
            options["contract"].write_text(contract)
        return earmark.audit(self.root, **options)

    def table(self, **options):
        """Audit, and return the rows of --files by path."""
        self.audit(files=self.root.parent / "files.csv", **options)
        with (self.root.parent / "files.csv").open(newline="", encoding="utf-8") as file:
            return {row["path"]: row for row in csv.DictReader(file)}


@pytest.fixture
def corpus(real_data, tmp_path):
    """Each speaker's four shortest utterances of eight words; the last speaker's are the test."""
    root, rows, taken = tmp_path / "corpus", [], {}
    items = [item for item in writers.speech(real_data) if len(item.text.split()) >= 8]
    for item in sorted(items, key=lambda item: (item.speaker, item.file.stat().st_size)):
        taken[item.speaker] = taken.get(item.speaker, 0) + 1
        if taken[item.speaker] <= 4:
            name = f"{item.split}/{item.id}.flac"
            writers.place(item, root / name)
            rows.append({"file_name": name, "id": item.id, "duration": item.info.duration})
            rows[-1] |= item.cells
    return Corpus(root, rows)


@pytest.fixture
def sounds(tmp_path):
    """Plain folders of sound, which need no real data."""
    for number, folder in enumerate(["train/dog", "train/dog", "train/cat", "test/cat"]):
        write_noise(tmp_path / "sounds" / folder / f"{number}.wav", number)
    return tmp_path / "sounds"
