"""A base release that Earmark did not build: what KW-ASR needs of it, and the extension's audit."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeVar

import soundfile
from pydantic import BaseModel, ValidationError

from earmark_audit.release import Release
from earmark_manifests.json_files import read_json_lines
from earmark_manifests.manifest import Entry
from earmark_manifests.user_tables import TableRow, read_table
from earmark_recipes.dish_bench.check.identity import check_inherited
from earmark_recipes.dish_bench.check.questions import check_part
from earmark_recipes.dish_bench.check.text import is_scorable
from earmark_recipes.dish_bench.check.world import World
from earmark_recipes.dish_bench.schema import layout, rows
from earmark_recipes.dish_bench.schema.options import Guards
from earmark_schemas.errors import InputError, first_few
from earmark_schemas.faults import describe_faults
from earmark_schemas.findings import Report
from earmark_schemas.provenance import Provenance

M = TypeVar("M", bound=BaseModel)
SPLIT: layout.Split = "test"
COLUMNS = {
    "scene": ("scene", "scene_id"),
    "speaker": ("speaker", "speaker_id", "source_id"),
    "start": ("start_s", "start", "onset_s"),
    "end": ("end_s", "end", "offset_s"),
    "text": ("text", "transcript"),
}
_CODES = (
    *("schema.row", "link.id", "link.question", "link.view", "link.copy", "leak.answer"),
    *("leak.id", "leak.order", "label.prompt", "label.keyword"),
)


class _Scene(BaseModel):
    scene_id: rows.Id
    room_id: rows.Id
    robots: tuple[rows.Robot, ...]
    playback: tuple[rows.Playback, ...]


class _Recording(BaseModel):
    recording_id: rows.Id
    scene_id: rows.Id
    robot_id: rows.Id
    path: str


class _View(BaseModel):
    view_id: rows.Id
    scene_id: rows.Id
    robot_ids: tuple[rows.Id, ...]


def read_foreign(root: Path, files: Mapping[str, Entry], table: Path) -> dict[str, World]:
    """Join a snapshot's public test rows with a table of what its humans say."""
    scenes = {scene.scene_id: scene for scene in _rows(root, "scenes", _Scene)}
    spoken: dict[str, list[TableRow]] = defaultdict(list)
    for row in read_table(table, COLUMNS):
        if row.cells["scene"] not in scenes:
            raise row.error(f"the release has no scene {row.cells['scene']!r}; correct it")
        spoken[row.cells["scene"]].append(row)
    # A keyword that matches nobody is only known to do so if everybody is listed.
    if silent := [name for name in scenes if name not in spoken]:
        raise InputError(f"has no utterance for {first_few(silent)}; list every human's", table)
    recordings: dict[str, dict[str, rows.Recording]] = defaultdict(dict)
    for recording in _rows(root, "recordings", _Recording):
        recordings[recording.scene_id][recording.robot_id] = _measured(root, files, recording)
    views = defaultdict(list)
    for view in _rows(root, "views", _View):
        views[view.scene_id].append(view)
    return {n: _world(root, s, recordings[n], views[n], spoken[n]) for n, s in scenes.items()}


def check_extension(entries: Sequence[Entry], worlds: Mapping[str, World], report: Report) -> None:
    """Derive the KW-ASR answers again, and compare the base files with the archived manifest."""
    # These checks read no provenance, which such a base does not have in our form.
    release = Release(report.root, {e.path: e for e in entries}, Provenance.model_construct(), {})  # type: ignore[call-arg]
    report.declare(_CODES)
    index = layout.index(SPLIT, layout.KW_ASR)
    check_part(release, SPLIT, layout.KW_ASR, index, worlds, Guards(), set(), Counter(), report)
    check_inherited(release, {}, report)


def _rows(root: Path, table: str, model: type[M]) -> list[M]:
    path, found = root / layout.public(table, SPLIT), []
    for line, value in read_json_lines(path):
        try:
            found.append(model.model_validate(value, extra="ignore"))
        except ValidationError as error:
            fault = describe_faults(error, model)[0][1]
            raise InputError(
                f"{fault}. Earmark reads the field names of its own rows", path, line
            ) from error
    return found


def _measured(root: Path, files: Mapping[str, Entry], row: _Recording) -> rows.Recording:
    if row.path not in files:
        raise InputError(f"lacks the recording {row.path!r}; download it", root)
    try:
        info = soundfile.info(root / row.path)
    except soundfile.LibsndfileError as error:
        raise InputError("is not readable audio; download it again", root / row.path) from error
    if (info.samplerate, info.channels) != (
        layout.RATE_HZ,
        len(layout.CHANNELS),
    ) or not info.frames:
        raise InputError(f"expected four channels at {layout.RATE_HZ} Hz", root / row.path)
    return rows.Recording(**dict(row), sha256=files[row.path].sha256, n_samples=info.frames)


def _world(
    root: Path,
    scene: _Scene,
    recordings: Mapping[str, rows.Recording],
    views: Sequence[_View],
    spoken: Sequence[TableRow],
) -> World:
    robots = {robot.robot_id for robot in scene.robots}
    subsets = {frozenset(view.robot_ids) for view in views}
    whole = len(views) == len(subsets) == 2 ** len(robots) - 1 and all(
        s and s <= robots for s in subsets
    )
    if not (whole and 1 <= len(robots) <= 3 and recordings.keys() == robots):
        message = "needs one to three robots, a recording for each, and a view for each subset"
        raise InputError(f"{scene.scene_id} {message}", root)
    n_samples = max(recording.n_samples for recording in recordings.values())
    said: dict[str, list[rows.Utterance]] = defaultdict(list)
    for row in sorted(spoken, key=lambda row: (row.number("start"), row.cells["speaker"])):
        speaker, start_s, end_s = row.cells["speaker"], row.number("start"), row.number("end")
        text = " ".join(row.cells["text"].replace("\u2019", "'").split())
        if speaker in robots:
            raise row.error(f"{speaker} is a robot; list the humans only")
        if not 0 <= start_s < end_s <= n_samples / layout.RATE_HZ + 0.001:
            raise row.error(f"{start_s} to {end_s} is not within the scene; give times in seconds")
        if said[speaker] and start_s < said[speaker][-1].end_s:
            raise row.error(f"it overlaps another utterance of {speaker}; give each once")
        if not is_scorable(text) or len(text) > 4000:
            raise row.error("the scorer would damage this text; spell it with the letters a to z")
        said[speaker].append(rows.Utterance(start_s=start_s, end_s=end_s, text=text, corpus_id=""))
    # The table gives no positions, and KW-ASR asks for none.
    humans = tuple(
        rows.Human.model_construct(
            source_id=name, speaker=name, person=name, position_m=(0, 0, 0), utterances=tuple(own)
        )
        for name, own in said.items()
    )
    return World(
        SPLIT,
        rows.Scene.model_construct(**dict(scene), n_samples=n_samples, room_assets={}),
        rows.Sources.model_construct(scene_id=scene.scene_id, humans=humans, playback=()),
        None,
        recordings,
        {
            view.view_id: rows.View(
                **dict(view),
                setting="edge" if len(view.robot_ids) == 1 else "cloud",
                recording_ids=tuple(recordings[robot].recording_id for robot in view.robot_ids),
            )
            for view in views
        },
    )
