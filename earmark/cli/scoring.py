"""Scoring systems: the commands."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from earmark.api import scoring
from earmark.cli.common import Release, app

Tasks = Annotated[list[str] | None, Option(metavar="A,B", help="Only these tasks.")]
Split = Annotated[str | None, Option(help="Only this split.")]
Level = Annotated[list[str] | None, Option(metavar="A,B", help="Only these levels.")]
Limit = Annotated[
    int | None, Option(metavar="N", help="Only random whole clusters, until there are N items.")
]
LimitSeed = Annotated[int, Option(metavar="N", help="The seed of --limit's draw.")]
Extract = Annotated[
    bool, Option("--extract", help="Also score the answers that prose, tags or reasoning wrap.")
]


@app.command()
def score(
    context: typer.Context,
    release: Release,
    predictions: Annotated[
        Path | None, Option(help="The system's output: a file or a folder.")
    ] = None,
    output: Annotated[Path | None, Option(help="The folder for the results.")] = None,
    strict: Annotated[bool, Option("--strict", help="Refuse an incomplete submission.")] = False,
    tasks: Tasks = None,
    split: Split = None,
    level: Level = None,
    limit: Limit = None,
    limit_seed: LimitSeed = 0,
    extract: Extract = False,
    name: Annotated[str | None, Option(help="The system's name, for comparisons.")] = None,
) -> None:
    """Score a system on a release. What follows -- goes to its scorer; try `-- --help`."""
    if {"-h", "--help"} & set(context.obj):
        raise typer.Exit(scoring.find_scorer(release).main(["--help"]))
    if predictions is None or output is None:
        context.fail(f"Missing option '--{'output' if predictions else 'predictions'}'.")
    raise typer.Exit(
        scoring.score(
            release,
            predictions,
            output,
            strict=strict,
            tasks=tasks,
            split=split,
            level=level,
            limit=limit,
            limit_seed=limit_seed,
            extract=extract,
            name=name,
            scorer_args=context.obj,
        )
    )
