"""A checker shares row types with its builder, and no function that computes a label or a copy."""

import ast
import json
from pathlib import Path

import pytest
from pyarrow import Table, parquet

from earmark_recipes.dish_bench import extension_foreign
from earmark_recipes.dish_bench.extension import extend_release
from earmark_recipes.dsb_ifeval.check.cases import persona_leak
from earmark_recipes.dsb_ifeval.schema.rows import INDEX
from earmark_schemas.errors import GateError
from tests.recipes.dish_bench.cases import BASE, NAME
from tests.support import RECIPES, codes_after_sealing, read_jsonl, recipe_module


def nodes(files):
    return [node for file in files for node in ast.walk(ast.parse(file.read_text()))]


@pytest.mark.parametrize("recipe", RECIPES)
def test_a_checker_calls_no_function_of_the_schema(recipe):
    """layout.py only names files, and validators are part of a row's type."""
    folder = Path(recipe_module(recipe, "check").__file__).parents[1]
    schema = [*folder.glob("schema.py"), *folder.glob("schema/*.py")]
    shared = nodes(file for file in schema if file.name != "layout.py")
    functions = {node.name for node in shared if isinstance(node, ast.FunctionDef)}
    checker = nodes(folder.glob("check/*.py"))
    used = {node.attr for node in checker if isinstance(node, ast.Attribute)}
    used |= {node.name for node in checker if isinstance(node, ast.alias)}
    assert schema
    assert used & functions == set()


def test_an_index_with_swapped_windows_is_found(copy_of):
    root = copy_of("dsb-ifeval")
    table = parquet.read_table(root / INDEX)
    rows = [row | {"trigger_start_s": row["trigger_end_s"]} for row in table.to_pylist()]
    parquet.write_table(Table.from_pylist(rows, table.schema), root / INDEX)
    assert codes_after_sealing(root) == {"link.copy"}


@pytest.mark.parametrize(
    ("persona", "leak"),
    [
        ("She runs a small bakery. " * 12, None),
        ("She runs a small bakery. " * 11, "has 55 words"),
        ("She runs a small bakery. " * 25, "has 125 words"),
        ("She never Talks  over anyone. " * 12, "states its rule ('talks over')"),
        (
            "The caller\u2019s pause is hers. " * 12,
            "overlaps its directive; reword some of: caller, pause",
        ),
    ],
    ids=["sound", "short", "long", "rule", "overlap"],
)
def test_the_checkers_own_persona_rule(persona, leak):
    found = persona_leak(persona, "Listen through a caller's pause.")
    assert found.startswith(leak) if leak else found is None


def test_a_builder_that_misreads_a_foreign_base_is_stopped(copy_of, tmp_path, monkeypatch):
    base, table = copy_of(NAME, BASE), tmp_path / "utterances.tsv"
    lines = [
        "\t".join(
            map(str, [row["scene_id"], human["source_id"], u["start_s"], u["end_s"], u["text"]])
        )
        for row in read_jsonl(base / "private/test/sources.jsonl")
        for human in row["humans"]
        for u in human["utterances"]
    ]
    table.write_text("\n".join(["scene\tspeaker\tstart_s\tend_s\ttext", *lines]))
    (base / "provenance.json").write_text("{}")
    codes_after_sealing(base)
    read = extension_foreign.read_table

    def drop_last_words(*arguments):
        for row in read(*arguments):
            row.cells["text"] = row.text("text").rsplit(" ", 1)[0]
            yield row

    monkeypatch.setattr(extension_foreign, "read_table", drop_last_words)
    with pytest.raises(GateError, match="failed its audit"):
        extend_release(base, tmp_path / "out", table)
    findings = json.loads((tmp_path / f"out/reports/{NAME}.audit.json").read_text())["findings"]
    assert {finding["code"] for finding in findings} == {"label.keyword"}
