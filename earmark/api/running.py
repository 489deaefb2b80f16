"""Running a system on a release with the installed copy of its recipe, never the release's own."""

import shlex
import sys
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any

from earmark.api import scoring
from earmark_schemas.errors import EarmarkError, InputError, first_few

if TYPE_CHECKING:
    from earmark_scoring.running.runner import Runner
    from earmark_scoring.score import Score

ENDPOINT_CONCURRENCY = 4
_LIMITS = {"concurrency": (1, 256), "retries": (0, 100), "timeout": (0.01, 86_400)}


def run(
    release: str | Path,
    system: object,
    output: str | Path,
    *,
    name: str | None = None,
    url: str | None = None,
    params: Mapping[str, object] | None = None,
    channels: str = "stored",
    concurrency: int | None = None,
    timeout_s: float = 600,
    retries: int = 4,
    same_system: bool = False,
    sources: str | Path | None = None,
    tasks: str | Sequence[str] | None = None,
    split: str | None = None,
    level: str | Sequence[str] | None = None,
    limit: int | None = None,
    limit_seed: int = 0,
    extract: bool = False,
    strict: bool = False,
    scorer_args: Sequence[str] = (),
) -> "Score":
    """Ask a system every question that `output` has no reply to yet, and return its `Score`.

    `system` is what `earmark run --system` takes, or the Python object itself. A lambda, closure
    or instance needs a `name`, by which a later call knows it for the same system.
    Raises `InputError` for a wrong call or unreadable input, and `EarmarkError` for a refusal.
    """
    from earmark_scoring.release import Release
    from earmark_scoring.running.chat import chat_system
    from earmark_scoring.running.folder import open_run, without_keys
    from earmark_scoring.running.loop import Loop
    from earmark_scoring.running.runner import RunJob
    from earmark_scoring.running.systems import Spec, command_system, open_system, python_system
    from earmark_scoring.subset import Subset

    root, folder = Path(release), Path(output)
    _check(channels, concurrency=concurrency, retries=retries, timeout=timeout_s)
    if folder.resolve().is_relative_to(root.resolve()):
        raise InputError("lies inside the release; choose another --output", folder)
    scorer = scoring.find_scorer(root)
    runner = _find_runner(scorer.recipe)
    scoring._verify(root)

    # The scorer's flags are read first: a mistake in them must not show only after the run.
    predictions = folder / (runner.folder or "predictions.jsonl")
    flags = [*Subset.of(tasks, split, level, limit, limit_seed).flags(), *scorer_args]
    flags += ["--extract"] if extract else []
    try:
        given = scoring._flags(root, predictions, folder, strict, name, flags)
        options = scorer.parser().parse_args(given)
    except SystemExit as error:  # argparse has printed why
        raise InputError(f"the scorer does not take {shlex.join(flags)}") from error
    if options.extract and not scorer.extracts:
        raise InputError(f"--extract: the answers to {scorer.recipe} are not text; leave it out")
    chosen = scorer.select(root, Subset.from_options(options), options)
    job = RunJob(
        Release(root, scorer.recipe),
        options,
        frozenset(chosen.ids),
        str(chosen.record.get("split", "")) or None,
        predictions,
        Path(sources) if sources else None,
    )
    items = {key: item for key, item in runner.items(job).items() if key in job.ids}
    if lacking := [key for key in chosen.ids if key not in items]:
        raise InputError(f"has no question for some items ({first_few(lacking)}); audit it", root)

    kinds = {"python": python_system, "command": command_system, "chat": chat_system}
    spec = Spec(root, system, name, url, dict(params or {}), channels, timeout_s)
    identity = job.release.identity()
    record = {"recipe": identity.recipe, "manifest_sha256": identity.manifest_sha256}
    record |= {} if identity.manifest_sha256 else {"folder": str(root.resolve())}
    try:
        with redirect_stdout(sys.stderr):  # what a system prints is progress, not a result
            opened = open_system(spec, {**kinds, **runner.kinds}, runner.baselines)
            workers = concurrency or (ENDPOINT_CONCURRENCY if opened.is_endpoint else 1)
            whose = {"release": record, "system": opened.identity}
            with open_run(folder, predictions.name, whose, same_system) as journal:
                Loop(runner, job, opened, journal, retries).run(items, workers)
                return scorer.evaluate(options)
    except EarmarkError as error:
        error.args = (without_keys(str(error)),)
        raise


def _find_runner(name: str) -> "Runner[Any]":
    from earmark_schemas.recipe import find_recipe, load_failure
    from earmark_scoring.running.runner import Runner

    recipe = find_recipe(name)
    if recipe.runner is None:
        raise InputError(f"the recipe {name} has no runner; give predictions to `earmark score`")
    if not isinstance(runner := recipe.load("runner"), Runner):
        raise load_failure(name, recipe.distribution, f"{recipe.runner} is not a Runner")
    return runner


def _check(channels: str, **numbers: float | None) -> None:
    if channels not in ("stored", "split"):
        raise InputError("--channels must be stored or split")
    for name, value in numbers.items():
        low, high = _LIMITS[name]
        if value is not None and not low <= value <= high:
            raise InputError(f"--{name} must be from {low} to {high}")
