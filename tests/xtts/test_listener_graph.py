"""The audit's ONNX graph against transformers, which defines the architecture."""

import json

import numpy as np
import onnxruntime
import pytest
import soundfile
import torch
from transformers import Wav2Vec2Config, Wav2Vec2ForCTC

from earmark_audit.words import Listener, graph
from earmark_manifests.weights import WAV2VEC2, fetch

TOKENS = ["|", "a", "b", "c", "d", "[UNK]", "[PAD]"]


def logits_of_both(folder, samples):
    samples = ((samples - samples.mean()) / samples.std()).astype(np.float32)
    built = graph.build_graph({path.name: path for path in folder.iterdir()})
    ours = onnxruntime.InferenceSession(built).run(None, {"samples": samples[:, None]})[0]
    with torch.inference_mode():
        theirs = Wav2Vec2ForCTC.from_pretrained(folder).eval()(torch.tensor(samples)[None])
    return ours, theirs.logits[0].numpy()


@pytest.fixture
def unrounded(monkeypatch):
    """Without the rounding, any difference is a fault of the wiring."""

    def product(self, parts, peaks, weight):
        return self.node("MatMul", self.node("Concat", *parts, axis=1), weight.T)

    monkeypatch.setattr(graph._Graph, "product", product)


@pytest.fixture(params=[("group", False, False), ("group", False, True), ("layer", True, True)])
def tiny(request, tmp_path):
    norm, norm_first, bias = request.param
    config = Wav2Vec2Config(
        vocab_size=len(TOKENS),
        pad_token_id=TOKENS.index("[PAD]"),
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=64,
        conv_dim=[16] * 7,
        feat_extract_norm=norm,
        do_stable_layer_norm=norm_first,
        conv_bias=bias,
    )
    torch.manual_seed(0)
    model = Wav2Vec2ForCTC(config)
    with torch.no_grad():
        for weight in model.parameters():  # or biases and gains would be all 0 and 1
            weight += 0.1 * torch.randn_like(weight)
    model.save_pretrained(tmp_path / "tiny")
    (tmp_path / "tiny" / "vocab.json").write_text(json.dumps({t: n for n, t in enumerate(TOKENS)}))
    return tmp_path / "tiny"


@pytest.fixture
def speech(real_data):
    return soundfile.read(next(real_data.rglob("1688-142285-0003.flac")))[0]


def test_each_variant_of_the_architecture_is_wired_as_in_transformers(tiny, unrounded):
    ours, theirs = logits_of_both(tiny, np.random.default_rng(0).normal(size=9001))
    np.testing.assert_allclose(ours, theirs, atol=1e-3)


def test_a_folder_with_another_model_gives_that_models_tokens(tiny, unrounded):
    samples = np.random.default_rng(0).normal(size=9001)
    with Listener(None, str(tiny)) as listener:
        heard = listener.hear_samples(samples, 16_000)
    theirs = logits_of_both(tiny, np.pad(samples, np.multiply(heard.margins, 320), "mean"))[1]
    assert heard.letters == "abcd"
    below_best = theirs.max(axis=1, keepdims=True) - theirs
    np.testing.assert_allclose(heard.costs[:, 1:] / 4, below_best[:, :5], atol=0.26)


def test_the_pinned_model_is_wired_as_in_transformers(speech, unrounded):
    ours, theirs = logits_of_both(fetch(WAV2VEC2, None).paths["config.json"].parent, speech)
    np.testing.assert_allclose(ours, theirs, atol=0.05)


def test_rounding_to_8_bits_keeps_the_likeliest_token_of_nearly_every_frame(real_data):
    """A clip of each speaker, since the share in a single one varies by 2 % either way."""
    folder = fetch(WAV2VEC2, None).paths["config.json"].parent
    clips = [soundfile.read(file)[0] for file in real_data.rglob("*-*-0003.flac")]
    ours, theirs = np.concatenate([logits_of_both(folder, clip) for clip in clips], axis=1)
    assert (ours.argmax(axis=1) == theirs.argmax(axis=1)).mean() > 0.95
    assert np.median(np.abs(ours - theirs)) < 0.5
