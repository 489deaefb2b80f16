"""Runs the Snakefile for `earmark build`, and turns its log into a progress bar and messages."""

import errno
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

from earmark.rules import workflow_folder
from earmark_builders.spine.jobs import INPUT_ERROR_PREFIX, MESSAGE_PREFIX
from earmark_builders.spine.workspace import Workspace
from earmark_schemas.config import Config
from earmark_schemas.errors import EarmarkError, InputError, as_message

_STEPS = re.compile(r"(\d+) of (\d+) steps")
_PREFIX = re.compile(f"^{MESSAGE_PREFIX}(error: |failed: )?")
_LOG_TAIL_LINES = 15


def run_workflow(
    config: Config, cores: int | None, extra_args: Sequence[str], target: str | None = None
) -> dict[str, Path]:
    workspaces = [Workspace(config, recipe) for recipe in config.recipes]
    for workspace in workspaces:
        workspace.input_paths(None)  # fail before any folder is made
    work = config.out / "work"
    work.mkdir(parents=True, exist_ok=True)
    # Under work/, because a cluster's nodes must be able to read it.
    with tempfile.NamedTemporaryFile(dir=work, prefix=".request-", suffix=".json") as request:
        try:
            Path(request.name).write_bytes(config.model_dump_json().encode())
        except OSError as error:
            raise as_message(error, work) from error
        command = [sys.executable, "-m", "snakemake", *filter(None, [target]), *extra_args]
        command += ["--snakefile", str(workflow_folder() / "Snakefile"), "--directory", str(work)]
        command += ["--configfile", request.name]
        command += ["--cores", str(cores)] if cores else []
        environment = os.environ | {"PYTHONSAFEPATH": "1"}
        if not extra_args:
            _run_with_progress(command, environment, work)
        elif subprocess.run(command, env=environment, check=False).returncode:
            raise EarmarkError("Snakemake failed; its output is above")
    return {workspace.name: workspace.release for workspace in workspaces}


def _run_with_progress(command: list[str], environment: dict[str, str], work: Path) -> None:
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns()[:2], MofNCompleteColumn(), TimeElapsedColumn())
    log: list[str] = []
    with (
        Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar,
        subprocess.Popen(
            command,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        ) as process,
    ):
        task = bar.add_task("Planning", total=None)
        for line in process.stdout or ():
            log.append(line.rstrip())
            if steps := _STEPS.match(line):
                done, total = map(int, steps.groups())
                bar.update(task, description="Building", completed=done, total=total)
                if not console.is_terminal:
                    print(f"{done} of {total} steps done", file=sys.stderr)
            elif line.startswith(f"{MESSAGE_PREFIX}note: "):
                print(log.pop(), file=sys.stderr)
    if process.returncode:
        raise _failure(log, work)


def _failure(log: list[str], work: Path) -> EarmarkError:
    ours = [line for line in dict.fromkeys(log) if line.startswith(MESSAGE_PREFIX)]
    if not ours and any(os.strerror(errno.ENOSPC) in line for line in log):
        return as_message(OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)), work)
    if not ours:
        return EarmarkError("\n".join(["Snakemake failed:", *log[-_LOG_TAIL_LINES:]]))
    kind = InputError if ours[0].startswith(INPUT_ERROR_PREFIX) else EarmarkError
    return kind("\n".join(_PREFIX.sub("", line) for line in ours))
