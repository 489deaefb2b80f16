"""Draws rooms, and each scene's speakers, positions and timeline, until it meets the guards."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, permutations
from random import Random

from earmark_builders.acoustics.room import OCTAVE_BANDS_HZ
from earmark_recipes.dish_bench.build import geometry
from earmark_recipes.dish_bench.build.clips import Clip, Pool, describe_faults
from earmark_recipes.dish_bench.build.draws import random_for, shuffled
from earmark_recipes.dish_bench.build.items import Room, Task
from earmark_recipes.dish_bench.build.text import contains, words
from earmark_recipes.dish_bench.schema import layout, rows
from earmark_recipes.dish_bench.schema.layout import Split
from earmark_recipes.dish_bench.schema.options import Guards
from earmark_recipes.dish_bench.schema.rows import Point
from earmark_schemas.errors import InputError

MAX_HUMANS = 3

WALL_CLEARANCE_M = 0.6
ROBOT_HEIGHT_M = (0.8, 1.3)
MOUTH_HEIGHT_M = (1.1, 1.8)
# Drawn apart from the speech, so that a scene's length says nothing about who is in it.
DURATION_MS = (12_000, 15_000)
OPENING_SILENCE_MS = (300, 600)
LEAD_IN_MS = 300
MIN_OVERLAP_MS = 500
PAUSE_MS = (400, 3000)
SECOND_UTTERANCE_CHANCE = 0.6
PLAYBACK_CHANCE = 0.85
ATTEMPTS = 200
_SAMPLES_A_MS = layout.RATE_HZ // 1000
ROOM_SIZES_M = ((5.0, 9.0), (2.6, 3.4), (4.5, 8.0))
# Names in pyroomacoustics' table of materials.
_HARD = ("brickwork", "glass_window", "plasterboard", "rough_lime_wash", "wooden_lining")
_SOFT = ("curtains_0.2", "curtains_cotton_0.5", "curtains_velvet", "mineral_wool_50mm_70kgm3")
_FLOORS = ("carpet_cotton", "carpet_hairy", "carpet_tufted_9m", "concrete_floor", "wood_16mm")
_CEILINGS = ("mineral_wool_50mm_40kgm3", "mineral_wool_50mm_70kgm3", "rockwool_50mm_40kgm3")


class SplitClips:
    """The clips of one split."""

    def __init__(self, clips: Sequence[Clip], split: Split) -> None:
        self.split = split
        self.by_speaker: dict[str, list[Clip]] = defaultdict(list)
        by_start: dict[str, list[Clip]] = defaultdict(list)
        for clip in clips:
            self.by_speaker[clip.speaker].append(clip)
            by_start[words(clip.text)[0]].append(clip)
        self._openers = [clip for clip in clips if clip.opens]
        self._alike = [
            group
            for group in by_start.values()
            if len({clip.speaker for clip in group}) > 1 and any(clip.opens for clip in group)
        ]
        if not self._openers:
            raise InputError(f"no clip of the {split} split starts clearly; add more speech")

    def first_clips(self, humans: int, alike: bool, rng: Random) -> list[Clip]:
        """Return a clip for each human, by different speakers. The first opens the scene."""
        if not alike:
            clips = [rng.choice(self._openers)]
        elif self._alike:
            group = rng.choice(self._alike)
            clips = [rng.choice([clip for clip in group if clip.opens])]
            clips.append(rng.choice([clip for clip in group if clip.speaker != clips[0].speaker]))
        else:
            raise InputError(
                f"no two speakers of the {self.split} split start a clip with the same word, as "
                "the ambiguous KW-ASR case needs; raise dish-bench.speech.utterances, or set "
                "dish-bench.quotas.kw_ambiguous=null"
            )
        while len(clips) < humans:
            clips.append(self.other_clip([clip.speaker for clip in clips], rng))
        return clips

    def other_clip(self, speakers: Sequence[str], rng: Random) -> Clip:
        """Return a clip in a voice that the scene lacks, as long as there is one."""
        free = [speaker for speaker in self.by_speaker if speaker not in speakers]
        return rng.choice(self.by_speaker[rng.choice(free or list(self.by_speaker))])


def assign_speakers(
    pool: Pool, scenes: Mapping[Split, int], seed: int, assigned: Mapping[str, Split]
) -> dict[Split, SplitClips]:
    """Give each person to one split: three voices to each, the rest in proportion to scenes.

    `assigned` has the people whom a parent release has already placed.
    """
    by_person: dict[str, list[Clip]] = defaultdict(list)
    for clip in pool.clips:
        by_person[clip.person].append(clip)
    clips: dict[Split, list[Clip]] = {split: [] for split in scenes}
    voices: dict[Split, set[str]] = {split: set() for split in scenes}

    def need(split: Split) -> tuple[bool, float]:
        return len(voices[split]) >= MAX_HUMANS, len(voices[split]) / scenes[split]

    people = shuffled(by_person, seed, "people", str)
    for person in sorted(people, key=lambda person: person not in assigned):
        split = assigned.get(person) or min(scenes, key=need)
        clips[split] += by_person[person]
        voices[split] |= {clip.speaker for clip in by_person[person]}
    if short := [split for split in scenes if len(voices[split]) < MAX_HUMANS]:
        dropped = "".join(f". {sentence[:-1]}" for sentence in describe_faults(pool.counts))
        raise InputError(
            f"each split needs {MAX_HUMANS} speakers of its own, but the pool's {len(people)} "
            f"people leave {len(voices[short[0]])} for {short[0]}. Use a dish-bench.speech.corpus "
            f"with more speakers, more speech.speakers, or fewer splits{dropped}"
        )
    return {split: SplitClips(clips[split], split) for split in scenes}


@dataclass(frozen=True)
class Outline:
    scene_id: str
    split: layout.Split
    room: Room
    robots: int
    humans: int
    alike: bool = False
    """Whether two humans must start with the same word."""


@dataclass(frozen=True)
class _Turn:
    clip: Clip
    start_ms: int

    @property
    def end_ms(self) -> int:
        return self.start_ms + _length_ms(self.clip)

    @property
    def times_s(self) -> tuple[float, float]:
        end = self.start_ms * _SAMPLES_A_MS + self.clip.n_samples
        return self.start_ms / 1000, end / layout.RATE_HZ


def draw_room(seed: int, room_id: str) -> Room:
    """Of two facing surfaces one absorbs, since nothing else would stop a flutter echo."""
    from pyroomacoustics import materials_absorption_table as table

    rng = random_for(seed, room_id)
    x, y, z = (round(rng.uniform(*bounds), 2) for bounds in ROOM_SIZES_M)
    across, along = (rng.sample([rng.choice(_HARD), rng.choice(_SOFT)], 2) for _ in range(2))
    names = [*across, rng.choice(_FLOORS), rng.choice(_CEILINGS), *along]
    surfaces = {
        surface: rows.Material(name=name, absorption=table[name]["coeffs"])
        for surface, name in zip(rows.SURFACES, names, strict=True)
    }
    classes = {s: s if s in ("floor", "ceiling") else "wall" for s in rows.SURFACES}
    return Room(
        semantics=rows.Semantics(room_id=room_id, size_m=(x, y, z), classes=classes),
        materials=rows.Materials(room_id=room_id, bands_hz=OCTAVE_BANDS_HZ, surfaces=surfaces),
    )


def draw_scene(outline: Outline, speech: SplitClips, guards: Guards, seed: int) -> Task:
    """Draw positions, clips and times until they meet the guards."""
    fault = None
    for attempt in range(ATTEMPTS):
        rng = random_for(seed, outline.scene_id, attempt)
        places = _places(outline, guards, rng)
        if places is None:
            fault = "the room has no space for everyone"
            continue
        task = _task(outline, places, speech, rng)
        if not (fault := guard_fault(task.scene, task.sources, guards, seed)):
            return task
    raise InputError(
        f"{outline.scene_id}: none of {ATTEMPTS} draws met the guards; in the last, {fault}. Set "
        "dish-bench.guards nearer to their defaults, or supply more varied speech"
    )


def guard_fault(scene: rows.Scene, sources: rows.Sources, guards: Guards, seed: int) -> str | None:
    """Say why a scene cannot carry the questions that every scene must, or return None."""
    humans = [human.position_m for human in sources.humans]
    robots = [robot.position_m for robot in scene.robots]
    if any(
        geometry.floor_distance_m(*pair) < guards.human_spacing_m
        for pair in combinations(humans, 2)
    ):
        return "two humans are nearer than guards.human_spacing_m"
    for at, robot in enumerate(robots):
        if not _is_clear(robot, [*humans, *robots[:at]], guards.robot_spacing_m):
            return "a robot is nearer to someone than guards.robot_spacing_m"
    if any(region_of(human, sources, guards, seed) is None for human in sources.humans):
        return "no region holds a human alone by guards.region_margin_m"
    said = [words(u.text) for human in sources.humans for u in human.utterances]
    said += [words(entry.text) for entry in scene.playback]
    if any(contains(*pair) for pair in permutations(said, 2)):
        return "one utterance repeats another"
    return None


def region_of(
    human: rows.Human, sources: rows.Sources, guards: Guards, seed: int
) -> rows.Region | None:
    """Return the query box that holds this human alone, or None if there is none."""
    rng = random_for(seed, sources.scene_id, "region", human.source_id)
    others = [other.position_m for other in sources.humans if other is not human]
    sides_dm = geometry.region_sides_dm(rng)
    return geometry.region_around(human.position_m, sides_dm, others, guards.region_margin_m, rng)


def place_human(
    size_m: Point, robots: Sequence[Point], humans: Sequence[Point], guards: Guards, rng: Random
) -> Point | None:
    """Draw a mouth position that keeps its distance from everyone, or return None."""
    for _ in range(ATTEMPTS):
        point = _point(size_m, MOUTH_HEIGHT_M, rng)
        if _is_clear(point, robots, guards.robot_spacing_m) and _is_clear(
            point, humans, guards.human_spacing_m
        ):
            return point
    return None


def _places(outline: Outline, guards: Guards, rng: Random) -> list[Point] | None:
    """Return the robots' positions, then the humans'."""
    size_m = outline.room.semantics.size_m
    robots = [_point(size_m, ROBOT_HEIGHT_M, rng) for _ in range(outline.robots)]
    humans: list[Point] = []
    for _ in range(outline.humans):
        if (point := place_human(size_m, robots, humans, guards, rng)) is None:
            return None
        humans.append(point)
    return robots + humans


def _point(size_m: Point, height_m: tuple[float, float], rng: Random) -> Point:
    x, z = (rng.uniform(WALL_CLEARANCE_M, side - WALL_CLEARANCE_M) for side in size_m[::2])
    return round(x, 3), round(rng.uniform(*height_m), 3), round(z, 3)


def _is_clear(point: Point, others: Sequence[Point], spacing_m: float) -> bool:
    return all(geometry.floor_distance_m(point, other) >= spacing_m for other in others)


def _length_ms(clip: Clip) -> int:
    return -(-clip.n_samples // _SAMPLES_A_MS)


def _timeline(
    outline: Outline, speech: SplitClips, duration_ms: int, rng: Random
) -> dict[str, list[_Turn]]:
    """Every human overlaps the first, and all sound has died away before the scene ends."""
    last_ms = duration_ms - round(1000 * layout.MAX_RESPONSE_S)
    clips = speech.first_clips(outline.humans, outline.alike, rng)
    opening = _Turn(clips[0], rng.randint(*OPENING_SILENCE_MS))
    earliest_ms = opening.start_ms + LEAD_IN_MS
    latest_ms = max(opening.end_ms - MIN_OVERLAP_MS, earliest_ms)
    firsts = [opening, *(_Turn(clip, rng.randint(earliest_ms, latest_ms)) for clip in clips[1:])]
    turns = {}
    for number, first in enumerate(firsts, 1):
        clip = rng.choice(speech.by_speaker[first.clip.speaker])
        second = _Turn(clip, first.end_ms + rng.randint(*PAUSE_MS))
        again = rng.random() < SECOND_UTTERANCE_CHANCE and second.end_ms <= last_ms
        turns[f"H{number:02d}"] = [first, second] if again and clip != first.clip else [first]
    for number in range(2, outline.robots + 1):
        if rng.random() < PLAYBACK_CHANCE:
            clip = speech.other_clip([own[0].clip.speaker for own in turns.values()], rng)
            start_ms = rng.randint(earliest_ms, last_ms - _length_ms(clip))
            turns[f"R{number:02d}"] = [_Turn(clip, start_ms)]
    return turns


def _task(outline: Outline, places: Sequence[Point], speech: SplitClips, rng: Random) -> Task:
    duration_ms = rng.randint(*DURATION_MS)
    turns = _timeline(outline, speech, duration_ms, rng)
    robots = tuple(
        rows.Robot(robot_id=f"R{n:02d}", position_m=at, yaw_deg=round(rng.uniform(-180, 180), 2))
        for n, at in enumerate(places[: outline.robots], 1)
    )
    played = [(robot.robot_id, turn) for robot in robots for turn in turns.get(robot.robot_id, ())]
    room_id = outline.room.semantics.room_id
    scene = rows.Scene(
        scene_id=outline.scene_id,
        room_id=room_id,
        n_samples=duration_ms * _SAMPLES_A_MS,
        robots=robots,
        playback=tuple(
            rows.Playback(robot_id=name, start_s=t.times_s[0], end_s=t.times_s[1], text=t.clip.text)
            for name, t in played
        ),
        room_assets=layout.room_assets(room_id),
    )
    sources = rows.Sources(
        scene_id=outline.scene_id,
        humans=tuple(
            _human(name, position_m, turns[name])
            for name, position_m in zip(turns, places[outline.robots :], strict=False)
        ),
        playback=tuple(
            rows.PlaybackOrigin(speaker=c.speaker, person=c.person, corpus_id=c.corpus_id)
            for c in (turn.clip for _, turn in played)
        ),
    )
    most_db = layout.MAX_GAIN_DB
    gains_db = {name: round(rng.uniform(-most_db, most_db), 2) for name in turns}
    sounds = tuple(
        rows.Sound(
            source_id=name,
            start_sample=turn.start_ms * _SAMPLES_A_MS,
            clip_blake3=turn.clip.blake3,
            gain_db=gains_db[name],
        )
        for name, own in turns.items()
        for turn in own
    )
    return Task(
        id=outline.scene_id,
        split=outline.split,
        room=outline.room,
        scene=scene,
        sources=sources,
        sounds=sounds,
        jitter_seed=rng.getrandbits(62),
    )


def _human(source_id: str, position_m: Point, turns: Sequence[_Turn]) -> rows.Human:
    return rows.Human(
        source_id=source_id,
        speaker=turns[0].clip.speaker,
        person=turns[0].clip.person,
        position_m=position_m,
        utterances=tuple(
            rows.Utterance(
                start_s=turn.times_s[0],
                end_s=turn.times_s[1],
                text=turn.clip.text,
                corpus_id=turn.clip.corpus_id,
            )
            for turn in turns
        ),
    )
