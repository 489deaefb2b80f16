"""Score predicted action sequences on Omini-360."""

if __name__ == "__main__":
    import runpy

    runpy.run_path(__file__.removesuffix("score.py") + "launch.py")["launch"](__file__)

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from statistics import fmean
from typing import Any

from earmark_schemas.errors import InputError, first_few
from earmark_scoring.console import aligned
from earmark_scoring.files import Content, as_json
from earmark_scoring.release import Release
from earmark_scoring.score import ItemScore, Score, Status
from earmark_scoring.scorer import Job, Scorer
from earmark_scoring.subset import Item, Selection, Subset, choose

from .episodes import Outcome, play
from .inputs import EPISODES, Case, read_cases, read_predictions

RECIPE = "omini-360"
_STATUSES: dict[str, Status] = {"missing": "missing", "malformed": "unparsed"}


def _read(release: Release, subset: Subset) -> tuple[list[Case], Selection]:
    split = "test" if subset.split is None else subset.split.lower()
    if split not in EPISODES:
        raise InputError(f"--split: {subset.split!r} is none of {', '.join(EPISODES)}")
    cases = read_cases(release, split)
    items = [Item(case.id, case.scene, case.task, split=split) for case in cases]
    return cases, choose(items, subset, "test")


def _play_all(
    job: Job, every: Sequence[Case], selection: Selection
) -> tuple[dict[Case, Outcome], bool, int]:
    """Return the outcomes, whether no id is missing or unknown, and the rows outside the subset."""
    file, predictions = job.predictions, read_predictions(job.predictions)
    known, chosen = {case.id for case in every}, set(selection.ids)
    cases = [case for case in every if case.id in chosen]
    if known.isdisjoint(predictions):
        raise InputError(
            f"{file}: none of its ids ({first_few(predictions)}) is in the "
            f"{selection.record['split']} split; check --split, and that the predictions are for "
            "this release"
        )
    gaps = []
    if missing := [case.id for case in cases if case.id not in predictions]:
        gaps.append(
            f"{len(missing):,} of {len(cases):,} episodes are missing ({first_few(missing)})"
        )
    if unknown := sorted(predictions.keys() - known):
        gaps.append(f"{len(unknown):,} ids are not in this split ({first_few(unknown)})")
    job.check([f"{file}: {gap}" for gap in gaps])
    # An episode without a prediction fails, so leaving out hard ones gains nothing.
    outcomes = {
        case: play(case.start, case.target, predictions[case.id], job.extract)
        if case.id in predictions
        else Outcome("missing", 0, case.start)
        for case in cases
    }
    if faulty := {c.id: o.detail for c, o in outcomes.items() if o.status == "malformed"}:
        job.warn(
            f"{file}: {len(faulty):,} episodes fail on a malformed action "
            f"({first_few(faulty)}); in the first, {next(iter(faulty.values()))}"
        )
    job.suggest_extract(len(faulty), len(cases) - len(missing))
    return outcomes, not gaps, len(predictions.keys() & (known - chosen))


def _item(case: Case, outcome: Outcome) -> ItemScore:
    won = outcome.status == "success"
    metrics = {"success_rate": won, "mean_steps_to_success": outcome.steps if won else None}
    status = _STATUSES.get(outcome.status, "scored")
    return ItemScore(case.id, case.scene, status, metrics, (case.task, "overall"))


def _tally(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    steps = [outcome.steps for outcome in outcomes if outcome.status == "success"]
    return {
        "episodes": len(outcomes),
        "success_rate": len(steps) / len(outcomes),
        "mean_steps_to_success": fmean(steps) if steps else None,
        "outcomes": dict(Counter(outcome.status for outcome in outcomes).most_common()),
    }


def _table(metrics: Mapping[str, Any]) -> str:
    tallies = metrics["tasks"] | {"overall": metrics["overall"]}
    rows = [[name, f"{t['episodes']:,}", f"{t['success_rate']:.2%}"] for name, t in tallies.items()]
    mean = ["mean of tasks", "", f"{metrics['macro_success_rate']:.2%}"]
    return aligned([["Task", "Episodes", "Success"], *rows, mean])


def _meaning(tasks: Sequence[str]) -> dict[str, object]:
    shares = dict.fromkeys(tasks, 1 / len(tasks))
    return {
        "metrics": {
            "success_rate": {"better": "higher", "unit": "share"},
            "mean_steps_to_success": {"better": "lower", "unit": "steps", "headline": False},
        },
        "derived": [{"group": "mean of tasks", "metric": "success_rate", "terms": shares}],
    }


def _grade(job: Job) -> Score:
    cases, selection = _read(job.release, job.subset)
    outcomes, complete, ignored = _play_all(job, cases, selection)
    split = selection.record["split"]
    identity = job.release.identity()
    release = asdict(identity) | {"built_by": identity.built_by or "an unknown builder"}
    official = release.pop("unofficial_because") is None
    tasks = {
        task: _tally([outcome for case, outcome in outcomes.items() if case.task == task])
        for task in sorted({case.task for case in outcomes})
    }
    metrics = {
        "release": release,
        "official": official,
        "split": split,
        "complete": complete,
        "tasks": tasks,
        "overall": _tally(list(outcomes.values())),
        "macro_success_rate": fmean(tally["success_rate"] for tally in tasks.values()),
    }
    mark = {} if official else {"note": "unofficial"}
    rows = [
        {"id": case.id, "task": case.task, **asdict(outcome), "pose": outcome.pose._asdict()}
        for case, outcome in outcomes.items()
    ]
    files: dict[str, Content] = {
        "results.jsonl": [json.dumps(row | mark) + "\n" for row in rows],
        "metrics.json": as_json(metrics),
    }
    text = identity.heading(f"{job.recipe} ({split})") + "\n" + _table(metrics)
    items = [_item(*pair) for pair in outcomes.items()]
    return Score(identity, items, text, files, selection, ignored, _meaning([*tasks]), ["split"])


SCORER = Scorer(
    RECIPE,
    _grade,
    "JSON Lines of `id` and `actions`",
    chooser=lambda root, subset: _read(Release(root, RECIPE), subset)[1],
)


def main(argv: Sequence[str]) -> int:
    """Run the scorer, by default on the release that holds this file."""
    return SCORER.main(argv, Path(__file__).absolute().parents[1])
