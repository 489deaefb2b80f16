from urllib.error import URLError

import numpy as np
import pytest
import torch

from earmark_builders.speech.editing import aligned, finish
from earmark_builders.speech.engines import Utterance
from earmark_builders.speech.normalise import normalise
from earmark_builders.speech.studio import RecordingAligner, Studio, choose_aligner
from earmark_schemas.errors import InputError
from earmark_schemas.speech import SpeechOptions, TakeLimits
from tests.builders.speech.listening import boundary_errors_s, librispeech

WAV2VEC2 = SpeechOptions(aligner="wav2vec2")


@pytest.fixture(scope="module")
def aligner():
    return RecordingAligner(WAV2VEC2)


@pytest.fixture(scope="module")
def recordings(real_data):
    return librispeech(real_data)


def test_real_speech_is_aligned_as_pocketsphinx_aligns_it(aligner, recordings):
    sphinx = RecordingAligner(SpeechOptions())
    errors_s = [
        error
        for samples, text in recordings
        for error in boundary_errors_s(
            *(one.align(samples, 16_000, text, label="u") for one in (aligner, sphinx))
        )
    ]
    assert np.median(errors_s) < 0.04
    assert np.percentile(errors_s, 90) < 0.12


def test_another_text_is_refused(aligner, recordings):
    with pytest.raises(InputError, match="u: it does not seem to say"):
        aligner.align(recordings[0][0], 16_000, recordings[1][1], label="u")
    with pytest.raises(InputError, match="too short"):
        aligner.align(recordings[0][0][8000:12_000], 16_000, recordings[0][1], label="u")


def test_babble_after_the_sentence_is_cut_off(recordings):
    (samples, text), (babble, _) = recordings[:2]
    tokens, engine = normalise(text), choose_aligner(WAV2VEC2)
    clean, babbling = (
        finish(aligned(Utterance(audio, 16_000), tokens, engine), tokens, 16_000, TakeLimits())
        for audio in (samples, np.concatenate([samples, babble]))
    )
    assert babbling.duration_s == pytest.approx(clean.duration_s, abs=0.1)


def test_piper_durations_agree_with_wav2vec2(aligner, tmp_path):
    studio = Studio(SpeechOptions(), tmp_path)
    text = "There are a lot of them at the end of the road. We paid $25 for one, and left at 3:30."
    for speaker in studio.speakers:
        take = studio.take(text, speaker.name, 0, rate_hz=24_000, label="s")
        heard = aligner.align(take.pcm / 32768, 24_000, text, label="s")
        assert np.median(boundary_errors_s(take.words, heard)) < 0.04


def test_a_failed_download_of_mms_fa_says_where_to_put_the_file(monkeypatch, tmp_path):
    def refuse(*_):
        raise URLError("refused")

    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    monkeypatch.setattr(torch.hub, "download_url_to_file", refuse)
    with pytest.raises(InputError, match=r"MMS_FA.*put model\.pt in DIR/mms_fa.*It is at https"):
        RecordingAligner(SpeechOptions(aligner="mms_fa")).models()
