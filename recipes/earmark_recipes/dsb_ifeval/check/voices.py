"""A speaker label means one voice: each part of a turn against the other parts with its label.

Voices are compared by their mean spectrum. Pitch would not do: it varies by a semitone between the
turns of one voice, and the default speakers lie as little as two semitones apart.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from earmark_audit.checker import check
from earmark_audit.contents import BUILD, Snapshot
from earmark_recipes.dsb_ifeval.check import tables
from earmark_recipes.dsb_ifeval.schema import Settings
from earmark_recipes.dsb_ifeval.schema.rows import RATE_HZ, SCRIPTS, ScriptRow

SAME_VOICE_DB = 2.5
"""A part that is this near to its label's other parts always passes."""
NEARER_BY = 1.5
"""Beyond that, it fails if it is this many times nearer to another label."""
OUTLIER_BY = 5.0
"""Or, with Piper, if it is this many times as far out as is usual for its label."""
_MIN_PARTS_FOR_OUTLIERS = 5
_MIN_SOUND_S = 0.8
_FRAME = RATE_HZ // 50
_TILT_TERMS = 4  # the broad slope follows what is said, more than who says it
Spectrum = NDArray[np.float64]


@dataclass(frozen=True)
class _Part:
    path: str
    start_s: float
    speaker: str
    spectrum: Spectrum


def mean_spectrum(samples: NDArray[np.float64]) -> Spectrum | None:
    """Return the mean spectrum of the loud frames, in bands of 150 Hz, without level and tilt.

    The distance between two is their RMS difference in dB. Too little sound gives None.

    >>> noise = np.random.default_rng(0).normal(size=RATE_HZ)
    >>> float(np.linalg.norm(mean_spectrum(noise) - mean_spectrum(noise / 10)).round(6))
    0.0
    """
    hop = _FRAME // 2
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(samples, (0, _FRAME)), _FRAME)[::hop]
    power = np.abs(fft.rfft(frames * np.hanning(_FRAME))[:, :hop]) ** 2
    bands = power.reshape(len(power), -1, 3).sum(axis=2)
    total = bands.sum(axis=1)
    loud = total > 0.01 * total.mean()
    if loud.sum() * hop < _MIN_SOUND_S * RATE_HZ:
        return None
    level_db = (10 * np.log10(bands[loud] / total[loud, None] + 1e-7)).mean(axis=0)
    return np.asarray(fft.dct(level_db, norm="ortho")[_TILT_TERMS:] / np.sqrt(len(level_db)))


def supplied_takes(snapshot: Snapshot) -> set[str]:
    """Return the takes that the release declares to be recordings, and not in its voices."""
    exceptions = " ".join(snapshot.built.exceptions) if snapshot.built else ""
    return set(re.findall(r"[\w-]+\.turn(?:1|2\.\d+)", exceptions))


def supplied_files(snapshot: Snapshot) -> list[str]:
    """Return the turns that hold a recording; or all, if the user chose the voices."""
    if snapshot.is_foreign or not (settings := snapshot.settings(Settings)):
        return []
    if settings.speech.speakers or settings.speech.voice != "piper":
        return list(snapshot.files)
    takes = supplied_takes(snapshot)
    return [
        script.audio.turn1_wav if name.endswith(".turn1") else script.audio.turn2_wav
        for script in snapshot.rows(tables.SCRIPTS)
        for name in takes.intersection(take_names(script))
    ]


def take_names(script: ScriptRow) -> list[str]:
    """Name the take of each speech segment, as `speech.takes_dir` does."""
    origin = script.same_as or script.variant_of or script.audio_key
    parts = sum(part.kind == "speech" and part.turn == 2 for part in script.segments)
    names = [f"{origin}.turn1", *(f"{origin}.turn2.{at}" for at in range(parts))]
    if script.variant_of:
        names[-1] = f"{script.audio_key}.turn2.{parts - 1}"
    return names


@check("signal.voice", needs=(*tables.SCRIPTS.fields("base_voice"), *BUILD.fields("config")))
def check_voices(snapshot: Snapshot) -> None:
    """Each label has one base voice, and each part sounds like the others with its label."""
    if not (settings := snapshot.settings(Settings)):
        return
    check, bases = snapshot.report["signal.voice"], defaultdict(set)
    for script in snapshot.rows(tables.SCRIPTS):
        bases[script.audio.speaker].add(script.base_voice)
    for speaker, names in bases.items():
        check.expect(len(names) == 1, SCRIPTS, f"{speaker} has the base voices {sorted(names)}")

    groups: dict[str, list[_Part]] = defaultdict(list)
    for part in _parts(snapshot):
        groups[part.speaker].append(part)
    spectra = {name: np.array([part.spectrum for part in own]) for name, own in groups.items()}
    centres = {name: np.median(own, axis=0) for name, own in spectra.items()}
    for speaker, own in spectra.items():
        if len(own) < 2:
            continue
        rests = [np.median(np.delete(own, at, axis=0), axis=0) for at in range(len(own))]
        distances_db = np.linalg.norm(own - np.array(rests), axis=1)
        is_steady = settings.speech.voice == "piper" and len(own) >= _MIN_PARTS_FOR_OUTLIERS
        far_db = OUTLIER_BY * np.median(distances_db) if is_steady else np.inf
        for part, own_db in zip(groups[speaker], distances_db, strict=True):
            others = {n: np.linalg.norm(part.spectrum - c) for n, c in centres.items()}
            like = [n for n, db in others.items() if n != speaker and NEARER_BY * db < own_db]
            message = f"the speech at {part.start_s:.2f} s is not in the voice of {speaker}"
            if like:
                message += f", but sounds like {min(like, key=others.__getitem__)}"
            check.expect(
                own_db <= SAME_VOICE_DB or not (like or own_db > far_db), part.path, message
            )


def _parts(snapshot: Snapshot) -> Iterator[_Part]:
    """Yield each synthetic take once. `link.shared_audio` holds its copies to it."""
    seen = supplied_takes(snapshot)
    for script in snapshot.rows(tables.SCRIPTS):
        speech = [segment for segment in script.segments if segment.kind == "speech"]
        paths = {1: script.audio.turn1_wav, 2: script.audio.turn2_wav}
        turns = {turn: snapshot.audio(path, 1, RATE_HZ) for turn, path in paths.items()}
        for name, segment in zip(take_names(script), speech, strict=False):
            if name in seen or not (audio := turns[segment.turn]):
                continue
            seen.add(name)
            span = slice(round(segment.start_s * RATE_HZ), round(segment.end_s * RATE_HZ))
            if (spectrum := mean_spectrum(audio.samples[span, 0])) is not None:
                yield _Part(paths[segment.turn], segment.start_s, script.audio.speaker, spectrum)
