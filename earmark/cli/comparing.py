"""Comparing systems: the command."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from earmark.api import comparing
from earmark.cli.common import app

Format = Literal["text", "markdown", "csv", "latex", "json", "html"]


@app.command()
def compare(
    scores: Annotated[
        list[str], Argument(metavar="SCORES...", help="Folders of scores, or NAME=FOLDER.")
    ],
    metric: Annotated[
        list[str] | None, Option(help="A metric to show; repeat it, or use * as a wildcard.")
    ] = None,
    group: Annotated[
        list[str] | None, Option(help="A task, level or slice to show; likewise.")
    ] = None,
    baseline: Annotated[
        str | None, Option(help="Test each system against this one, not every pair.")
    ] = None,
    form: Annotated[Format, Option("--format", help="What to print.")] = "text",
    output: Annotated[
        list[Path] | None,
        Option(help="A file to write: .md, .csv, .tex, .json, .html or .txt. May be repeated."),
    ] = None,
) -> None:
    """Compare scored systems: 95 % intervals, and paired differences with corrected p-values."""
    from earmark_scoring.compare.formats import format_of

    for path in output or ():
        format_of(path)  # before any file is written
    comparison = comparing.compare(
        scores, metrics=metric or (), groups=group or (), baseline=baseline
    )
    for path in output or ():
        comparison.write(path)
    encoding = (sys.stdout.encoding if form == "text" else None) or "utf-8"
    sys.stdout.buffer.write(comparison.render(form).encode(encoding, "backslashreplace"))
