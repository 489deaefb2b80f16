"""The tables that a scoring run prints."""

from collections.abc import Iterator, Sequence
from typing import Any

from .bootstrap import CONFIDENCE
from .report import Report, counts, slices

_HEADLINES = ("mean_error_deg", "accuracy_1m", "wer")


def summary(report: Report) -> str:
    release, questions = report.release, counts(report)["questions"]
    lines = [
        f"{release.name}, split {release.split}, built by {release.built_by or 'someone unknown'}",
        f"Manifest SHA-256: {release.manifest_sha256 or 'none'}",
    ]
    if release.unofficial_because:
        lines.append(f"These figures are UNOFFICIAL: {release.unofficial_because}")
    total = questions.pop("total")
    statuses = ", ".join(f"{count:,} {name}" for name, count in questions.items() if count)
    lines.append(f"{total:,} questions: {statuses}")
    for task_id, task in report.tasks.items():
        lines += ["", *_aligned(list(_task_rows(task_id, task)))]
    if rows := list(_paired_rows(report)):
        header = ["Paired", "metric", "groups", "edge", "cloud", "difference"]
        lines += ["", *_aligned([[*header, f"{CONFIDENCE:.0%} interval"], *rows])]
    return "\n".join(lines)


def _figure(metric: str, value: float | None, sign: str = "") -> str:
    if value is None:
        return "-"
    return f"{value:{sign}.3f}" if metric.startswith("mean_") else f"{value:{sign}.2%}"


def _task_rows(task_id: str, task: dict[str, Any]) -> Iterator[list[str]]:
    parts = {name: part for name, part in slices(task) if not name.startswith("sources_")}
    yield [task_id, *(name.replace("receivers_", "inputs=") for name in parts)]
    yield ["  questions", *(f"{part['questions']:,}" for part in parts.values())]
    cases = task["overall"].get("cases", {})
    for metric in task["overall"]["metrics"]:
        case = cases.get(metric.removeprefix("empty_accuracy_"))
        label = f"{metric} ({case['query_groups']:,} groups)" if case else metric
        values = (part["metrics"][metric]["value"] for part in parts.values())
        yield [f"  {label}", *(_figure(metric, value) for value in values)]


def _paired_rows(report: Report) -> Iterator[list[str]]:
    for row in report.paired:
        if row.comparison == "edge_to_cloud" and row.metric in _HEADLINES:
            sides = (_figure(row.metric, value) for value in (row.fewer, row.more))
            gain, low, high = (
                _figure(row.metric, value, "+") for value in (row.difference, row.low, row.high)
            )
            interval = "-" if row.low is None else f"{low} to {high}"
            yield [f"  {row.task_id}", row.metric, f"{row.query_groups:,}", *sides, gain, interval]


def _aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for label, *cells in rows:
        yield "  ".join([label.ljust(widths[0]), *map(str.rjust, cells, widths[1:])])
