"""RIR-Bench-Hard: its config section and its rows."""

from typing import Annotated, Literal, Self, get_args

from pydantic import AfterValidator, Field, model_validator

from earmark_schemas.acoustics import AcousticsOptions
from earmark_schemas.base import Model, RecipeOptions, UserPath

SimulatedCategory = Literal["long_t60", "low_drr", "corridor", "near_boundary", "ordinary"]
Category = Literal[SimulatedCategory, "measured"]
Split = Literal["train", "validation", "test", "test_hard"]

SIMULATED_CATEGORIES: tuple[SimulatedCategory, ...] = get_args(SimulatedCategory)
SPLITS: tuple[Split, ...] = get_args(Split)
DEFINING_T60_S = {"long_t60": (1.1, 3.0), "ordinary": (0.2, 0.6)}
NOISE_COLUMNS = ("t60_compensated_s", "decay_range_db")  # format 1 lacks them


def _ascending(bounds: tuple[float, float]) -> tuple[float, float]:
    if not 0 < bounds[0] <= bounds[1] <= 5:
        raise ValueError("expected [low, high] with 0 < low <= high <= 5 seconds")
    return bounds


Range = Annotated[tuple[float, float], AfterValidator(_ascending)]


class TargetRanges(Model):
    """The range from which each category's target T60 is drawn."""

    long_t60: Range = DEFINING_T60_S["long_t60"]
    low_drr: Range = (1.4, 2.2)
    """A reflection is often the peak here, so a DRR of -10 dB takes a long decay."""
    corridor: Range = (0.5, 1.4)
    near_boundary: Range = (0.4, 1.0)
    ordinary: Range = DEFINING_T60_S["ordinary"]

    @model_validator(mode="after")
    def _within_definitions(self) -> Self:
        for category, (low, high) in DEFINING_T60_S.items():
            chosen = getattr(self, category)
            if chosen[0] < low or chosen[1] > high:
                raise ValueError(f"{category} means {low} to {high} s; choose a range inside that")
        return self


class Options(RecipeOptions):
    rows_per_category: int = Field(ge=4, le=100_000)
    """Set by the preset. Four is the least that fills every split."""
    sample_rate_hz: int = Field(16_000, ge=8_000, le=96_000)
    t60_s: TargetRanges = TargetRanges()
    measured: UserPath | None = None
    """A folder of your own WAV or FLAC responses, added as the category `measured`."""
    measured_channel: int | None = Field(None, ge=0)
    """Which channel to take from files that have several, counted from 0."""
    measured_license: str | None = None
    """The licence of those responses, as a Hub id such as cc-by-4.0."""


class Settings(Model):
    """All that decides this recipe's content."""

    seed: int
    acoustics: AcousticsOptions
    options: Options = Field(alias="rir-bench-hard")


class Row(Model):
    """One response. Geometry and targets are null for the category `measured`."""

    id: str = Field(pattern=r"^[a-z][A-Za-z0-9_.-]*$")
    category: Category
    split: Split
    path: str
    """From the release's root."""
    room_id: str
    room_x_m: float | None = None
    room_y_m: float | None = None
    room_z_m: float | None = None
    source_x_m: float | None = None
    source_y_m: float | None = None
    source_z_m: float | None = None
    receiver_x_m: float | None = None
    receiver_y_m: float | None = None
    receiver_z_m: float | None = None
    t60_target: float | None = None
    t60_measured: float | None
    """T30 in seconds. Like the other descriptors, null where it is not finite."""
    drr_db: float | None
    c50_db: float | None
    edt_s: float | None
    valid: bool
    invalid_reason: str | None
    peak_is_direct: bool | None = None
    """Whether the largest sample lies within one sample of distance / c."""
    absorption: float | None = Field(None, ge=0, le=1)
    """The calibrated energy absorption of all six walls."""
    sample_rate_hz: int = Field(gt=0)
    n_samples: int = Field(gt=0)
    t60_compensated_s: float | None = None
    """Of a measured response: T60 without its noise floor, if the decay is long enough for one."""
    decay_range_db: float | None = None
    """Of a measured response: how far its noise floor lies under the 20 ms from its peak."""

    @model_validator(mode="after")
    def _simulated_rows_are_whole(self) -> Self:
        optional = [name for name, field in Row.model_fields.items() if not field.is_required()]
        for name in optional:
            is_null, is_noise = getattr(self, name) is None, name in NOISE_COLUMNS
            if self.category == "measured":
                is_wrong = not is_null and not is_noise
            else:
                is_wrong = is_null != is_noise
            if is_wrong:
                state = "set" if is_null else "null"
                raise ValueError(f"{name} must be {state} in the category {self.category}")
        return self


ROWS = {"metadata": Row}
