"""The config section `acoustics`."""

from typing import Annotated, Literal

from pydantic import Field

from earmark_schemas.base import Model, Scope

Engine = Literal["numba", "pyroomacoustics"]


class AcousticsOptions(Model):
    engine: Engine = "numba"
    """Our own kernel, or the reference library."""
    jitter: bool = True
    """Move late images by up to 8 cm, which breaks up a perfect shoebox's sweeping echoes."""
    reference_budget_mb: Annotated[int, Field(gt=0), Scope.UNRECORDED] = 8000
    """Planning refuses a room for which pyroomacoustics would need more memory than this."""
