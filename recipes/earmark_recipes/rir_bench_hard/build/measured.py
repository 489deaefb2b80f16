"""A user's own responses: finding and naming them, and reading them as PCM 16."""

import re
import unicodedata
from collections import Counter
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from earmark_audit.intake import review, tell
from earmark_audit.sounds import EXACT_COPIES
from earmark_manifests.hashing import digest_file, digest_of
from earmark_manifests.tree import regular_files
from earmark_manifests.wav import FULL_SCALE, normalise, quantise, read_audio
from earmark_recipes.rir_bench_hard.build.items import Recording, Task
from earmark_schemas.errors import InputError, first_few

SUFFIXES = (".wav", ".flac")
MAX_STEM_LENGTH = 120


def plan_measured(folder: Path, channel: int | None) -> list[Task]:
    """All go to the split `test`: which of them share a room is not known."""
    files = {
        name or file.name: file
        for name, file in regular_files(folder).items()
        if file.suffix.lower() in SUFFIXES and not any(p.startswith(".") for p in name.split("/"))
    }
    if not files:
        raise InputError("holds no .wav or .flac file; correct rir-bench-hard.measured", folder)
    stems = {name: _plain_stem(name) for name in files}
    uses = Counter(stem.lower() for stem in stems.values())
    tasks, faults = [], []
    for name, file in files.items():
        stem = stems[name]
        if not stem or uses[stem.lower()] > 1:
            stem = f"{stem}_{digest_of(name)[:8]}"
        recording = Recording(path=file, blake3=digest_file(file).blake3, channel=channel)
        try:
            read_measured(recording)
        except InputError as error:
            faults.append(str(error))
        tasks.append(
            Task(id=f"measured_{stem}", category="measured", split="test", origin=recording)
        )
    if faults:
        raise InputError(f"{len(faults)} of {len(files)} files are unusable: {first_few(faults)}")
    tell("rir-bench-hard.measured", review(files.values(), limits=EXACT_COPIES))
    return tasks


def read_measured(recording: Recording) -> tuple[NDArray[np.int16], int]:
    """PCM 16 keeps its samples; finer formats are scaled up first, to lose as little as can be."""
    audio, channel = read_audio(recording.path), recording.channel
    if not len(audio.samples):
        raise InputError("holds no samples; remove it", recording.path)
    if audio.channels > 1 and (channel is None or channel >= audio.channels):
        raise InputError(
            f"has {audio.channels} channels; choose one from 0 to {audio.channels - 1} "
            "with rir-bench-hard.measured_channel",
            recording.path,
        )
    samples = audio.samples[:, channel if audio.channels > 1 else 0]
    if audio.subtype == "PCM_16":
        return (samples * FULL_SCALE).astype(np.int16), audio.rate_hz
    return quantise(normalise(samples)), audio.rate_hz


def _plain_stem(name: str) -> str:
    """Keep what is safe in a file name, a URL and a CSV on any system."""
    letters = unicodedata.normalize("NFKD", Path(name).stem).encode("ascii", "ignore").decode()
    return re.sub(r"[^A-Za-z0-9_.-]+", "_", letters).strip("._")[:MAX_STEM_LENGTH]
