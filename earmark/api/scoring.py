"""Scoring systems with the installed copy of a release's scorer, never the release's own."""

import re
import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from earmark_schemas.errors import EarmarkError, InputError, first_few, printable

if TYPE_CHECKING:
    from earmark_scoring.score import Score
    from earmark_scoring.scorer import Scorer

_SCORER_NAME = re.compile(r"(?:.*/)?(?:score|evaluate|eval)[^/]*\.py")


def evaluate(
    release: str | Path,
    predictions: str | Path,
    output: str | Path | None = None,
    *,
    strict: bool = False,
    tasks: str | Sequence[str] | None = None,
    split: str | None = None,
    level: str | Sequence[str] | None = None,
    limit: int | None = None,
    limit_seed: int = 0,
    extract: bool = False,
    name: str | None = None,
    scorer_args: Sequence[str] = (),
) -> "Score":
    """Score a system, and return its `Score`. With `output`, also write that folder's files.

    `tasks`, `split`, `level` and `limit` choose a subset; `name` names the system.
    With `extract`, `Score.extracted` scores the answers that were taken out of the replies.
    Raises `InputError` for a wrong call or unreadable input, and `EarmarkError` for a refusal.
    """
    from earmark_scoring.subset import Subset

    asked = Subset.of(tasks, split, level, limit, limit_seed).flags()
    asked += ["--extract"] if extract else []
    scorer = find_scorer(Path(release))
    _verify(Path(release))
    flags = _flags(release, predictions, output or "", strict, name, [*asked, *scorer_args])
    try:
        options = scorer.parser().parse_args(flags)
    except SystemExit as error:  # argparse has printed why
        raise InputError(f"the scorer does not take {shlex.join(scorer_args)}") from error
    if output is None:
        options.output = None
    return scorer.evaluate(options)


def score(
    release: str | Path,
    predictions: str | Path,
    output: str | Path,
    *,
    strict: bool = False,
    tasks: str | Sequence[str] | None = None,
    split: str | None = None,
    level: str | Sequence[str] | None = None,
    limit: int | None = None,
    limit_seed: int = 0,
    extract: bool = False,
    name: str | None = None,
    scorer_args: Sequence[str] = (),
) -> int:
    """Do what `earmark score` does: write the results, print a summary, return the exit status."""
    from earmark_scoring.console import note, show
    from earmark_scoring.subset import Subset

    asked = Subset.of(tasks, split, level, limit, limit_seed).flags()
    asked += ["--extract"] if extract else []
    root = Path(release)
    scorer = find_scorer(root)
    their_files = _verify(root)
    status = scorer.main(_flags(root, predictions, output, strict, name, [*asked, *scorer_args]))
    if their_files is not None:
        command = scorer.upstream(root.absolute(), Path(predictions), Path(output))
        (note if status else show)(_advice(root.absolute(), their_files, *command))
    return status


def find_scorer(root: Path) -> "Scorer":
    """Return the scorer of the recipe that a release, ours or someone else's, belongs to."""
    from earmark_audit.auditor import read_provenance
    from earmark_audit.authorship import PROVENANCE, earmark_trace, recognise
    from earmark_schemas.recipe import find_recipe, load_failure
    from earmark_scoring.scorer import Scorer

    trace = earmark_trace(root)
    if trace and not (root / PROVENANCE).is_file():
        message = f"has no {PROVENANCE}, though {trace} shows that Earmark built it"
        raise InputError(f"{message}; download it again", root)
    recipe = find_recipe(read_provenance(root).recipe if trace else recognise(root).recipe)
    if not isinstance(scorer := recipe.load("scorer"), Scorer):
        raise load_failure(recipe.name, recipe.distribution, f"{recipe.scorer} is not a Scorer")
    return scorer


def _verify(root: Path) -> Iterable[str] | None:
    """Refuse edited labels. Return the snapshot's files if Earmark did not build it."""
    from earmark_audit.authorship import earmark_trace
    from earmark_audit.contents import open_snapshot
    from earmark_audit.snapshot import verify
    from earmark_schemas.findings import Report

    folder = None if earmark_trace(root) else open_snapshot(Report(root), partial=True)
    report = folder.report if folder else verify(root, partial=True)
    if damaged := [printable(f.path) for f in report.findings if f.severity == "error"]:
        raise EarmarkError(
            f"{root}: files differ from the manifest, or cannot be read "
            f"({first_few(damaged)}); see `earmark audit`"
        )
    return folder.files if folder else None


def _flags(
    root: object,
    predictions: object,
    output: object,
    strict: bool,
    name: str | None,
    others: Sequence[str],
) -> list[str]:
    paths = [f"--root={root}", f"--predictions={predictions}", f"--output={output}"]
    return [
        *paths,
        *(["--strict"] if strict else []),
        *([f"--name={name}"] if name else []),
        *others,
    ]


def _advice(root: Path, files: Iterable[str], script: str, *flags: str) -> str:
    found = [path for path in files if path.endswith(script) and _SCORER_NAME.fullmatch(path)]
    if not found:
        return "For official figures, use its authors' scorer, which this snapshot does not hold."
    command = printable(shlex.join(["python", str(root / min(found, key=len)), *flags]))
    return (
        f"For official figures, read its own scorer, which Earmark never runs, and run: {command}"
    )
