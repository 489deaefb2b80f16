"""What an engine is asked for: a shoebox, two points in it, and a kind of receiver.

The room spans 0 to `size_m` on each axis; z is up. An ambisonic receiver at yaw 0 faces +x, has +y
on its left, and turns to its left as yaw grows.
"""

import math
from dataclasses import dataclass

from earmark_schemas.errors import InputError

Point = tuple[float, float, float]

SPEED_OF_SOUND_M_S = 343.0
OCTAVE_BANDS_HZ = (125, 250, 500, 1000, 2000, 4000, 8000)
WALLS = ("west", "east", "south", "north", "floor", "ceiling")  # low and high wall of x, y, z
MAX_SAMPLES = 1 << 20  # float32 delays stay within the kernel's margins up to here
MIN_DISTANCE_M = 0.05

JITTER_M = 0.08
JITTER_RAMP = 0.5  # below 1, so that no image is moved into the exact part
EXACT_MARGIN_M = 1.5


@dataclass(frozen=True)
class Shoebox:
    size_m: Point
    absorption: tuple[tuple[float, ...], ...]
    """Energy absorption of each of `WALLS`: one value, or one for each of `OCTAVE_BANDS_HZ`."""
    air_per_m: tuple[float, ...] | None = None
    """Energy attenuation of air in each octave band, in nepers a metre."""

    def __post_init__(self) -> None:
        bands = len(OCTAVE_BANDS_HZ)
        if not all(0 < side < math.inf for side in self.size_m):
            raise InputError(f"room {self.size_m}: every side must be positive")
        if len(self.absorption) != len(WALLS) or any(
            len(wall) not in (1, bands) or not all(0 <= value <= 1 for value in wall)
            for wall in self.absorption
        ):
            raise InputError(f"absorption: expected 6 walls of 1 or {bands} values from 0 to 1")
        if self.air_per_m is not None and len(self.air_per_m) != bands:
            raise InputError(f"air absorption: expected {bands} values, got {len(self.air_per_m)}")

    @classmethod
    def uniform(cls, size_m: Point, absorption: float) -> "Shoebox":
        return cls(size_m, ((absorption,),) * len(WALLS))

    @property
    def is_flat(self) -> bool:
        return self.air_per_m is None and all(len(wall) == 1 for wall in self.absorption)


@dataclass(frozen=True)
class Request:
    """One response. Sample 0 is the moment of emission, and an image at d metres has gain 1 / d."""

    room: Shoebox
    source_m: Point
    receiver_m: Point
    rate_hz: int
    n_samples: int
    ambisonic: bool = False
    """Four channels, W Y Z X (ACN, SN3D), in place of one."""
    yaw_deg: float = 0.0
    jitter_seed: int | None = None
    """Moves each late image up to `JITTER_M` along its line of sight, against sweeping echoes."""

    def __post_init__(self) -> None:
        size_m = self.room.size_m
        for name, point in (("source", self.source_m), ("receiver", self.receiver_m)):
            if not all(0 < value < side for value, side in zip(point, size_m, strict=True)):
                raise InputError(f"{name} {point} is not inside the room {size_m}")
        if self.distance_m < MIN_DISTANCE_M:
            raise InputError(f"source and receiver are less than {MIN_DISTANCE_M} m apart")
        if not 0 < self.n_samples <= MAX_SAMPLES:
            raise InputError(f"expected 1 to {MAX_SAMPLES:,} samples, got {self.n_samples:,}")

    @property
    def distance_m(self) -> float:
        return math.dist(self.source_m, self.receiver_m)

    @property
    def radius_m(self) -> float:
        """Every image nearer than this is heard."""
        return self.n_samples / self.rate_hz * SPEED_OF_SOUND_M_S

    @property
    def exact_radius_m(self) -> float:
        """Jitter starts here, after each wall's first reflection, so audio can prove geometry."""
        farthest_m = 0.0
        for axis, side in enumerate(self.room.size_m):
            for wall in (0.0, side):
                image = list(self.source_m)
                image[axis] = 2 * wall - image[axis]
                farthest_m = max(farthest_m, math.dist(image, self.receiver_m))
        return farthest_m + EXACT_MARGIN_M
