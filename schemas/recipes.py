"""The registry of recipes.

Recipe `a-b` is the modules `schemas.a_b`, `audit.a_b` and `builders.a_b`. Each layer loads its own
part by that name, when it needs it.
"""

from importlib import import_module
from types import ModuleType

from schemas.errors import InputError, did_you_mean

RECIPES = ("rir-bench-hard", "dish-bench", "dsb-ifeval", "omini-360")


def module_name(layer: str, recipe: str, part: str | None = None) -> str:
    if recipe not in RECIPES:
        raise InputError(f"unknown recipe '{recipe}'; {did_you_mean(recipe, RECIPES)}")
    return ".".join(filter(None, [layer, recipe.replace("-", "_"), part]))


def recipe_module(layer: str, recipe: str, part: str | None = None) -> ModuleType:
    return import_module(module_name(layer, recipe, part))
