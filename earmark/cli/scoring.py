"""Scoring systems: the commands."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from earmark.api import scoring
from earmark.cli.common import Release, app


@app.command()
def score(
    context: typer.Context,
    release: Release,
    predictions: Annotated[Path, Option(help="The system's output: a file or a folder.")],
    output: Annotated[Path, Option(help="The folder for the results.")],
    strict: Annotated[bool, Option("--strict", help="Refuse an incomplete submission.")] = False,
) -> None:
    """Score a system on a release. What follows -- goes to the recipe's scorer."""
    raise typer.Exit(
        scoring.score(release, predictions, output, strict=strict, scorer_args=context.obj)
    )
