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
    predictions: Annotated[
        Path | None, Option(help="The system's output: a file or a folder.")
    ] = None,
    output: Annotated[Path | None, Option(help="The folder for the results.")] = None,
    strict: Annotated[bool, Option("--strict", help="Refuse an incomplete submission.")] = False,
) -> None:
    """Score a system on a release. What follows -- goes to its scorer; try `-- --help`."""
    if {"-h", "--help"} & set(context.obj):
        raise typer.Exit(scoring.find_scorer(release).main(["--help"]))
    if predictions is None or output is None:
        context.fail(f"Missing option '--{'output' if predictions else 'predictions'}'.")
    raise typer.Exit(
        scoring.score(release, predictions, output, strict=strict, scorer_args=context.obj)
    )
