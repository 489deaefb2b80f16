"""Comparing systems that have been scored."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from earmark_scoring.compare.comparison import Comparison
    from earmark_scoring.score import Score

    Source = str | Path | Score


def compare(
    scores: "Iterable[Source] | Mapping[str, Source] | Path",
    *,
    metrics: Sequence[str] = (),
    groups: Sequence[str] = (),
    baseline: str | None = None,
) -> "Comparison":
    """Return each system's figures with 95 % intervals, and their paired differences.

    `scores` holds folders, "NAME=FOLDER" strings or `Score` objects, or maps names to them.
    Without `metrics` and `groups`, which may have wildcards, the headline figures are compared.
    Raises `EarmarkError` for scores of different releases, subsets or items.
    """
    from earmark_scoring.compare.comparison import compare_scores
    from earmark_scoring.compare.scores import read_score

    if isinstance(scores, str | Path):
        scores = [scores]
    named = scores.items() if isinstance(scores, Mapping) else map(_named, scores)
    read = [read_score(source, name, place) for place, (name, source) in enumerate(named, 1)]
    metrics, groups = ([names] if isinstance(names, str) else names for names in (metrics, groups))
    return compare_scores(read, metrics, groups, baseline)


def _named(source: "Source") -> "tuple[str | None, Source]":
    """Split NAME=FOLDER. Both may hold "=", as in lr=0.1, so take the first split that exists."""
    if not isinstance(source, str) or "=" not in source or os.path.isdir(source):  # noqa: PTH112
        return None, source
    splits = [(source[:at], source[at + 1 :]) for at, sign in enumerate(source) if sign == "="]
    return next((s for s in splits if os.path.isdir(s[1])), (None, source))  # noqa: PTH112
