"""Has Lhotse write real recordings in its own layouts: `python write_copies.py OUT < items.json`.

It runs in an environment of its own, which has Lhotse and torch, and no Earmark.
"""

import json
import sys
from pathlib import Path

import soundfile
from lhotse import CutSet, Recording, RecordingSet, SupervisionSegment, SupervisionSet
from lhotse.audio import AudioSource
from lhotse.kaldi import export_to_kaldi


def manifests(root, items, suffix, microphones=1):
    recordings, supervisions = [], []
    (root / "audio").mkdir(parents=True, exist_ok=True)
    for item in items:
        samples, rate = soundfile.read(item["file"], dtype="int16")
        sources = []
        for channel in range(microphones):
            path = root / "audio" / str(channel) / f"{item['id']}{suffix}"
            path.parent.mkdir(exist_ok=True)
            soundfile.write(path, samples // (channel + 1), rate)
            sources.append(AudioSource("file", [channel], str(path)))
        duration = len(samples) / rate
        recordings.append(Recording(item["id"], sources, rate, len(samples), duration))
        supervisions.append(
            SupervisionSegment(
                item["id"],
                item["id"],
                start=0,
                duration=duration,
                channel=list(range(microphones)) if microphones > 1 else 0,
                text=item["text"],
                speaker=item["speaker"],
                custom={"label": item["label"]} if item["label"] else None,
            )
        )
    return RecordingSet.from_recordings(recordings), SupervisionSet.from_segments(supervisions)


def write(out, split, items):
    recordings, supervisions = manifests(out / "manifests", items, ".flac")
    recordings.to_file(out / f"manifests/corpus_recordings_{split}.jsonl.gz")
    supervisions.to_file(out / f"manifests/corpus_supervisions_{split}.jsonl.gz")
    for name, microphones in (("cuts", 1), ("multi", 2), ("windows", 1), ("padded", 1)):
        cuts = CutSet.from_manifests(*manifests(out / name, items, ".flac", microphones))
        if name == "windows":
            cuts = cuts.cut_into_windows(3.0)
        if name == "padded":
            cuts = cuts.pad(duration=30.0)
        cuts.to_file(out / f"{name}/cuts_{split}.jsonl.gz")
    if items[0]["text"]:
        # Lhotse exports anything but mono WAV as a command.
        for name, suffix in (("kaldi", ".wav"), ("pipes", ".flac")):
            export_to_kaldi(*manifests(out / name, items, suffix), out / name / "data" / split)


if __name__ == "__main__":
    for corpus, splits in json.load(sys.stdin).items():
        for split, items in splits.items():
            write(Path(sys.argv[1]) / corpus, split, items)
