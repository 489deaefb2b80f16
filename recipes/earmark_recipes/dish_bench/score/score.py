"""Score predictions on DiSH-Bench."""

if __name__ == "__main__" and not __package__:
    import runpy

    runpy.run_path(__file__.removesuffix("score.py") + "launch.py")["launch"](__file__)

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from .answers import Failure
from .console import InputError, between, first_few, note, run_command, show
from .grading import Grade, grade
from .metrics import tally, task_metrics
from .paired import compare_receivers
from .predictions import NATIVE, RAW, Submission, read_submission
from .questions import read_questions
from .report import OUTPUTS, Report, write_report
from .snapshot import Snapshot
from .summary import summary
from .tasks import TASKS, select_tasks


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="score.py", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("--root", type=Path, default=Path(), help="the release (default: this folder)")
    add("--predictions", type=Path, required=True, help="JSON Lines of sample_id and raw_text")
    add("--output", type=Path, required=True, help="the folder for metrics.json and the tables")
    add("--strict", action="store_true", help="refuse an incomplete submission (status 1)")
    add("--split", type=str.lower, default="test", help="default: test")
    add(
        "--tasks",
        nargs="+",
        action="extend",
        metavar="TASK",
        help=f"all (the default), legacy, or any of {', '.join(TASKS)}",
    )
    add(
        "--prediction-format",
        type=str.lower,
        choices=(RAW, NATIVE),
        default=RAW,
        help="native: structured answers, with directions as unit vectors",
    )
    add("--seed", type=between(0, 2**32 - 1), default=0, help="of the bootstrap (default: 0)")
    add("--resamples", type=between(100, 100_000), default=2000, metavar="N", help="default: 2000")
    return parser


def _check_output(options: argparse.Namespace) -> None:
    if options.output.exists() and not options.output.is_dir():
        raise InputError(f"{options.output}: --output must be a folder")
    if options.predictions.resolve() in [(options.output / name).resolve() for name in OUTPUTS]:
        raise InputError(f"{options.predictions}: would be overwritten; choose another --output")


def _faults(
    path: Path, snapshot: Snapshot, submission: Submission, grades: Sequence[Grade]
) -> list[str]:
    """What --strict refuses. An unreadable answer is the model's failure, and is scored as one."""
    faults = []
    if missing := [g.question.sample_id for g in grades if g.failure is Failure.MISSING]:
        faults.append(
            f"{len(missing):,} of {len(grades):,} questions have no response "
            f"({first_few(missing)}); add them, or narrow --tasks"
        )
    if unknown := submission.unknown:
        faults.append(
            f"{path}:{unknown[0][0]}: {len(unknown):,} row(s) answer no question of this split "
            f"({first_few([name for _, name in unknown])}); correct or remove them"
        )
    if snapshot.changed:
        faults.append(f"files differ from the release's manifest ({first_few(snapshot.changed)})")
    return faults


def _score(options: argparse.Namespace) -> int:
    _check_output(options)
    snapshot = Snapshot(options.root, options.split)
    questions = read_questions(snapshot)
    tasks = select_tasks(options.tasks or ["all"], {q.task.id for q in questions.values()})
    submission = read_submission(options.predictions, questions, tasks, options.prediction_format)
    note(f"read {submission.rows:,} rows of predictions")

    by_task: dict[str, list[Grade]] = {task.id: [] for task in tasks}
    for question in questions.values():
        if question.task.id in by_task:
            answer = submission.answers.get(question.sample_id, Failure.MISSING)
            by_task[question.task.id].append(grade(question, answer))
    grades = [each for graded in by_task.values() for each in graded]

    faults = _faults(options.predictions, snapshot, submission, grades)
    for fault in faults:
        note(f"warning: {fault}")
    if faults and options.strict:
        note("refused by --strict; no score was written")
        return 1
    if unread := sum(g.failure not in (None, Failure.MISSING) for g in grades):
        note(f"warning: {unread:,} responses are unreadable, and fail; see reconciliation.json")

    metrics, paired = {}, []
    for task in tasks:
        table = tally(task, by_task[task.id])
        metrics[task.id] = task_metrics(table)
        paired += compare_receivers(table, options.seed, options.resamples)
    report = Report(
        release=snapshot.identity(),
        prediction_format=options.prediction_format,
        seed=options.seed,
        resamples=options.resamples,
        submission=submission,
        grades=grades,
        tasks=metrics,
        paired=paired,
    )
    write_report(options.output, report)
    show(summary(report))
    return 0


def main(argv: Sequence[str]) -> int:
    """Return 0 if all went well, 1 if --strict refused, 2 for a wrong call or unreadable input."""
    return run_command(_parser(), list(argv), _score)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
