import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from earmark_audit.foa import first_arrival


@given(st.floats(100, 101), st.floats(5, 20), st.floats(0, 2))
@example(100.5, 6.0, 1.0)
def test_the_first_arrival_is_not_mistaken_for_its_side_lobe(direct, lag, gain):
    time = np.arange(512)[:, None]
    response = np.sinc(time - direct) * [1, 0, 0, 1] + gain * np.sinc(time - direct - lag) * [
        1,
        1,
        0,
        0,
    ]
    assert first_arrival(response).sample == pytest.approx(direct, abs=0.5)
