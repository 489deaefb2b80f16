"""Audits, and contracts for them: the commands."""

import os
import re
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from earmark.api import auditing
from earmark.cli.common import AsJson, Contract, Sources, app, conclude
from earmark_schemas.errors import InputError

Folder = Annotated[Path, Argument(metavar="DIR", help="The root folder of a dataset or release.")]
Columns = Annotated[
    list[str] | None,
    Option(
        "--column", metavar="ROLE=NAME", help="The column of audio, text, speaker, label, split..."
    ),
]
Layout = Annotated[str | None, Option(metavar="NAME", help="The layout, if not the inferred one.")]
Tables = Annotated[list[str] | None, Option(metavar="FILE", help="The table that has the rows.")]
Strict = Annotated[bool, Option("--strict", help="Also fail on warnings and skipped checks.")]
Checksums = Annotated[
    Path | None, Option(metavar="FILE", help="A checksum list under an unusual name.")
]
Against = Annotated[
    list[Path] | None, Option(metavar="OTHER", help="Find sound shared with another dataset.")
]
Words = Annotated[bool, Option("--words", help="Check that each clip says its transcript.")]
WordsSample = Annotated[int | None, Option(metavar="N", help="Check the words of only N clips.")]
WordsModel = Annotated[
    str | None, Option(metavar="REPO|DIR", help="Another wav2vec 2.0 model to listen with.")
]
Files = Annotated[
    Path | None, Option(metavar="FILE", help="Write a row for each file, as .csv or .parquet.")
]
Cores = Annotated[int | None, Option(metavar="N", help="All by default.")]
Shards = Annotated[
    int | None, Option(metavar="N", help="Decode in N Snakemake jobs; its flags follow --.")
]
_COLOURS = {
    "error": "red",
    "warning": "yellow",
    "skipped": "yellow",
    "note": "cyan",
    "accepted": "cyan",
}


@app.command()
def audit(
    context: typer.Context,
    folder: Folder,
    contract: Contract = None,
    strict: Strict = False,
    columns: Columns = None,
    layout: Layout = None,
    table: Tables = None,
    checksums: Checksums = None,
    against: Against = None,
    words: Words = False,
    words_sample: WordsSample = None,
    words_model: WordsModel = None,
    files: Files = None,
    as_json: AsJson = False,
    cores: Cores = None,
    shards: Shards = None,
    sources: Sources = None,
) -> None:
    """Find broken files, bad signals, duplicates and leaks in any audio dataset.

    A release of a recipe is verified, and has its labels and counts derived again.
    """
    announced = []

    def announce(heading: str) -> None:
        announced.append(heading)
        print(heading, end="\n\n", file=sys.stderr if as_json else sys.stdout, flush=True)

    report = auditing.audit(
        folder,
        contract=contract,
        strict=strict,
        sources=sources,
        columns=parse_columns(columns),
        layout=layout,
        table=table or (),
        checksums=checksums,
        against=against or (),
        files=files,
        words=words,
        words_sample=words_sample,
        words_model=words_model,
        cores=cores,
        shards=shards,
        snakemake_args=context.obj or (),
        announce=announce if (sys.stderr if as_json else sys.stdout).isatty() else None,
    )
    if as_json or not announced:
        conclude(report, as_json)
    text = report.as_text().partition("\n\n")[2] or report.as_text()
    typer.echo(re.sub(rf"(?m)^({'|'.join(_COLOURS)}) [\w.]+", _coloured, text))
    raise typer.Exit(0 if report.ok else 1)


@app.command()
def init(
    folder: Folder, columns: Columns = None, layout: Layout = None, table: Tables = None
) -> None:
    """Print a contract for a dataset: how it is read, and today's counts."""
    contract = auditing.init(
        folder, columns=parse_columns(columns), layout=layout, table=table or ()
    )
    print(contract, end="")


def parse_columns(assignments: list[str] | None) -> dict[str, str]:
    """Return each ROLE=NAME of --column."""
    columns = {}
    for assignment in assignments or ():
        role, equals, name = assignment.partition("=")
        if not equals:
            raise InputError(f"--column {assignment}: write ROLE=NAME, such as text=sentence")
        columns[role.strip().lower()] = name
    return columns


def _coloured(start: re.Match[str]) -> str:
    return (
        start[0]
        if os.environ.get("NO_COLOR")
        else typer.style(start[0], _COLOURS[start[1]], bold=True)
    )
