"""The config: keys that all recipes share, and one section for each recipe."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, Field, JsonValue, create_model, field_validator
from pydantic_core import to_jsonable_python

from earmark_schemas.acoustics import AcousticsOptions
from earmark_schemas.base import Model, RecipeOptions, Scope, UserPath
from earmark_schemas.errors import InputError
from earmark_schemas.recipe import find_recipe, registry
from earmark_schemas.speech import SpeechOptions

Preset = Literal["smoke", "demo", "full"]
M = TypeVar("M", bound=Model)


class Config(Model):
    """The shared keys. `config_model` adds the recipes' sections."""

    preset: Preset = "demo"
    out: UserPath
    """The output folder; results/<preset> by default."""
    seed: int = Field(0, ge=0)
    recipes: tuple[str, ...] = Field(
        default_factory=lambda: tuple(registry().recipes), min_length=1
    )
    """What the target `all` builds; by default, every installed recipe."""
    shard_size: int | None = Field(None, gt=0)
    """Items in one job; each recipe has its own default."""
    report: bool = True
    """Whether a build writes each release's HTML page."""
    acoustics: AcousticsOptions = AcousticsOptions()
    speech: SpeechOptions = SpeechOptions()

    @field_validator("recipes", mode="before")
    @classmethod
    def _split_names(cls, value: Any) -> Any:
        return value.replace(",", " ").split() if isinstance(value, str) else value

    @field_validator("recipes")
    @classmethod
    def _known_names(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        for name in names:
            try:
                find_recipe(name)
            except InputError as error:
                raise ValueError(str(error)) from error
        return tuple(dict.fromkeys(names))

    def select(self, model: type[M]) -> M:
        """Return the part of the config that a stage declares; it can depend on nothing else."""
        values = self.model_dump()
        keys = [field.alias or name for name, field in model.model_fields.items()]
        return model.model_validate({key: values[key] for key in keys})


def config_model(sections: Mapping[str, type[RecipeOptions]]) -> type[Config]:
    """Return the model of a config that has these sections, by recipe."""
    fields: dict[str, Any] = {
        name.replace("-", "_"): Annotated[options, Field(alias=name)]
        for name, options in sections.items()
    }
    return create_model("EarmarkConfig", __base__=Config, **fields)


def leaves(model: BaseModel, prefix: str = "") -> Iterator[tuple[str, Any, Scope | None]]:
    """Yield the dotted key, value and scope of every setting."""
    for name, field in type(model).model_fields.items():
        key, value = prefix + (field.alias or name), getattr(model, name)
        if isinstance(value, BaseModel):
            yield from leaves(value, f"{key}.")
        else:
            yield key, value, next((m for m in field.metadata if isinstance(m, Scope)), None)


def deciding(settings: Model) -> dict[str, JsonValue]:
    """Return the settings whose change is a reason to run again, by dotted key."""
    return {
        key: to_jsonable_python(value)
        for key, value, scope in leaves(settings)
        if scope is not Scope.OPERATIONAL
    }


def recorded(settings: Model) -> dict[str, JsonValue]:
    """Return the settings for the provenance, with a role in place of each path."""
    nested: dict[str, Any] = {}
    for key, value, scope in leaves(settings):
        if scope is None:
            *parents, name = key.split(".")
            section = nested
            for parent in parents:
                section = section.setdefault(parent, {})
            section[name] = f"input:{key}" if isinstance(value, Path) else to_jsonable_python(value)
    return nested
