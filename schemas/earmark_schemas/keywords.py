"""Validation of what people type, in which a keyword may have any letter case."""

import re
from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

M = TypeVar("M", bound=BaseModel)


def validate_typed(model: type[M], value: Any, **options: Any) -> M:
    """Like `model_validate`, but " Train" passes where only "train" can be meant."""
    try:
        return model.model_validate(value, **options)
    except ValidationError as error:
        value = deepcopy(value)
        for fault in error.errors(include_url=False):
            if fault["type"] == "literal_error" and isinstance(fault["input"], str):
                _respell(value, fault["loc"], re.findall("'(.*?)'", fault["ctx"]["expected"]))
    return model.model_validate(value, **options)


def _respell(value: Any, location: Sequence[str | int], keywords: Sequence[str]) -> None:
    # A location can also name a member of a union, which is no part of the value.
    with suppress(LookupError, TypeError):
        for step in location[:-1]:
            value = value[step]
        typed = str(value[location[-1]]).strip().casefold()
        meant = [keyword for keyword in keywords if keyword.casefold() == typed]
        if len(meant) == 1:
            value[location[-1]] = meant[0]
