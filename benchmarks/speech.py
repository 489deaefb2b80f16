"""Checks a DSB-IFEval release with models that had no part in making it.

openai/whisper-base transcribes every distinct stretch of speech; Whisper's own normaliser treats
numbers alike on both sides. pocketsphinx, called directly, aligns the same stretches.
"""

import argparse
import json
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
import torch
from numpy.typing import NDArray
from pocketsphinx import Decoder
from rapidfuzz.distance import Levenshtein
from scipy.signal import resample_poly
from transformers import WhisperForConditionalGeneration, WhisperProcessor
from transformers.models.whisper.english_normalizer import EnglishTextNormalizer

from earmark_manifests.progress import track

WHISPER = "openai/whisper-base"
RATE_HZ = 16_000
GAP = np.zeros(RATE_HZ // 2, np.float32)
MAX_CLIP_SAMPLES = 29 * RATE_HZ
BATCH = 16
MAX_WER = 0.08
MAX_MEDIAN_MS = 60


@dataclass(frozen=True)
class Stretch:
    script: str
    samples: NDArray[np.float32]
    segment: dict[str, Any]


def distinct_speech(root: Path) -> list[Stretch]:
    stretches: dict[tuple[str, str], Stretch] = {}
    for line in (root / "data/scripts.jsonl").read_bytes().splitlines():
        script = json.loads(line)
        for segment in script["segments"]:
            if segment["kind"] == "speech":
                start, stop = (round(segment[edge] * 24_000) for edge in ("start_s", "end_s"))
                file = root / script["audio"][f"turn{segment['turn']}_wav"]
                samples = resample_poly(soundfile.read(file, start=start, stop=stop)[0], 2, 3)
                origin = script["same_as"] or script["variant_of"] or script["audio_key"]
                stretch = Stretch(origin, samples.astype(np.float32), segment)
                stretches.setdefault((origin, segment["text"]), stretch)
    return list(stretches.values())


def word_error_rate(stretches: list[Stretch]) -> tuple[int, int]:
    """Return errors and reference words. A script is heard whole, if it fits Whisper's window."""
    clips: list[tuple[str, NDArray[np.float32], str]] = []
    for stretch in stretches:
        script, samples, text = clips[-1] if clips else ("", GAP, "")
        joined = np.concatenate([samples, GAP, stretch.samples])
        if script == stretch.script and len(joined) <= MAX_CLIP_SAMPLES:
            clips[-1] = (script, joined, f"{text} {stretch.segment['text']}")
        else:
            clips.append((stretch.script, stretch.samples, stretch.segment["text"]))
    clips.sort(key=lambda clip: len(clip[2]))  # a batch runs as long as its longest text

    processor = WhisperProcessor.from_pretrained(WHISPER)
    model = WhisperForConditionalGeneration.from_pretrained(WHISPER).eval()
    normalise = EnglishTextNormalizer({})
    errors = words = 0
    starts = range(0, len(clips), BATCH)
    for first in track(starts, "Transcribing", len(starts)):
        _, audio, texts = zip(*clips[first : first + BATCH], strict=True)
        inputs = processor(list(audio), sampling_rate=RATE_HZ, return_tensors="pt")
        with torch.inference_mode():
            tokens = model.generate(**inputs, language="en", task="transcribe", max_new_tokens=200)
        heard = processor.batch_decode(tokens, skip_special_tokens=True)
        for written, transcript in zip(texts, heard, strict=True):
            expected = normalise(written).split()
            errors += Levenshtein.distance(expected, normalise(transcript).split())
            words += len(expected)
    return errors, words


def boundary_distances_ms(stretches: list[Stretch]) -> tuple[list[float], int]:
    """Return the distance of each word's start and end, and how many stretches were left out."""
    decoder = Decoder(samprate=RATE_HZ, lm=None, bestpath=False, loglevel="FATAL")
    distances, left_out = [], 0
    for stretch in track(stretches, "Aligning", len(stretches)):
        words = stretch.segment["words"]
        spoken = [word["spoken"].lower().split() for word in words]
        spans = _align(decoder, stretch.samples, [part for parts in spoken for part in parts])
        if spans is None:
            left_out += 1
            continue
        for word, parts in zip(words, spoken, strict=True):
            own, spans = spans[: len(parts)], spans[len(parts) :]
            for edge, theirs_s in (("start_s", own[0][0]), ("end_s", own[-1][1])):
                distances.append(1000 * abs(word[edge] - stretch.segment["start_s"] - theirs_s))
    return distances, left_out


def _align(
    decoder: Decoder, samples: NDArray[np.float32], words: list[str]
) -> list[tuple[float, float]] | None:
    if not all(map(decoder.lookup_word, words)):
        return None
    padded = np.concatenate([GAP, samples, GAP])
    dither = np.random.default_rng(0).normal(0, 1, len(padded))  # its features need some noise
    decoder.set_align_text(" ".join(words))
    decoder.start_utt()
    decoder.process_raw((padded * 32000 + dither).astype(np.int16).tobytes(), full_utt=True)
    decoder.end_utt()
    lead_s = len(GAP) / RATE_HZ
    spans = [
        (found.start_frame / 100 - lead_s, (found.end_frame + 1) / 100 - lead_s)
        for found in decoder.seg() or ()
        if found.word[0] not in "<[("
    ]
    return spans if len(spans) == len(words) else None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path)
    root = parser.parse_args().release
    if not (root / "data/scripts.jsonl").is_file():
        parser.error(f"{root} is no release; run `earmark build dsb-ifeval --preset full` first")
    stretches = distinct_speech(root)
    minutes = sum(len(stretch.samples) for stretch in stretches) / RATE_HZ / 60
    print(f"{len(stretches):,} distinct stretches of speech, {minutes:.0f} minutes")

    distances, left_out = boundary_distances_ms(stretches)
    middle_ms, high_ms = np.percentile(distances, [50, 95])
    print(
        f"pocketsphinx: {len(distances):,} boundaries, median {middle_ms:.0f} ms (limit "
        f"{MAX_MEDIAN_MS}), 95th percentile {high_ms:.0f} ms; {left_out} stretches left out, for a "
        "word not in its dictionary or no alignment",
        flush=True,
    )
    errors, words = word_error_rate(stretches)
    print(f"{WHISPER}: WER {errors / words:.2%}, {errors:,} of {words:,} (limit {MAX_WER:.0%})")
    return 0 if errors / words < MAX_WER and middle_ms < MAX_MEDIAN_MS else 1


if __name__ == "__main__":
    sys.exit(main())
