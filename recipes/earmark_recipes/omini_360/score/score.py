"""Score predicted action sequences on Omini-360."""

if __name__ == "__main__" and not __package__:
    import runpy

    runpy.run_path(__file__.removesuffix("score.py") + "launch.py")["launch"](__file__)

import argparse
import json
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean

from .authorship import names_earmark
from .console import InputError, first_few, run_command
from .episodes import Outcome, play
from .files import write_together
from .inputs import EPISODES, Case, Identity, read_predictions, read_release
from .source_tree import is_source_tree, read_source_tree


@dataclass(frozen=True)
class Tally:
    episodes: int
    success_rate: float
    mean_steps_to_success: float | None
    outcomes: dict[str, int]


@dataclass(frozen=True)
class Metrics:
    release: Identity
    official: bool
    """Whether Earmark built the release. Another builder's scorer may differ."""
    split: str
    complete: bool
    """Whether the predictions have every episode's id, and no other."""
    tasks: dict[str, Tally]
    overall: Tally
    macro_success_rate: float


def tally(outcomes: Sequence[Outcome]) -> Tally:
    steps = [outcome.steps for outcome in outcomes if outcome.status == "success"]
    statuses = Counter(str(outcome.status) for outcome in outcomes)
    mean_steps = fmean(steps) if steps else None
    return Tally(
        len(outcomes), len(steps) / len(outcomes), mean_steps, dict(statuses.most_common())
    )


def play_all(
    cases: Sequence[Case], predictions: Mapping[str, Sequence[str]]
) -> dict[Case, Outcome]:
    """An episode without a prediction fails, so leaving out hard ones gains nothing."""
    return {
        case: play(case.start, case.target, predictions[case.id])
        if case.id in predictions
        else Outcome("missing", 0, case.start)
        for case in cases
    }


def _some(names: Sequence[str]) -> str:
    return first_few([ascii(name) for name in names[:6]])


def _gaps(cases: Sequence[Case], predictions: Mapping[str, Sequence[str]]) -> list[str]:
    gaps = []
    if missing := [case.id for case in cases if case.id not in predictions]:
        gaps.append(f"{len(missing):,} of {len(cases):,} episodes are missing ({_some(missing)})")
    if unknown := sorted(predictions.keys() - {case.id for case in cases}):
        gaps.append(f"{len(unknown):,} ids are not in this split ({_some(unknown)})")
    return gaps


def _write(output: Path, metrics: Metrics, outcomes: Mapping[Case, Outcome]) -> None:
    rows = [
        {"id": case.id, "task": case.task, **asdict(outcome), "pose": outcome.pose._asdict()}
        for case, outcome in outcomes.items()
    ]
    if not metrics.official:
        rows = [row | {"note": "unofficial"} for row in rows]
    texts = {
        "results.jsonl": "".join(json.dumps(row) + "\n" for row in rows),
        "metrics.json": json.dumps(asdict(metrics), indent=2) + "\n",
    }
    write_together(output, {name: text.encode() for name, text in texts.items()})


def _show(metrics: Metrics) -> None:
    release = metrics.release
    lines = [
        f"{release.recipe} ({metrics.split}), built by {release.built_by}",
        f"manifest {release.manifest_sha256 or 'none'}",
        *([] if metrics.official else ["These figures are unofficial: Earmark did not build this"]),
        f"{'Task':<12}{'Episodes':>9}{'Success':>10}",
    ]
    for name, row in (metrics.tasks | {"overall": metrics.overall}).items():
        lines.append(f"{name:<12}{row.episodes:>9,}{row.success_rate:>10.2%}")
    lines.append(f"{'mean of tasks':<21}{metrics.macro_success_rate:>10.2%}")
    for line in lines:
        print("".join(filter(str.isprintable, line)))


def _run(root: Path, file: Path, output: Path, split: str, strict: bool) -> int:
    identity, cases = (read_source_tree if is_source_tree(root) else read_release)(root, split)
    official = names_earmark(identity.built_by)
    predictions = read_predictions(file)
    if file.resolve() in {(output / n).resolve() for n in ("results.jsonl", "metrics.json")}:
        raise InputError(f"{file}: the results would replace it; choose another --output")
    if not any(case.id in predictions for case in cases):
        raise InputError(
            f"{file}: none of its ids ({_some(list(predictions))}) is in the {split} split; "
            "check --split, and that the predictions are for this release"
        )
    gaps = _gaps(cases, predictions)
    for gap in gaps:
        print(f"{'error' if strict else 'warning'}: {file}: {gap}", file=sys.stderr)
    if gaps and strict:
        print(
            "error: --strict takes one prediction for each episode, and no other", file=sys.stderr
        )
        return 1

    outcomes = play_all(cases, predictions)
    if faulty := {c.id: o.detail for c, o in outcomes.items() if o.status == "malformed"}:
        print(
            f"warning: {file}: {len(faulty):,} episodes fail on a malformed action "
            f"({_some(list(faulty))}); in the first, {next(iter(faulty.values()))}",
            file=sys.stderr,
        )
    tasks = {
        task: tally([outcome for case, outcome in outcomes.items() if case.task == task])
        for task in sorted({case.task for case in cases})
    }
    macro = fmean(row.success_rate for row in tasks.values())
    overall = tally(list(outcomes.values()))
    metrics = Metrics(identity, official, split, not gaps, tasks, overall, macro)
    _write(output, metrics, outcomes)
    _show(metrics)
    return 0


def main(argv: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(prog="score.py", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("--root", type=Path, default=Path(__file__).absolute().parents[1], help="the release")
    add("--predictions", type=Path, required=True, help="JSON Lines of `id` and `actions`")
    add("--output", type=Path, required=True, help="the folder for metrics.json and results.jsonl")
    add("--split", choices=list(EPISODES), default="test", help="default: test")
    add("--strict", action="store_true", help="refuse missing or unknown ids (status 1)")
    return run_command(
        parser, list(argv), lambda o: _run(o.root, o.predictions, o.output, o.split, o.strict)
    )


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
