"""What KW-ASR needs of a base release that Earmark did not build. Other fields are passed over."""

from pydantic import BaseModel

from earmark_recipes.dish_bench.schema import layout, rows

SPLIT: layout.Split = "test"
COLUMNS = {
    "scene": ("scene", "scene_id"),
    "speaker": ("speaker", "speaker_id", "source_id"),
    "start": ("start_s", "start", "onset_s"),
    "end": ("end_s", "end", "offset_s"),
    "text": ("text", "transcript"),
}
"""The names that each column of the table of utterances may have."""


class BaseScene(BaseModel):
    scene_id: rows.Id
    room_id: rows.Id
    robots: tuple[rows.Robot, ...]
    playback: tuple[rows.Playback, ...]


class BaseRecording(BaseModel):
    recording_id: rows.Id
    scene_id: rows.Id
    robot_id: rows.Id
    path: str


class BaseView(BaseModel):
    view_id: rows.Id
    scene_id: rows.Id
    robot_ids: tuple[rows.Id, ...]
