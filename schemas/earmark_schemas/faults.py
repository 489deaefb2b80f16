"""Pydantic's validation errors, reworded for the person who wrote the file."""

from collections.abc import Iterator
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

from earmark_schemas.errors import did_you_mean

Location = tuple[str | int, ...]
MAX_FAULTS = 20


def describe_faults(error: ValidationError, model: type[BaseModel]) -> list[tuple[Location, str]]:
    """Return the place of each fault, and a message that names its dotted key."""
    faults = []
    for fault in error.errors(include_url=False)[:MAX_FAULTS]:
        location = fault["loc"]
        key = ".".join(map(str, location))
        if fault["type"] == "extra_forbidden":
            message = f"unknown key '{key}'; {_nearest_key(location, model)}"
        elif fault["type"] == "missing":
            message = f"'{key}' is missing; add it"
        else:
            reason = fault["msg"].removeprefix("Value error, ")
            if not isinstance(fault["input"], dict):
                reason += f" (got {str(fault['input'])[:60]!r})"
            message = f"{key}: {reason}" if key else reason
        faults.append((location, message))
    return faults


def dotted_keys(model: type[BaseModel]) -> Iterator[str]:
    """Yield every key of a model and of the models nested in it."""
    for name, field in model.model_fields.items():
        key = field.alias or name
        yield key
        for nested in _models_in(field.annotation):
            yield from (f"{key}.{inner}" for inner in dotted_keys(nested))


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if get_args(annotation):
        for argument in get_args(annotation):
            yield from _models_in(argument)
    elif isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation


def _nearest_key(location: Location, model: type[BaseModel]) -> str:
    keys = list(dotted_keys(model))
    names = {part for key in keys for part in key.split(".")}
    # List indices and the user's own mapping keys are no part of a model's keys.
    in_model = "".join(f"{step}." for step in location[:-1] if step in names)
    as_typed = "".join(f"{step}." for step in location[:-1])
    elsewhere = [key for key in keys if key.endswith(f".{location[-1]}")]
    choices = (
        as_typed + key.removeprefix(in_model) if key.startswith(in_model) else key
        for key in elsewhere or keys
    )
    return did_you_mean(f"{as_typed}{location[-1]}", choices)
