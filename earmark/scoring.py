"""`earmark score`: finds the installed scorer for a release, and runs it."""

import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from earmark_audit.auditor import read_provenance
from earmark_audit.authorship import PROVENANCE, earmark_trace
from earmark_audit.foreign.folder import Folder, open_snapshot
from earmark_audit.foreign.layouts import recognise
from earmark_audit.snapshot import verify
from earmark_schemas.errors import EarmarkError, InputError, first_few, printable
from earmark_schemas.findings import Report
from earmark_schemas.recipe import find_recipe

_SCORER_NAME = re.compile(r"(?:.*/)?(?:score|evaluate|eval)[^/]*\.py")


def score_release(
    root: Path, predictions: Path, output: Path, strict: bool, scorer_args: Sequence[str]
) -> int:
    if trace := earmark_trace(root):
        if not (root / PROVENANCE).is_file():
            message = f"has no {PROVENANCE}, though {trace} shows that Earmark built it"
            raise InputError(f"{message}; download it again", root)
        _require_intact(verify(root, partial=True))
        scorer = find_recipe(read_provenance(root).recipe).load("scorer")
        return int(scorer(root, predictions, output, strict, scorer_args))

    recipe = recognise(root).recipe
    folder = open_snapshot(Report(root), partial=True)
    _require_intact(folder.report)
    status = find_recipe(recipe).load("scorer")(root, predictions, output, strict, scorer_args)
    advice = _own_scorer(recipe, folder, predictions, output)
    print(printable(advice), file=sys.stderr if status else sys.stdout)
    return int(status)


def _require_intact(report: Report) -> None:
    """A score against edited labels would still name this release."""
    if damaged := [printable(f.path) for f in report.findings if f.severity == "error"]:
        raise EarmarkError(
            f"{report.root}: files differ from the manifest, or cannot be read "
            f"({first_few(damaged)}); see `earmark audit`"
        )


def _own_scorer(recipe: str, folder: Folder, predictions: Path, output: Path) -> str:
    """Only two source descriptions give their scorer's flags."""
    root = folder.report.root.absolute()
    script, flags = "", ["--help"]
    if recipe == "dish-bench":
        script = "evaluation/score.py"
        flags = [f"--root={root}", f"--predictions={predictions}", f"--output={output}"]
    elif recipe == "rir-bench-hard":
        script = "evaluate.py"
        flags = [
            f"--metadata={root / 'metadata.parquet'}",
            f"--{'enhanced-dir' if predictions.is_dir() else 'pred'}={predictions}",
            f"--out={output / 'official_results.csv'}",
        ]
    found = [p for p in folder.files if p.endswith(script) and _SCORER_NAME.fullmatch(p)]
    if not found:
        return "For official figures, use its authors' scorer, which this snapshot does not hold."
    command = shlex.join(["python", str(root / min(found, key=len)), *flags])
    return (
        f"For official figures, read its own scorer, which Earmark never runs, and run: {command}"
    )
