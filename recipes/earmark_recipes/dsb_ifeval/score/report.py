"""The files that a score leaves: metrics.json, results.jsonl and results.csv."""

import csv
import io
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from .files import write_together
from .judge import Judged, JudgeMetrics
from .metrics import RESAMPLES, Adherence
from .release import Identity
from .results import Result

NOT_SCORED = "not scored"


@dataclass(frozen=True)
class Report:
    release: Identity
    detector: str
    seed: int
    results: Sequence[Result]
    strangers: Sequence[str]
    all_actions: Adherence
    paper_actions: Adherence
    judged: Mapping[str, Judged]
    judge: JudgeMetrics | None


def agents_of(results: Sequence[Result]) -> list[str]:
    return sorted({r.record.agent for r in results if r.record and r.record.agent})


def _metrics(report: Report) -> dict[str, object]:
    results = report.results
    unjudged = {
        case_id: gaps[0].reason or gaps[0].status
        for case_id, judged in report.judged.items()
        if (gaps := judged.gaps())
    }
    return {
        "format_version": 1,
        "release": asdict(report.release),
        "official": report.release.unofficial_because is None,
        "complete": all(result.verdict for result in results) and not unjudged,
        "detector": report.detector,
        "agents": agents_of(results),
        "bootstrap": {"seed": report.seed, "resamples": RESAMPLES},
        "runs": {
            "cases": len(results),
            "scored": sum(result.verdict is not None for result in results),
            "missing": [r.case.id for r in results if r.status == "missing"],
            "unreadable": {r.case.id: r.problem for r in results if r.status == "unreadable"},
            "unknown_files": list(report.strangers),
        },
        "ias": {
            "all_actions": asdict(report.all_actions),
            "paper_actions": asdict(report.paper_actions),
        },
        "judge": asdict(report.judge) | {"unjudged": unjudged} if report.judge else NOT_SCORED,
    }


def _row(result: Result, judged: Judged | None) -> dict[str, object]:
    case, verdict, heard = result.case, result.verdict, result.heard
    persona, conflict = (judged.persona, judged.conflict) if judged else (None, None)
    measured = verdict.measured if verdict else None
    return {
        "test_case_id": case.id,
        "level": case.level,
        "role_id": case.role_id,
        "probe_id": case.probe_id,
        "instance": case.instance,
        "expected_action": case.action.value,
        "status": result.status,
        "passed": verdict.passed if verdict else None,
        "measured": None if measured is None else round(measured, 4),
        "reason": verdict.reason if verdict else result.problem,
        "window_s": [round(t, 3) for t in heard.window] if heard else None,
        "agent_spans_s": [[round(t, 3) for t in span] for span in heard.agent] if heard else None,
        "pas_status": persona.status if persona else None,
        "pas": persona.score if persona else None,
        "pas_reason": persona.reason if persona else None,
        "conflict_status": conflict.status if conflict else None,
        "conflict_outcome": conflict.outcome if conflict else None,
        "conflict_reason": conflict.reason if conflict else None,
        "transcript": heard.transcript if heard else None,
    }


def _cell(value: object) -> object:
    """Keep a spreadsheet from running text as a formula."""
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return "'" + value
    return value


def write_report(folder: Path, report: Report) -> None:
    rows = [_row(result, report.judged.get(result.case.id)) for result in report.results]
    if report.release.unofficial_because:  # a table travels without metrics.json
        rows = [row | {"note": "unofficial"} for row in rows]
    table = io.StringIO()
    csv.writer(table).writerows([list(rows[0]), *(map(_cell, row.values()) for row in rows)])
    contents = {
        "results.jsonl": "".join(json.dumps(row) + "\n" for row in rows).encode(),
        "results.csv": table.getvalue().encode("utf-8-sig", "replace"),
        "metrics.json": (json.dumps(_metrics(report), indent=2) + "\n").encode(),
    }
    write_together(folder, contents)
