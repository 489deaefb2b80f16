import json

import numpy as np
import pytest
import soundfile

from earmark_recipes.dsb_ifeval.score.audio import resample
from earmark_recipes.dsb_ifeval.score.detectors import (
    EnergyDetector,
    Meter,
    SileroDetector,
    find_model,
)
from earmark_schemas.errors import InputError
from tests.recipes.dsb_ifeval.score import tiny

# The second run's words are listed only from the end of the interruption on.
WORDS_FROM_S = {"smooth_turn_taking": 0.0, "user_interruption": 13.144}


@pytest.fixture(scope="module", params=["energy", "silero"])
def detect(request):
    if request.param == "energy":
        return EnergyDetector()
    return SileroDetector(str(request.getfixturevalue("silero_folder")))


def read_agent(real_data, name):
    return soundfile.read(real_data / "duplex" / name / "output.wav", dtype="float32")


@pytest.mark.parametrize("name", WORDS_FROM_S)
def test_spans_agree_with_real_word_times(real_data, detect, name):
    samples, rate = read_agent(real_data, name)
    chunks = json.loads((real_data / "duplex" / name / "output.json").read_text())["chunks"]
    words = [chunk["timestamp"] for chunk in chunks]
    spans = [span for span in detect(samples, rate) if span.start_s >= WORDS_FROM_S[name]]
    grid_s = np.arange(WORDS_FROM_S[name], len(samples) / rate, 0.001)
    in_word, in_span = (
        np.any([(grid_s >= start) & (grid_s < end) for start, end in times], axis=0)
        for times in (words, spans)
    )
    agreement = np.mean(in_word == in_span)
    onset_s = max(min(abs(span.start_s - start) for start, _ in words) for span in spans)
    end_s = max(min(abs(span.end_s - end) for _, end in words) for span in spans)
    print(f"\n{detect.name:.6} {name}: {agreement:.1%}, onsets {onset_s:.3f} s, ends {end_s:.3f} s")
    assert all(in_span[(grid_s >= start) & (grid_s < end)].any() for start, end in words)
    assert abs(spans[0].start_s - words[0][0]) < 0.1
    assert agreement > 0.9
    assert onset_s < 0.15
    assert end_s < 0.25


@pytest.mark.parametrize("change", ["quiet", "offset", "hiss", "44.1 kHz"])
def test_energy_spans_survive(real_data, change):
    samples, rate = read_agent(real_data, "smooth_turn_taking")
    hiss = np.random.default_rng(0).normal(0, 10 ** (-48 / 20), len(samples))
    changed = {
        "quiet": lambda: (samples / 10, rate),
        "offset": lambda: (samples + 0.1, rate),
        "hiss": lambda: (samples + hiss, rate),
        "44.1 kHz": lambda: (resample(samples, rate, 44_100), 44_100),
    }[change]()
    detect = EnergyDetector()
    np.testing.assert_allclose(detect(*changed), detect(samples, rate), atol=0.1)


def test_silence_and_hiss_are_not_speech(detect):
    hiss = np.random.default_rng(0).normal(0, 10 ** (-45 / 20), 48_000).astype(np.float32)
    assert detect(hiss, 16_000) == detect(hiss * 0, 16_000) == detect(hiss[:5], 16_000) == []


@pytest.mark.parametrize(
    ("sounds", "spans"),
    [
        ([(1, 1.08)], []),
        ([(1, 1.09)], [(1, 1.09)]),
        ([(1, 1.05), (1.13, 1.18)], [(1, 1.18)]),
        ([(1, 1.05), (1.14, 1.19)], []),
        ([(1, 1.5), (1.8, 2)], [(1, 2)]),
        ([(1, 1.5), (1.81, 2)], [(1, 1.5), (1.81, 2)]),
        ([(1, 1.5), (1.7, 1.75), (1.95, 3)], [(1, 1.5), (1.95, 3)]),
    ],
)
def test_shortest_speech_and_merging(sounds, spans):
    np.testing.assert_allclose(EnergyDetector()(tiny.tones(3, *sounds), tiny.RATE), spans)


def test_the_meter_hears_in_pieces_what_the_detector_hears_at_once(real_data):
    samples, rate = read_agent(real_data, "smooth_turn_taking")
    meter = Meter(rate)
    for end in range(0, len(samples), 7777):
        meter.spans(samples[:end])
    assert meter.spans(samples) == EnergyDetector()(samples, rate)


def test_a_hub_id_goes_to_the_hub_client(monkeypatch, tmp_path):
    def download(repository, name, revision):
        if (repository, name, revision) != ("some/vad", "silero_vad.onnx", "v6"):
            raise FileNotFoundError(name)
        return str(tmp_path / name)

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    assert find_model("some/vad@v6") == tmp_path / "silero_vad.onnx"
    with pytest.raises(InputError, match="the Hub gave no model"):
        find_model("other/vad")


def test_a_wrong_model_is_named(tmp_path):
    with pytest.raises(InputError, match="holds neither"):
        SileroDetector(str(tmp_path))
    (tmp_path / "silero_vad.onnx").write_text("not a model")
    with pytest.raises(InputError, match="is not Silero VAD"):
        SileroDetector(str(tmp_path))
