"""Measures every response of RIR-Bench-Hard again, and compares it with its row."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from earmark_audit.common import check_disjoint
from earmark_audit.decay import Decay, measure_decay
from earmark_audit.reflections import early_mismatch_db
from earmark_audit.release import Release
from earmark_manifests.hashing import digest_bytes
from earmark_manifests.progress import track
from earmark_manifests.wav import read_pcm
from earmark_recipes.rir_bench_hard.check.tables import METADATA, geometry_of
from earmark_recipes.rir_bench_hard.schema import Row
from earmark_schemas.errors import InputError
from earmark_schemas.findings import Report

DESCRIPTOR_TOLERANCE = 1e-3  # seconds or dB; rows keep four decimals
MIN_FALL_DB = 45.0
MIN_LENGTH_T60 = 1.2
MAX_EARLY_MISMATCH_DB = -25.0


def check_responses(release: Release, rows: Sequence[Row], report: Report) -> None:
    sounds = []
    for row in track(rows, "Measuring", len(rows)):
        if row.path not in release.files:
            continue  # link.path has it
        pcm = None
        with report["schema.audio"].reading(row.path):
            pcm = _read(release, row)
        if pcm is None:
            continue
        decay = measure_decay(pcm, row.sample_rate_hz)
        _check_descriptors(row, decay, report)
        _check_length(row, len(pcm), decay, report)
        if row.category != "measured":
            _check_simulation(row, pcm, decay, report)
        # By samples, so that another header or added silence does not hide a copy.
        sounds.append((digest_bytes(np.trim_zeros(pcm).tobytes()), row.split, row.id))
    check_disjoint(report["split.audio"], METADATA, "audio", sounds)


def _read(release: Release, row: Row) -> NDArray[np.int16]:
    pcm = read_pcm(release.file(row.path), row.sample_rate_hz, channels=1)[:, 0]
    if not len(pcm):
        raise InputError("holds no samples")
    return pcm


def _check_descriptors(row: Row, decay: Decay, report: Report) -> None:
    measured = {
        "t60_measured": decay.t30_s,
        "drr_db": decay.drr_db,
        "c50_db": decay.c50_db,
        "edt_s": decay.edt_s,
    }
    for column, value in measured.items():
        stored = getattr(row, column)
        both = stored is not None and value is not None
        report["signal.descriptor"].expect(
            abs(stored - value) <= DESCRIPTOR_TOLERANCE if both else stored is value,
            row.path,
            f"{column} is {stored} in its row, but the audio gives {value and round(value, 4)}",
        )
    valid = None not in measured.values() and (decay.fall_db or 0.0) >= MIN_FALL_DB
    report["signal.validity"].expect(
        row.valid == valid and bool(row.invalid_reason) != valid,
        row.path,
        f"by the quality rules it is {'valid, with no' if valid else 'invalid, with a'} reason; "
        f"its row says valid={row.valid}, invalid_reason={row.invalid_reason!r}",
    )


def _check_length(row: Row, n_samples: int, decay: Decay, report: Report) -> None:
    """A response that is cut short can meet any target."""
    check, message = report["signal.length"], f"expected {row.n_samples} samples, got {n_samples}"
    if check.expect(n_samples == row.n_samples, row.path, message) and row.t60_target:
        length_s = (n_samples - decay.peak) / row.sample_rate_hz
        needed_s = MIN_LENGTH_T60 * max(row.t60_target, decay.t30_s or 0.0)
        message = f"lasts {length_s:.3f} s after its peak, but its T60 needs {needed_s:.3f} s"
        check.expect(length_s >= needed_s, row.path, message)


def _check_simulation(row: Row, pcm: NDArray[np.int16], decay: Decay, report: Report) -> None:
    room, rate_hz = geometry_of(row), row.sample_rate_hz
    if not room.is_possible:
        return  # label.category has it
    lag = abs(decay.peak - room.delay_s * rate_hz)
    report["signal.peak"].expect(
        row.peak_is_direct == (lag <= 1),
        row.path,
        f"peak_is_direct is {row.peak_is_direct}, but the peak is {lag:.1f} samples from it",
    )
    mismatch_db = early_mismatch_db(pcm.astype(np.float64), rate_hz, room)
    report["signal.geometry"].expect(
        mismatch_db <= MAX_EARLY_MISMATCH_DB,
        row.path,
        "its early reflections are not those of the room, positions and absorption in its row "
        f"(mismatch {mismatch_db:.1f} dB, limit {MAX_EARLY_MISMATCH_DB:.0f} dB)",
    )
