"""An audit as one HTML page: the command."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from earmark.api import reporting
from earmark.cli import auditing
from earmark.cli.common import Contract, Sources, app


@app.command()
def report(
    context: typer.Context,
    folder: auditing.Folder,
    output: Annotated[Path, Option(metavar="FILE.html", help="The page to write.")],
    stored_audit: Annotated[
        bool, Option("--stored-audit", help="Show a release's own audit, not a new one.")
    ] = False,
    contract: Contract = None,
    strict: auditing.Strict = False,
    columns: auditing.Columns = None,
    layout: auditing.Layout = None,
    table: auditing.Tables = None,
    checksums: auditing.Checksums = None,
    against: auditing.Against = None,
    words: auditing.Words = False,
    words_sample: auditing.WordsSample = None,
    words_model: auditing.WordsModel = None,
    files: auditing.Files = None,
    cores: auditing.Cores = None,
    shards: auditing.Shards = None,
    sources: Sources = None,
) -> None:
    """Audit any dataset, and write one HTML page on which to see and hear what was found."""
    shown = reporting.report(
        folder,
        output,
        stored_audit=stored_audit,
        sources=sources,
        contract=contract,
        strict=strict,
        columns=auditing.parse_columns(columns),
        layout=layout,
        table=table or (),
        checksums=checksums,
        against=against or (),
        words=words,
        words_sample=words_sample,
        words_model=words_model,
        files=files,
        cores=cores,
        shards=shards,
        snakemake_args=context.obj or (),
    )
    subject = "dataset" if hasattr(shown, "dataset") else "release"
    print(f"{output}: written" + ("" if shown.ok else f"; the {subject} fails its audit"))
    raise typer.Exit(0 if shown.ok else 1)
