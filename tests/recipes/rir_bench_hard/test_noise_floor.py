"""The builder's and the audit's noise floors, against closed forms, pyrato and real responses."""

import itertools
import math
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from earmark_audit.decay import measure_noise
from earmark_recipes.rir_bench_hard.build.noise_floor import find_floor
from earmark_recipes.rir_bench_hard.build.render import _measure

FADES = {
    "none": lambda at: np.ones_like(at),
    "last quarter": lambda at: np.clip(4 * (1 - at), 0, 1),
    "last half, cosine": lambda at: np.sin(np.pi / 2 * np.clip(2 * (1 - at), 0, 1)) ** 2,
    "last third, by 60 dB": lambda at: 10 ** (-3 * np.clip(3 * at - 2, 0, 1)),
    "gated": lambda at: np.where(at < 0.6, 1, 0.02),
}


def response(t60_s, floor_db, length_t60, fade="none", rate_hz=16000, seed=0):
    """The floor lies `floor_db` under the decay's first 20 ms."""
    rng, time_s = np.random.default_rng(seed), np.arange(length_t60 * t60_s * rate_hz) / rate_hz
    envelope = 10 ** (-3 * time_s / t60_s)
    noise = math.sqrt(np.mean(envelope[time_s < 0.02] ** 2)) * 10 ** (-floor_db / 20)
    samples = envelope * rng.normal(size=len(time_s)) + noise * rng.normal(size=len(time_s))
    samples[0] = 5
    return np.rint(6000 * samples * FADES[fade](time_s / time_s[-1])).astype(np.int16)


def row_of(pcm, rate_hz=16000):
    """Also holds the audit's figures to the builder's."""
    task = SimpleNamespace(id="measured_x", category="measured", split="test")
    row, noise = _measure(task, pcm, rate_hz, room_id="x"), measure_noise(pcm, rate_hz)
    assert row.decay_range_db == pytest.approx(noise and noise.range_db, abs=1e-4)
    assert row.t60_compensated_s == pytest.approx(noise and noise.t60_s, abs=1e-4)
    return row


@pytest.mark.parametrize("fade", FADES)
def test_a_valid_label_is_the_rooms_whatever_the_floor_length_and_fade(fade):
    family = itertools.product((0.3, 0.7), (12, 25, 33, 42, 48, 54, 60, 70), (0.4, 0.7, 1, 2, 6))
    for seed, (t60_s, floor_db, length_t60) in enumerate(family):
        row = row_of(response(t60_s, floor_db, length_t60, fade, seed=seed))
        case = t60_s, floor_db, length_t60, row
        if row.valid:
            assert row.t60_measured == pytest.approx(t60_s, rel=0.1), case
        if floor_db >= 60 and length_t60 >= 2:
            assert row.valid, case
        if floor_db >= 33 and length_t60 >= 2:
            assert row.t60_compensated_s == pytest.approx(t60_s, rel=0.1), case
        if length_t60 / 2 >= floor_db / 60 + 0.2:  # the floor shows before any fade begins
            assert row.decay_range_db == pytest.approx(floor_db, abs=2 if fade == "none" else 4), (
                case
            )


@pytest.mark.parametrize("length_t60", [0.55, 0.7, 0.9])
def test_a_decay_that_is_cut_short_is_continued(length_t60):
    row = row_of(response(1.0, 120, length_t60))
    assert row.t60_compensated_s == pytest.approx(1.0, rel=0.02)
    assert row.valid == (length_t60 > 0.8)


@pytest.mark.parametrize("rate_hz", [8000, 44100, 96000])
def test_two_slopes_above_a_low_floor_stay_valid(rate_hz):
    early, late = response(0.4, 70, 10, rate_hz=rate_hz), response(2, 90, 2, "none", rate_hz, 1)
    assert row_of(early // 2 + late // 20, rate_hz).valid


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("floor_db", [45, 50, 60])
def test_floor_and_t60_agree_with_pyrato(floor_db):
    import pyfar
    import pyrato

    pcm = response(0.8, floor_db, 3)
    signal, floor = pyfar.Signal(pcm.astype(float), 16000), find_floor(pcm, 16000)
    noise = np.squeeze(pyrato.edc.intersection_time_lundeby(signal)[2])
    range_db = 10 * math.log10(np.mean(pcm[:320] ** 2.0) / noise)
    assert floor.decay_range_db == pytest.approx(range_db, abs=0.2)
    curve = pyrato.edc.energy_decay_curve_chu_lundeby(signal)
    t30_s = np.squeeze(pyrato.parameters.reverberation_time_linear_regression(curve, "T30"))
    assert floor.t60_compensated_s == pytest.approx(t30_s, rel=0.01)


@pytest.mark.parametrize(
    ("name", "range_db"), [("clean", None), ("floor_48db", 48), ("floor_33db_faded", 33)]
)
def test_a_noise_floor_is_no_valid_label(real_data, name, range_db):
    path = real_data.parent / "cases" / "rir-noise-floor" / "rirs" / f"{name}.flac"
    row = row_of(*soundfile.read(path, dtype="int16"))
    assert row.t60_compensated_s == pytest.approx(0.5, rel=0.05)
    if range_db is None:
        assert (row.valid, round(row.t60_measured, 3)) == (True, 0.508)
    else:
        assert not row.valid
        assert "noise floor" in row.invalid_reason
        assert row.decay_range_db == pytest.approx(range_db, abs=1.5)


def test_real_responses_are_invalid_for_their_noise_and_their_drift(real_data):
    hall, room = (
        row_of(*soundfile.read(real_data / "rirs" / f"{name}.wav", dtype="int16"))
        for name in ("ir_sportscentre_omni", "living_room_1")
    )
    assert (hall.valid, room.valid, room.t60_compensated_s) == (False, False, None)
    assert hall.t60_compensated_s == pytest.approx(5.891, rel=0.005)  # by pyrato 1.1.0
    assert "read 7.11 s; compensated, it is 5.89 s" in hall.invalid_reason


def test_the_hall_is_valid_once_it_is_cut_where_its_noise_begins(real_data):
    pcm, rate_hz = soundfile.read(real_data / "rirs" / "ir_sportscentre_omni.wav", dtype="int16")
    row = row_of(pcm[: round(4.6 * rate_hz)], rate_hz)
    assert row.valid
    assert row.t60_measured == pytest.approx(5.891, rel=0.05)


@given(
    st.lists(st.tuples(st.sampled_from([0, 1, -3, 200, -32768]), st.integers(1, 900)), min_size=1)
)
def test_builder_and_audit_agree_on_steps(steps):
    pcm = np.concatenate([np.full(length, value, np.int16) for value, length in steps])
    row = row_of(pcm, 8000)
    assert row.valid != bool(row.invalid_reason)
