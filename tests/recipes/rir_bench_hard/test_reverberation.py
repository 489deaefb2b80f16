"""The audit's model of a whole response, against both engines."""

import numpy as np
import pytest

from earmark_audit.reflections import Geometry, fit_early
from earmark_audit.reverberation import compare_tail, expected_energy
from earmark_builders.acoustics.engines import simulate
from earmark_builders.acoustics.room import JITTER_M, Request, Shoebox
from earmark_manifests.wav import normalise, quantise
from earmark_recipes.rir_bench_hard.check.responses import MAX_TAIL_DEPARTURE_DB

ROOM = Geometry((7.1, 5.2, 3.3), (1.2, 1.7, 1.4), (5.3, 3.1, 1.6), 0.3)


def rendered(engine, rate_hz, jitter, room=ROOM):
    shoebox, seed = Shoebox.uniform(room.size_m, room.absorption), 1 if jitter else None
    request = Request(
        shoebox, room.source_m, room.receiver_m, rate_hz, rate_hz // 2, jitter_seed=seed
    )
    return quantise(normalise(simulate(request, engine)[:, 0])).astype(float)


@pytest.mark.parametrize("jitter", [True, False])
@pytest.mark.parametrize(
    ("engine", "rate_hz"),
    [("numba", 8000), ("numba", 44100), ("numba", 96000), ("pyroomacoustics", 16000)],
)
def test_a_rooms_own_tail_fits_and_that_of_one_5_cm_longer_does_not(engine, rate_hz, jitter):
    samples = rendered(engine, rate_hz, jitter)
    early = fit_early(samples, rate_hz, ROOM)
    assert early.absorption == pytest.approx(ROOM.absorption, rel=0.005)
    most, least = compare_tail(samples, rate_hz, ROOM, early.gain, JITTER_M * jitter)
    assert -3 < least.ratio_db <= 0
    assert most.ratio_db < 3

    other = Geometry((7.15, 5.2, 3.3), ROOM.source_m, ROOM.receiver_m, 0.3)
    samples[rate_hz // 5 :] = rendered("numba", rate_hz, jitter, other)[rate_hz // 5 :]
    most, _ = compare_tail(samples, rate_hz, ROOM, early.gain, JITTER_M * jitter)
    assert most.ratio_db > MAX_TAIL_DEPARTURE_DB + 3


def test_a_wrong_absorption_is_corrected():
    stated = Geometry(ROOM.size_m, ROOM.source_m, ROOM.receiver_m, 0.32)
    early = fit_early(rendered("numba", 16000, True), 16000, stated)
    assert early.absorption == pytest.approx(0.3, rel=0.01)


def test_without_absorption_energy_arrives_at_4_pi_c_over_the_volume():
    room = Geometry(ROOM.size_m, ROOM.source_m, ROOM.receiver_m, 0.0)
    per_s = expected_energy(room, 8000, 8000)[4000:].mean() * 8000
    assert per_s == pytest.approx(4 * np.pi * 343 / np.prod(ROOM.size_m), rel=0.005)
