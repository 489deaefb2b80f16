"""Each recipe's page gives, for every field of its rows, the check that confirms it or a reason."""

import re
from fnmatch import fnmatchcase

import pytest

from earmark_schemas.faults import dotted_keys
from earmark_schemas.recipe import find_recipe
from tests.support import RECIPES, recipe_folder

HEADER = "| Field | Checked by | How, or why not |"
MIN_REASON_WORDS = 4


def inventory(recipe):
    """Yield each row's fields, such as `scenes.robots.*`, its codes and its text."""
    _, found, table = (recipe_folder(recipe) / "README.md").read_text().partition(HEADER)
    assert found, "this recipe's page has no inventory"
    for line in table.strip().partition("\n\n")[0].splitlines()[1:]:
        fields, codes, text = line.strip("|").split("|")
        yield re.findall("`(.+?)`", fields), re.findall("`(.+?)`", codes), text


def fields_of(recipe):
    row_types = find_recipe(recipe).load("builder").row_types
    keys = {f"{name}.{key}" for name, model in row_types.items() for key in dotted_keys(model)}
    return {key for key in keys if not any(other.startswith(f"{key}.") for other in keys)}


@pytest.mark.parametrize("recipe", RECIPES)
def test_every_field_has_a_check_or_a_stated_reason(recipe):
    fields, listed = fields_of(recipe), set()
    known = find_recipe(recipe).load("checker").codes()
    for patterns, codes, text in inventory(recipe):
        assert set(codes) <= known
        assert len(text.split()) >= MIN_REASON_WORDS, patterns
        for pattern in patterns:
            matched = {field for field in fields if fnmatchcase(field, pattern)}
            assert matched, f"{pattern} is no field"
            # A new field must not slip in, unless its whole table is a checked copy of another.
            assert not re.fullmatch(r"[^.]+\.\*", pattern) or "link.copy" in codes, pattern
            listed |= matched
    assert sorted(fields - listed) == []
