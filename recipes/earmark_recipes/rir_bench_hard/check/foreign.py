"""RIR-Bench-Hard from elsewhere. Its description names `id`, `valid` and the four descriptors."""

from collections import Counter, defaultdict
from pathlib import PurePosixPath

import numpy as np
from numpy.typing import NDArray

from earmark_audit.common import check_disjoint
from earmark_audit.decay import measure_decay
from earmark_audit.foreign.folder import Folder
from earmark_audit.foreign.links import check_ids
from earmark_audit.foreign.rows import ID, NUMBER, Form, Row, Table, as_number, strings
from earmark_audit.foreign.sounds import read_sounds
from earmark_manifests.hashing import digest_bytes
from earmark_manifests.wav import FULL_SCALE, Audio
from earmark_schemas.findings import Report

CODES = ("schema.audio", "link.id", "link.path", "link.orphan", "label.drr")
HOUSE_RULES = ("signal.descriptor", "split.audio")
UNNAMED = {
    "split.room": "the field that tells rooms apart",
    "label.category": "what defines a category",
    "label.baseline": "the columns of baseline_results.csv",
    "signal.validity": "the rules behind `valid`",
    "signal.geometry": "the fields of rooms and positions",
}

METADATA = "metadata.parquet"
HARD = "test_hard"
DIRECT_S = 0.0025
DRR_MARGIN_DB = 1.0
MAX_DRR_DB = 30.0  # above it, rounding to 16 bits decides the remainder
CLARITY_MARGIN_DB = 1.0
TIME_MARGIN = 0.1
_MAX_TIED_PEAKS = 64
_FLAG = Form("true or false", lambda value: value in (True, False))
_SECONDS = Form("a positive number", lambda value: (as_number(value) or 0) > 0)
_CLARITY = Form("a number within ±60", lambda value: NUMBER.holds(value) and abs(value) <= 60)
_DESCRIPTORS = {"t60_measured": _SECONDS, "drr_db": NUMBER, "c50_db": _CLARITY, "edt_s": _SECONDS}


def check(folder: Folder) -> dict[str, int]:
    report, table = folder.report, folder.table(METADATA)
    table.expect_forms(report["schema.row"], {"id": ID, "valid": _FLAG})
    check_ids(report["link.id"], table, "id")
    valid = [row for row in table.rows if row.get("valid") == 1]
    for row in valid:
        row.expect_forms(report["schema.row"], _DESCRIPTORS)

    owners = {path: row for row, path in _find_responses(table, folder) if row.get("valid") == 1}
    split_field = next((k for r in table.rows for k, v in r.values.items() if v == HARD), None)
    sounds = []
    for path, audio in read_sounds(folder, list(owners)):
        row = owners[path]
        _check_descriptors(row, path, audio, report)
        if split_field:
            sounds.append((digest_bytes(audio.samples.tobytes()), str(row.text(split_field)), path))
    check_disjoint(report["split.audio"], METADATA, "audio", sounds)

    counts = {"rows": len(table.rows), "valid": len(valid), "invalid": len(table.rows) - len(valid)}
    counts |= Counter(f"category.{_category(str(row.text('id')))}" for row in table.rows)
    if split_field:
        return counts | Counter(f"split.{row.text(split_field)}" for row in table.rows)
    report["split.audio"].skip("the source description does not name the field of the split")
    return counts


def _category(name: str) -> str:
    return name.rpartition("_")[0]


def _find_responses(table: Table, folder: Folder) -> list[tuple[Row, str]]:
    """A row's response is the one WAV that it names, or else the one that is called by its id."""
    report, waves = folder.report, set(folder.under("", ".wav"))
    by_stem = defaultdict(list)
    for path in sorted(waves):
        by_stem[PurePosixPath(path).stem].append(path)
    found = [(r, [*(strings(r.values) & waves)] or by_stem[str(r.text("id"))]) for r in table.rows]
    responses = [(row, paths[0]) for row, paths in found if len(paths) == 1]
    if not responses or any(len(paths) > 1 for _, paths in found):
        for code in ("link.path", "link.orphan", "label.drr", "signal.descriptor"):
            report[code].skip("the source description does not name the field of a row's WAV")
    if not responses:
        return []
    for row, paths in found:
        if row.get("valid") == 1:
            row.expect(report["link.path"], paths, f"there is no WAV for {row.text('id')}")
    if table.offers(report["link.orphan"], "id"):
        # Only files named like their neighbours count, so an example clip is no orphan.
        kinds = {_category(path) for _, path in responses}
        owned = {path for _, paths in found for path in paths}
        for path in sorted(waves):
            if _category(path) in kinds and path[:-4].rpartition("_")[2].isdigit():
                report["link.orphan"].expect(path in owned, path, f"has no row in {METADATA}")
    return responses


def _check_descriptors(row: Row, path: str, audio: Audio, report: Report) -> None:
    if audio.channels > 1:
        for code in ("label.drr", "signal.descriptor"):
            report[code].skip("the source description does not say which channel is measured")
        return
    samples = audio.samples[:, 0]
    if not report["schema.audio"].expect(samples.any(), path, "is silent, but its row is valid"):
        return
    scaled = samples / np.abs(samples).max()
    low_db, high_db = _drr_range_db(scaled**2, audio.rate_hz)
    if (stored := as_number(row.get("drr_db"))) is not None:
        holds = min(low_db, MAX_DRR_DB) - DRR_MARGIN_DB <= stored <= high_db + DRR_MARGIN_DB
        message = f"drr_db is {stored:.1f}, but {path} gives {low_db:.1f} to {high_db:.1f}"
        row.expect(report["label.drr"], holds, message)

    decay = measure_decay(np.rint(scaled * (FULL_SCALE - 1)).astype(np.int16), audio.rate_hz)
    # A decay curve that starts with the file, not at the peak, fits the delay into the EDT.
    delay_s = 12 * decay.peak / audio.rate_hz
    for column, measured, margin in (
        ("t60_measured", decay.t30_s, TIME_MARGIN * (decay.t30_s or 0)),
        ("edt_s", decay.edt_s, TIME_MARGIN * (decay.edt_s or 0) + delay_s),
        ("c50_db", decay.c50_db, CLARITY_MARGIN_DB),
    ):
        stored = as_number(row.get(column))
        if stored is not None and measured is not None:
            message = f"{column} is {stored:.3f}, but our estimator gives {measured:.3f} for {path}"
            row.expect(report["signal.descriptor"], abs(stored - measured) <= margin, message)


def _drr_range_db(energy: NDArray[np.float64], rate_hz: int) -> tuple[float, float]:
    """Bound the ratio over every reading: any sample that ties for the peak, any rounding."""
    before = np.concatenate([[0], energy.cumsum()])
    peaks = np.flatnonzero(energy >= 0.99)[:_MAX_TIED_PEAKS]
    ratios_db = []
    for half in (max(int(DIRECT_S * rate_hz) - 1, 0), int(DIRECT_S * rate_hz) + 1):
        starts, stops = np.maximum(peaks - half, 0), np.minimum(peaks + half + 1, len(energy))
        direct = before[stops] - before[starts]
        ratios_db += list(10 * np.log10(direct / np.maximum(before[-1] - direct, 1e-30)))
    highest_db = float(max(ratios_db))
    return float(min(ratios_db)), highest_db if highest_db < MAX_DRR_DB else float("inf")
