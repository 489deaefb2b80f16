"""What the Snakefile asks: paths of targets, commands, and the start and end of a build.

Nothing here writes until `start` is called, so parsing and dry runs leave no trace.
"""

import atexit
import os
import shlex
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from earmark_builders.spine.configuration import buildable, resolve_config
from earmark_builders.spine.jobs import MESSAGE_PREFIX, RUNNER_VARIABLE, announce
from earmark_builders.spine.needs import Needs, needs_of
from earmark_builders.spine.overview import overview
from earmark_builders.spine.promotion import recover, sole_builder
from earmark_builders.spine.stages.plan import read_plan
from earmark_builders.spine.stages.release import is_current
from earmark_builders.spine.workspace import Workspace
from earmark_manifests.tables import write_model
from earmark_manifests.threads import THREADS_VARIABLE
from earmark_schemas.config import Config
from earmark_schemas.errors import EarmarkError, InputError, as_message
from earmark_schemas.recipe import SOURCES

# Unpinned BLAS and OpenMP threads would fight with Snakemake's jobs for the cores.
_JOB_ENVIRONMENT = "PYTHONSAFEPATH=1 OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1"
_PYTHON = f"{_JOB_ENVIRONMENT} {shlex.quote(sys.executable)}"


@contextmanager
def _without_traceback(place: Path | None = None) -> Iterator[None]:
    try:
        yield
    except (EarmarkError, OSError) as error:
        announce(failure := as_message(error, place))
        raise SystemExit(failure.exit_status) from None


def _python() -> str:
    """For a rule's `shell`, in which braces name fields."""
    return _PYTHON.replace("{", "{{").replace("}", "}}")


class Build:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.workspaces = {name: Workspace(config, name) for name in buildable().recipes}
        self._assemblies: dict[str, str] = {}
        self._wanted: set[str] = set()  # the recipes whose targets Snakemake has asked about

    @classmethod
    def from_snakemake(cls, values: Mapping[str, Any]) -> "Build":
        with _without_traceback():
            build = cls(resolve_config(values))
            if {*"{}"} & {*build.work("")}:
                raise InputError("Snakemake cannot use braces in `out`; use `earmark build --out`")
        for failure in buildable().failures.values():
            print(f"{MESSAGE_PREFIX}note: {failure}", file=sys.stderr)
        return build

    def work(self, path: str) -> str:
        # Relative, because Snakemake reads braces in a path as wildcards.
        return os.path.relpath(self.config.out / "work" / path)

    def page(self, recipe: str) -> str:
        return os.path.relpath(Workspace(self.config, recipe).page)

    def command(self, stage: str, *inputs: str) -> str:
        """Return a rule's shell command; `inputs` are the names of its inputs."""
        config = shlex.quote(self.work("config.json"))
        job = f"{_python()} -m earmark.job {stage} {{wildcards.recipe}}"
        if stage == "audit":
            job = f"{THREADS_VARIABLE}={{threads}} {job}"
        taken = [f"{{input.{name}:q}}" for name in inputs]
        return " ".join([job, "{log:q}", config, "{output:q}", *taken])

    def earmark_command(self, arguments: str) -> str:
        return f"{_python()} -m earmark {arguments}"

    def needs(self, recipe: str, stage: str) -> Needs:
        return needs_of(self.workspaces[recipe], stage)

    def to_publish(self) -> list[str]:
        recipes = [name for name in self.config.recipes if self.workspaces[name].options.repo_id]
        with _without_traceback():
            if not recipes:
                example = f"'{self.config.recipes[0]}={{repo_id: NAMESPACE/NAME}}'"
                raise InputError(f"no recipe has a repo_id; give one, as in --config {example}")
        return recipes

    def release_arguments(self, recipe: str) -> list[str]:
        """Name a release to a command, with the sources that it may have left out."""
        workspace = self.workspaces[recipe]
        sources = workspace.audit_inputs.get(SOURCES)
        return [str(workspace.release), *([f"--sources={sources}"] if sources else [])]

    def publish_commands(self) -> str:
        calls = (
            [*self.release_arguments(recipe), str(self.workspaces[recipe].options.repo_id)]
            for recipe in self.to_publish()
        )
        return " && ".join(f"{_PYTHON} -m earmark publish {shlex.join(call)}" for call in calls)

    def plan_name(self, recipe: str) -> str:
        self._wanted.add(recipe)
        with _without_traceback():
            return self.workspaces[recipe].plan_name

    def plan(self, recipe: str) -> str:
        return self.work(f"{recipe}/{self.plan_name(recipe)}/plan-receipt.json")

    def prepared(self, recipe: str) -> list[str]:
        with _without_traceback():
            names = self.workspaces[recipe].prepared_names
        return [self.work(f"{recipe}/{name}/prepare.json") for name in names]

    def shards(self, recipe: str) -> list[str]:
        """Call only once the plan is made; so too `release`."""
        with _without_traceback():
            names = self.workspaces[recipe].shard_names(read_plan(Path(self.plan(recipe))))
        return [self.work(f"{recipe}/{name}/render.json") for name in names]

    def release(self, recipe: str) -> str:
        if recipe not in self._assemblies:
            with _without_traceback():
                self._assemblies[recipe] = self._assembly(recipe)
        return self.work(f"{recipe}/{self._assemblies[recipe]}/release.json")

    def _assembly(self, recipe: str) -> str:
        """A release that is missing or changed is assembled again, under the next number."""
        workspace = self.workspaces[recipe]
        stem = workspace.assembly_stem(read_plan(Path(self.plan(recipe))))
        attempts = [int(path.name.rpartition("-")[2]) for path in workspace.work.glob(f"{stem}-*")]
        attempt = max(attempts, default=1)
        last_stage = "/extended" if workspace.is_extended else ""
        receipt = workspace.work / f"{stem}-{attempt}{last_stage}" / "release.json"
        if receipt.exists() and not is_current(receipt, workspace.release):
            attempt += 1
        return f"{stem}-{attempt}{last_stage}"

    def start(self) -> None:
        """Take the output folder until this process ends, and tell the jobs the config."""
        work, lock = self.config.out / "work", ExitStack()
        atexit.register(lock.close)  # any later, and the modules that it needs are gone
        with _without_traceback(work):
            lock.enter_context(sole_builder(self.config.out, self._wanted))
            write_model(work / "config.json", self.config)
            for workspace in self.workspaces.values():
                recover(workspace.release, workspace.work)

    def finish(self) -> None:
        """Print the table of releases, unless `earmark build` is about to."""
        if self._assemblies and RUNNER_VARIABLE not in os.environ:
            print(overview(self.workspaces[recipe] for recipe in self._assemblies))
