"""The files that a scoring run leaves."""

import csv
import json
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, astuple, dataclass, fields
from itertools import chain
from pathlib import Path
from typing import Any

from .answers import Answer, Failure
from .bootstrap import CONFIDENCE
from .files import Writer, write_together
from .grading import Grade
from .paired import Comparison
from .predictions import Submission
from .snapshot import Identity
from .tasks import Kind

FORMAT_VERSION = 1
OUTPUTS = ("targets.csv", "paired.csv", "metrics.csv", "reconciliation.json", "metrics.json")

_UNITS = {Kind.DIRECTION: "deg", Kind.POSITION: "m", Kind.RANGE: "m", Kind.TEXT: "words"}
_TARGET_COLUMNS = (
    *("sample_id", "task_id", "scene_id", "query_group_id", "setting", "receivers", "case"),
    *("status", "target", "source_id", "gold", "prediction", "error", "unit", "reference_words"),
)
_METRIC_COLUMNS = ("task_id", "slice", "questions", "metric", "value", "numerator", "denominator")
_ENCODER = json.JSONEncoder(ensure_ascii=False)
_FORMULA_STARTS = frozenset("=+-@\t\r\n")


@dataclass(frozen=True)
class Report:
    release: Identity
    prediction_format: str
    seed: int
    resamples: int
    submission: Submission
    grades: Sequence[Grade]
    tasks: dict[str, dict[str, Any]]
    paired: Sequence[Comparison]


def slices(task: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    yield "overall", task["overall"]
    yield from task["by_setting"].items()
    for key in ("receivers", "sources"):
        for count, part in task.get(f"by_{key}", {}).items():
            yield f"{key}_{count}", part


def counts(report: Report) -> dict[str, Any]:
    """Every question has one status, and every row of the submission one fate."""
    status, submission = Counter(grade.status for grade in report.grades), report.submission
    names = ["answered", *(failure.value for failure in Failure)]
    return {
        "questions": {"total": len(report.grades)} | {name: status[name] for name in names},
        "rows": {
            "total": submission.rows,
            "scored": len(submission.answers),
            "null": submission.null,
            "repeated": len(submission.repeated),
            "other_tasks": submission.other_tasks,
            "unknown": len(submission.unknown),
        },
    }


def write_report(folder: Path, report: Report) -> None:
    release, totals = asdict(report.release), counts(report)
    metrics = {
        "format_version": FORMAT_VERSION,
        "release": release,
        "official": report.release.unofficial_because is None,
        "complete": totals["questions"][Failure.MISSING.value] == 0,
        "prediction_format": report.prediction_format,
        "reconciliation": totals,
        "tasks": report.tasks,
        "bootstrap": {"seed": report.seed, "resamples": report.resamples, "level": CONFIDENCE},
        "paired": [asdict(comparison) for comparison in report.paired],
    }
    tables: list[tuple[Sequence[str], Iterable[Sequence[object]]]] = [
        (_TARGET_COLUMNS, (row for grade in report.grades for row in _target_rows(grade))),
        ([f.name for f in fields(Comparison)], map(astuple, report.paired)),
        (_METRIC_COLUMNS, _metric_rows(report)),
    ]
    writers = (
        *(_csv(*table, official=not report.release.unofficial_because) for table in tables),
        _json({"release": release, **totals, **_exceptions(report)}),
        _json(metrics),
    )
    write_together(folder, dict(zip(OUTPUTS, writers, strict=True)))


def _json(value: object) -> Writer:
    return lambda file: file.write(json.dumps(value, indent=2, allow_nan=False) + "\n")


def _csv(header: Sequence[str], rows: Iterable[Sequence[object]], official: bool) -> Writer:
    if not official:  # a table travels without metrics.json
        header, rows = [*header, "note"], ([*row, "unofficial"] for row in rows)
    return lambda file: csv.writer(file).writerows(chain([header], rows))


def _as_text(text: str) -> str:
    """Keep a spreadsheet from running a cell as a formula."""
    return f"'{text}" if text[:1] in _FORMULA_STARTS else text


def _exceptions(report: Report) -> dict[str, object]:
    failed: dict[str, list[str]] = {}
    for grade in report.grades:
        if grade.failure:
            failed.setdefault(grade.status, []).append(grade.question.sample_id)
    unknown, repeated = (
        [{"line": line, "sample_id": name} for line, name in rows]
        for rows in (report.submission.unknown, report.submission.repeated)
    )
    return {"failed_questions": failed, "unknown_rows": unknown, "repeated_rows": repeated}


def _metric_rows(report: Report) -> Iterator[Sequence[object]]:
    for task_id, task in report.tasks.items():
        for name, part in slices(task):
            for metric, figure in part["metrics"].items():
                yield task_id, name, part["questions"], metric, *figure.values()


def _shown(answer: Answer, target: int) -> str:
    if isinstance(answer, str):
        # Quoted as JSON, so that the empty answer shows and no text can pass for a formula.
        return _ENCODER.encode(answer)
    point = answer[target]
    return repr(point[0]) if len(point) == 1 else repr(list(point))


def _target_rows(grade: Grade) -> Iterator[Sequence[object]]:
    question = grade.question
    is_text, sources = question.task.kind is Kind.TEXT, question.source_ids
    if len(sources) != len(grade.errors):
        sources = (" ".join(sources),) * len(grade.errors)
    for target, error in enumerate(grade.errors):
        yield (
            _as_text(question.sample_id),
            question.task.id,
            _as_text(question.scene_id),
            _as_text(question.query_group_id),
            question.setting,
            question.receivers,
            question.case,
            grade.status,
            target,
            _as_text(sources[target]),
            _shown(question.gold, target),
            None if grade.failure else _shown(grade.guess, target),
            round(error, 6) if error < math.inf else None,
            _UNITS[question.task.kind],
            grade.reference_words if is_text else None,
        )
