"""Scoring systems."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    pass


def score(
    release: str | Path,
    predictions: str | Path,
    output: str | Path,
    *,
    strict: bool = False,
    scorer_args: Sequence[str] = (),
) -> int:
    """Run the installed copy of a release's scorer, never its own, and return the exit status."""
    from earmark.scoring import score_release

    return score_release(Path(release), Path(predictions), Path(output), strict, scorer_args)
