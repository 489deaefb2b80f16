"""From an utterance to a take: check it, cut it to its words, set its level, and join."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from earmark_builders.speech.checks import check_coverage, check_fit, check_sound
from earmark_builders.speech.edges import settle
from earmark_builders.speech.engines import ALIGNER_RATE_HZ, Aligner, Span, Utterance
from earmark_builders.speech.levels import measure, resample
from earmark_builders.speech.normalise import Token, spoken_words
from earmark_builders.speech.takes import Take, Word
from earmark_manifests.wav import quantise
from earmark_schemas.speech import TakeLimits

SPEECH_DBFS = -23.0
MAX_PEAK_DBFS = -1.0
FADE_S = 0.004


def aligned(utterance: Utterance, tokens: Sequence[Token], aligner: Aligner) -> Utterance:
    measure(utterance.samples, utterance.rate_hz)  # silence and NaN never reach an aligner
    samples = resample(utterance.samples, utterance.rate_hz, ALIGNER_RATE_HZ)
    return replace(utterance, spans=aligner.align(samples, spoken_words(tokens)))


def finish(utterance: Utterance, tokens: Sequence[Token], rate_hz: int, limits: TakeLimits) -> Take:
    """Return the utterance as a take, or reject it. It must have word times."""
    samples = resample(utterance.samples, utterance.rate_hz, rate_hz)
    levels = measure(samples, rate_hz)
    words, spans = spoken_words(tokens), settle(utterance.spans, levels)
    check_fit(words, spans, limits)
    check_sound(words, spans, levels, limits)
    check_coverage(spans, levels, limits)

    first, last = round(spans[0].start_s * rate_hz), round(spans[-1].end_s * rate_hz)
    cut = samples[first:last] - samples[first:last].mean()
    fade = np.sin(np.linspace(0, np.pi / 2, min(round(FADE_S * rate_hz), len(cut) // 2))) ** 2
    cut[: len(fade)] *= fade
    cut[len(cut) - len(fade) :] *= fade[::-1]
    loudness = measure(cut, rate_hz).speech_rms  # again, now that any babble is gone
    gain = min(10 ** (SPEECH_DBFS / 20) / loudness, 10 ** (MAX_PEAK_DBFS / 20) / np.abs(cut).max())
    pcm = quantise(cut * gain)
    # The fade ends one step short of zero, so the digital silence around a take stays exact.
    pcm[[0, -1]] = 1
    return Take(pcm, rate_hz, tuple(_shifted(group(tokens, spans), -first, rate_hz)))


def group(tokens: Sequence[Token], spans: Sequence[Span]) -> Iterator[Word]:
    """Gather the spans of spoken words into written ones."""
    at = 0
    for token in tokens:
        own, at = spans[at : at + len(token.words)], at + len(token.words)
        yield Word(token.text, " ".join(token.words), own[0].start_s, own[-1].end_s, token.index)


def join(parts: Sequence[Take], pause_s: float) -> Take:
    rate_hz = parts[0].rate_hz
    pause = np.zeros(round(pause_s * rate_hz), np.int16)
    words: list[Word] = []
    offset = 0
    for part in parts:
        words += _shifted(part.words, offset, rate_hz)
        offset += len(part.pcm) + len(pause)
    pcm = np.concatenate([piece for part in parts for piece in (pause, part.pcm)][1:])
    return Take(pcm, rate_hz, tuple(words), sum(part.retries for part in parts))


def _shifted(words: Iterable[Word], samples: int, rate_hz: int) -> Iterator[Word]:
    """Move words by whole samples, so that their times stay on the sample grid."""
    for word in words:
        start, end = (round(time_s * rate_hz) + samples for time_s in (word.start_s, word.end_s))
        yield replace(word, start_s=start / rate_hz, end_s=end / rate_hz)
