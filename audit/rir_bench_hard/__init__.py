"""The audit of RIR-Bench-Hard."""

from collections import Counter

from audit.findings import Report
from audit.release import Release
from audit.rir_bench_hard.responses import check_responses
from audit.rir_bench_hard.tables import METADATA, check_tables
from schemas.rir_bench_hard import Row

CODES = (
    "schema.row",
    "schema.audio",
    "link.id",
    "link.path",
    "link.orphan",
    "link.copy",
    "count.config",
    "split.room",
    "split.audio",
    "split.hardness",
    "label.category",
    "label.target",
    "label.baseline",
    "signal.descriptor",
    "signal.validity",
    "signal.peak",
    "signal.length",
    "signal.geometry",
)


def check(release: Release, report: Report) -> Counter[str]:
    rows = release.rows(METADATA, Row, report["schema.row"])
    check_tables(release, rows, report)
    check_responses(release, rows, report)
    counts = Counter(rows=len(rows), rooms=len({row.room_id for row in rows}))
    for row in rows:
        validity = "valid" if row.valid else "invalid"
        counts.update([f"category.{row.category}", f"split.{row.split}", validity])
    return counts
