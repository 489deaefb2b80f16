"""Resolves the config: the preset, then a config file, then single keys."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError

from builders.spine.recipe import recipe_folder
from manifests.documents import Document, parse_document, read_document
from schemas.config import Config, FullConfig, Preset
from schemas.errors import InputError
from schemas.faults import Location, describe_faults
from schemas.keywords import validate_typed
from schemas.recipes import RECIPES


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
    defaults = {name: _presets(name)[preset] for name in RECIPES}
    defaults["out"] = f"results/{preset}"
    defaults["acoustics"] = {}
    defaults["speech"] = {"cache_dir": f"{values.get('out', defaults['out'])}/work/speech-cache"}
    try:
        return validate_typed(FullConfig, _merged(defaults, values), by_name=False)
    except ValidationError as error:
        faults = [
            _place(message, location, document, given)
            for location, message in describe_faults(error, FullConfig)
        ]
        raise InputError("\n".join(faults)) from error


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


def _presets(recipe: str) -> Any:
    return read_document(recipe_folder(recipe) / "presets.yaml").value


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
