import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal

from earmark_builders.acoustics import engines, reference
from earmark_builders.acoustics.engines import simulate
from earmark_builders.acoustics.filters import high_pass, mix_bands
from earmark_builders.acoustics.room import OCTAVE_BANDS_HZ, Request, Shoebox
from earmark_schemas.errors import InputError

WALLS = tuple((value,) for value in (0.1, 0.2, 0.3, 0.4, 0.15, 0.25))
FLAT = Request(Shoebox((6.1, 4.3, 2.9), WALLS), (1.2, 2.1, 1.1), (4.4, 3.0, 1.7), 16000, 4500)
BANDS = tuple(map(tuple, np.random.default_rng(0).uniform(0.05, 0.5, (6, 7))))
AIR = (1e-4, 3e-4, 6e-4, 1e-3, 2e-3, 6e-3, 2e-2)
BANDED = replace(FLAT, room=Shoebox((4.9, 6.3, 3.1), BANDS, AIR), ambisonic=True, yaw_deg=30)


def error_db(ours, theirs):
    return 10 * np.log10(((ours - theirs) ** 2).sum(axis=0) / (theirs**2).sum(axis=0))


def octave_levels_db(response):
    frequency = np.fft.rfftfreq(len(response), 1 / 16000)
    power = np.abs(np.fft.rfft(response, axis=0)) ** 2
    bands = [np.abs(np.log2((frequency + 1e-9) / centre)) < 0.5 for centre in OCTAVE_BANDS_HZ]
    return 10 * np.log10([power[band].sum(axis=0) for band in bands])


@st.composite
def requests(draw):
    size = tuple(draw(st.floats(2, 25)) for _ in range(3))
    source = tuple(side * draw(st.floats(0.01, 0.3)) for side in size)
    receiver = tuple(side * draw(st.floats(0.7, 0.99)) for side in size)
    walls = tuple((draw(st.floats(0.02, 1)),) for _ in range(6))
    rate_hz = draw(st.sampled_from([8000, 16000, 44100]))
    n_samples = round((math.dist(source, receiver) / 343 + draw(st.floats(0.02, 0.12))) * rate_hz)
    return Request(Shoebox(size, walls), source, receiver, rate_hz, n_samples)


@given(requests())
@settings(max_examples=25)
def test_any_room_has_the_waveform_of_pyroomacoustics(request):
    ours, theirs = simulate(request), simulate(request, "pyroomacoustics")
    # Its sinc's window stays on the sample grid, which shows at Nyquist when arrivals are few.
    assert error_db(ours[:-40], theirs[:-40])[0] < -40
    low_pass = signal.firwin(101, 0.9)
    ours, theirs = (signal.lfilter(low_pass, 1, x, axis=0) for x in (ours, theirs))
    assert error_db(ours, theirs)[0] < -45


def test_a_reverberant_room_is_within_45_db_over_the_whole_band():
    assert error_db(simulate(FLAT), simulate(FLAT, "pyroomacoustics"))[0] < -45


@pytest.mark.parametrize(
    "request_",
    [BANDED, replace(BANDED, ambisonic=False), replace(FLAT, ambisonic=True)],
    ids=["banded FOA", "banded omni", "flat FOA"],
)
def test_every_band_of_every_channel_agrees_with_pyroomacoustics(request_):
    ours, theirs = simulate(request_), simulate(request_, "pyroomacoustics")
    assert np.abs(octave_levels_db(ours) - octave_levels_db(theirs)).max() < 0.1
    assert error_db(ours, theirs).max() < -40


def test_a_dead_room_gives_one_pulse_at_distance_over_c_with_gain_one_over_distance():
    distance_m = 200 * 343 / 16000
    request = Request(Shoebox.uniform((9, 5, 3), 1), (1, 2, 1), (1 + distance_m, 2, 1), 16000, 900)
    pulse = engines.sum_images(request)[:, 0]
    assert pulse[200] == pytest.approx(1 / distance_m, rel=2e-3)
    assert np.abs(np.delete(pulse, 200)).max() < 2e-3 * pulse[200]


@given(st.floats(-180, 180), st.floats(-80, 80), st.floats(-360, 360))
def test_foa_is_acn_sn3d_in_the_receivers_frame(azimuth_deg, elevation_deg, yaw_deg):
    turned, up = math.radians(azimuth_deg + yaw_deg), math.radians(elevation_deg)
    offset = np.array(
        [math.cos(turned) * math.cos(up), math.sin(turned) * math.cos(up), math.sin(up)]
    )
    room = Shoebox.uniform((9, 11, 10), 1)
    foa = simulate(Request(room, tuple(5 + 3 * offset), (5, 5, 5), 16000, 300, True, yaw_deg))
    w, y, z, x = foa[np.abs(foa[:, 0]).argmax()]
    azimuth = math.radians(azimuth_deg)
    expected = [math.sin(azimuth) * math.cos(up), math.sin(up), math.cos(azimuth) * math.cos(up)]
    assert [y / w, z / w, x / w] == pytest.approx(expected, abs=1e-4)


def test_the_two_kernels_agree_with_jitter_on():
    request = replace(FLAT, jitter_seed=3)
    assert error_db(simulate(replace(request, ambisonic=True))[:, :1], simulate(request))[0] < -48


@given(requests())
@settings(max_examples=20)
def test_exchanging_source_and_receiver_changes_nothing(request):
    mirrored = replace(request, source_m=request.receiver_m, receiver_m=request.source_m)
    assert np.allclose(simulate(mirrored), simulate(request), atol=1e-4)


@pytest.mark.parametrize("engine", ["numba", "pyroomacoustics"])
def test_jitter_is_seeded_and_leaves_the_early_reflections_exact(engine):
    plain = simulate(FLAT, engine)
    first, again, other = (simulate(replace(FLAT, jitter_seed=s), engine) for s in (1, 1, 2))
    early = int(FLAT.exact_radius_m / 343 * 16000) - 45
    assert first.tobytes() == again.tobytes()
    assert np.allclose(first[:early], plain[:early], atol=1e-6)
    assert error_db(first[2000:], other[2000:])[0] > -6
    assert 10 * np.log10((first**2).sum() / (plain**2).sum()) == pytest.approx(0, abs=1)


def test_a_longer_response_begins_with_the_shorter_one():
    request = replace(FLAT, jitter_seed=5)
    longer = simulate(replace(request, n_samples=9000))
    assert np.allclose(longer[:4400], simulate(request)[:4400], atol=1e-6)


def test_the_high_pass_is_a_second_order_butterworth_at_50_hz():
    noise = np.random.default_rng(1).standard_normal((2000, 2)).astype(np.float32)
    expected = signal.lfilter(*signal.butter(2, 50, "highpass", fs=16000), noise, axis=0)
    assert np.allclose(high_pass(noise, 16000), expected, atol=1e-6)


@pytest.mark.parametrize("rate_hz", [8000, 16000, 48000])
def test_octave_bands_sum_to_one(rate_hz):
    noise = np.random.default_rng(2).standard_normal((9000, 4, 1)).astype(np.float32)
    assert np.allclose(
        mix_bands(np.repeat(noise, 8, axis=2), rate_hz, None), noise[:, :, 0], atol=1e-4
    )


def test_the_reference_image_count_is_the_librarys():
    import pyroomacoustics

    room = pyroomacoustics.ShoeBox([4, 5, 3], max_order=9)
    room.add_source([1, 1, 1]).add_microphone([2, 2, 2]).image_source_model()
    assert reference.image_count(9) == room.sources[0].images.shape[1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"source_m": (7, 1, 1)}, "not inside the room"),
        ({"source_m": (math.nan, 1, 1)}, "not inside the room"),
        ({"source_m": FLAT.receiver_m}, "apart"),
        ({"n_samples": 1 << 21}, "samples"),
    ],
)
def test_an_impossible_request_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        replace(FLAT, **change)
