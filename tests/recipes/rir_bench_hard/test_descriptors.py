import math

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from pyroomacoustics.experimental import measure_rt60

from earmark_audit.decay import measure_decay
from earmark_recipes.rir_bench_hard.build.render import invalid_reason
from earmark_recipes.rir_bench_hard.score.evaluate import describe


def exponential(t60_s, rate_hz, length_t60=2.0):
    return 10 ** (-3 * np.arange(round(length_t60 * t60_s * rate_hz)) / (t60_s * rate_hz))


def noisy_decay(t60_s=0.5, floor=0.0, seed=0):
    rng = np.random.default_rng(seed)
    envelope = exponential(t60_s, 16000)
    response = envelope * rng.standard_normal(len(envelope)) + floor * rng.standard_normal(
        len(envelope)
    )
    return np.rint(response / np.abs(response).max() * 30000).astype(np.int16)


@given(st.floats(0.2, 3), st.sampled_from([8000, 16000, 44100, 48000]), st.integers(0, 500))
def test_an_exponential_decay_has_the_closed_forms(t60_s, rate_hz, delay):
    got = describe(np.pad(exponential(t60_s, rate_hz), (delay, 0)), rate_hz)

    def early_over_late_db(samples):
        return 10 * math.log10(10 ** (6 * samples / (t60_s * rate_hz)) - 1)

    assert got == pytest.approx(
        {
            "t60_measured": t60_s,
            "edt_s": t60_s,
            "drr_db": early_over_late_db(round(0.0025 * rate_hz) + 1),
            "c50_db": early_over_late_db(round(0.05 * rate_hz)),
        },
        abs=1e-5,
    )


def test_t30_agrees_with_pyroomacoustics():
    pcm = noisy_decay()
    expected = measure_rt60(pcm.astype(float), 16000, decay_db=30)
    assert describe(pcm, 16000)["t60_measured"] == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize(
    ("name", "expected", "valid"),
    [
        ("ir_sportscentre_omni", (7.110, -5.432, -3.416, 5.101), True),
        ("living_room_1", (5.293, 7.526, 6.396, 14.955), False),
    ],
)
def test_real_responses_give_their_known_values_by_both_estimators(
    real_data, name, expected, valid
):
    pcm, rate_hz = soundfile.read(real_data / "rirs" / f"{name}.wav", dtype="int16")
    descriptors, decay = describe(pcm, rate_hz), measure_decay(pcm, rate_hz)
    assert tuple(descriptors.values()) == pytest.approx(expected, abs=5e-4)
    assert (decay.t30_s, decay.drr_db, decay.c50_db, decay.edt_s) == pytest.approx(
        expected, abs=5e-4
    )
    assert (invalid_reason(pcm, rate_hz, descriptors) is None) == valid == (decay.fall_db >= 45)


@given(st.lists(st.sampled_from([0, 0, 1, -3, 200, -32768, 32767]), min_size=1, max_size=900))
def test_builder_and_audit_agree_on_odd_signals(samples):
    pcm = np.array(samples, np.int16)
    built = [v if math.isfinite(v) else None for v in describe(pcm, 8000).values()]
    decay = measure_decay(pcm, 8000)
    audited = [decay.t30_s, decay.drr_db, decay.c50_db, decay.edt_s]
    assert np.allclose(np.array(built, float), np.array(audited, float), 1e-4, 1e-4, equal_nan=True)


def test_clarity_is_clamped_and_a_decay_that_is_not_there_is_not_fitted():
    got = describe(np.array([0.0, 1.0, 0.0, 0.0]), 16000)
    assert got["c50_db"] == 60
    assert not any(math.isfinite(got[name]) for name in ("t60_measured", "edt_s", "drr_db"))
    assert math.isnan(describe(np.ones(100), 16000)["t60_measured"])


@pytest.mark.parametrize(
    ("pcm", "reason"),
    [
        (np.zeros(100, np.int16), "silent"),
        (np.array([0, 9000, 0], np.int16), "not finite"),
        (noisy_decay(floor=0.02), "falls by only"),
        (np.pad(noisy_decay(floor=0.02), (0, 16000)), "falls by only"),
    ],
    ids=["silence", "impulse", "noise floor", "noise floor hidden by padding"],
)
def test_a_response_that_cannot_be_scored_gets_its_reason(pcm, reason):
    assert reason in invalid_reason(pcm, 16000, describe(pcm, 16000))
