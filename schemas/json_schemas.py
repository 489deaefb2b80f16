"""JSON Schemas, generated from the models. `python -m schemas.json_schemas` refreshes json/."""

import json
from pathlib import Path

from pydantic import BaseModel

from schemas.config import FullConfig
from schemas.provenance import ManifestRow, Provenance, Summary
from schemas.recipes import RECIPES, recipe_module
from schemas.upload_proof import UploadProof

FOLDER = Path(__file__).with_name("json")
COMMON: dict[str, type[BaseModel]] = {
    "manifest": ManifestRow,
    "provenance": Provenance,
    "summary": Summary,
}
NOT_SHIPPED: dict[str, type[BaseModel]] = {"config": FullConfig, "upload_proof": UploadProof}


def schema_text(model: type[BaseModel]) -> str:
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return json.dumps(dialect | model.model_json_schema(), indent=2, ensure_ascii=False) + "\n"


def release_schemas(recipe: str) -> dict[str, str]:
    """Return the text of each schema that a recipe's release ships, by file name."""
    models = COMMON | recipe_module("schemas", recipe).ROWS
    return {f"{name}.schema.json": schema_text(model) for name, model in models.items()}


def all_schemas() -> dict[str, str]:
    models = COMMON | NOT_SHIPPED
    for recipe in RECIPES:
        rows = recipe_module("schemas", recipe).ROWS
        models |= {f"{recipe}.{name}": model for name, model in rows.items()}
    return {f"{name}.schema.json": schema_text(model) for name, model in models.items()}


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for file_name, text in all_schemas().items():
        (FOLDER / file_name).write_text(text, encoding="utf-8")
