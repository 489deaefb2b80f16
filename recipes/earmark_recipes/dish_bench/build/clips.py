"""The speech pool: short, levelled clips whose text is exactly what is heard."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from earmark_builders.speech.takes import Word
from earmark_manifests.hashing import digest_file
from earmark_manifests.tables import read_rows
from earmark_manifests.wav import quantise, write_wav
from earmark_recipes.dish_bench.schema.layout import RATE_HZ
from earmark_schemas.base import Model
from earmark_schemas.provenance import ModelRecord

MIN_WORDS = 5  # the longest keyword, and two words more
MIN_CLIP_S, MAX_CLIP_S = 1.2, 5.5
MIN_PAUSE_S = 0.04  # words that run together share a sound, so no cut between them is clean
FADE_S = 0.004
LEVEL_DBFS = -23.0
ONSET_S = 0.06
MIN_ONSET_DB = -20.0
SYNTHETIC = "synthetic:"
"""The start of the `corpus_id` of synthetic speech."""
SHARD = "shard.jsonl"


class Clip(Model):
    corpus_id: str
    text: str
    speaker: str
    person: str
    n_samples: int
    blake3: str
    opens: bool
    """Whether it starts loudly enough to open a scene, whose first moments the audit needs."""


class Shard(Model):
    """What one job of the preparation made."""

    clips: list[Clip]
    left_out: list[str]
    """For each utterance that gave no clip, why."""
    models: list[ModelRecord]


@dataclass(frozen=True)
class Pool:
    clips: Sequence[Clip]
    left_out: Sequence[str] = ()
    models: Sequence[ModelRecord] = ()


def read_pool(folders: Sequence[Path]) -> Pool:
    """Join the shards of the preparation, in an order that their number does not change."""
    shards = [shard for folder in folders for shard in read_rows(folder / SHARD, Shard)]
    clips = sorted((clip for shard in shards for clip in shard.clips), key=lambda c: c.corpus_id)
    return Pool(clips, sorted(why for shard in shards for why in shard.left_out), shards[0].models)


def pieces(words: Sequence[Word]) -> Iterator[Sequence[Word]]:
    """Cut at the longest pauses until each piece is short enough; drop what is unusable."""
    if len(words) < MIN_WORDS:
        return
    length_s = words[-1].end_s - words[0].start_s
    if length_s <= MAX_CLIP_S:
        if length_s >= MIN_CLIP_S:
            yield words
        return
    pause_s, at = max((words[at].start_s - words[at - 1].end_s, at) for at in range(1, len(words)))
    if pause_s >= MIN_PAUSE_S:
        yield from pieces(words[:at])
        yield from pieces(words[at:])


def cut(samples: NDArray[np.float64], piece: Sequence[Word]) -> NDArray[np.int16]:
    """Return the samples of these words, faded at both ends, at -23 dBFS or a peak of 0.9."""
    sound = samples[round(piece[0].start_s * RATE_HZ) : round(piece[-1].end_s * RATE_HZ)]
    sound = sound - sound.mean()
    fade = np.linspace(0, 1, round(FADE_S * RATE_HZ))
    sound[: len(fade)] *= fade
    sound[-len(fade) :] *= fade[::-1]
    gain = min(10 ** (LEVEL_DBFS / 20) / sound.std(), 0.9 / np.abs(sound).max())
    return quantise(sound * gain)


def store(
    folder: Path, pcm: NDArray[np.int16], corpus_id: str, text: str, speaker: str, person: str
) -> Clip:
    """The file is named by its content, so a plan can name it without a path."""
    draft = folder / "draft.wav"
    write_wav(draft, pcm, RATE_HZ)
    digest = digest_file(draft).blake3
    draft.replace(folder / f"{digest}.wav")
    onset = pcm[: round(ONSET_S * RATE_HZ)].std() / pcm.std()
    return Clip(
        corpus_id=corpus_id,
        text=text,
        speaker=speaker,
        person=person,
        n_samples=len(pcm),
        blake3=digest,
        opens=bool(onset >= 10 ** (MIN_ONSET_DB / 20)),
    )
