"""Turn each case's run into a result."""

from dataclasses import dataclass
from typing import Literal

from .cases import Action, Case
from .console import InputError
from .runs import Record, RunFolder
from .spans import Detector
from .verifiers import Heard, Verdict, verify


@dataclass(frozen=True)
class Result:
    case: Case
    status: Literal["scored", "missing", "unreadable"]
    verdict: Verdict | None = None
    problem: str | None = None
    record: Record | None = None
    heard: Heard | None = None


def score_case(case: Case, runs: RunFolder, detect: Detector) -> Result:
    if not runs.has(case):
        return Result(case, "missing", problem="there is no run")
    try:
        run = runs.read(case)
        heard = Heard(
            window=run.record.window,
            agent=detect(run.agent, run.rate),
            user=detect(run.user, run.rate) if case.action is Action.ACCEPT_OVERLAP else [],
            transcript=run.record.transcript,
            duration_s=run.duration_s,
        )
        return Result(case, "scored", verify(case, heard), record=run.record, heard=heard)
    except InputError as error:
        return Result(case, "unreadable", problem=str(error))
