"""Derives the labels of a procedural release again from its pixels and samples."""

import re
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from earmark_audit.checker import check
from earmark_audit.contents import Snapshot
from earmark_manifests.wav import Audio, read_audio
from earmark_recipes.omini_360.check import sphere
from earmark_recipes.omini_360.check.auxiliary import check_front_back, winner
from earmark_recipes.omini_360.check.contents import EPISODES, is_procedural, read_contents
from earmark_recipes.omini_360.check.listening import FRAME_S, Heard, name_sound, stretches
from earmark_recipes.omini_360.check.looking import Picture, Square
from earmark_recipes.omini_360.check.sources import SourceFiles
from earmark_recipes.omini_360.schema.rows import Candidate, Episode
from earmark_schemas.errors import InputError
from earmark_schemas.findings import Check, Report

_QUERIES = {"order": "first|last", "duration": "longer|shorter"}
_LOUDSPEAKER = "black loudspeaker"
# Labels are rounded to whole degrees, and boxes to pixels of 0.18° by 0.35°.
_CENTRE_TOLERANCE_DEG, _WIDTH_TOLERANCE_DEG = 1.0, 3.0


def _sources_are_given(snapshot: Snapshot) -> str | None:
    if snapshot.is_foreign or is_procedural(snapshot):
        return None
    return (
        "they know only procedural sounds and drawings. The nouns, directions and targets of the "
        "user's own sources were compared with their records, not with their audio and pictures"
    )


_NEEDS = EPISODES["train"].fields("label.candidates")


@check("leak.start", "signal.episode", "signal.noun", needs=_NEEDS, unless=_sources_are_given)
def check_sounds(snapshot: Snapshot) -> None:
    """Each noun names its sound, and the mixture makes the labelled candidate the target."""
    contents, report = snapshot.once(read_contents), snapshot.report
    files = snapshot.once(SourceFiles)
    by_audio: dict[tuple[str, tuple[Candidate, ...]], list[Episode]] = defaultdict(list)
    for file, episode in contents.episodes:
        solved = sphere.succeeds(sphere.angles(episode.initial_pose), episode.label)
        report["leak.start"].expect(not solved, file, f"{episode.id}: starts on its target")
        if episode.audio_path:
            by_audio[episode.audio_path, tuple(episode.label.candidates)].append(episode)

    for (path, candidates), episodes in by_audio.items():
        with report["signal.episode"].reading(path):
            drys = {each: read_audio(files.require(each.dry_audio)) for each in candidates}
            for candidate, dry in drys.items():
                _check_noun(candidate, dry, report["signal.noun"])
            events = _events(read_audio(files.require(path)), drys, path, report)
            for episode in episodes:
                heard = _heard_target(episode, events)
                message = f"{episode.id}: the audio and instruction give the target {heard}"
                report["signal.episode"].expect(heard == episode.label.target_index, path, message)


def _check_noun(candidate: Candidate, dry: Audio, check: Check) -> None:
    """In thirds, because a mixture may hold little more than the first."""
    thirds = np.array_split(dry.samples.mean(axis=1), 3)
    names = (name_sound(third, dry.rate_hz) for third in thirds)
    other = next((name for name in names if name != candidate.noun), candidate.noun)
    like = f"a {other}" if other else "none of the six sounds"
    message = f"is called a {candidate.noun}, but sounds like {like}"
    check.expect(other == candidate.noun, candidate.dry_audio, message)


def _events(
    audio: Audio, drys: dict[Candidate, Audio], path: str, report: Report
) -> list[tuple[float, float]]:
    """Return each candidate's onset and duration: its own recording, heard from its own side."""
    if audio.channels != 2 or len(drys) != 2 or audio.rate_hz < 8000:
        raise InputError("expected two candidates, in two channels at 8 kHz or more")
    sounds, frame = {}, round(FRAME_S * audio.rate_hz)
    for start, end in stretches(audio.samples, audio.rate_hz):
        first, last = round(start / frame) * frame, round(end / frame) * frame
        if last > first:
            sounds[first / audio.rate_hz] = Heard(audio.samples[first:last], audio.rate_hz)
    events = []
    for candidate, dry in drys.items():
        own = [
            (onset_s, len(heard.ears) / audio.rate_hz, verdict)
            for onset_s, heard in sounds.items()
            if heard.comes_from(candidate)
            and (verdict := heard.compare(dry, 0, candidate)) != "another sound"
        ]
        if len(own) != 1 or len(sounds) != 2:
            raise InputError(f"the {candidate.noun} is not one of two sounds, from its own side")
        onset_s, duration_s, verdict = own[0]
        check_front_back(verdict, f"the {candidate.noun}", candidate, path, report)
        events.append((onset_s, duration_s))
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


@check("signal.picture", needs=_NEEDS, unless=_sources_are_given)
def check_pictures(snapshot: Snapshot) -> None:
    """Each label and candidate is on its thing, and nothing else could be taken for the target."""
    contents, check = snapshot.once(read_contents), snapshot.report["signal.picture"]
    digests = {asset.path: asset.blake3 for asset in contents.assets}
    by_picture: dict[str, list[Episode]] = defaultdict(list)
    for _, episode in contents.episodes:
        by_picture[digests.get(episode.panorama, "")].append(episode)
    for episodes in by_picture.values():
        with check.reading(episodes[0].panorama):
            picture = Picture(snapshot.once(SourceFiles).require(episodes[0].panorama))
            things = picture.survey({box.square for e in episodes for box in _boxes(e)})
            for episode in episodes:
                fault = _picture_fault(episode, things)
                check.expect(not fault, episode.panorama, f"{episode.id}: {fault}")


class _Box(NamedTuple):
    """Something that an episode says is in the picture."""

    name: str
    square: Square
    width_deg: float


def _boxes(episode: Episode) -> list[_Box]:
    edges = {
        f"the box of the {each.noun}": sphere.box_angles(each.bbox)
        for each in episode.label.candidates
    } or {"its label": (*episode.label.yaw, *episode.label.pitch)}
    boxes = []
    for name, (left, right, low, high) in edges.items():
        left, right = sphere.unrolled(left, right)
        square = Square((left + right) / 2 % 360, (low + high) / 2, (high - low) / 2)
        boxes.append(_Box(name, square, right - left))
    return boxes


def _picture_fault(episode: Episode, things: dict[Square, str | None]) -> str | None:
    boxes, candidates = _boxes(episode), episode.label.candidates
    asked = f"Find the {_LOUDSPEAKER}." if candidates else episode.instruction
    if len(boxes) < len(candidates):
        return "two of its candidates have the same noun"
    for name, square, width_deg in boxes:
        if f"Find the {things[square]}." != asked:
            return f"{name} is on {things[square] or 'nothing recognisable'}"
        if abs(width_deg - square.width_deg) > _WIDTH_TOLERANCE_DEG:
            return f"{name} is wider or narrower than the {things[square]}"
    for candidate, box in zip(candidates, boxes, strict=False):
        if box.square.off_deg(*candidate.center) > _CENTRE_TOLERANCE_DEG:
            return f"the center of the {candidate.noun} is not the middle of its box"
    for square, thing in things.items():
        # Only loudspeakers stand in a scene with sound.
        is_rival = candidates or f"Find the {thing}." == asked
        if is_rival and not any(box.square.holds(square) for box in boxes):
            where = f"yaw {square.yaw_deg:.0f}, pitch {square.pitch_deg:.0f}"
            return f"there is a further {thing or 'thing'} at {where}, which has no label"
    return None
