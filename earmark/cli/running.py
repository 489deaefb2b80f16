"""Running a system: the command."""

import json
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Option

from earmark.api import running
from earmark.cli.common import Release, Sources, app
from earmark.cli.scoring import Extract, Level, Limit, LimitSeed, Split, Tasks
from earmark_schemas.errors import InputError

_SYSTEM = (
    "A baseline's name, module:name, 'command:PROGRAM ARGS' or chat:MODEL. "
    "For a voice agent also realtime:MODEL or moshi:NAME."
)
_CHANNELS = "Send each recording as stored, or as one part for each channel."
_SAME = "Go on although the system's code, command or URL has changed."


@app.command()
def run(
    context: typer.Context,
    release: Release,
    system: Annotated[str, Option(metavar="SPEC", help=_SYSTEM)],
    output: Annotated[Path, Option(help="The folder for the replies and the score.")],
    url: Annotated[str | None, Option(help="The endpoint. Default: $OPENAI_BASE_URL.")] = None,
    param: Annotated[
        list[str] | None, Option(metavar="KEY=VALUE", help="A field of each request; repeatable.")
    ] = None,
    channels: Annotated[Literal["stored", "split"], Option(help=_CHANNELS)] = "stored",
    concurrency: Annotated[
        int | None, Option(help="Items at a time. Default: 4 for an endpoint, else 1.")
    ] = None,
    timeout: Annotated[float, Option(help="Seconds for one attempt.")] = 600,
    retries: Annotated[int, Option(help="Further attempts after a failure.")] = 4,
    same_system: Annotated[bool, Option("--same-system", help=_SAME)] = False,
    sources: Sources = None,
    tasks: Tasks = None,
    split: Split = None,
    level: Level = None,
    limit: Limit = None,
    limit_seed: LimitSeed = 0,
    extract: Extract = False,
    name: Annotated[str | None, Option(help="The system's name, for comparisons.")] = None,
    strict: Annotated[bool, Option("--strict", help="Give no score to an incomplete run.")] = False,
) -> None:
    """Run a system on a release, and score it. What follows -- goes to the scorer."""
    from earmark_scoring.console import note, show

    try:
        score = running.run(
            release,
            system,
            output,
            url=url,
            params=dict(map(_field, param or ())),
            channels=channels,
            concurrency=concurrency,
            timeout_s=timeout,
            retries=retries,
            same_system=same_system,
            sources=sources,
            tasks=tasks,
            split=split,
            level=level,
            limit=limit,
            limit_seed=limit_seed,
            name=name,
            extract=extract,
            strict=strict,
            scorer_args=context.obj,
        )
    except KeyboardInterrupt:
        note("interrupted; the replies are kept, and the same command goes on")
        raise typer.Exit(130) from None
    show(score.summary())
    raise typer.Exit(1 if score.missing else 0)


def _field(text: str) -> tuple[str, object]:
    key, equals, value = text.partition("=")
    if not key or not equals:
        raise InputError("--param must be KEY=VALUE, such as temperature=0")
    try:
        return key, json.loads(value)
    except ValueError:
        return key, value
