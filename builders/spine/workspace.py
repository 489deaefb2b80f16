"""Where a recipe's work lies.

Each stage's folder is named by a digest of all that decides its content. Whether a stage must run
is then only whether its receipt exists, whatever Snakemake remembers and wherever it was started.

    work/<recipe>/prepared-<key>-<n>/       files/, where the recipe has a preparation
    work/<recipe>/plan-<key>/               plan.json, tasks/<digest>.jsonl
    work/<recipe>/shard-<key>-<digest>/     results.jsonl, files/
    work/<recipe>/assembly-<key>-<n>/       staging/, and the last three stages' receipts;
                                            extended/ has the same again for an extension
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import cast

from builders.spine.recipe import Recipe, load_recipe, recipe_folder, settings_model
from manifests.hashing import digest_file, digest_of
from manifests.pins import code_digest, versions
from manifests.tree import fingerprint, regular_files
from schemas.base import Model, RecipeOptions, Scope
from schemas.config import Config, deciding, leaves, recorded
from schemas.errors import InputError
from schemas.provenance import InputRecord, ModelRecord
from schemas.recipes import module_name

FILES = "files"
KEY_LENGTH = 12
_STAGES = "builders.spine.stages"


class PlanRecord(Model):
    """plan.json."""

    tasks: list[str]
    """The digest of each shard's task file, in order."""
    counts: dict[str, int]
    inputs: list[InputRecord]
    models: list[ModelRecord]


@dataclass(frozen=True)
class Workspace:
    config: Config
    name: str

    @cached_property
    def recipe(self) -> Recipe:
        return load_recipe(self.name)

    @cached_property
    def settings(self) -> Model:
        return self.config.select(settings_model(self.name))

    @cached_property
    def render_settings(self) -> Model:
        return self.config.select(self.recipe.render_settings)

    @property
    def options(self) -> RecipeOptions:
        return cast(RecipeOptions, getattr(self.config, self.name.replace("-", "_")))

    @property
    def shard_size(self) -> int:
        return self.config.shard_size or self.recipe.shard_size

    @property
    def work(self) -> Path:
        return self.config.out / "work" / self.name

    @property
    def release(self) -> Path:
        return self.config.out / "releases" / self.name

    @property
    def audit_report(self) -> Path:
        return self.config.out / "reports" / f"{self.name}.audit.json"

    @property
    def page(self) -> Path:
        return self.config.out / "reports" / f"{self.name}.html"

    @cached_property
    def versions(self) -> dict[str, str]:
        audio = self.recipe.distributions(self.render_settings)
        return versions({"earmark", "numpy", "pyarrow", "pydantic", *audio})

    def input_paths(self, *scopes: Scope | None, within: Model | None = None) -> dict[str, Path]:
        """Return the user's files and folders, by config key."""
        paths = {
            key: value
            for key, value, scope in leaves(within or self.settings)
            if isinstance(value, Path) and scope in scopes
        }
        for key, path in paths.items():
            if not path.exists():
                raise InputError(f"no such file or folder; correct the config key {key}", path)
            if self.config.out.is_relative_to(path) or path.is_relative_to(self.release):
                raise InputError(f"{key} overlaps the output; choose another --out", path)
        return paths

    @cached_property
    def prepared_names(self) -> list[str]:
        if self.recipe.preparation is None:
            return []
        settings = self.config.select(self.recipe.preparation.settings)
        key = _key(self._state(settings), code_digest(self._module("prepare")), self.versions)
        return [f"prepared-{key}-{n}" for n in range(self.recipe.preparation.shards(settings))]

    @cached_property
    def plan_name(self) -> str:
        return "plan-" + _key(
            self._state(self.settings),
            self.prepared_names,
            self.shard_size,
            code_digest(self._module("plan"), f"{_STAGES}.plan"),
            self._own_files(with_code=False),
            self.versions,
        )

    def shard_names(self, plan: PlanRecord) -> list[str]:
        # Inputs count by content: here, or in the task that reads them.
        read = self.input_paths(None, within=self.render_settings)
        key = _key(
            recorded(self.render_settings),
            [record.blake3 for record in plan.inputs if record.role in read],
            [model.sha256 for model in plan.models],
            self._render_code,
            versions(self.recipe.distributions(self.render_settings)),
        )
        return [f"shard-{key}-{task[:KEY_LENGTH]}" for task in plan.tasks]

    def assembly_stem(self, plan: PlanRecord) -> str:
        return "assembly-" + _key(
            plan.model_dump(),
            self.shard_names(plan),
            recorded(self.settings),
            self.recipe.is_extended(self.settings),
            self._assembly_code,
            self.versions,
        )

    def _state(self, settings: Model) -> list[object]:
        # Inputs count by size and time here, to keep parsing quick. Later keys use their content.
        paths = self.input_paths(None, Scope.UNRECORDED, within=settings)
        return [deciding(settings), {key: fingerprint(path) for key, path in paths.items()}]

    @cached_property
    def _render_code(self) -> str:
        return code_digest(self._module("render"))

    @cached_property
    def _assembly_code(self) -> list[object]:
        stages = (f"{_STAGES}.package", f"{_STAGES}.audit", self._module("extend"))
        return [
            code_digest(self._module("package"), module_name("audit", self.name), *stages),
            self._own_files(with_code=True),
            digest_file(Path(__file__).with_name("card.md.j2")).blake3,
        ]

    def _module(self, part: str) -> str:
        return module_name("builders", self.name, part)

    def _own_files(self, *, with_code: bool) -> dict[str, str]:
        files = regular_files(recipe_folder(self.name)).items()
        return {n: digest_file(f).blake3 for n, f in files if with_code or f.suffix != ".py"}


def _key(*parts: object) -> str:
    return digest_of(*parts)[:KEY_LENGTH]
