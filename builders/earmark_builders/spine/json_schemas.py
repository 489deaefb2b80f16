"""JSON Schemas, generated from the models. `make schemas` refreshes the committed copies."""

import json
from collections.abc import Mapping
from pathlib import Path

from pydantic import BaseModel

from earmark_builders.spine.builder import AnyBuilder
from earmark_manifests.pins import source_file
from earmark_schemas import config
from earmark_schemas.provenance import ManifestRow, Provenance, Summary
from earmark_schemas.recipe import registry
from earmark_schemas.upload_proof import UploadProof

COMMON: dict[str, type[BaseModel]] = {
    "manifest": ManifestRow,
    "provenance": Provenance,
    "summary": Summary,
}


def release_schemas(builder: AnyBuilder) -> dict[str, str]:
    """Return the text of each schema that a release ships, by file name."""
    return _texts({**COMMON, **builder.row_types})


def committed_schemas() -> dict[Path, str]:
    """Return the text of each schema that the source tree keeps, by path."""
    own = [recipe for recipe in registry().recipes.values() if not recipe.is_plugin]
    whole = config.config_model({recipe.name: recipe.load("options") for recipe in own})
    shared: dict[str, type[BaseModel]] = {**COMMON, "config": whole, "upload_proof": UploadProof}
    folders = {Path(config.__file__).parents[1] / "json": _texts(shared)}
    for recipe in own:
        folder = Path(str(source_file(recipe.module))).with_name("json_schemas")
        folders[folder] = _texts(recipe.load("builder").row_types)
    return {f / name: text for f, texts in folders.items() for name, text in texts.items()}


def _texts(models: Mapping[str, type[BaseModel]]) -> dict[str, str]:
    texts = {}
    for name, model in models.items():
        schema = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
        schema |= model.model_json_schema()
        texts[f"{name}.schema.json"] = json.dumps(schema, indent=2, ensure_ascii=False) + "\n"
    return texts


if __name__ == "__main__":
    for path, text in committed_schemas().items():
        path.write_text(text, encoding="utf-8")
