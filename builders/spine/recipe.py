"""What the spine asks of a recipe.

`builders/<recipe>/` has `RECIPE` in recipe.py, `plan()` in plan.py, `render()` in render.py,
`package()` in package.py, and the files presets.yaml, card.md.j2 and rules.smk. Only recipe.py is
imported while the workflow is parsed, so it must stay light.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol, cast

from schemas.base import Model
from schemas.provenance import InputRecord, ModelRecord
from schemas.recipes import module_name, recipe_module

# Takes release, predictions, output folder, strictness and further flags; returns an exit status.
Scorer = Callable[[Path, Path, Path, bool, Sequence[str]], int]
# Takes a file of a base release, and its place in the extended one.
Carrier = Callable[[Path, Path], None]


class Item(Model):
    """A unit of work, or what came of it."""

    id: str


@dataclass(frozen=True)
class Preparation:
    """Sharded work that the plan needs, such as speech to choose from. It is in prepare.py."""

    settings: type[Model]
    """The config that it reads."""
    shards: Callable[[Any], int]
    """Takes those settings; zero where there is nothing to prepare."""


@dataclass(frozen=True)
class Recipe:
    title: str
    license: str
    """Of the recipe's own content; inputs and models can only narrow it."""
    shard_size: int
    render_settings: type[Model]
    """The config that rendering reads beside its items. Nothing else makes it run again."""
    distributions: Callable[[Any], Iterable[str]]
    """Takes the render settings, and names the libraries whose versions shape the audio."""
    score: Scorer
    preparation: Preparation | None = None
    is_extended: Callable[[Any], bool] = lambda settings: False
    """Takes the settings, and says whether extend.py runs on the audited release."""
    speech_stages: Sequence[str] = ()
    """The stages that load a voice or an aligner, and so may need a GPU."""
    threads: Mapping[str, int] = field(default_factory=dict)
    """By stage, for those that can use more than one core."""


@dataclass(frozen=True)
class Plan:
    items: Sequence[Item]
    counts: Mapping[str, int]
    """What the finished release must hold, by the keys of summary.json."""
    split_keys: Iterable[tuple[Hashable, str]] = ()
    """Pairs of something that only one split may have, and that split."""
    models: Sequence[ModelRecord] = ()
    input_items: Mapping[str, int] = field(default_factory=dict)
    """How many items came from each input, by role."""
    inputs: Sequence[InputRecord] = ()
    """Inputs that the recipe describes itself, such as one that is not a path."""


@dataclass(frozen=True)
class Package:
    counts: Mapping[str, int]
    configs: Mapping[str, Mapping[str, str]]
    """The data file of each split of each `datasets` config."""
    exceptions: Sequence[str]
    headline: str
    """One line for the table that ends a build."""
    build: Mapping[str, int] = field(default_factory=dict)
    card: Mapping[str, Any] = field(default_factory=dict)
    """Values for the card's template."""


class Preparer(Protocol):
    def prepare(self, settings: Any, shard: int, shards: int, files: Path) -> None: ...


class Planner(Protocol):
    def plan(self, settings: Any, *prepared: Path) -> Plan:
        """`prepared` has the `files` folder of each shard of the preparation."""


class Renderer(Protocol):
    Task: type[Item]
    Result: type[Item]

    def render(self, settings: Any, tasks: Sequence[Any], files: Path) -> Iterable[Item]:
        """Write each task's files under `files`, laid out as in the release."""

    def rows(self, result: Any) -> Iterable[tuple[str, Model]]:
        """Return the rows that a result becomes, each with the path of its table."""


class Packager(Protocol):
    def package(self, settings: Any, results: Iterator[Any], root: Path) -> Package:
        """Write the tables into `root`, which has the rendered files and the shipped code."""


class Extender(Protocol):
    def extend(self, settings: Any, base: Path, root: Path, carry: Carrier) -> Package:
        """Write an unsealed payload into the empty `root`, from the sealed release `base`."""


def shipped_scorer(name: str) -> Scorer:
    """Return the installed copy of a recipe's evaluation/score.py, which has the usual flags."""

    def score(root: Path, given: Path, output: Path, strict: bool, extra: Sequence[str]) -> int:
        flags = [f"--root={root}", f"--predictions={given}", f"--output={output}"]
        main = recipe_module("builders", name, "evaluation.score").main
        return int(main([*flags, *(["--strict"] if strict else []), *extra]))

    return score


def load_recipe(name: str) -> Recipe:
    return cast(Recipe, recipe_module("builders", name, "recipe").RECIPE)


def settings_model(name: str) -> type[Model]:
    return cast(type[Model], recipe_module("schemas", name).Settings)


def recipe_folder(name: str) -> Path:
    return Path(__file__).parents[2].joinpath(*module_name("builders", name).split("."))
