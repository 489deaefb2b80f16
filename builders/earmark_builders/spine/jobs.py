"""Runs one stage of one recipe, and words its failure."""

import sys
import time
import traceback
from importlib import import_module
from pathlib import Path
from typing import Any

from earmark_builders.spine.usage import record_usage
from earmark_builders.spine.workspace import Workspace
from earmark_manifests.files import locked, write_text
from earmark_manifests.readers import read_json
from earmark_schemas.config import Config, config_model
from earmark_schemas.errors import EarmarkError, as_message
from earmark_schemas.recipe import find_recipe

# `earmark build` picks these out of Snakemake's output.
MESSAGE_PREFIX = "earmark: "
INPUT_ERROR_PREFIX = f"{MESSAGE_PREFIX}error: "
RUNNER_VARIABLE = "EARMARK_RUNNER"
"""Set in the environment of a Snakemake whose output `earmark build` reads."""


def announce(error: EarmarkError) -> None:
    """Print a failure in the form that `earmark build` picks out."""
    prefix = INPUT_ERROR_PREFIX if error.exit_status == 2 else f"{MESSAGE_PREFIX}failed: "
    sys.stderr.write("".join(f"{prefix}{line}\n" for line in str(error).splitlines()))


def run_job(
    stage: str, recipe: str, config: Path, receipt: Path, *inputs: Path, **handed: Any
) -> None:
    """`handed` has what a stage needs from another layer: the audit, as `gate`."""
    # Only this recipe's section is read, so that no job imports another recipe.
    values = {k: v for k, v in read_json(config).items() if k in (recipe, *Config.model_fields)}
    model = config_model({recipe: find_recipe(recipe).load("options")})
    workspace = Workspace(model.model_validate(values | {"recipes": [recipe]}), recipe)
    # A job of a killed build may still be at work here; if it finishes, so have we.
    with locked(receipt.with_name(".lock")):
        if not receipt.exists():
            start = time.monotonic()
            import_module(f"earmark_builders.spine.stages.{stage}").run(
                workspace, receipt, *inputs, **handed
            )
            record_usage(receipt.parent, stage, time.monotonic() - start)


def main(stage: str, recipe: str, log: str, *paths: str, **handed: Any) -> int:
    try:
        # Resolved, since Snakemake's paths have ".." when `out` lies outside the current folder.
        run_job(stage, recipe, *(Path(path).resolve() for path in paths), **handed)
    except (EarmarkError, OSError) as error:
        failure = as_message(error, Path(log).absolute().parent)
        announce(failure)
        _keep_trace(Path(log))
        return failure.exit_status
    except Exception as error:
        place = Path(log).absolute()
        announce(EarmarkError(f"{recipe}, {stage}: unexpected {error!r}; the trace is in {place}"))
        _keep_trace(place)
        return 1
    Path(log).unlink(missing_ok=True)
    return 0


def _keep_trace(log: Path) -> None:
    try:
        write_text(log, traceback.format_exc())
    except OSError:  # the disk may be what failed
        traceback.print_exc()
