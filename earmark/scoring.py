"""`earmark score`: finds the installed scorer for a release, and runs it."""

from collections.abc import Sequence
from pathlib import Path

from audit.auditor import PROVENANCE, read_provenance
from audit.snapshot import verify
from builders.spine.recipe import load_recipe
from schemas.errors import EarmarkError, InputError, first_few


def score_release(
    root: Path, predictions: Path, output: Path, strict: bool, scorer_args: Sequence[str]
) -> int:
    if root.is_dir() and not (root / PROVENANCE).is_file():
        raise InputError(
            f"has no {PROVENANCE}, so Earmark did not build it; use its own scorer", root
        )
    # A score against edited labels would still name this release.
    if damaged := [f.path for f in verify(root, partial=True).findings if f.severity == "error"]:
        raise EarmarkError(
            f"{root}: files differ from the manifest ({first_few(damaged)}); see `earmark verify`"
        )
    scorer = load_recipe(read_provenance(root).recipe).score
    return scorer(root, predictions, output, strict, scorer_args)
