"""Twin mixtures: the same two sounds, sides and levels, with their places in time traded."""

import math
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

import numpy as np

from earmark_manifests.hashing import derive_seed, digest_of, sha256_file
from earmark_manifests.wav import quantise, read_pcm, write_wav
from earmark_recipes.omini_360.build.binaural import Samples, mix, spatialise
from earmark_recipes.omini_360.build.items import ClipWork, SourceFile, Voice
from earmark_recipes.omini_360.build.recordings import UnsuitableError, read_recording
from earmark_recipes.omini_360.build.timing import PHRASES, Slot, answer, draw_levels_db, draw_slots
from earmark_recipes.omini_360.schema import Settings, layout
from earmark_recipes.omini_360.schema.rows import (
    AuxRow,
    Candidate,
    Episode,
    Event,
    Rejection,
    TrainingSplit,
)
from earmark_schemas.errors import GateError

_PEAK = 0.9
_LEVEL_TOLERANCE_DB = 0.5


def plan_clip(
    settings: Settings,
    split: TrainingSplit,
    episode: Episode,
    candidates: Sequence[tuple[Candidate, SourceFile]],
) -> ClipWork:
    """Pair the first two recordings that can each fill both slots, and can be told apart."""
    random = np.random.default_rng(derive_seed(settings.seed, "auxiliary", episode.clip_id))
    slots, rate_hz = draw_slots(random), settings.options.sample_rate_hz
    usable, rejections = [], []

    def reject(path: str | None, error: UnsuitableError) -> None:
        clip_id, reason = episode.clip_id, error.reason
        rejections.append(
            Rejection(
                split=split, clip_id=clip_id, dry_audio=path, reason=reason, detail=str(error)
            )
        )

    for candidate, source in candidates:
        recording = read_recording(source.file, rate_hz)
        try:
            longest_first = sorted((slot.duration_s for slot in slots), reverse=True)
            found = {length_s: recording.best_offset_s(length_s) for length_s in longest_first}
        except UnsuitableError as error:
            reject(candidate.dry_audio, error)
        else:
            offsets_s = [found[slot.duration_s] for slot in slots]
            usable.append(Voice(candidate=candidate, source=source, rms_db=0, offsets_s=offsets_s))
    voices = next((pair for pair in combinations(usable, 2) if _differ(*pair)), None)
    if voices is None:
        detail = f"{len(usable)} usable recordings; two that differ in noun and content are needed"
        reject(None, UnsuitableError("no_pair", detail))
    else:
        levels_db = draw_levels_db(random)
        first, second = (voices[n].model_copy(update={"rms_db": levels_db[n]}) for n in (0, 1))
        voices = (first, second)
    return ClipWork(
        split=split,
        scene=episode.scene,
        clip_id=episode.clip_id,
        rate_hz=rate_hz,
        slots=slots,
        voices=voices,
        rejections=rejections,
    )


def _differ(first: Voice, second: Voice) -> bool:
    return (
        first.candidate.noun.casefold() != second.candidate.noun.casefold()
        and first.source.asset.blake3 != second.source.asset.blake3
    )


def render_clip(work: ClipWork, voices: tuple[Voice, Voice], files: Path) -> list[AuxRow]:
    """Write both mixtures, and return the four questions on each."""
    orders = ((0, 1), (1, 0))  # the slot of each voice
    recordings = [read_recording(voice.source.file, work.rate_hz) for voice in voices]

    def sound(n: int, slot: int) -> tuple[float, Samples]:
        dry = recordings[n].excerpt(voices[n].offsets_s[slot], work.slots[slot].duration_s)
        ears = spatialise(dry, work.rate_hz, voices[n].candidate.center, voices[n].rms_db)
        return work.slots[slot].onset_s, ears

    clips = [mix((sound(*placed) for placed in enumerate(order)), work.rate_hz) for order in orders]
    # One gain for both, or the overall level would tell the twins apart.
    gain = min(1.0, _PEAK / max(float(np.abs(clip).max()) for clip in clips))
    names = [digest_of(work.clip_id, work.slots[order[0]].onset_s)[:16] for order in orders]
    nouns = " or the ".join(voice.candidate.noun for voice in voices)
    rows = []
    for order, clip, name, twin in zip(orders, clips, names, names[::-1], strict=True):
        path = f"{layout.WAVEFORMS}{name}.wav"
        write_wav(files / path, quantise(clip * gain), work.rate_hz)
        slots, sha256 = [work.slots[n] for n in order], sha256_file(files / path)
        emitted = read_pcm(files / path, work.rate_hz, 2) / 32768
        events = []
        for voice, slot, n in zip(voices, slots, order, strict=True):
            rms_db = _level_db(emitted, slot, work.rate_hz)
            if abs(rms_db - voice.rms_db - 20 * math.log10(gain)) > _LEVEL_TOLERANCE_DB:
                raise GateError(f"{path}: the window at {slot.onset_s} s is at {rms_db} dBFS")
            events.append(Event(**dict(slot), dry_offset_s=voice.offsets_s[n], rms_db=rms_db))
        rows += [
            AuxRow(
                id=f"{name}:{query}",
                twin_id=f"{twin}:{query}",
                split=work.split,
                scene=work.scene,
                clip_id=work.clip_id,
                task="order" if query in ("first", "last") else "duration",
                query=query,
                instruction=f"Which {phrase}: the {nouns}?",
                candidates=(voices[0].candidate, voices[1].candidate),
                events=(events[0], events[1]),
                target_index=1 if answer(query, slots) else 0,
                audio_path=path,
                waveform_sha256=sha256,
            )
            for query, phrase in PHRASES.items()
        ]
    return rows


def _level_db(samples: Samples, slot: Slot, rate_hz: int) -> float:
    first = round(slot.onset_s * rate_hz)
    window = samples[first : first + round(slot.duration_s * rate_hz)]
    return round(10 * math.log10(max(float(np.mean(window**2)), 1e-20)), 2)
