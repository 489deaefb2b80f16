"""Is a response that of these two places in this mesh? docs/rooms.md has the limits' margins."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from earmark_audit import foa
from earmark_audit.mesh import paths
from earmark_audit.mesh.decay import Late, measure_late
from earmark_audit.mesh.early import HORIZON_M, MARGIN_M, Early, band_limited, measure_early
from earmark_audit.mesh.echoes import late_echo
from earmark_audit.mesh.pool import Pool, joint_excess
from earmark_audit.mesh.room import StoredRoom
from earmark_audit.mesh.surfaces import ZONES_HZ
from earmark_audit.mesh.triangles import Doubles, norms, unit
from earmark_audit.reflections import MAX_RATE_HZ, SPEED_OF_SOUND_M_S

MAX_LEVEL_MISS = 0.05
MAX_MISS_DEG = 1.0
MAX_DELAY_MISS_M = 0.003
DIRECT_ERRORS = 6.0
"""These three limits grow by this many standard errors, where scattered sound interferes."""
MAX_DIRECT_ERROR = 0.03
"""A wrong direct sound leaves a large error, which must not excuse it."""
MAX_REFLECTION_MISS = (0.1, 16.0)
"""A coefficient, and standard errors. They are many, since one ray can make a large miss."""
MAX_STRAY = (0.6, 0.05)
"""A coefficient, and more for each metre, as a ray does not weaken with distance."""
MAX_ECHO = 2.0
"""A coefficient, beyond the paths that are examined. Two may arrive together."""
MAX_LATE_MISS_DB = (6.0, 0.7)
"""And more for each dB of clumping."""

MIN_RATE_HZ = 8000
MIN_DISTANCE_M = 0.05


@dataclass(frozen=True)
class Match:
    """How a response differs from what the mesh gives. Each excess passes up to 1."""

    due: Doubles
    """The way to the source: front, left and up."""
    early: Early
    late: Late | None
    echo: float = 0.0
    """The strongest lone arrival after the early part, as a reflection coefficient."""
    echo_m: float = 0.0

    @property
    def _allowance(self) -> float:
        return DIRECT_ERRORS * min(self.early.direct_error, MAX_DIRECT_ERROR)

    @property
    def distance_excess(self) -> float:
        level = abs(self.early.level - 1) / (MAX_LEVEL_MISS + self._allowance)
        delay = abs(self.early.late_m) / (MAX_DELAY_MISS_M + self._allowance / 50)
        return max(level, delay, self.early.direct_error / (4 * MAX_DIRECT_ERROR))

    @property
    def direction_excess(self) -> float:
        if not len(heard := self.early.direction):
            return 0.0
        turn = norms(unit(heard) - unit(self.due)) / (math.radians(MAX_MISS_DEG) + self._allowance)
        return float(max(turn, abs(norms(heard) - 1) / (MAX_LEVEL_MISS + self._allowance)))

    @property
    def reflection_excess(self) -> Doubles:
        least, errors = MAX_REFLECTION_MISS
        return np.asarray(abs(self.early.misses) / (least + errors * self.early.errors))

    @property
    def joint_excess(self) -> float:
        return joint_excess(self.early.misses, self.early.errors)

    @property
    def stray_excess(self) -> float:
        return self.early.stray / (MAX_STRAY[0] + MAX_STRAY[1] * max(self.early.stray_m, 0))

    @property
    def early_excess(self) -> float:
        return max(self.reflection_excess.max(initial=0), self.joint_excess, self.stray_excess)

    @property
    def echo_excess(self) -> float:
        return self.echo / MAX_ECHO

    @property
    def late_excess(self) -> Doubles:
        if self.late is None:
            return np.array([[math.inf]])
        least_db, growth = MAX_LATE_MISS_DB
        return np.nan_to_num(abs(self.late.miss_db) / (least_db + growth * self.late.clumping_db))


def compare(
    response: Doubles,
    rate_hz: int,
    room: StoredRoom,
    source_m: Sequence[float],
    receiver_m: Sequence[float],
    front: Sequence[float] = (1.0, 0.0, 0.0),
    gain: float | None = 1.0,
    step: float = 0.0,
) -> Match:
    """Measure a response between two places that see each other. `faults` has the arguments."""
    source, receiver = np.array(source_m, float), np.array(receiver_m, float)
    ahead, up, distance_m = (
        unit(np.array(front, float)),
        np.eye(3)[room.up],
        math.dist(source, receiver),
    )
    axes, within_m = np.array([ahead, np.cross(up, ahead), up]), distance_m + HORIZON_M + MARGIN_M
    heard, due = band_limited(response, rate_hz, distance_m), axes @ (source - receiver)
    # A path that the quick search lacks may look like a fault, so a fault is looked at again.
    for search in (paths.QUICK, paths.THOROUGH):
        found = paths.find_paths(room.surfaces, source, receiver, within_m, search)
        early, scale = measure_early(heard, rate_hz, found, axes, gain)
        match = Match(due, early, None)
        if match.early_excess <= 1 or max(match.distance_excess, match.direction_excess) > 1:
            break
    response = response / scale
    late = measure_late(response, rate_hz, room.decay, source, receiver, step / scale)
    return Match(due, early, late, *late_echo(response, rate_hz, distance_m + HORIZON_M - MARGIN_M))


def faults(
    response: Doubles,
    rate_hz: int,
    room: StoredRoom,
    source_m: Sequence[float],
    receiver_m: Sequence[float],
    front: Sequence[float] = (1.0, 0.0, 0.0),
    gain: float | None = 1.0,
    step: float = 0.0,
    pool: Pool | None = None,
) -> Iterator[tuple[str, str]]:
    """Yield codes and messages, the likeliest cause first.

    `response` is (1, samples), or (4, samples) for W, Y, Z and X of a receiver that faces `front`.
    Sample 0 is the emission. `gain` is the height of a sound from one metre, or None if that is
    not known, and `step` what the samples are rounded to. `pool` is handed the measures.
    """
    if not (room.in_air(source_m) and room.in_air(receiver_m)):
        yield "label.sight", "has a source or a receiver that is not in the room's air"
    elif math.dist(source_m, receiver_m) < MIN_DISTANCE_M:
        yield "label.sight", "has its source and its receiver in one place"
    elif not room.in_sight(source_m, receiver_m):
        yield "label.sight", "has a surface between its source and its receiver"
    elif not (
        MIN_RATE_HZ <= rate_hz <= MAX_RATE_HZ
        and len(response) in (1, 4)
        and response.size
        and np.isfinite(response).all()
        and (gain is None or 0 < gain < math.inf)
    ):
        yield "signal.room", f"is not 1 or 4 channels of sound at {MIN_RATE_HZ} Hz or more"
    else:
        match = compare(response, rate_hz, room, source_m, receiver_m, front, gain, step)
        direct = list(_direct_faults(match, response, rate_hz))
        yield from direct or _room_faults(match, room)
        if pool is not None and match.late and not direct:
            pool.early.append(match.early)
            pool.late.append(match.late)


def _direct_faults(match: Match, response: Doubles, rate_hz: int) -> Iterator[tuple[str, str]]:
    if match.distance_excess > 1:
        loudness = abs(response[0])
        heard_m = (loudness >= 0.3 * loudness.max()).argmax() / rate_hz * SPEED_OF_SOUND_M_S
        message = f"is {norms(match.due):.2f} m away, but first arrives as from {heard_m:.2f} m"
        yield "signal.distance", f"{message}, and has {match.early.level:.0%} of its level when due"
    if match.direction_excess > 1:
        angles = (*foa.angles_deg(match.due), *foa.angles_deg(match.early.direction))
        form = "is at azimuth {:.1f} and elevation {:.1f}, but is heard from {:.1f} and {:.1f}"
        gain = f"with a gain of {norms(match.early.direction):.2f} (SN3D has 1)"
        yield "signal.direction", f"{form.format(*angles)}, {gain}"


def _room_faults(match: Match, room: StoredRoom) -> Iterator[tuple[str, str]]:
    early, late = match.early, match.late
    if max(match.reflection_excess.max(initial=0), match.joint_excess) > 1:
        worst = int(match.reflection_excess.argmax())
        name = room.semantics.objects[room.object_of[early.faces[worst]]].name
        where = f"{name}, over {early.lengths_m[worst]:.2f} m"
        message = f"has other first reflections than the mesh gives: the coefficient of {where}"
        yield "signal.room", f"{message}, is off by {early.misses[worst]:+.2f}"
    for excess, over_m in ((match.stray_excess, early.stray_m), (match.echo_excess, match.echo_m)):
        if excess > 1:
            yield "signal.room", f"has a strong arrival over {over_m:.2f} m that the mesh lacks"
    if late is None:
        yield "signal.room", "is too short to have a decay"
    elif match.late_excess.max() > 1:
        zone, frame = divmod(int(match.late_excess.argmax()), len(late.times_s))
        (low_hz, high_hz), miss_db = ZONES_HZ[zone], late.miss_db[zone, frame]
        place = f"after {late.times_s[frame]:.2f} s, from {low_hz} to {high_hz} Hz"
        yield "signal.room", f"reverberates {miss_db:+.0f} dB off the room's decay {place}"
