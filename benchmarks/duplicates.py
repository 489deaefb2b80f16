"""Plants copies of real speech and real sounds, and measures how many the audit finds.

Speakers and sounds are divided into two halves. The limits were chosen on `--half tuning`; the
figures to quote are those of the other half, which is the default.
"""

import argparse
import csv
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray
from scipy.signal import find_peaks, resample_poly

from earmark_audit.clips import Clip, Source
from earmark_audit.duplicates.checks import Corpus, find_duplicates
from earmark_audit.duplicates.fingerprint import fingerprint
from earmark_audit.duplicates.limits import DuplicateLimits
from earmark_audit.signals.decoding import read_span

MIN_RECALL, MIN_PRECISION = 0.95, 0.99
HALVES = ("tuning", "held-out")
SENTENCES = (
    "The ferry leaves the harbour at nine every morning.",
    "Please turn the lights off in the kitchen.",
    "Nobody knew where the old map had gone.",
    "We are all in a warm yellow room.",
    "She counted the boxes twice and wrote down the number.",
    "How long will the rain last?",
)
WORDS = ("Yes.", "No.", "One.", "Nine.", "Stop.", "Go.", "On.", "Down.", "Zero.", "Hello.")
TAKES = 5


@dataclass(frozen=True)
class Audio:
    samples: NDArray[np.float64]
    rate_hz: int
    encoding: str = "PCM_16"
    suffix: str = "wav"
    kbit_s: int | None = None

    def cut(self, start_s: float, end_s: float) -> "Audio":
        span = slice(round(start_s * self.rate_hz), round(end_s * self.rate_hz))
        return Audio(self.samples[span], self.rate_hz)

    @property
    def duration_s(self) -> float:
        return len(self.samples) / self.rate_hz


@dataclass(frozen=True)
class Recording:
    digest: str
    duration_s: float
    silent: bool = False


Rng = np.random.Generator
Change = Callable[[Audio, Rng], Audio]


def write(audio: Audio, stem: Path) -> Path:
    path = stem.with_name(f"{stem.name}.{audio.suffix}")
    save = partial(soundfile.write, path, audio.samples.clip(-1, 1), audio.rate_hz, audio.encoding)
    if audio.kbit_s is None:
        save()
    elif audio.encoding == "OPUS":  # libsndfile's scale runs from 256 down to 6 kbit/s
        save(compression_level=(256 - audio.kbit_s) / 250)
    elif audio.suffix == "mp3":  # and for MPEG from the format's highest rate to its lowest
        high, low = (320, 32) if audio.rate_hz >= 32_000 else (160, 8)
        level = min(0.999, (high - audio.kbit_s) / (high - low))
        save(compression_level=level, bitrate_mode="CONSTANT")
    else:  # Vorbis has only a quality. Its lowest is near 32 kbit/s at 22 kHz.
        save(compression_level=1.0)
    return path


def resampled(audio: Audio, rate_hz: int) -> Audio:
    return Audio(resample_poly(audio.samples, rate_hz, audio.rate_hz), rate_hz)


def coded(audio: Audio, rate_hz: int, encoding: str, suffix: str) -> Audio:
    return Audio(resampled(audio, rate_hz).samples, rate_hz, encoding, suffix, 32)


def stereo(audio: Audio, right: float) -> Audio:
    return Audio(np.outer(audio.samples, [1, right]), audio.rate_hz)


def loud_part(audio: Audio, rng: Rng, length_s: float) -> Audio:
    """A random stretch that starts at a sample of at least average power."""
    if audio.duration_s <= length_s:
        return audio
    power = audio.samples**2
    start_s = rng.choice(np.flatnonzero(power >= power.mean())) / audio.rate_hz
    start_s = max(0, min(start_s - 0.02, audio.duration_s - length_s))
    return audio.cut(start_s, start_s + length_s)


def trimmed(audio: Audio, rng: Rng) -> Audio:
    return loud_part(audio, rng, audio.duration_s * rng.uniform(0.75, 0.95))


def padded(audio: Audio, rng: Rng) -> Audio:
    return Audio(np.pad(audio.samples, rng.integers(1, 2 * audio.rate_hz, 2)), audio.rate_hz)


def noisy(audio: Audio, rng: Rng, slope: float = 0) -> Audio:
    """At 20 dB SNR. A slope of 0 is white noise, and 1 is pink from 50 Hz."""
    size = len(audio.samples)
    shape = np.fft.rfftfreq(size, 1 / audio.rate_hz).clip(50) ** (-slope / 2)
    noise = np.fft.irfft(np.fft.rfft(rng.normal(size=size)) * shape, size)
    noise *= 0.1 * np.sqrt(np.mean(audio.samples**2) / np.mean(noise**2))
    return Audio(audio.samples + noise, audio.rate_hz)


def spliced(audio: Audio, rng: Rng) -> Audio:
    """One second of it, between other sound of the same level: neither file holds the other."""
    part = loud_part(audio, rng, 1).samples
    before, after = (rng.normal(0, part.std(), n) for n in rng.integers(1, 3, 2) * audio.rate_hz)
    return Audio(np.concatenate([before, part, after]), audio.rate_hz)


CHANGES: dict[str, Change] = {
    "gain": lambda a, rng: Audio(a.samples * 10 ** rng.uniform(-1.5, -0.2), a.rate_hz),
    "polarity": lambda a, _: Audio(-a.samples, a.rate_hz),
    "container": lambda a, _: Audio(a.samples, a.rate_hz, suffix="flac"),
    "24 bits": lambda a, _: Audio(a.samples, a.rate_hz, "PCM_24"),
    "8 bits": lambda a, _: Audio(a.samples, a.rate_hz, "PCM_U8"),
    "stereo": lambda a, rng: stereo(a, rng.uniform(0, 1)),
    "stereo that cancels": lambda a, _: stereo(a, -1),
    "8 kHz": lambda a, _: resampled(a, 8_000),
    "11 to 48 kHz": lambda a, rng: resampled(a, rng.choice([11_025, 22_050, 32_000, 48_000])),
    "MP3, 32 kbit/s": lambda a, _: coded(a, a.rate_hz, "MPEG_LAYER_III", "mp3"),
    "Vorbis, lowest quality": lambda a, _: coded(a, min(a.rate_hz, 22_050), "VORBIS", "ogg"),
    "Opus, 32 kbit/s": lambda a, _: coded(a, 48_000, "OPUS", "ogg"),
    "trimmed": trimmed,
    "padded": padded,
    "excerpt of 1 s": lambda a, rng: loud_part(a, rng, 1),
    "excerpt of 0.3 s": lambda a, rng: loud_part(a, rng, 0.3),
    "1 s inside other sound": spliced,
    "white noise, 20 dB": noisy,
    "pink noise, 20 dB": partial(noisy, slope=1),
    "trimmed, noise and MP3": lambda a, rng: coded(
        noisy(trimmed(a, rng), rng), 16_000, "MPEG_LAYER_III", "mp3"
    ),
}


def load(path: Path) -> Audio:
    samples, rate_hz = soundfile.read(path, always_2d=True)
    return Audio(samples[:, 0] * 0.7 / np.abs(samples[:, 0]).max(), rate_hz)


def utterances(data: Path, half: int) -> list[Path]:
    speakers = sorted(data.glob("librispeech/*/*/"))[half::2]
    return [path for speaker in speakers for path in sorted(speaker.rglob("*.flac"))]


def originals(data: Path, half: int, rng: Rng) -> dict[str, Audio]:
    """Utterances, sounds, and short clips cut from parts of them that are not used otherwise."""
    found = {}
    with (data / "esc10/metadata.csv").open() as table:
        sounds = defaultdict(list)
        for row in csv.DictReader(table):
            if row["file_name"] != "2-30322-A-12.flac":  # a copy already
                sounds[row["category"]].append(data / "esc10" / row["file_name"])
    kinds = [*sounds.values(), *([data / f"sounds/{n}.wav"] for n in ("car_horn", "thunderstorm"))]
    for path in [path for kind in kinds[half::2] for path in kind]:
        found[f"sound {path.stem}"] = load(path)
    for path in utterances(data, half):
        audio = load(path)
        if audio.duration_s > 5:
            found[f"word {path.stem}"] = loud_part(audio.cut(0, 2), rng, rng.uniform(0.25, 0.6))
            audio = audio.cut(2, 10)
        found[f"speech {path.stem}"] = audio
    castanets = load(data / "foa/castanets_az60_el60.wav")
    for second in range(half, 6, 2):
        part = castanets.cut(second, second + 1)
        at_s = max(0.01, np.abs(part.samples).argmax() / part.rate_hz)
        found[f"click {second}"] = part.cut(at_s - 0.01, at_s + 0.09)
    return found


def found_pairs(files: Sequence[Path], limits: DuplicateLimits) -> set[frozenset[str]]:
    """The pairs of file stems that the audit puts in one finding."""
    root, recordings, fingerprints = files[0].parent, {}, {}
    for file in files:
        samples, rate_hz = read_span(root, Source(file.name))
        recordings[Source(file.name)] = Recording(file.name, len(samples) / rate_hz)
        fingerprints[file.name] = fingerprint(samples, rate_hz)
    clips = [Clip(Path(source.path).stem, source) for source in recordings]
    outcome = find_duplicates(Corpus(root, clips, recordings, fingerprints), limits)
    return {
        frozenset((a.clip.id, b.clip.id))
        for fault in outcome.faults
        for a, b in combinations(fault.passages, 2)
    }


def plant(
    sources: dict[str, Audio], change: str, folder: Path, limits: DuplicateLimits, seed: int
) -> tuple[set[frozenset[str]], set[frozenset[str]]]:
    """Audit the sources together with one changed copy of each. Return planted and found pairs."""
    rng = np.random.default_rng([seed, *change.encode()])
    files, planted = [], set()
    for name, audio in sources.items():
        files.append(write(audio, folder / name))
        if change != "1 s inside other sound" or audio.duration_s > 1:
            files.append(write(CHANGES[change](audio, rng), folder / f"{name} copy"))
            planted.add(frozenset((name, f"{name} copy")))
    return planted, found_pairs(files, limits)


def synthetic_takes(cache: Path, half: int) -> Iterator[tuple[str, list[list[Audio]]]]:
    from earmark_builders.speech.studio import Studio
    from earmark_schemas.speech import SpeechOptions

    studio = Studio(SpeechOptions(), cache)
    names = [speaker.name for speaker in studio.speakers]

    def say(text: str, speaker: str, seed: int) -> Audio:
        take = studio.take(text, speaker, seed, rate_hz=22_050, label="bench")
        return Audio(take.pcm / 32_768, take.rate_hz)

    yield (
        "same sentence, other speaker",
        [[say(t, n, 0) for n in names] for t in SENTENCES[half::2]],
    )
    for kind, texts in (("sentence", SENTENCES), ("word", WORDS)):
        sets = [
            [say(t, n, seed) for seed in range(TAKES)] for t in texts[half::2] for n in names[:2]
        ]
        yield f"same {kind}, other take", sets


def repeated_words(data: Path, half: int) -> list[list[Audio]]:
    """Each word that a real speaker says more than once, cut out by forced alignment."""
    from earmark_builders.speech.engines import RejectedError
    from earmark_builders.speech.sphinx import SphinxAligner

    aligner, said = SphinxAligner(), defaultdict(list)
    for path in utterances(data, half):
        lines = next(path.parent.glob("*.trans.txt")).read_text().lower().splitlines()
        words = next(line.split()[1:] for line in lines if line.startswith(path.stem))
        audio = load(path)
        try:
            spans = aligner.align(audio.samples.astype(np.float32), words)
        except RejectedError:
            continue
        for word, span in zip(words, spans, strict=True):
            said[path.parent, word].append(audio.cut(span.start_s, span.end_s))
    return [takes for takes in said.values() if len(takes) > 1]


def strikes(data: Path, half: int) -> list[list[Audio]]:
    """Single strikes of one pair of castanets, from every other second of their recording."""
    audio = load(data / "foa/castanets_az60_el60.wav")
    peaks = find_peaks(np.abs(audio.samples), height=0.25, distance=0.12 * audio.rate_hz)[0]
    times_s = [time_s for time_s in peaks / audio.rate_hz if int(time_s) % 2 == half]
    return [[audio.cut(max(0, time_s - 0.01), time_s + 0.09) for time_s in times_s]]


def backgrounds(sources: dict[str, Audio], rng: Rng) -> Iterator[tuple[str, list[list[Audio]]]]:
    """Different speech, with the very same silence, tone or hum after it and under it."""
    speech = [audio.cut(0, 2).samples for name, audio in sources.items() if "speech" in name][:12]
    time_s = np.arange(6 * 16_000) / 16_000
    beds = {
        "silence": 0 * time_s,
        "a tone": 0.2 * np.sin(2 * np.pi * 997 * time_s),
        "hum": sum(0.1 / n * np.sin(2 * np.pi * 60 * n * time_s + n * n) for n in range(1, 30)),
    }
    for name, bed in beds.items():
        mixes = [bed + np.pad(each, (0, len(bed) - len(each))) for each in speech]
        if bed.any():
            mixes = [mix + rng.normal(0, 10 ** rng.uniform(-5, -2), len(bed)) for mix in mixes]
        yield f"only {name} in common", [[Audio(mix, 16_000) for mix in mixes]]


def false_alarms(sets: list[list[Audio]], folder: Path, limits: DuplicateLimits) -> tuple[int, int]:
    """Audit sets of clips that are alike but no copies. Count their pairs, and the alarms."""
    files = [
        write(audio, folder / f"{i}-{j}")
        for i, each in enumerate(sets)
        for j, audio in enumerate(each)
    ]
    return sum(len(each) * (len(each) - 1) // 2 for each in sets), len(found_pairs(files, limits))


def row(name: str, counts: Counter[str]) -> str:
    recall, precision = counts["hit"] / counts["planted"], counts["hit"] / max(counts["found"], 1)
    return f"{name:<32}{counts['planted']:>8}{recall:>8.3f}{precision:>11.3f}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--speech-cache", type=Path, default=Path("work/speech-cache"))
    parser.add_argument("--half", choices=HALVES, default="held-out")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if not (options.data / "librispeech").is_dir():
        parser.error(f"{options.data} has no librispeech folder; name the real data with --data")
    half, limits = HALVES.index(options.half), DuplicateLimits()
    rng = np.random.default_rng(options.seed)
    sources = originals(options.data, half, rng)
    total: Counter[str] = Counter()
    kinds: defaultdict[str, Counter[str]] = defaultdict(Counter)

    with tempfile.TemporaryDirectory() as scratch:
        print(f"{'change':<32}{'planted':>8}{'recall':>8}{'precision':>11}")
        for change in CHANGES:
            planted, found = plant(sources, change, Path(scratch), limits, options.seed)
            counts = Counter(planted=len(planted), found=len(found), hit=len(planted & found))
            total += counts
            for pair in planted:
                kinds[min(pair).split()[0]].update(["planted", *(["hit"] if pair in found else [])])
            print(row(change, counts), flush=True)
        for kind, counts in kinds.items():
            print(f"{'every change, ' + kind:<32}{counts['planted']:>8}", end="")
            print(f"{counts['hit'] / counts['planted']:>8.3f}")

        print(f"\n{'not duplicates':<32}{'pairs':>8}{'alarms':>8}")
        for name, sets in [
            *synthetic_takes(options.speech_cache, half),
            ("same word again, real speaker", repeated_words(options.data, half)),
            ("same castanets, other strike", strikes(options.data, half)),
            *backgrounds(sources, rng),
        ]:
            pairs, alarms = false_alarms(sets, Path(scratch), limits)
            total["found"] += alarms
            print(f"{name:<32}{pairs:>8}{alarms:>8}", flush=True)

    print("\n" + row("overall, with those alarms", total))
    if (
        total["hit"] < MIN_RECALL * total["planted"]
        or total["hit"] < MIN_PRECISION * total["found"]
    ):
        print(f"FAILED: recall must be {MIN_RECALL}, and precision {MIN_PRECISION}")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
