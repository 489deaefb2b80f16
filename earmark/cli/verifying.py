"""Checksums: the commands."""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from earmark.api import verifying
from earmark.cli.common import AsJson, app, conclude


@app.command()
def verify(
    snapshot: Annotated[
        str, Argument(help="A folder, or hf://datasets/NAMESPACE/NAME[@REVISION].")
    ],
    quick: Annotated[bool, Option("--quick", help="Compare sizes only.")] = False,
    partial: Annotated[bool, Option("--partial", help="Accept absent files.")] = False,
    repo: Annotated[
        str | None,
        Option(
            metavar="NAMESPACE/NAME[@REVISION]",
            help="Where it came from. Without a manifest, the Hub's hashes are used.",
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Check a snapshot's bytes against its manifest.jsonl or SHA256SUMS."""
    conclude(verifying.verify(snapshot, quick=quick, partial=partial, repo=repo), as_json)


@app.command()
def seal(folder: Annotated[Path, Argument(metavar="DIR")]) -> None:
    """Write manifest.jsonl for any folder."""
    print(f"{folder}: sealed, manifest {verifying.seal(folder)}")


@app.command()
def diff(old: Path, new: Path, as_json: AsJson = False) -> None:
    """Compare two releases or any two folders: files, rows by id, and samples."""
    found = verifying.diff(old, new)
    print(json.dumps(found.as_json(), indent=2) if as_json else found.as_text())
    raise typer.Exit(0 if found.same else 1)
