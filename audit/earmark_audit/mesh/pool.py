"""What shows only over many responses of one room: an object, a material or a decay that is off."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from earmark_audit.mesh.decay import MAX_CLUMPING_DB, SAG_RANGE_DB, Late
from earmark_audit.mesh.early import Early
from earmark_audit.mesh.room import StoredRoom
from earmark_audit.mesh.surfaces import ZONES_HZ
from earmark_audit.mesh.triangles import Doubles

MIN_JOINT = 3
MAX_JOINT_MISS = (0.12, 8.0)
"""Of the mean coefficient of a response's or an object's reflections, and standard errors."""
SCENE_ALLOWANCE = 1.25
"""That limit is so much wider for one scene, since a release has thousands of scenes."""
MIN_COUNT = 16
"""Responses for the decay, and reflections for a material."""
MAX_MATERIAL_MISS = (0.05, 6.0)
MAX_SAG_DB = (1.5, 5.0, 0.1)
"""And standard errors, and more for each dB of clumping, for the error of the audit's own trace."""

Verdict = tuple[float, str]
"""An excess, which passes up to 1, and what to say if it does not."""


@dataclass
class Pool:
    """The measures of one room's responses."""

    early: list[Early] = field(default_factory=list)
    late: list[Late] = field(default_factory=list)

    def faults(self, room: StoredRoom) -> Iterator[tuple[str, str]]:
        """Yield codes and messages about the room."""
        return (("signal.room", text) for excess, text in self.worst(room) if excess > 1)

    def moved_object(self, room: StoredRoom) -> Verdict:
        """Return the worst object alone, for which the few responses of one scene are enough."""
        excess, text = max(self._objects(room) if self.early else (), default=(0.0, ""))
        return excess / SCENE_ALLOWANCE, text

    @property
    def has_uncertain_band(self) -> bool:
        """Whether the decay goes unjudged in a band, because too few rays carry its energy."""
        return len(self.late) >= MIN_COUNT and bool(self._clumpings_db.max() > MAX_CLUMPING_DB)

    @property
    def _clumpings_db(self) -> Doubles:
        return np.asarray(np.mean([late.sag_clumping_db for late in self.late], axis=0))

    def worst(self, room: StoredRoom) -> list[Verdict]:
        """Return the worst object, the worst material, and the worst zone of the decay."""
        if not self.early:
            return []
        kinds = self._objects(room), self._materials(room), self._decays()
        return [max(verdicts, default=(0.0, "")) for verdicts in kinds]

    def _all(self, name: str) -> Doubles:
        return np.concatenate([getattr(early, name) for early in self.early])

    def _objects(self, room: StoredRoom) -> Iterator[Verdict]:
        objects = room.object_of[self._all("faces").astype(int)]
        misses, errors = self._all("misses"), self._all("errors")
        for at in np.unique(objects):
            own, name = objects == at, room.semantics.objects[at].name
            message = f"{own.sum()} reflections from {name} are not as the mesh gives them"
            yield joint_excess(misses[own], errors[own]), message

    def _materials(self, room: StoredRoom) -> Iterator[Verdict]:
        materials = room.surfaces.material_of[self._all("faces").astype(int)]
        misses, weights = self._all("zone_misses"), 1 / (self._all("errors") ** 2 + 0.03**2)
        for at in np.flatnonzero(np.bincount(materials) >= MIN_COUNT):
            own, name = materials == at, room.surfaces.names[at]
            for (low_hz, high_hz), values in zip(ZONES_HZ, misses[own].T, strict=True):
                miss, error = _mean(values, weights[own])
                yield (
                    abs(miss) / (MAX_MATERIAL_MISS[0] + MAX_MATERIAL_MISS[1] * error),
                    f"{own.sum()} reflections from {name} are not as that material gives them: "
                    f"the coefficient is off by {miss:+.2f} from {low_hz} to {high_hz} Hz",
                )

    def _decays(self) -> Iterator[Verdict]:
        least_db, errors, growth = MAX_SAG_DB
        sags_db = np.array([late.sag_db for late in self.late]).T
        for (low_hz, high_hz), values, clump_db in zip(
            ZONES_HZ, sags_db, self._clumpings_db, strict=True
        ):
            known = values[np.isfinite(values)]
            if len(known) >= MIN_COUNT and clump_db <= MAX_CLUMPING_DB:
                sag_db, error_db = _mean(known, np.ones(len(known)))
                yield (
                    abs(sag_db) / (least_db + errors * error_db + growth * clump_db),
                    f"{len(known)} responses fall by {SAG_RANGE_DB - sag_db:.0f} dB where the "
                    f"materials give {SAG_RANGE_DB:.0f} dB, from {low_hz} to {high_hz} Hz",
                )


def uncertain_note(rooms: int) -> str:
    """Say what `Pool.has_uncertain_band` left out."""
    return (
        f"signal.room: in {rooms:,} of the rooms, too few rays carry the late energy of a band to "
        "judge its decay over all responses. Each response was held to its own, wider limit."
    )


def joint_excess(misses: Doubles, errors: Doubles) -> float:
    """Judge several reflections together, by their mean miss."""
    if len(misses) < MIN_JOINT:
        return 0.0
    weights = 1 / (errors**2 + 0.1**2)
    shares = weights / weights.sum()
    error = np.sqrt(shares**2 @ errors**2)
    return float(abs(shares @ misses) / (MAX_JOINT_MISS[0] + MAX_JOINT_MISS[1] * error))


def _mean(values: Doubles, weights: Doubles) -> tuple[float, float]:
    """Return the weighted mean, and its standard error by the jackknife."""
    shares = weights / weights.sum()
    mean = float(shares @ values)
    return mean, float(np.sqrt(((shares * (values - mean) / (1 - shares)) ** 2).sum()))
