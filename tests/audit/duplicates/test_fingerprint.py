import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from earmark_audit.duplicates.fingerprint import TICK_S, Fingerprinter, excerpt, fingerprint

NOISE = np.random.default_rng(0).normal(0, 0.1, (11_025 * 40, 2)).astype(np.float32)


def pip(rate_hz, at_s, frequency_hz):
    time_s = np.arange(rate_hz) / rate_hz
    wave = np.exp(-(((time_s - at_s) / 0.02) ** 2)) * np.sin(2 * np.pi * frequency_hz * time_s)
    return wave.astype(np.float32)[:, None]


@pytest.mark.parametrize("rate_hz", [8_000, 11_025, 16_000, 44_100, 48_000])
def test_a_pip_is_one_peak_at_its_time_and_frequency_at_any_rate(rate_hz):
    (peak,) = fingerprint(pip(rate_hz, 0.507, 1_000), rate_hz)
    assert peak & 0xFF == 60  # bins are 1 / 60 ms apart
    assert (peak >> 8) * TICK_S == pytest.approx(0.507 + 60 * 0.08 * TICK_S, abs=TICK_S)


@settings(max_examples=5, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, len(NOISE)), max_size=30))
def test_the_size_of_the_blocks_does_not_matter(cuts):
    printer = Fingerprinter(11_025, 2)
    for block in np.split(NOISE.copy(), sorted(cuts)):
        printer.feed(block)
        block[:] = 0
    assert np.array_equal(printer.result(), fingerprint(NOISE, 11_025))


@pytest.mark.parametrize("gains", [[-1], [2**-14], [2**15], [1, 1], [1, -1], [0, 1, 0, 0]])
def test_gain_polarity_and_channels_do_not_matter(gains):
    mono = NOISE[:22_050, :1]
    changed = mono * np.array(gains, np.float32)
    assert len(np.setxor1d(fingerprint(changed, 11_025), fingerprint(mono, 11_025))) <= 2


def test_silence_has_no_peaks_and_a_tone_has_them_only_at_its_ends():
    assert not len(fingerprint(np.zeros((16_000, 1), np.float32), 16_000))
    tone = np.sin(0.39 * np.arange(48_000)).astype(np.float32)[:, None]
    assert not len(excerpt(fingerprint(tone, 16_000), 0.1, 2.9))


@pytest.mark.parametrize("rate_hz", [1, 100, 4_000, 192_000])
@pytest.mark.parametrize("frames", [0, 1, 500])
def test_any_rate_and_length_give_a_fingerprint(rate_hz, frames):
    peaks = fingerprint(NOISE[:frames], rate_hz)
    assert peaks.dtype == np.uint32
    assert all((peaks >> 8) * TICK_S < frames / rate_hz + 0.2)


def test_a_sample_that_is_no_number_spoils_only_its_own_moment():
    damaged = NOISE[:33_075].copy()
    damaged[100] = np.nan, np.inf
    clean, found = (excerpt(fingerprint(x, 11_025), 1, 3) for x in (NOISE[:33_075], damaged))
    assert np.array_equal(clean, found)
