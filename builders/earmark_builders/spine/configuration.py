"""Resolves the config: the preset, then a config file, then single keys."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError

from earmark_builders.spine.builder import Builder
from earmark_manifests.documents import Document, parse_document, read_document
from earmark_schemas.base import RecipeOptions
from earmark_schemas.config import Config, Preset, config_model
from earmark_schemas.errors import InputError
from earmark_schemas.faults import Location, describe_faults
from earmark_schemas.keywords import validate_typed
from earmark_schemas.recipe import Recipe, Registry, load_failure, registry

ALL = "all"


def resolve_config(overrides: Mapping[str, Any], file: Path | None = None) -> Config:
    """Keys may be nested or dotted, in the file and in `overrides` alike."""
    document = read_document(file) if file else None
    if document and not isinstance(document.value, dict):
        raise document.error((), "expected lines of the form `key: value`")
    given = _nested(overrides)
    values = _merged(_nested(document.value) if document else {}, given)
    preset = str(values.get("preset", "demo")).strip().casefold()
    if preset not in get_args(Preset):
        preset = "demo"  # validation reports it, with its line
    found = buildable()
    defaults: dict[str, Any] = {
        name: recipe.load("builder").presets.get(preset, {})
        for name, recipe in found.recipes.items()
    }
    defaults["recipes"] = list(found.recipes)
    defaults["out"] = f"results/{preset}"
    defaults["acoustics"] = {}
    defaults["speech"] = {"cache_dir": f"{values.get('out', defaults['out'])}/work/speech-cache"}
    if values.get("recipes") in (ALL, [ALL], (ALL,)):
        del values["recipes"]
    # A config file may have a section for a plugin that is out of order.
    values = {
        k: v
        for k, v in values.items()
        if k not in found.failures or k in defaults or k in Config.model_fields
    }
    model = _whole_config()
    try:
        config = validate_typed(model, _merged(defaults, values), by_name=False)
    except ValidationError as error:
        faults = [
            _place(message, location, document, given)
            for location, message in describe_faults(error, model)
        ]
        raise InputError("\n".join(faults)) from error
    for name in config.recipes:
        if name not in found.recipes:
            raise found.failures[name]
    return config


@cache
def buildable() -> Registry:
    """Return the installed recipes whose options and builder load, and why the others do not."""
    recipes, failures = {}, dict(registry().failures)
    for name, recipe in registry().recipes.items():
        try:
            _require_buildable(recipe)
            recipes[name] = recipe
        except InputError as error:
            failures[name] = error
    return Registry(recipes, failures)


@cache
def _whole_config() -> type[Config]:
    return config_model({name: r.load("options") for name, r in buildable().recipes.items()})


def _require_buildable(recipe: Recipe) -> None:
    options, builder = recipe.load("options"), recipe.load("builder")
    if not (isinstance(options, type) and issubclass(options, RecipeOptions)):
        fault = f"{recipe.options} is not a subclass of RecipeOptions"
    elif not isinstance(builder, Builder):
        fault = f"{recipe.builder} is not a Builder"
    elif (key := recipe.name.replace("-", "_")) in Config.model_fields or hasattr(Config, key):
        fault = "its name is taken in the config"
    else:
        try:
            for preset in get_args(Preset):
                options.model_validate(builder.presets.get(preset, {}))
            return
        except ValidationError as error:
            fault = f"its preset {preset}: {describe_faults(error, options)[0][1]}"
    raise load_failure(recipe.name, recipe.distribution, fault)


def parse_assignments(assignments: Sequence[str]) -> dict[str, Any]:
    """Read KEY=VALUE. A value stays text, unless it is null or a YAML list or mapping."""
    values = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not key or not equals:
            raise InputError(f"--set {assignment}: expected KEY=VALUE, such as seed=7")
        structured = text == "null" or text.startswith(("[", "{"))
        values[key] = parse_document(text, Path(f"--set {key}")).value if structured else text
    return values


def _nested(values: Mapping[str, Any]) -> dict[str, Any]:
    nested: dict[str, Any] = {}
    for key, value in values.items():
        branch = _nested(value) if isinstance(value, Mapping) else value
        for step in reversed(str(key).split(".")):
            branch = {step: branch}
        nested = _merged(nested, branch)
    return nested


def _merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        if isinstance(merged.get(key), Mapping) and isinstance(value, Mapping):
            merged[key] = _merged(merged[key], value)
        elif value is not None or not isinstance(merged.get(key), Mapping):
            merged[key] = value  # but a section whose lines are all commented out changes nothing
    return merged


def _place(message: str, location: Location, document: Document | None, given: Any) -> str:
    for step in location:
        if not isinstance(given, dict):
            break
        if step not in given:
            if document is None:
                break
            dotted = (".".join(map(str, location)),)
            return str(document.error(dotted if dotted in document.lines else location, message))
        given = given[step]
    return f"config: {message}"
