"""Runs the installed copy of a shipped scorer."""

from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path

# Takes release, predictions, output folder, strictness and further flags; returns an exit status.
Scorer = Callable[[Path, Path, Path, bool, Sequence[str]], int]


def shipped_scorer(module: str) -> Scorer:
    def score(root: Path, given: Path, output: Path, strict: bool, extra: Sequence[str]) -> int:
        flags = [f"--root={root}", f"--predictions={given}", f"--output={output}"]
        return int(import_module(module).main([*flags, *(["--strict"] if strict else []), *extra]))

    return score
