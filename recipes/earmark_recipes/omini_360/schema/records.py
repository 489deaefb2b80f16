"""The records of a source tree, as other people's tools write them."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    model_validator,
)

from earmark_recipes.omini_360.schema.rows import SoundTask, Split

BOX_WIDTH_PX, BOX_HEIGHT_PX = 2048, 512


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("must be a number")
    return value


def _interval(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else (value, value)


def _leaves_a_direction_out(yaw: tuple[float, float]) -> tuple[float, float]:
    if abs(yaw[1] - yaw[0]) >= 360:
        raise ValueError("spans a whole turn; give the target's left and right edges")
    return yaw


def _ascending(pitch: tuple[float, float]) -> tuple[float, float]:
    if pitch[0] > pitch[1]:
        raise ValueError("must be [lowest, highest]")
    return pitch


Text = Annotated[str, Field(min_length=1, max_length=20_000)]
Whole = Annotated[int, BeforeValidator(_not_boolean)]
Number = Annotated[float, BeforeValidator(_not_boolean)]
Yaw = Annotated[Number, Field(ge=-360, le=720)]
Pitch = Annotated[Number, Field(ge=-90, le=90)]
Yaws = Annotated[
    tuple[Yaw, Yaw], BeforeValidator(_interval), AfterValidator(_leaves_a_direction_out)
]
Pitches = Annotated[tuple[Pitch, Pitch], BeforeValidator(_interval), AfterValidator(_ascending)]
Column = Annotated[Number, Field(ge=0, le=BOX_WIDTH_PX)]
Line = Annotated[Number, Field(ge=0, le=BOX_HEIGHT_PX)]


class Record(BaseModel):
    """The source names the fields that it needs and allows others, so those are passed over."""

    model_config = ConfigDict(
        frozen=True,
        extra="ignore",
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        str_strip_whitespace=True,
        validate_by_name=True,
        serialize_by_alias=True,
    )


class SourcePose(Record):
    yaw: Whole
    pitch: Whole = Field(ge=-90, le=90)

    @model_validator(mode="before")
    @classmethod
    def _from_pair(cls, value: Any) -> Any:
        if isinstance(value, list) and len(value) == 2:
            return {"yaw": value[0], "pitch": value[1]}
        return value


class Step(Record):
    id: Text
    episode_id: Text
    step: Whole = Field(ge=0)
    split: Split
    scene: Text
    clip_id: Text
    instruction: Text
    pose: SourcePose
    panorama: Text
    answer: Text


class StaticStep(Step):
    task: Literal["HOS"]
    source: Literal["custom"]


class SoundStep(Step):
    task: SoundTask
    audio_path: Text


class Public(Record):
    id: Text
    instruction: Text
    initial_pose: SourcePose


class StaticPublic(Public):
    task_type: Literal["HOS"]


class SoundPublic(Public):
    task: SoundTask


class MapEntry(Record):
    id: Text
    scene: Text
    clip_id: Text
    task_id: Text


class Extent(Record):
    """Each of the two is an interval, or a single angle."""

    yaw: Yaws
    pitch: Pitches


class Annotation(Extent):
    task: str
    initial_yaw: list[int] = Field(alias="initial yaw")


class StaticLabel(Extent):
    task_id: Text
    split: Split
    bbox: tuple[Number, Number, Number, Number]


class SourceCandidate(Record):
    center: tuple[Yaw, Pitch]
    bbox: tuple[Column, Line, Column, Line]
    noun: Text
    dry_audio: Text


class SoundLabel(Record):
    id: Text
    scene: Text
    clip_id: Text
    split: Split
    panorama: Text
    audio_path: Text
    target_index: Whole = Field(ge=0)
    candidates: list[SourceCandidate] = Field(min_length=1, max_length=64)

    @model_validator(mode="after")
    def _target_is_a_candidate(self) -> Self:
        if self.target_index >= len(self.candidates):
            raise ValueError(
                f"target_index is {self.target_index}, but there are {len(self.candidates)} "
                "candidates; count them from 0"
            )
        return self
