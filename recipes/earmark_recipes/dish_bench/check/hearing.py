"""Measures a scene's recordings against its labels. listening.py judges the figures."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from earmark_audit import foa
from earmark_audit.release import Release
from earmark_manifests.wav import Pcm, read_pcm
from earmark_recipes.dish_bench.check import geometry
from earmark_recipes.dish_bench.check.world import World
from earmark_recipes.dish_bench.schema import layout
from earmark_recipes.dish_bench.schema.layout import HEAD_SAMPLES, RATE_HZ
from earmark_schemas.errors import InputError

EDGE_S = 0.25
VOTE_S = 2.5
MIN_DECOY_DEG = 2 * foa.CONE_DEG
# Where a talker would seem to be if axes were mirrored, exchanged or turned.
_DECOYS = [
    np.array([[a, b, 0], [c, d, 0], [0, 0, 1]])
    for one in (1, -1)
    for other in (1, -1)
    for a, b, c, d in ((one, 0, 0, other), (0, one, other, 0))
]


@dataclass(frozen=True)
class Heard:
    path: str
    head_path: str
    arrival_miss_samples: float
    arrival_miss_deg: float
    arrival_gain: float
    """Of X, Y and Z together, against W."""
    channels: Sequence[foa.Tie]
    """Y, Z and X, each against W."""
    sync: foa.Tie | None
    """W against that of the scene's first receiver."""
    stray_s: float | None
    """The first moment with sound that no utterance explains."""
    faintest: tuple[float, float]
    """The faintest start or end of an utterance: its level against the peak in dB, and its time."""
    votes: Sequence[bool]
    """For each later talker, whether its direction is heard more than every decoy."""


@dataclass(frozen=True)
class Unreadable:
    path: str
    reason: str


def hear(release: Release, world: World) -> list[Heard | Unreadable]:
    start = round(world.turns[0][0] * RATE_HZ)
    results: list[Heard | Unreadable] = []
    reference: tuple[foa.Array, foa.Array] | None = None
    for robot_id, recording in sorted(world.recordings.items()):
        path = head_path = layout.head(world.split, recording.recording_id)
        try:
            head = _read(release, head_path, HEAD_SAMPLES).astype(np.float64)
            audio = _read(release, path := recording.path, recording.n_samples)
        except InputError as error:
            results.append(Unreadable(path, error.reason))
            continue
        lead = audio[start : start + HEAD_SAMPLES].astype(np.float64)
        lead = np.pad(lead, ((0, HEAD_SAMPLES - len(lead)), (0, 0)))
        pressure = lead[:, 0], head[:, 0]
        pose = geometry.poses(world.robots[robot_id])[0]
        places = {name: pose.local(point) for name, point in world.positions.items()}
        turns = [turn for turn in world.turns if turn[2] != robot_id]
        results.append(
            Heard(
                path,
                head_path,
                *_arrival(head, places[world.turns[0][2]]),
                [foa.tie(*pressure, lead[:, c], head[:, c]) for c in (1, 2, 3)],
                foa.tie(*reference, *pressure) if reference else None,
                _stray_s(audio, turns),
                _faintest(audio[:, 0], turns),
                list(_votes(audio, turns, places)),
            )
        )
        reference = reference or pressure
    return results


def _read(release: Release, path: str, n_samples: int) -> Pcm:
    pcm = read_pcm(release.file(path), RATE_HZ, len(layout.CHANNELS))
    if len(pcm) != n_samples:
        raise InputError(f"expected {n_samples:,} samples, got {len(pcm):,}")
    return pcm


def _arrival(head: foa.Array, place: tuple[float, float, float]) -> tuple[float, float, float]:
    if (arrival := foa.first_arrival(head)) is None:
        return math.inf, math.inf, 0
    due = math.hypot(*place) / geometry.SPEED_OF_SOUND_M_S * RATE_HZ
    front, left, up = arrival.vector.tolist()
    heard = front, left, up
    return arrival.sample - due, geometry.angle_deg(heard, place), math.hypot(*heard)


def _stray_s(audio: Pcm, turns: Sequence[tuple[float, float, str]]) -> float | None:
    """A receiver's own playback is not among the turns, so it shows here if it was left in."""
    silent_from = 0
    for start_s, end_s, _ in [*turns, (len(audio) / RATE_HZ, 0, "")]:
        gap = audio[silent_from : round(start_s * RATE_HZ)]
        if gap.any():
            return (silent_from + int(gap.any(axis=1).argmax())) / RATE_HZ
        silent_from = max(silent_from, round((end_s + layout.MAX_RESPONSE_S) * RATE_HZ))
    return None


def _faintest(pressure: Pcm, turns: Sequence[tuple[float, float, str]]) -> tuple[float, float]:
    peak = _peak(pressure) + 1

    def level_db(time_s: float) -> float:
        edge = pressure[max(round(time_s * RATE_HZ), 0) :][: round(EDGE_S * RATE_HZ)]
        return 20 * math.log10(_peak(edge) / peak + 1e-6)

    return min(
        (level_db(at), at) for start_s, end_s, _ in turns for at in (start_s, end_s - EDGE_S)
    )


def _peak(pcm: Pcm) -> int:
    # Not abs(), under which -32768 stays negative.
    return max(int(pcm.max(initial=0)), -int(pcm.min(initial=0)))


def _votes(
    audio: Pcm,
    turns: Sequence[tuple[float, float, str]],
    places: dict[str, tuple[float, float, float]],
) -> Iterator[bool]:
    firsts = {name: (start_s, end_s) for start_s, end_s, name in reversed(turns)}
    units = {name: np.array(places[name]) / (math.hypot(*places[name]) or 1) for name in firsts}
    talkers = np.array(list(units.values()))
    for name, (start_s, end_s) in firsts.items():
        # A decoy near any real talker would be heard with good reason.
        decoys = np.array([turn @ units[name] for turn in _DECOYS])
        decoys = decoys[(decoys @ talkers.T).max(axis=1) < math.cos(math.radians(MIN_DECOY_DEG))]
        if name != turns[0][2] and len(decoys):
            span = slice(round(start_s * RATE_HZ), round(min(end_s, start_s + VOTE_S) * RATE_HZ))
            counts = foa.support(
                foa.plane_waves(audio[span].astype(np.float64), RATE_HZ),
                np.vstack([units[name], decoys]),
            )
            yield bool(counts[0] > counts[1:].max())
