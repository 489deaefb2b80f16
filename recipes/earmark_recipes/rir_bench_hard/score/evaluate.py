"""Score a system on RIR-Bench-Hard. README.md, beside this file, has the definitions.

This is one file so that it can be copied anywhere. The estimators below are the ones that labelled
the release. It is part of Earmark, under the MIT licence.
"""

from __future__ import annotations

import argparse
import csv
import hashlib
import io
import json
import math
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from numpy.typing import NDArray

METRICS = ("t60_measured", "drr_db", "c50_db", "edt_s")
LISTS = ("manifest.jsonl", "SHA256SUMS", "SHA256SUMS.txt")
TRUTH = {"true": True, "1": True, "false": False, "0": False}
MAX_TABLE_BYTES = 64 << 20
MAX_AUDIO_SAMPLES = 1 << 27
MAX_TITLE_LINES = 50
MAX_MAGNITUDE = 1e100
MAX_LISTED = 10

Estimates = dict[str, dict[str, float]]  # by id, then by metric


class InputError(Exception):
    """A mistake in what was passed in."""


# Estimators


def describe(samples: NDArray[Any], rate_hz: int) -> dict[str, float]:
    """Return the four descriptors of a mono response; one that cannot be measured is not finite."""
    energy = _energy(samples)
    if not energy.any():
        return dict.fromkeys(METRICS, math.nan)
    peak = int(energy.argmax())
    half_window, early = round(0.0025 * rate_hz), peak + round(0.05 * rate_hz)
    first, last = max(peak - half_window, 0), peak + half_window + 1
    decay = _schroeder(energy)
    clarity_db = _ratio_db(energy[peak:early].sum(), energy[early:].sum())
    return {
        "t60_measured": _decay_time_s(decay, -5, -35, rate_hz),
        "drr_db": _ratio_db(energy[first:last].sum(), energy[:first].sum() + energy[last:].sum()),
        "c50_db": min(max(clarity_db, -60.0), 60.0),
        "edt_s": _decay_time_s(decay, 0, -10, rate_hz),
    }


def reverberation_time_s(samples: NDArray[Any], rate_hz: int) -> float:
    """Return T30 (ISO 3382-2) alone."""
    return _decay_time_s(_schroeder(_energy(samples)), -5, -35, rate_hz)


def _energy(samples: NDArray[Any]) -> NDArray[np.float64]:
    return samples.astype(np.float64) ** 2


def _schroeder(energy: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the energy that is still to come at each sample from the peak on."""
    return np.cumsum(energy[energy.argmax() :][::-1])[::-1]


def _ratio_db(above: float, below: float) -> float:
    if not above or not below:
        return math.inf if above else -math.inf
    return 10 * math.log10(above / below)


def _decay_time_s(decay: NDArray[np.float64], top_db: int, bottom_db: int, rate_hz: int) -> float:
    """Fit a line between two levels, and return -60 dB over its slope."""
    top, bottom = decay[0] * 10 ** (top_db / 10), decay[0] * 10 ** (bottom_db / 10)
    fitted = decay[(decay <= top) & (decay >= bottom)]
    if decay[-1] > bottom or len(fitted) < 2 or fitted[0] == fitted[-1]:
        return math.nan
    # Plain sums: a dot product would go through BLAS, whose rounding depends on the CPU.
    time = np.arange(len(fitted)) - (len(fitted) - 1) / 2
    slope_db = 10 * (time * np.log10(fitted / decay[0])).sum() / (time * time).sum()
    return float(-60 / slope_db / rate_hz)


# Tables, as spreadsheets save them


def _read_text(path: Path) -> str:
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise InputError(f"{path}: is larger than the limit of {MAX_TABLE_BYTES >> 20} MiB")
    data = path.read_bytes()
    utf16 = data.startswith((b"\xff\xfe", b"\xfe\xff"))
    try:
        text = data.decode("utf-16" if utf16 else "utf-8-sig")
    except UnicodeDecodeError:
        text = data.decode("cp1252", errors="replace")  # ids and numbers are ASCII in any code page
    if "\0" in text:
        raise InputError(f"{path}: is not a text file; save it as CSV (UTF-8)")
    return text


def _records(text: str, delimiter: str, path: Path) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            yield reader.line_num, [cell.replace("\ufeff", "").strip() for cell in cells]
    except csv.Error as error:
        raise InputError(f"{path}:{reader.line_num}: {error}; check its quotes") from error


def _column_name(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.lower())


def read_table(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield the line and cells of each row below the header, which is the line that has `id`."""
    text = _read_text(path)
    for delimiter in ",;\t|":
        records = _records(text, delimiter, path)
        for line, cells in records:
            header = [_column_name(cell) for cell in cells]
            if "id" in header and any(metric in header for metric in METRICS):
                return _rows(records, header, f"{path}:{line}", path)
            if line > MAX_TITLE_LINES:
                break
    raise InputError(
        f"{path}:1: found no header; the first line should name the column id and at least one of "
        + ", ".join(METRICS)
    )


def _rows(
    records: Iterable[tuple[int, list[str]]], header: list[str], place: str, path: Path
) -> Iterator[tuple[int, dict[str, str]]]:
    for name in ("id", *METRICS):
        if header.count(name) > 1:
            raise InputError(f"{place}: the column {name} appears twice; keep one")
    width = max(at for at, name in enumerate(header, 1) if name)
    for line, cells in records:
        if not any(cells) or [_column_name(cell) for cell in cells] == header:
            continue
        if cells[0].startswith("#"):
            continue
        if len(cells) < width or any(cells[width:]):
            raise InputError(
                f"{path}:{line}: expected {width} cells, got {len(cells)}. Give every column a "
                "cell; with decimal commas, separate the columns by semicolons"
            )
        yield line, {name: cells[at] for at, name in enumerate(header[:width])}


def parse_number(cell: str) -> float | None:
    """A comma is a decimal mark: no descriptor runs into the thousands."""
    text = cell.replace("\u2212", "-").replace(",", ".")
    if not re.fullmatch(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][+-]?[0-9]+)?", text):
        return None
    return float(text) if abs(float(text)) < MAX_MAGNITUDE else None


def _refuse(faults: Sequence[str]) -> None:
    if faults:
        more = [f"and {len(faults) - MAX_LISTED:,} more"] if len(faults) > MAX_LISTED else []
        raise InputError("\n".join([*faults[:MAX_LISTED], *more]))


# The release


@dataclass(frozen=True)
class Reference:
    id: str
    category: str
    split: str
    path: str
    values: dict[str, float]
    """Empty for an invalid row, which is not scored."""


def read_references(path: Path) -> list[Reference]:
    references = []
    for line, row in _metadata_rows(path):
        try:
            valid = TRUTH[str(row["valid"]).lower()]
            values = {name: parse_number(str(row[name])) for name in METRICS} if valid else {}
            names = _names(row)
        except KeyError as error:
            raise InputError(
                f"{path}:{line}: is not this benchmark's metadata ({error})"
            ) from error
        finite = {name: value for name, value in values.items() if value is not None}
        if finite != values or not all(name.isprintable() for name in names):
            raise InputError(f"{path}:{line}: is damaged; download the release again")
        references.append(Reference(names[0], names[1], names[2], names[3], finite))
    if len({reference.id.lower() for reference in references}) < len(references):
        raise InputError(f"{path}: repeats an id; download the release again")
    return references


def _names(row: Mapping[str, Any]) -> list[str]:
    """Return id, category, split and path. Another builder's columns may have other names."""
    name, texts = str(row["id"]), [value for value in row.values() if isinstance(value, str)]
    split = "test_hard" if "test_hard" in texts else row.get("split", "")
    path = row.get("path") or next((text for text in texts if text.endswith(".wav")), "")
    return [name, str(row.get("category") or name.rpartition("_")[0]), str(split), str(path)]


def _metadata_rows(path: Path) -> Iterable[tuple[int, Mapping[str, Any]]]:
    if path.suffix.lower() != ".parquet":
        return read_table(path)
    try:
        import pyarrow
        from pyarrow import parquet
    except ImportError:
        return read_table(path.with_suffix(".csv"))
    try:
        with parquet.ParquetFile(path) as file:
            return enumerate(file.read(use_threads=False).to_pylist(), 1)
    except (OSError, pyarrow.ArrowException) as error:
        raise InputError(f"{path}: is not readable Parquet ({error})") from error


def identify_release(root: Path) -> dict[str, Any]:
    """Rebuilds reuse the upstream ids, so a score means little without this."""
    try:
        built_by = str(json.loads(_read_text(root / "provenance.json"))["built_by"])
    except (InputError, ValueError, KeyError, TypeError, RecursionError):
        built_by = "an unknown builder"
    lists = [root / name for name in LISTS if (root / name).is_file()]
    return {
        "release": "RIR-Bench-Hard",
        "built_by": "".join(filter(str.isprintable, built_by)),
        "manifest_sha256": hashlib.sha256(lists[0].read_bytes()).hexdigest() if lists else "absent",
        "official": built_by.lower().split()[:1] == ["earmark"],
    }


# The three modes


def read_predictions(references: Sequence[Reference], path: Path) -> tuple[Estimates, list[str]]:
    """Return the estimates, and the metrics that have a column."""
    known = {reference.id.lower(): reference for reference in references}
    estimates: Estimates = {}
    lines: dict[str, int] = {}
    faults, columns = [], []
    for line, row in read_table(path):
        columns, name = list(row), row["id"].lower()
        if name not in known:
            faults.append(f"{path}:{line}: unknown id {row['id'][:80]!r}; correct or remove it")
        elif lines.setdefault(name, line) != line:
            faults.append(f"{path}:{line}: {row['id']} is also on line {lines[name]}; keep one")
        elif known[name].values:
            numbers = {metric: parse_number(row[metric]) for metric in METRICS if row.get(metric)}
            estimates[known[name].id] = {m: v for m, v in numbers.items() if v is not None}
            faults += [
                f"{path}:{line}: {metric} is {row[metric][:40]!r}, not a finite number; "
                "correct it, or leave the cell empty"
                for metric, value in numbers.items()
                if value is None
            ]
    _refuse(faults)
    for column in columns:
        if column and column not in ("id", *METRICS):
            _warn(f"{path}: the column {column[:40]!r} is no descriptor, and is ignored")
    return estimates, [m for m in METRICS if any(m in values for values in estimates.values())]


def measure_enhanced(references: Sequence[Reference], folder: Path) -> Estimates:
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    known = {reference.id.lower(): reference for reference in references}
    files: dict[str, Path] = {}
    faults = []
    for file in sorted(folder.rglob("*")):
        if file.suffix.lower() != ".wav" or file.name.startswith("."):
            continue
        reference = known.get(file.stem.lower())
        if reference is None:
            faults.append(f"{file}: its name is not an id of this release; rename or remove it")
        elif reference.values and files.setdefault(reference.id, file) != file:
            faults.append(f"{file}: has the same id as {files[reference.id]}; keep one")
    _refuse(faults)
    return _measure_files(files)


def measure_references(references: Sequence[Reference], root: Path) -> Estimates:
    for reference in references:
        if {"", ".."} & set(re.split(r"[/\\:]", reference.path)):
            raise InputError(f"{reference.id}: its path {reference.path!r} leaves the release")
    return _measure_files({r.id: root / r.path for r in references if r.values})


def _measure_files(files: Mapping[str, Path]) -> Estimates:
    estimates: Estimates = {}
    faults = []
    for done, (name, file) in enumerate(files.items(), 1):
        try:
            values = describe(*_read_response(file))
        except InputError as error:
            faults.append(f"{file}: {error}")
            continue
        estimates[name] = {m: value for m, value in values.items() if math.isfinite(value)}
        if unmeasured := [metric for metric in METRICS if metric not in estimates[name]]:
            _warn(f"{file}: cannot measure {', '.join(unmeasured)}; counted as missing")
        if sys.stderr.isatty():
            end = "\r" if done < len(files) else "\n"
            print(f"Measuring {done:,} of {len(files):,}", end=end, file=sys.stderr)
    _refuse(faults)
    return estimates


def _read_response(file: Path) -> tuple[NDArray[np.float64], int]:
    if not file.is_file():
        raise InputError("no such file")
    try:
        with soundfile.SoundFile(str(file)) as sound:
            if sound.channels != 1:
                raise InputError(f"expected 1 channel, got {sound.channels}; save it as mono")
            if sound.frames > MAX_AUDIO_SAMPLES:
                raise InputError(f"is longer than the limit of {MAX_AUDIO_SAMPLES:,} samples")
            samples, rate_hz = sound.read(), sound.samplerate
    except RuntimeError as error:
        raise InputError("is not readable audio; write it again, or remove it") from error
    if not np.isfinite(samples).all():
        raise InputError("holds samples that are not finite; write it again, or remove it")
    if not samples.any():
        raise InputError("is silent; write it again, or remove it")
    return samples / np.abs(samples).max(), rate_hz


# Results


@dataclass(frozen=True)
class Bucket:
    rows: int
    """Valid rows in the release."""
    n: int
    """Those with at least one estimate."""
    coverage: dict[str, int]
    errors: dict[str, float]
    """Mean absolute error of each metric that has an estimate."""


def score(references: Sequence[Reference], estimates: Estimates) -> dict[str, Bucket]:
    valid = [reference for reference in references if reference.values]
    categories = dict.fromkeys(reference.category for reference in valid)
    members = {name: [r for r in valid if r.category == name] for name in categories}
    members |= {"test_hard": [r for r in valid if r.split == "test_hard"], "overall": valid}
    buckets = {}
    for name, rows in members.items():
        pairs = [(row.values, estimates[row.id]) for row in rows if estimates.get(row.id)]
        misses = {m: [abs(got[m] - true[m]) for true, got in pairs if m in got] for m in METRICS}
        buckets[name] = Bucket(
            rows=len(rows),
            n=len(pairs),
            coverage={metric: len(values) for metric, values in misses.items()},
            errors={m: math.fsum(values) / len(values) for m, values in misses.items() if values},
        )
    return buckets


def _cells(name: str, bucket: Bucket) -> list[str]:
    errors = [f"{bucket.errors[m]:.6f}" if m in bucket.errors else "" for m in METRICS]
    return [f"'{name}" if name.startswith(tuple("=+-@")) else name, str(bucket.n), *errors]


def as_csv(buckets: Mapping[str, Bucket], official: bool = True) -> str:
    text = io.StringIO()
    rows = [["bucket", "n", *METRICS], *(_cells(name, b) for name, b in buckets.items())]
    if not official:  # this table is what a leaderboard gets
        rows = [[*row, "unofficial" if at else "note"] for at, row in enumerate(rows)]
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def _as_text(buckets: Mapping[str, Bucket], metrics: Sequence[str]) -> str:
    rows = [["bucket", "n", *METRICS], *(_cells(name, b) for name, b in buckets.items())]
    lines = [f"{row[0]:<14}" + "".join(f"{cell or '-':>14}" for cell in row[1:]) for row in rows]
    overall, hard = buckets["overall"], buckets["test_hard"]
    covered = ", ".join(f"{metric} {overall.coverage[metric]:,}" for metric in metrics)
    headline = ", ".join(f"{metric} {error:.4f}" for metric, error in hard.errors.items())
    lines.append(f"\nCoverage of {overall.rows:,} valid rows: {covered}")
    lines.append(
        f"Headline, test_hard MAE ({hard.n:,} of {hard.rows:,} rows): {headline or 'none'}"
    )
    return "\n".join(lines)


def _write(path: Path, text: str) -> None:
    scratch = path.with_name(f".{path.name}.{os.getpid()}.partial")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        scratch.write_bytes(text.encode())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def _warn(message: str) -> None:
    print(f"warning: {message}", file=sys.stderr)


def _evaluate(args: argparse.Namespace) -> int:
    for output in filter(None, [args.out, args.json]):
        if output.resolve() in [path.resolve() for path in (args.pred, args.metadata) if path]:
            raise InputError(f"{output}: is also an input; choose another name for the output")
    references, metrics = read_references(args.metadata), list(METRICS)
    if args.pred:
        mode, (estimates, metrics) = "predictions", read_predictions(references, args.pred)
    elif args.enhanced_dir:
        mode, estimates = "enhanced audio", measure_enhanced(references, args.enhanced_dir)
    else:
        mode, estimates = "identity baseline", measure_references(references, args.metadata.parent)
    if not any(estimates.values()):
        source = args.pred or args.enhanced_dir or args.metadata
        raise InputError(f"{source}: holds nothing to score for any valid row")

    valid = [reference.id for reference in references if reference.values]
    if missing := [name for name in valid if set(metrics) - set(estimates.get(name, ()))]:
        gap = f"{len(missing):,} of {len(valid):,} rows are missing or incomplete"
        gap += f" ({'first 5: ' * (len(missing) > 5)}{', '.join(missing[:5])})"
        if args.strict:
            print(f"refused: {gap}; add them, or score without --strict", file=sys.stderr)
            return 1
        _warn(gap)

    buckets, release = score(references, estimates), identify_release(args.metadata.parent)
    if args.out:
        _write(args.out, as_csv(buckets, release["official"]))
    if args.json:
        results = {name: asdict(bucket) for name, bucket in buckets.items()}
        record = {**release, "mode": mode, "complete": not missing, "buckets": results}
        _write(args.json, json.dumps(record, indent=2) + "\n")
    print("{release}, built by {built_by}, manifest {manifest_sha256}".format(**release))
    if not release["official"]:
        print("These figures are unofficial: Earmark did not build this release")
    print(f"Mean absolute error, {mode}\n\n{_as_text(buckets, metrics)}")
    return 0


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description="Score a system on RIR-Bench-Hard.")
    beside = Path(__file__).absolute().parents[1] / "metadata.parquet"
    parser.add_argument("--metadata", type=Path, default=beside, help="the release's metadata")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--pred", type=Path, help="a CSV of ids and estimated descriptors")
    mode.add_argument("--enhanced-dir", type=Path, help="a folder of <id>.wav files")
    parser.add_argument("--out", type=Path, help="write the table as CSV")
    parser.add_argument("--json", type=Path, help="write table, coverage and release as JSON")
    parser.add_argument("--strict", action="store_true", help="refuse an incomplete submission")
    try:
        return _evaluate(parser.parse_args(argv))
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
