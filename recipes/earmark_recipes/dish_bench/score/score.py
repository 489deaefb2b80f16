"""Score predictions on DiSH-Bench."""

if __name__ == "__main__":
    import runpy

    runpy.run_path(__file__.removesuffix("score.py") + "launch.py")["launch"](__file__)

import argparse
from collections.abc import Sequence
from pathlib import Path

from earmark_schemas.errors import first_few
from earmark_scoring.console import between, note
from earmark_scoring.score import ItemScore, Score
from earmark_scoring.scorer import Job, Scorer

from .answers import TASKS, Failure, select_tasks
from .metrics import Grade, grade_answer, item_scores, tally, task_metrics
from .paired import compare_receivers
from .predictions import NATIVE, RAW, Submission, read_submission
from .questions import RECIPE, Snapshot, read_questions
from .report import Report, report_files, summary


def _add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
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


def _faults(path: Path, submission: Submission, grades: Sequence[Grade]) -> list[str]:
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
    return faults


def _grade(job: Job) -> Score:
    options = job.options
    snapshot = Snapshot(options.root, options.split)
    questions = read_questions(snapshot)
    tasks = select_tasks(options.tasks or ["all"], {q.task.id for q in questions.values()})
    submission = read_submission(options.predictions, questions, tasks, options.prediction_format)
    note(f"read {submission.rows:,} rows of predictions")

    by_task: dict[str, list[Grade]] = {task.id: [] for task in tasks}
    for question in questions.values():
        if question.task.id in by_task:
            answer = submission.answers.get(question.sample_id, Failure.MISSING)
            by_task[question.task.id].append(grade_answer(question, answer))
    grades = [each for graded in by_task.values() for each in graded]

    job.check([*_faults(job.predictions, submission, grades), *snapshot.release.faults()])
    if unread := sum(g.failure not in (None, Failure.MISSING) for g in grades):
        note(f"warning: {unread:,} responses are unreadable, and fail; see reconciliation.json")

    metrics, paired, items = {}, [], list[ItemScore]()
    for task in tasks:
        table = tally(task, by_task[task.id])
        metrics[task.id] = task_metrics(table)
        items += item_scores(table)
        paired += compare_receivers(table, options.seed, options.resamples)
    report = Report(
        release=snapshot.release.identity(),
        split=options.split,
        prediction_format=options.prediction_format,
        seed=options.seed,
        resamples=options.resamples,
        submission=submission,
        grades=grades,
        tasks=metrics,
        paired=paired,
    )
    return Score(report.release, items, summary(report), report_files(report))


def _upstream(root: Path, predictions: Path, output: Path) -> list[str]:
    flags = [f"--root={root}", f"--predictions={predictions}", f"--output={output}"]
    return ["evaluation/score.py", *flags]


SCORER = Scorer(RECIPE, _grade, "JSON Lines of sample_id and raw_text", _add_options, _upstream)
main = SCORER.main
