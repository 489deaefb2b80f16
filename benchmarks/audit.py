"""Times `earmark.audit` beside plain decoding and Lhotse, and shows how it scales."""

import argparse
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil
import soundfile
from numpy.typing import NDArray
from scipy.signal import lfilter

RATE_HZ = 16_000
HOURS, SMALL_FILES, LONG_HOURS = 10, 100_000, 3
MAX_DECODES, MAX_GROWTH, MAX_MB, MAX_RERUN = 5, 12, 1000, 0.1
Sound = NDArray[np.float64]

FILES = "import sys, pathlib; root = pathlib.Path(sys.argv[1]); files = list(root.rglob('*.flac'))"
DECODE = f"""{FILES}
import soundfile
for file in files: soundfile.read(file, dtype="float32")
"""
HASH = f"""{FILES}
from blake3 import blake3
for file in files: blake3(file.read_bytes()).digest()
"""
# A run that found an error may have skipped work.
AUDIT = """
import sys, earmark
report = earmark.audit(sys.argv[1])
assert report.ok and report["signal.clipped"].examined == int(sys.argv[2]), report.excerpt()
"""
SIGNALS = f"""{FILES}
from earmark_audit.clips import Clip, Source
from earmark_audit.signals.checks import check
from earmark_audit.signals.measuring import measure
clips = [Clip(file.stem, Source(str(file.relative_to(root)))) for file in files]
verdict = check(clips, measure(root, [clip.source for clip in clips]).rows)
assert verdict.examined["signal.clipped"] == int(sys.argv[2])
"""


@dataclass(frozen=True)
class Cost:
    cpu_s: float
    wall_s: float
    peak_mb: float

    def __str__(self) -> str:
        return f"{self.cpu_s:8.1f} s CPU {self.wall_s:8.1f} s wall {self.peak_mb:6.0f} MB"


def resonate(sound: Sound, hz: float, width_hz: float) -> Sound:
    radius = np.exp(-np.pi * width_hz / RATE_HZ)
    return lfilter([1], [1, -2 * radius * np.cos(2 * np.pi * hz / RATE_HZ), radius**2], sound)


def syllable(rng: np.random.Generator, pitch_hz: float) -> Sound:
    """A vowel of gliding pitch with three formants, or a hiss."""
    frames = int(rng.uniform(0.08, 0.3) * RATE_HZ)
    if rng.random() < 0.25:
        return resonate(rng.normal(size=frames), rng.uniform(2500, 7000), rng.uniform(500, 2000))
    turns = pitch_hz * np.exp(rng.normal(0, 0.12, 4))
    cycles = np.interp(np.linspace(0, 3, frames), np.arange(4), turns).cumsum() / RATE_HZ
    sound = np.diff(np.floor(cycles), prepend=0) + rng.normal(0, 0.02, frames)
    for low_hz, high_hz in ((250, 900), (900, 2400), (2400, 3600)):
        sound = resonate(sound, rng.uniform(low_hz, high_hz), rng.uniform(60, 200))
    return sound


def event(rng: np.random.Generator) -> Sound:
    """A struck object: noise that dies away through a few resonances."""
    frames = int(rng.uniform(0.1, 0.7) * RATE_HZ)
    strike = rng.normal(size=frames) * np.exp(np.linspace(0, -rng.uniform(2, 8), frames))
    return sum(resonate(strike, rng.uniform(150, 6000), rng.uniform(20, 400)) for _ in range(3))


def sounds(rng: np.random.Generator, frames: int) -> Iterator[Sound]:
    """Yield the pieces of one recording, each drawn afresh: four in five are like speech."""
    speech, pitch_hz = rng.random() < 0.8, rng.uniform(90, 250)
    while frames:
        piece = syllable(rng, pitch_hz) if speech else event(rng)
        ramp = np.minimum(np.arange(len(piece)) / 300, 1)
        piece *= ramp * ramp[::-1] * rng.uniform(0.1, 0.6) / np.abs(piece).max()
        pause = int(rng.uniform(0.1, 0.5) * RATE_HZ) if rng.random() < 0.15 else 0
        piece = np.pad(piece, (0, pause))[:frames]
        frames -= len(piece)
        yield piece + rng.uniform(-0.002, 0.002, len(piece))


def write_dataset(root: Path, seed: int, lengths_s: Sequence[float]) -> list[Path]:
    """Write plain folders, with every seventh file in the test split."""
    files = []
    for number, length_s in enumerate(lengths_s):
        path = root / ("test" if number % 7 == 6 else "train") / f"{number:06}.flac"
        path.parent.mkdir(parents=True, exist_ok=True)
        with soundfile.SoundFile(path, "w", RATE_HZ, 1) as file:
            for piece in sounds(np.random.default_rng([seed, number]), round(length_s * RATE_HZ)):
                file.write(piece)
        files.append(path)
    return files


def run(command: Sequence[str | Path], cache: Path) -> Cost:
    """CPU time includes the workers. Memory is the sum over them all, read ten times a second."""
    before, start, peak = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter(), 0
    environment = os.environ | {"EARMARK_CACHE_DIR": str(cache)}
    with psutil.Popen(command, stdout=subprocess.DEVNULL, env=environment) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.1)
        if process.returncode:
            raise SystemExit(f"{command[0]} ended with status {process.returncode}")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu_s = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return Cost(cpu_s, time.perf_counter() - start, peak / 1e6)


def write_lhotse_manifest(path: Path, files: Sequence[Path]) -> None:
    with path.open("w") as manifest:
        for file in files:
            frames = soundfile.info(file).frames
            row = {
                "id": file.stem,
                "sources": [{"type": "file", "channels": [0], "source": str(file)}],
                "sampling_rate": RATE_HZ,
                "num_samples": frames,
                "duration": frames / RATE_HZ,
            }
            print(json.dumps(row), file=manifest)


def within(what: str, value: float, bound: float) -> bool:
    print(f"{what}: {value:,.2f} (at most {bound:,.2f}){'' if value <= bound else '  FAILED'}")
    return value <= bound


def benchmark(scratch: Path, scale: float, audit: str, lhotse: str | None) -> bool:
    def timed(title: str, code: str, name: str, files: Sequence[Path]) -> Cost:
        command = [sys.executable, "-c", code, str(scratch / name), str(len(files))]
        cost = run(command, scratch / f"{name}-cache")
        print(f"{title:32}{cost}", flush=True)
        return cost

    # Utterances of 2 to 16 s, in pairs that add up to 18 s.
    firsts = np.random.default_rng(0).uniform(2, 16, int(np.ceil(HOURS * scale * 3600 / 18)))
    lengths_s = np.c_[firsts, 18 - firsts].ravel().tolist()
    files = write_dataset(scratch / "all", 1, lengths_s)
    tenth = write_dataset(scratch / "tenth", 1, lengths_s[: len(files) // 10])
    print(f"{len(files):,} files, {sum(lengths_s) / 3600:.2f} hours")
    hashing = timed("hash", HASH, "all", files)
    decoding = timed("decode with soundfile", DECODE, "all", files)
    first = timed("audit", audit, "all", files)
    second = timed("audit again", audit, "all", files)
    fewer = timed("audit a tenth of the files", audit, "tenth", tenth)
    if lhotse:
        write_lhotse_manifest(manifest := scratch / "recordings.jsonl", files)
        cost = run([lhotse, "validate", "--read-data", manifest], scratch)
        print(f"{'lhotse validate --read-data':32}{cost}")
    else:
        print("Lhotse was not timed: install it, or give --lhotse")
    small = write_dataset(scratch / "small", 2, [1.0] * round(SMALL_FILES * scale))
    many = timed(f"audit {len(small):,} files of 1 s", audit, "small", small)
    one = write_dataset(scratch / "long", 3, [LONG_HOURS * 3600 * scale])
    long = timed(f"audit one file of {LONG_HOURS * scale:.2g} hours", audit, "long", one)
    rerun_bound = max(MAX_RERUN, hashing.cpu_s / first.cpu_s)
    return all(
        [
            within("CPU time over decoding", first.cpu_s / decoding.cpu_s, MAX_DECODES),
            within("CPU time of ten times the files", first.cpu_s / fewer.cpu_s, MAX_GROWTH),
            within("CPU time of a second run", second.cpu_s / first.cpu_s, rerun_bound),
            within("MB for many files", many.peak_mb, MAX_MB),
            within("MB for one long file", long.peak_mb, MAX_MB),
        ]
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="the bounds are meant for 1")
    parser.add_argument("--lhotse", default=shutil.which("lhotse"), help="Lhotse's command")
    parser.add_argument("--signals-only", action="store_true", help="no layout, no matching")
    parser.add_argument("--scratch", type=Path, help="a folder with room for 4 GB")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.scratch) as scratch:
        audit = SIGNALS if options.signals_only else AUDIT
        return 0 if benchmark(Path(scratch), options.scale, audit, options.lhotse) else 1


if __name__ == "__main__":
    sys.exit(main())
