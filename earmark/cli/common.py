"""The application, and the options and endings that commands share."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from earmark_schemas.findings import Report

app = typer.Typer(
    help="Audit any audio dataset. Rebuild, score and publish benchmarks.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]
Sources = Annotated[Path | None, Option(help="The folder of sources that the release left out.")]
Contract = Annotated[
    str | None,
    Option(metavar="published|FILE", help="What to expect and accept; see `earmark init`."),
]
Release = Annotated[Path, Argument(metavar="RELEASE", help="The root folder of a release.")]


def conclude(report: Report, as_json: bool) -> None:
    print(json.dumps(report.as_json(), indent=2) if as_json else report.as_text())
    sys.exit(0 if report.ok else 1)
