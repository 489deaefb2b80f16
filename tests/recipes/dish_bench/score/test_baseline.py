import json

import numpy as np
import pytest
import soundfile
from scipy.signal import resample_poly

from earmark_recipes.dish_bench.score import baseline
from earmark_recipes.dish_bench.score.baseline import locate
from earmark_recipes.dish_bench.score.measures import angle_deg
from tests.recipes.dish_bench.score.fabricated import build, query
from tests.support import edit_jsonl, read_jsonl


def plane_wave(azimuth_deg, elevation_deg, start):
    azimuth, elevation = np.radians([azimuth_deg, elevation_deg])
    level = np.cos(elevation)
    gains = [1, level * np.sin(azimuth), np.sin(elevation), level * np.cos(azimuth)]
    signal = np.zeros(16000)
    signal[start : start + 3000] = np.random.default_rng(start).normal(0, 0.1, 3000)
    return np.outer(signal, gains)


@pytest.fixture
def root(tmp_path):
    root = build(tmp_path / "release", [query("DOA", [[-120, 25]], robots=2)])
    (root / "public/audio/test").mkdir(parents=True)
    soundfile.write(root / "public/audio/test/s0_R01.wav", plane_wave(-120, 25, 500), 16000)
    return root


def test_two_plane_waves_are_found():
    found = locate(plane_wave(-120, 25, 0) + plane_wave(40, -10, 9000), 2)
    np.testing.assert_allclose(sorted(found), [(-120, 25), (40, -10)], atol=0.01)


@pytest.mark.parametrize("samples", [np.zeros((1, 4)), np.outer(np.arange(999.0), [1, 0, 0, 0])])
def test_silence_and_pressure_alone_have_no_direction(samples):
    assert locate(samples, 2) == []


def test_a_real_recording(real_data):
    samples, _ = soundfile.read(real_data / "foa" / "castanets_az60_el60.wav")
    (found,) = locate(resample_poly(samples[:, :4], 1, 3), 1)
    assert angle_deg(found, (60, 60)) < 2


@pytest.mark.parametrize(("method", "answer"), [("intensity", [-120, 25]), ("constant", [0, 0])])
def test_predictions_are_in_the_reference_robot_s_frame(root, tmp_path, method, answer):
    assert baseline.main([method, f"--root={root}", f"--output={tmp_path / 'p.jsonl'}"]) == 0
    rows = read_jsonl(tmp_path / "p.jsonl")
    assert [json.loads(row["raw_text"]) for row in rows] == [[answer]] * 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"path": "../x.wav"}, "leaves the release"),
        ({"path": "public/x.wav"}, "no such file"),
        ({"path": "provenance.json"}, "is not audio"),
        ({"time_window_samples": [5, 5]}, "expected a window"),
        ({"time_window_samples": [0, 99999]}, "expected 99999 samples"),
    ],
)
def test_a_bad_slot_leaves_no_predictions(root, tmp_path, capsys, change, message):
    edit_jsonl(root / "public/test/inputs.jsonl", lambda rows: rows[1]["audio"][0].update(change))
    assert baseline.main(["intensity", f"--root={root}", f"--output={tmp_path / 'o/p.jsonl'}"]) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.glob("o/*"))


def test_a_file_of_the_release_is_never_overwritten(root):
    gold = root / "private/test/gold.jsonl"
    assert baseline.main(["constant", f"--root={root}", f"--output={gold}"]) == 2
    assert "answer" in read_jsonl(gold)[0]
