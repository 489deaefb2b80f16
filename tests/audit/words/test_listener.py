import subprocess
import sys

import numpy as np
import pytest
import soundfile
from scipy.signal import resample_poly

from earmark_audit.clips import Clip, Source
from earmark_audit.words import (
    Listener,
    ModelUnavailableError,
    graph,
    judge,
    rank_clips,
    ranking,
    transcribe,
)
from earmark_audit.words.listener import _windows
from earmark_manifests.weights import WAV2VEC2

TEXT = "You don\u2019t mean that you thought me so silly?"


def test_real_speech_says_its_transcript_and_no_other(listener, speech):
    heard = listener.hear_samples(speech, 16_000)
    assert transcribe(heard) == "you don't mean that you thought me so silly"
    assert judge(heard, TEXT).status == "right"
    assert judge(heard, TEXT.replace("thought", "considered")).worst.text == "considered"
    assert judge(heard, "His father died in miserable circumstances").status == "wrong"


@pytest.mark.parametrize("offset", [0, 0.3])
def test_times_count_from_the_clips_own_start_at_any_dc(listener, speech, offset):
    cut = speech[int(0.22 * 16_000) :] / 10 + offset  # the first word begins at once
    heard = listener.hear_samples(cut, 16_000)
    assert judge(heard, TEXT).status == "right"
    assert judge(heard, TEXT.replace("You", "She")).worst.start_s <= 0.04


def test_a_long_recording_that_is_cut_at_both_ends_keeps_its_times(listener, speech):
    cut = speech[int(0.22 * 16_000) : int(2.5 * 16_000)]
    heard = listener.hear_samples(np.concatenate([cut, np.zeros(18 * 16_000), cut]), 16_000)
    assert heard.margins == (10, 10)
    assert heard.duration_s == pytest.approx(2 * 2.28 + 18, abs=0.021)
    second = judge(heard, f"{TEXT} {TEXT.replace('You', 'She')}").worst
    assert (second.text, second.start_s) == ("She", pytest.approx(2.28 + 18, abs=0.1))


@pytest.mark.parametrize("level", [0, 0.1])
def test_silence_and_white_noise_are_clearly_wrong(listener, level):
    heard = listener.hear_samples(level * np.random.default_rng(0).normal(size=16_000), 16_000)
    assert [judge(heard, text).status for text in ("No.", "Yes, I do.")] == ["wrong", "wrong"]


def test_a_span_of_a_quiet_stereo_file_at_another_rate_is_heard(listener, speech, tmp_path):
    samples = np.pad(resample_poly(speech, 441, 160), 44_100) / 100
    soundfile.write(tmp_path / "a.wav", np.column_stack([samples, -samples]), 44_100, "FLOAT")
    heard = listener.hear(tmp_path, Source("a.wav"), 1.0, 3.8)
    assert heard.duration_s == pytest.approx(2.8, abs=0.021)
    assert judge(heard, TEXT).status == "right"


@pytest.mark.parametrize("count", [0, 399, 400, 319_999, 320_000, 1_234_567])
def test_windows_are_short_and_give_each_frame_once(count):
    starts = []
    for window, kept in _windows(np.array_split(np.arange(count, dtype=np.float32), 7)):
        assert len(window) <= 21 * 16_000
        starts += window[:-399:320][kept].tolist()
    assert starts == list(range(0, count - 399, 320))


def test_the_same_audio_is_never_heard_twice(listener, speech, tmp_path, monkeypatch):
    with Listener(tmp_path / "cache") as first:
        monkeypatch.setattr(first, "_load", listener._load)
        monkeypatch.setattr("earmark_audit.signals.store.COMMIT_S", -1)
        heard = first.hear_samples(speech[:8000], 16_000)
        monkeypatch.setattr(first, "_load", lambda: pytest.fail("the model ran again"))
        first.hear_samples(speech[:8000], 16_000)
    soundfile.write(tmp_path / "a.wav", speech[:8000], 16_000, "FLOAT")
    with Listener(tmp_path / "cache", model_dir=tmp_path / "absent") as without_a_model:
        again = without_a_model.hear(tmp_path, Source("a.wav"))
        np.testing.assert_array_equal(again.costs, heard.costs)
        for samples, rate_hz in ((speech[1:8001], 16_000), (speech[:8000], 8000)):
            with pytest.raises(ModelUnavailableError, match="correct EARMARK_MODEL_DIR"):
                without_a_model.hear_samples(samples, rate_hz)


def test_the_graph_is_built_once_and_again_only_if_damaged(tmp_path, monkeypatch):
    builds = []
    monkeypatch.setattr("earmark_manifests.weights.fetch", lambda *_: type("W", (), {"paths": {}}))
    monkeypatch.setattr(graph, "build_graph", lambda paths: builds.append(1) or b"graph")
    assert [Listener(tmp_path)._graph() for _ in range(2)] == [b"graph"] * 2
    assert len(builds) == 1
    (pack,) = tmp_path.rglob("*.pack")
    pack.write_bytes(pack.read_bytes().replace(b"graph", b"grape"))
    left_by_a_kill = pack.with_name(".0123.partial")
    left_by_a_kill.touch()
    assert Listener(tmp_path)._graph() == b"graph"
    assert not left_by_a_kill.exists()


def test_without_the_hub_the_error_says_where_to_put_the_files(monkeypatch):
    def offline(*_, **__):
        raise ConnectionError

    monkeypatch.delenv("EARMARK_MODEL_DIR", raising=False)
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_, **__: None)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    with pytest.raises(ModelUnavailableError, match="base-960h and set EARMARK_MODEL_DIR=DIR"):
        Listener(None).hear_samples(np.zeros(800), 16_000)


def test_a_folder_with_other_files_than_the_model_is_refused(tmp_path):
    folder = tmp_path / WAV2VEC2.folder
    folder.mkdir()
    for name in WAV2VEC2.files:
        (folder / name).write_text('{"model_type": "whisper"}')
    with pytest.raises(ModelUnavailableError, match="not the pinned file"):
        Listener(None, model_dir=tmp_path).hear_samples(np.zeros(800), 16_000)
    with pytest.raises(ModelUnavailableError, match="its model_type is whisper"):
        Listener(None, str(folder)).hear_samples(np.zeros(800), 16_000)


def test_importing_loads_no_model_runtime():
    heavy = "{'onnx', 'onnxruntime', 'numba', 'torch', 'huggingface_hub'}"
    code = f"import sys, earmark_audit.words; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_clips_are_ranked_by_doubt_and_the_rest_is_accounted_for(listener, speech, tmp_path):
    soundfile.write(tmp_path / "a.wav", speech, 16_000, "FLOAT")
    (tmp_path / "b.wav").write_text("not audio")
    texts = {
        "right": TEXT,
        "near": TEXT.replace("mean", "moan"),
        "far": "His father died in miserable circumstances",
        "empty": "",
        "greek": "\u03b3\u03b5\u03b9\u03b1",
    }
    clips = [Clip(name, Source("a.wav"), text=text) for name, text in texts.items()]
    clips.append(Clip("broken", Source("b.wav"), text=TEXT))
    ranked = rank_clips(listener, tmp_path, clips, cores=2)
    assert [clip.id for clip, _ in ranked.checked] == ["far", "near", "right"]
    assert {clip.id: reason for reason, some in ranked.left_out.items() for clip in some} == {
        "empty": ranking.NO_TRANSCRIPT,
        "greek": "the model cannot spell this text; name a model for its language",
        "broken": ranking.NOT_DECODED,
    }


def test_a_sample_follows_its_seed_and_not_the_order(listener, speech, tmp_path):
    soundfile.write(tmp_path / "a.wav", speech, 16_000, "FLOAT")
    clips = [Clip(str(at), Source("a.wav"), text=TEXT) for at in range(30)]

    def drawn(clips, sample, seed):
        ranked = rank_clips(listener, tmp_path, clips, sample=sample, seed=seed)
        assert len(ranked.left_out[ranking.NOT_SAMPLED]) == 30 - sample
        return {clip.id for clip, _ in ranked.checked}

    assert drawn(clips, 3, 0) == drawn(clips[::-1], 3, 0) != drawn(clips, 3, 1)
    assert drawn(clips, 3, 0) < drawn(clips, 5, 0)
