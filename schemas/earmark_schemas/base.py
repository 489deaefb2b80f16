"""The base of every model, and the marks that a config key can carry."""

from enum import Enum
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from earmark_schemas.repo_ids import REPO_ID


class Model(BaseModel):
    """An immutable record with no unknown field and no NaN."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        validate_by_name=True,
        serialize_by_alias=True,
        use_attribute_docstrings=True,
    )


class Scope(Enum):
    """Put in `Annotated[...]` on a config key that does not decide a release's content.

    An unmarked key is recorded in the provenance; an unmarked path is a user's input, and is
    recorded as a role and a digest.
    """

    OPERATIONAL = "neither recorded nor a reason to run again, such as a cache folder"
    UNRECORDED = "a reason to run again, but recorded in another form, such as a model folder"


class RecipeOptions(Model):
    """The keys that every recipe's section has."""

    repo_id: Annotated[str | None, Scope.OPERATIONAL] = Field(None, pattern=f"^{REPO_ID}$")
    """The Hub dataset, as NAMESPACE/NAME, to which the target `publish` sends the release."""


def _absolute(path: Path) -> Path:
    return path.expanduser().resolve()


def _not_blank(value: object) -> object:
    if value == "":
        raise ValueError("is empty; give a path, or leave the key out")
    return value


# Jobs may run in another folder than the one in which the path was typed.
UserPath = Annotated[Path, BeforeValidator(_not_blank), AfterValidator(_absolute)]
