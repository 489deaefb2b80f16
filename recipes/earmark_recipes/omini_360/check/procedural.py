"""Derives the labels of a procedural release again from its pixels and samples."""

import re
from collections import defaultdict

from earmark_manifests.wav import read_audio
from earmark_recipes.omini_360.check import sphere
from earmark_recipes.omini_360.check.auxiliary import winner
from earmark_recipes.omini_360.check.contents import Contents
from earmark_recipes.omini_360.check.listening import FRAME_S, Heard, stretches
from earmark_recipes.omini_360.check.looking import read_picture, recognise
from earmark_recipes.omini_360.check.mixtures import MIN_LIKENESS
from earmark_recipes.omini_360.check.sources import SourceFiles
from earmark_recipes.omini_360.schema.rows import Candidate, Episode
from earmark_schemas.errors import InputError
from earmark_schemas.findings import Report

_QUERIES = {"order": "first|last", "duration": "longer|shorter"}


def check_procedural(files: SourceFiles, contents: Contents, report: Report) -> None:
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
