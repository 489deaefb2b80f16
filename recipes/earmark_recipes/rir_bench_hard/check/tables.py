"""What the rows of RIR-Bench-Hard must satisfy among themselves."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from earmark_audit.common import check_disjoint, check_same_rows, check_unique
from earmark_audit.reflections import Geometry
from earmark_audit.release import Release
from earmark_manifests.tables import csv_cell, read_csv
from earmark_recipes.rir_bench_hard.schema import SIMULATED_CATEGORIES, SPLITS, Row, Settings
from earmark_schemas.findings import Report

METADATA = "metadata.parquet"
BASELINE = "evaluation/baseline_results.csv"
TARGET_TOLERANCE = 0.03
BASELINE_CEILING = 1e-3


def geometry_of(row: Row) -> Geometry:
    size, source, receiver = (
        tuple(getattr(row, f"{name}_{axis}_m") for axis in "xyz")
        for name in ("room", "source", "receiver")
    )
    return Geometry(size, source, receiver, row.absorption or 0.0)


def check_tables(release: Release, rows: Sequence[Row], report: Report) -> None:
    simulated = [row for row in rows if row.category != "measured"]
    check_unique(report["link.id"], METADATA, (row.id.lower() for row in rows))
    _check_paths(release, rows, report)
    _check_copies(release, rows, report)
    _check_config(release, rows, report)
    _check_rooms(rows, simulated, report)
    _check_hardness(simulated, report)
    _check_baseline(release, rows, report)
    for row in simulated:
        fault = _category_fault(row)
        report["label.category"].expect(not fault, row.path, f"{row.category} needs {fault}")
        target, measured = row.t60_target or 0.0, row.t60_measured or 0.0
        report["label.target"].expect(
            target > 0 and abs(measured - target) <= TARGET_TOLERANCE * target,
            row.path,
            f"T60 is {measured} s, over {TARGET_TOLERANCE:.0%} from its target of {target} s",
        )


def _check_paths(release: Release, rows: Sequence[Row], report: Report) -> None:
    for row in rows:
        expected = f"audio/{row.category}/{row.id}.wav"
        report["link.path"].expect(
            row.path == expected and row.id.startswith(row.category) and row.path in release.files,
            METADATA,
            f"{row.id} ({row.category}) names {row.path}; expected an existing {expected}",
        )
    named = {row.path for row in rows}
    for path in release.files:
        if path.startswith("audio/"):
            report["link.orphan"].expect(path in named, path, "has no row")


def _check_copies(release: Release, rows: Sequence[Row], report: Report) -> None:
    check = report["link.copy"]
    for split in SPLITS:
        path = f"data/{split}.parquet"
        members = [row for row in rows if row.split == split]
        check_same_rows(check, path, release.stream(path, Row, check), members, METADATA)
    with check.reading("metadata.csv"):
        got = read_csv(release.file("metadata.csv"))
        expected = [list(Row.model_fields), *([csv_cell(v) for _, v in row] for row in rows)]
        message = f"has {len(got) - 1:,} rows where {METADATA} has {len(rows):,}"
        if check.expect(len(got) == len(expected), "metadata.csv", message):
            for line, (cells, original) in enumerate(zip(got, expected, strict=True), 1):
                message = f"line {line} differs from {METADATA}"
                check.expect(cells == original, "metadata.csv", message)


def _check_config(release: Release, rows: Sequence[Row], report: Report) -> None:
    check = report["count.config"]
    with check.reading("provenance.json"):
        options = release.settings(Settings).options
        counts = Counter[str](row.category for row in rows)
        expected = dict.fromkeys(map(str, SIMULATED_CATEGORIES), options.rows_per_category)
        inputs = [i for i in release.provenance.inputs if i.role == "rir-bench-hard.measured"]
        expected["measured"] = sum(record.items or 0 for record in inputs)
        for category, count in expected.items():
            got = counts[category]
            message = f"{category}: the provenance gives {count:,} rows, found {got:,}"
            check.expect(got == count, METADATA, message)


def _check_rooms(rows: Sequence[Row], simulated: Sequence[Row], report: Report) -> None:
    check = report["split.room"]
    check_disjoint(check, METADATA, "room_id", ((r.room_id, r.split, r.id) for r in rows))
    shapes = ((tuple(sorted(geometry_of(r).size_m)), r.split, r.id) for r in simulated)
    check_disjoint(check, METADATA, "room shape", shapes)


def _check_hardness(simulated: Sequence[Row], report: Report) -> None:
    for column, sign, word in (("t60_measured", 1, "longer"), ("drr_db", -1, "lower")):
        hard, rest = (
            [getattr(r, column) or 0.0 for r in simulated if (r.split == "test_hard") == wanted]
            for wanted in (True, False)
        )
        leans = hard and rest and sign * (fmean(hard) - fmean(rest)) > 0
        message = f"test_hard's mean {column} is not {word} than the other splits'"
        report["split.hardness"].expect(leans, METADATA, message)


def _category_fault(row: Row) -> str | None:
    room, target = geometry_of(row), row.t60_target or 0.0
    if not room.is_possible:
        return "a source and a receiver apart from each other, inside the room"
    width, length = sorted(room.size_m[:2])
    walls_near = max(
        sum(
            round(min(at, side - at), 6) <= 0.3
            for at, side in zip(point[:2], room.size_m[:2], strict=True)
        )
        for point in (room.source_m, room.receiver_m)
    )
    holds, rule = {
        "long_t60": (1.1 <= target <= 3, "a target T60 from 1.1 to 3 s"),
        "low_drr": (row.drr_db is not None and row.drr_db <= -10, "a DRR at or below -10 dB"),
        "corridor": (length >= 5 * width - 1e-9, "a length of at least five widths"),
        "near_boundary": (walls_near == 2, "a source or receiver within 0.3 m of two walls"),
        "ordinary": (0.2 <= target <= 0.6, "a target T60 from 0.2 to 0.6 s"),
    }[row.category]
    return None if holds else rule


def _check_baseline(release: Release, rows: Sequence[Row], report: Report) -> None:
    check = report["label.baseline"]
    scored = [row for row in rows if row.valid]
    sizes = Counter[str](row.category for row in scored)
    sizes += Counter(test_hard=sum(row.split == "test_hard" for row in scored), overall=len(scored))
    with check.reading(BASELINE):
        table = {cells[0]: cells[1:] for cells in read_csv(release.file(BASELINE))[1:] if cells}
        for bucket in sorted({*sizes, *table}):
            cells = table.get(bucket, [])
            check.expect(
                len(cells) == 5 and cells[0] == str(sizes[bucket]) and all(map(_tiny, cells[1:])),
                BASELINE,
                f"{bucket}: expected {sizes[bucket]} rows with errors under {BASELINE_CEILING}",
            )


def _tiny(cell: str) -> bool:
    try:
        return 0 <= float(cell) < BASELINE_CEILING
    except ValueError:
        return False
