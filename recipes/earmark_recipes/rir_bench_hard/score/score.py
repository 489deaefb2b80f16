"""Score a system on RIR-Bench-Hard: evaluate.py, with the flags and files of every scorer."""

if __name__ == "__main__":
    import runpy

    runpy.run_path(__file__.removesuffix("score.py") + "launch.py")["launch"](__file__)

import argparse
from collections.abc import Iterator
from pathlib import Path

from earmark_schemas.errors import InputError
from earmark_scoring.score import ItemScore, Score, Status
from earmark_scoring.scorer import Job, Scorer

from . import evaluate


def _items(submission: evaluate.Submission) -> Iterator[ItemScore]:
    missing = set(submission.missing())
    for reference in submission.references:
        if reference.values:
            errors = reference.errors(submission.estimates)
            status: Status = "missing" if reference.id in missing else "scored"
            yield ItemScore(reference.id, reference.room, status, errors, reference.buckets())


def _grade(job: Job) -> Score:
    options, given = job.options, job.predictions
    metadata = options.metadata or job.root / "metadata.parquet"
    pred, enhanced_dir = (None, given) if given.is_dir() else (given, None)
    try:
        submission = evaluate.read_submission(metadata, pred, enhanced_dir)
        job.check(submission.faults())
        table, record, text = evaluate.report(submission)
        evaluate.write_outputs([(options.out, table), (options.json, record)], [given, metadata])
    except evaluate.InputError as error:
        raise InputError(str(error)) from error
    files = {"results.csv": table.encode(), "metrics.json": record.encode()}
    return Score(job.release.identity(), list(_items(submission)), text, files)


def _add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--pred", "--enhanced-dir", dest="predictions", type=Path, help=argparse.SUPPRESS)
    add("--metadata", type=Path, help="default: metadata.parquet in the release")
    add("--out", type=Path, help="a further place for results.csv")
    add("--json", type=Path, help="a further place for metrics.json")


def _upstream(root: Path, predictions: Path, output: Path) -> list[str]:
    return [
        "evaluate.py",
        f"--metadata={root / 'metadata.parquet'}",
        f"--{'enhanced-dir' if predictions.is_dir() else 'pred'}={predictions}",
        f"--out={output / 'official_results.csv'}",
    ]


_GIVEN = "a CSV of ids and estimated descriptors, or a folder of <id>.wav files"
SCORER = Scorer("rir-bench-hard", _grade, _GIVEN, _add_options, _upstream)
main = SCORER.main
