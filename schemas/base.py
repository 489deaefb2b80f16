"""The base of every model, and the marks that a config key can carry."""

from enum import Enum

from pydantic import BaseModel, ConfigDict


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
