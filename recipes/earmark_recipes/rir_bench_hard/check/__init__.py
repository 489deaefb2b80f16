"""The audit of RIR-Bench-Hard."""

from collections import Counter

from earmark_audit.release import Release
from earmark_recipes.rir_bench_hard.check.responses import check_responses
from earmark_recipes.rir_bench_hard.check.tables import METADATA, check_tables
from earmark_recipes.rir_bench_hard.schema import Row
from earmark_schemas.findings import Report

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
