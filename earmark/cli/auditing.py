"""Audits and their pages: the commands."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from earmark.api import auditing
from earmark.cli.common import AsJson, Contract, Release, Sources, app, conclude


@app.command()
def audit(
    release: Release,
    contract: Contract = None,
    strict: Annotated[
        bool, Option("--strict", help="Also fail on warnings and skipped checks.")
    ] = False,
    sources: Sources = None,
    as_json: AsJson = False,
) -> None:
    """Verify a release, then derive its labels and counts again."""
    conclude(auditing.audit(release, contract=contract, strict=strict, sources=sources), as_json)


@app.command()
def report(
    release: Release,
    output: Annotated[Path, Option(metavar="FILE.html", help="The page to write.")],
    stored_audit: Annotated[
        bool, Option("--stored-audit", help="Show the release's own audit, not a new one.")
    ] = False,
    sources: Sources = None,
) -> None:
    """Write one self-contained HTML page: checks, counts, distributions and a few items."""
    shown = auditing.report(release, output, stored_audit=stored_audit, sources=sources)
    print(f"{output}: written" + ("" if shown.ok else "; the release fails its audit"))
    raise typer.Exit(0 if shown.ok else 1)
