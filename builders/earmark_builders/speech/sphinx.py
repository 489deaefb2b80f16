"""Forced alignment with pocketsphinx, whose model comes in its wheel."""

import math
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from earmark_builders.speech.engines import ALIGNER_RATE_HZ, RejectedError, Samples, Span
from earmark_builders.speech.phonemes import phonemes_by_word
from earmark_manifests.weights import Source, pin
from earmark_schemas.provenance import ModelRecord

FRAME_S = 0.01
MARGIN_S = 0.2
# A frame is a window of 25.6 ms, so the step between two lies this long after their count.
LAG_S = 0.008
# The score for each frame, against the best state of all, at which confidence is one half.
HALF_CONFIDENCE_SCORE = -65.0
_MODEL_FILES = ("en-us/mdef", "en-us/means", "en-us/sendump", "cmudict-en-us.dict")

# eSpeak's American phonemes in the model's own set. Marks of stress and length have no match.
_ARPABET = dict(
    pair.split("=")
    for pair in re.split(
        r",\s*",
        "aɪ=AY, aʊ=AW, eɪ=EY, oʊ=OW, ɔɪ=OY, tʃ=CH, dʒ=JH, ɑ=AA, a=AA, æ=AE, ʌ=AH, ə=AH, ɐ=AH,"  # noqa: RUF001
        "ɔ=AO, o=AO, ɛ=EH, e=EH, ɜ=ER, ɚ=ER, ɪ=IH, ᵻ=IH, i=IY, ʊ=UH, u=UW, b=B, d=D, ð=DH, f=F,"  # noqa: RUF001
        "ɡ=G, h=HH, k=K, x=K, l=L, ɬ=L, m=M, n=N, ŋ=NG, p=P, ɹ=R, r=R, s=S, ʃ=SH, t=T, ɾ=T, ʔ=T,"  # noqa: RUF001
        "θ=TH, v=V, w=W, j=Y, z=Z, ʒ=ZH",
    )
)


class SphinxAligner:
    def models(self) -> list[ModelRecord]:
        return list(self._records)

    @cached_property
    def _records(self) -> list[ModelRecord]:
        from pocketsphinx import get_model_path

        source = Source("aligner", "pocketsphinx/en-us", {}, "", "bsd-2-clause")
        folder = Path(get_model_path("en-us"))
        return pin(source, {file: folder / file for file in _MODEL_FILES}).records

    @cached_property
    def _decoder(self) -> Any:
        from pocketsphinx import Decoder

        # Scoring every state makes a word's score say how well it fits, not just that it won.
        return Decoder(
            lm=None,
            samprate=ALIGNER_RATE_HZ,
            bestpath=False,
            compallsen=True,
            beam=1e-100,
            pbeam=1e-100,
            wbeam=1e-80,
            loglevel="FATAL",
        )

    def align(self, samples: Samples, words: Sequence[str]) -> list[Span]:
        decoder = self._decoder
        entries = [self._entry(word) for word in words]
        decoder.set_align_text(" ".join(entries))
        decoder.reinit_feat()  # or the noise estimate of one recording would shape the next
        decoder.start_utt()
        decoder.process_raw(_prepared(samples), full_utt=True)
        decoder.end_utt()
        found = [part for part in decoder.seg() or () if part.word[0] not in "<[("]
        if [part.word.partition("(")[0] for part in found] != entries:
            raise RejectedError("the aligner did not find the words of the text in it")
        duration_s = len(samples) / ALIGNER_RATE_HZ
        spans = []
        for part in found:
            frames = np.array([part.start_frame, part.end_frame + 1])
            start_s, end_s = np.clip(frames * FRAME_S + LAG_S - MARGIN_S, 0, duration_s).tolist()
            score = decoder.logmath.log(part.ascore) / float(frames[1] - frames[0])
            spans.append(Span(start_s, end_s, math.exp2(-((score / HALF_CONFIDENCE_SCORE) ** 4))))
        return spans

    def _entry(self, word: str) -> str:
        """Return the word's name in the dictionary, adding eSpeak's reading if it has none."""
        entry = word.lower()
        if self._decoder.lookup_word(entry) is None:
            sounds = re.findall("|".join(_ARPABET), phonemes_by_word([word], "en-us")[0])
            self._decoder.add_word(entry, " ".join(_ARPABET[sound] for sound in sounds), False)
        return entry


def _prepared(samples: Samples) -> bytes:
    """Add room for silence at both ends, and a faint fixed noise: the model knows no zeros."""
    padded = np.pad(samples, round(MARGIN_S * ALIGNER_RATE_HZ))
    scaled = padded * (16_000 / np.abs(padded).max())
    noisy: Samples = scaled + np.random.default_rng(0).normal(0, 4, len(padded))
    return noisy.astype("<i2").tobytes()
