import math

import pyroomacoustics
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark_builders.acoustics.calibration import AIM, MAX_TRIALS, calibrate, eyring_t60_s

ROOM = (7.0, 5.0, 3.0)


def test_eyring_agrees_with_pyroomacoustics():
    expected = pyroomacoustics.acoustics.rt60_eyring(142, 105, 0.3, 0, 343)
    assert eyring_t60_s(ROOM, 0.3) == pytest.approx(expected)


@given(st.floats(0.3, 2), st.floats(0.8, 2.5), st.floats(0.75, 1.8))
def test_the_target_is_met_whatever_the_law_of_decay(target_s, excess, exponent):
    def measure(absorption):
        return excess * eyring_t60_s(ROOM, absorption) ** exponent

    assert measure(calibrate(ROOM, target_s, measure)) == pytest.approx(target_s, rel=AIM)


@pytest.mark.parametrize(
    "law",
    [lambda a: math.nan, lambda a: 5.0, lambda a: 2.0 if a < 0.2 else 0.5],
    ids=["unmeasurable", "out of reach", "jumps over the target"],
)
def test_a_target_that_cannot_be_met_is_given_up_after_bounded_trials(law):
    trials = []
    assert calibrate(ROOM, 1.0, lambda a: trials.append(a) or law(a)) is None
    assert 0 < len(trials) <= MAX_TRIALS
