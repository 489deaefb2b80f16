"""Derives the labels of a procedural release again from its pixels and samples."""

import colorsys
import math
import re
from collections import defaultdict
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from earmark_audit.checker import check
from earmark_audit.contents import Snapshot
from earmark_manifests.wav import read_audio
from earmark_recipes.omini_360.check import sphere
from earmark_recipes.omini_360.check.auxiliary import MIN_LIKENESS, winner
from earmark_recipes.omini_360.check.contents import EPISODES, read_contents
from earmark_recipes.omini_360.check.listening import FRAME_S, Heard, stretches
from earmark_recipes.omini_360.check.sources import SourceFiles
from earmark_recipes.omini_360.schema import layout
from earmark_recipes.omini_360.schema.rows import Candidate, Episode, Label
from earmark_schemas.errors import InputError

_QUERIES = {"order": "first|last", "duration": "longer|shorter"}
Pixels = NDArray[np.uint8]
_HUES_DEG = {"red": 0, "yellow": 55, "green": 130, "blue": 225, "purple": 285}
# How many ninths of each cell of a 5 by 5 grid the body covers, row by row.
_OUTLINES = {
    "house": "01520 17981 38883 24622 22682",
    "car": "00000 02320 56765 21412 00000",
    "fish": "00100 25722 67985 25622 00000",
    "sailboat": "00100 01430 06580 25453 27772",
    "mug": "00000 67763 79945 79964 45520",
    "key": "00000 35000 57665 35023 00000",
    "star": "00100 11711 28982 05850 02020",
    "loudspeaker": "28582 29592 26262 23732 27472",
}
_CELLS, _SAMPLES_A_CELL = 5, 10
_MAX_MEAN_ERROR = 0.1
_MAX_PIXELS = 4096 * 2048


def _sources_are_given(snapshot: Snapshot) -> str | None:
    given = snapshot.built and any(i.role == layout.SOURCES_ROLE for i in snapshot.built.inputs)
    return "they examine procedural scenes, and these are the user's own" if given else None


@check(
    "leak.start",
    "signal.episode",
    "signal.picture",
    needs=EPISODES["train"].fields("label.candidates"),
    unless=_sources_are_given,
)
def check_procedural(snapshot: Snapshot) -> None:
    """We made these sources, and so know what they must show."""
    contents, report = snapshot.once(read_contents), snapshot.report
    files = snapshot.once(SourceFiles)
    by_audio: dict[tuple[str, tuple[Candidate, ...]], list[Episode]] = defaultdict(list)
    by_picture: dict[str, list[Episode]] = defaultdict(list)
    digests = {asset.path: asset.blake3 for asset in contents.assets}
    for file, episode in contents.episodes:
        solved = sphere.succeeds(sphere.angles(episode.initial_pose), episode.label)
        report["leak.start"].expect(not solved, file, f"{episode.id}: starts on its target")
        by_picture[digests.get(episode.panorama, "")].append(episode)
        if episode.audio_path:
            by_audio[episode.audio_path, tuple(episode.label.candidates)].append(episode)

    for (path, candidates), episodes in by_audio.items():
        with report["signal.episode"].reading(path):
            events = _events(files, path, candidates)
            for episode in episodes:
                heard = _heard_target(episode, events)
                message = f"{episode.id}: the audio and instruction give the target {heard}"
                report["signal.episode"].expect(heard == episode.label.target_index, path, message)
    for episodes in by_picture.values():
        with report["signal.picture"].reading(episodes[0].panorama):
            picture = read_picture(files.require(episodes[0].panorama))
            for episode in episodes:
                thing = recognise(picture, episode.label)
                asked = (
                    episode.instruction if episode.task == "HOS" else "Find the black loudspeaker."
                )
                message = f"{episode.id}: its label is on {thing or 'nothing recognisable'}"
                report["signal.picture"].expect(
                    asked == f"Find the {thing}.", episode.panorama, message
                )


def _events(
    files: SourceFiles, path: str, candidates: tuple[Candidate, ...]
) -> list[tuple[float, float]]:
    """Return each candidate's onset and duration: its own recording, heard from its own side."""
    audio = read_audio(files.require(path))
    if audio.channels != 2 or len(candidates) != 2 or audio.rate_hz < 8000:
        raise InputError("expected two candidates, in two channels at 8 kHz or more")
    sounds, frame = {}, round(FRAME_S * audio.rate_hz)
    for start, end in stretches(audio.samples, audio.rate_hz):
        first, last = round(start / frame) * frame, round(end / frame) * frame
        if last > first:
            sounds[first / audio.rate_hz] = Heard(audio.samples[first:last], audio.rate_hz)
    events = []
    for candidate in candidates:
        dry = read_audio(files.require(candidate.dry_audio))
        own = [
            (onset_s, len(heard.ears) / audio.rate_hz)
            for onset_s, heard in sounds.items()
            if heard.comes_from(candidate) and heard.likeness(dry, 0) >= MIN_LIKENESS
        ]
        if len(own) != 1 or len(sounds) != 2:
            raise InputError(f"the {candidate.noun} is not one of two sounds, from its own side")
        events += own
    return events


def _heard_target(episode: Episode, events: list[tuple[float, float]]) -> int | None:
    if episode.task == "sound_class":
        words = re.findall(r"\w+", episode.instruction)
        named = [
            n for n, candidate in enumerate(episode.label.candidates) if candidate.noun in words
        ]
        return named[0] if len(named) == 1 else None
    asked = re.findall(rf"\b(?:{_QUERIES[episode.task]})\b", episode.instruction)
    return winner(asked[0], events) if len(asked) == 1 else None


def read_picture(file: Path) -> Pixels:
    """Return a PNG as (height, width, 3) bytes."""
    try:
        with Image.open(file, formats=["PNG"]) as image:
            if image.width * image.height > _MAX_PIXELS:
                raise InputError(f"is larger than the limit of {_MAX_PIXELS:,} pixels")
            return np.asarray(image.convert("RGB"))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError("is not a readable PNG") from error


def recognise(picture: Pixels, label: Label) -> str | None:
    """Return a name such as "red mug" or "black loudspeaker"."""
    packed = _faced(picture, label).astype(np.uint32).dot([1 << 16, 1 << 8, 1])
    values, indices = np.unique(packed, return_inverse=True)
    names = np.array([_colour(int(value)) for value in values])[indices]
    errors = {}
    for colour in sorted(set(names.flat) - {""}):
        cover = (names == colour).reshape((_CELLS, _SAMPLES_A_CELL) * 2).mean(axis=(1, 3))
        for shape, rows in _OUTLINES.items():
            outline = np.array([list(map(int, row)) for row in rows.split()]) / 9
            # An outline's black must not pass for a thin black thing.
            if (colour == "black") == (shape == "loudspeaker"):
                errors[f"{colour} {shape}"] = float(np.abs(cover - outline).mean())
    best = min(errors, key=errors.__getitem__, default=None)
    return best if best and errors[best] <= _MAX_MEAN_ERROR else None


def _faced(picture: Pixels, label: Label) -> Pixels:
    """Return what a camera sees that faces the label, and is just as high as it."""
    (yaw, pitch), count = sphere.middle(label), _CELLS * _SAMPLES_A_CELL
    half = math.tan(math.radians(label.pitch[1] - label.pitch[0]) / 2)
    steps = ((np.arange(count) + 0.5) / count * 2 - 1) * half
    rays = (
        np.array(sphere.direction(yaw, pitch))
        + steps[None, :, None] * sphere.direction(yaw + 90, 0)
        - steps[:, None, None] * sphere.direction(yaw, pitch + 90)
    )
    right, up, forward = np.moveaxis(rays, -1, 0)
    height, width, _ = picture.shape
    columns = (np.arctan2(right, forward) / (2 * np.pi) + 0.5) * width
    rows = np.arctan2(np.hypot(right, forward), up) / np.pi * height
    return np.asarray(picture[rows.astype(int).clip(0, height - 1), columns.astype(int) % width])


def _colour(packed: int) -> str:
    hue, saturation, value = colorsys.rgb_to_hsv(*packed.to_bytes(3))
    if value < 80:
        return "black"
    nearest = min(_HUES_DEG, key=lambda name: sphere.apart_deg(_HUES_DEG[name], 360 * hue))
    return nearest if saturation > 0.5 else ""
