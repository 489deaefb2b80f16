"""Builds an 8-bit ONNX graph of a `Wav2Vec2ForCTC` model from its safetensors, without torch.

The graph maps `samples` [n, 1] to `logits` [frames, tokens], and its metadata holds the
vocabulary. The convolutions and the encoder's matrices, which take most of the time, have 8 bits.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import SafetensorError, safe_open

from earmark_manifests.weights import ModelUnavailableError

_LARGEST_WEIGHT = 63  # 7 bits, since AVX2 adds pairs of products in 16 bits, which would saturate
_FUSED = ("Gelu", "MatMulIntegerToFloat", "MultiHeadAttention")
_CONVOLUTIONS = [(10, 5), (3, 2), (3, 2), (3, 2), (3, 2), (2, 2), (2, 2)]  # taps, stride
_REQUIRED = {
    "model_type": "wav2vec2",
    "hidden_act": "gelu",
    "feat_extract_activation": "gelu",
    "conv_kernel": [taps for taps, _ in _CONVOLUTIONS],
    "conv_stride": [stride for _, stride in _CONVOLUTIONS],
}


class _Graph:
    """Each method adds the nodes of one layer, and returns the name of its output.

    Tensors are [frames, channels].
    """

    def __init__(self, config: Mapping[str, Any], tensors: Any) -> None:
        self.config, self._tensors = config, tensors
        self._names = set(tensors.keys())
        self.model = helper.make_model(
            helper.make_graph([], "listener", [], []),
            opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)],
            ir_version=8,
        )

    def weight(self, *names: str) -> NDArray[np.float32]:
        name = next((name for name in names if name in self._names), names[0])
        return np.asarray(self._tensors.get_tensor(name), np.float32)

    def node(self, kind: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        graph = self.model.graph
        output, names = f"{kind}{len(graph.node)}", []
        for at, value in enumerate(inputs):
            names.append(value if isinstance(value, str) else f"{output}.{at}")
            if not isinstance(value, str):
                graph.initializer.append(numpy_helper.from_array(value, names[-1]))
        domain = "com.microsoft" if kind in _FUSED else ""
        graph.node.append(helper.make_node(kind, names, [output], domain=domain, **attributes))
        return output

    def affine(self, name: str) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        return self.weight(f"{name}.weight"), self.weight(f"{name}.bias")

    def norm(self, x: str, name: str) -> str:
        epsilon = float(self.config["layer_norm_eps"])
        return self.node("LayerNormalization", x, *self.affine(name), epsilon=epsilon)

    def batched(self, kind: str, rows: list[str], *weights: NDArray[Any], **attributes: Any) -> str:
        """Add a node that wants a batch axis."""
        axis = np.array([0])
        batches = [self.node("Unsqueeze", x, axis) for x in rows]
        return self.node("Squeeze", self.node(kind, *batches, *weights, **attributes), axis)

    def linear(self, x: str, name: str) -> str:
        weight, bias = self.affine(name)
        return self.node("Add", self.node("MatMul", x, weight.T), bias)

    def peaks(self, x: str) -> str:
        highest, lowest = (self.node(kind, x, axes=[1]) for kind in ("ReduceMax", "ReduceMin"))
        return self.node("Max", highest, self.node("Neg", lowest), np.array(1e-12, np.float32))

    def product(self, parts: list[str], peaks: str, weight: NDArray[np.float32]) -> str:
        """Multiply `parts`, side by side, by `weight` [outputs, inputs] in 8 bits.

        Each frame has its own scale. With one for all, a few large values would erase the rest.
        """
        weight_scale = np.maximum(np.abs(weight).max(axis=1), 1e-12) / _LARGEST_WEIGHT
        rounded = np.rint(weight.T / weight_scale).astype(np.int8)
        scale = self.node("Div", peaks, np.array(127, np.float32))
        scales = self.node("Reshape", scale, np.array([-1]))
        zero, one = np.array([128], np.uint8), np.ones(1, np.float32)
        zeros = self.node("Expand", zero, self.node("Shape", scales))
        parts = [self.node("QuantizeLinear", part, scales, zeros, axis=0) for part in parts]
        rows = self.node("Concat", *parts, axis=1)
        product = self.node("MatMulIntegerToFloat", rows, rounded, one, weight_scale, zero)
        return self.node("Mul", product, scale)

    def quantized(self, x: str, name: str) -> str:
        weight, bias = self.affine(name)
        return self.node("Add", self.product([x], self.peaks(x), weight), bias)

    def taps(self, x: str, count: int, stride: int) -> list[str]:
        """For each tap of a convolution, the rows of [frames, channels] that it meets."""
        ends = [*range(1 - count, 0), 2**62]
        return [
            self.node("Slice", x, *(np.array([value]) for value in (tap, end, 0, stride)))
            for tap, end in enumerate(ends)
        ]

    def first_convolution(self, x: str, name: str) -> str:
        weight = self.weight(f"{name}.conv.weight")[:, 0].T
        rows = self.node("Concat", *self.taps(x, *_CONVOLUTIONS[0]), axis=1)
        if self.config["feat_extract_norm"] == "layer":
            return self.node("MatMul", rows, weight)
        # Each channel's variance follows from the covariance of the ten taps, so the norm goes
        # into the weights, and not over the largest tensor of all.
        rows = self.node("Sub", rows, self.node("ReduceMean", rows, axes=[0]))
        count = self.node("Cast", self.node("Shape", rows, end=1), to=TensorProto.FLOAT)
        covariance = self.node("Div", self.node("Gemm", rows, rows, transA=1), count)
        products = self.node("Mul", self.node("MatMul", covariance, weight), weight)
        variance = self.node("ReduceSum", products, np.array([0]))
        deviation = self.node("Sqrt", self.node("Add", variance, np.array(1e-5, np.float32)))
        gain, bias = self.affine(f"{name}.layer_norm")
        return self.node("Gemm", rows, self.node("Div", weight * gain, deviation), bias)

    def convolution(self, x: str, name: str, count: int, stride: int) -> str:
        weight = self.weight(f"{name}.conv.weight").transpose(0, 2, 1)
        peaks = self.node("Max", *self.taps(self.peaks(x), count, stride))
        return self.product(self.taps(x, count, stride), peaks, weight.reshape(len(weight), -1))

    def features(self, x: str) -> str:
        each_layer_has_norm = self.config["feat_extract_norm"] == "layer"
        for layer, shape in enumerate(_CONVOLUTIONS):
            name = f"wav2vec2.feature_extractor.conv_layers.{layer}"
            x = self.convolution(x, name, *shape) if layer else self.first_convolution(x, name)
            if self.config["conv_bias"] and (layer or each_layer_has_norm):
                x = self.node("Add", x, self.weight(f"{name}.conv.bias"))
            if each_layer_has_norm:
                x = self.norm(x, f"{name}.layer_norm")
            x = self.node("Gelu", x)
        x = self.norm(x, "wav2vec2.feature_projection.layer_norm")
        return self.linear(x, "wav2vec2.feature_projection.projection")

    def positions(self, x: str) -> str:
        name = "wav2vec2.encoder.pos_conv_embed.conv"
        length = self.weight(f"{name}.weight_g", f"{name}.parametrizations.weight.original0")
        direction = self.weight(f"{name}.weight_v", f"{name}.parametrizations.weight.original1")
        weight = length * direction / np.sqrt(np.square(direction).sum((0, 1), keepdims=True))
        taps = weight.shape[-1]
        convolved = self.batched(
            "Conv",
            [self.node("Transpose", x)],
            weight,
            self.weight(f"{name}.bias"),
            group=self.config["num_conv_pos_embedding_groups"],
            pads=[taps // 2, (taps - 1) // 2],
        )
        return self.node("Add", x, self.node("Transpose", self.node("Gelu", convolved)))

    def attention(self, x: str, layer: str) -> str:
        parts = [self.quantized(x, f"{layer}.attention.{part}_proj") for part in "qkv"]
        x = self.batched("MultiHeadAttention", parts, num_heads=self.config["num_attention_heads"])
        return self.quantized(x, f"{layer}.attention.out_proj")

    def feed_forward(self, x: str, layer: str) -> str:
        x = self.node("Gelu", self.quantized(x, f"{layer}.feed_forward.intermediate_dense"))
        return self.quantized(x, f"{layer}.feed_forward.output_dense")

    def encoder(self, x: str) -> str:
        norm_first = self.config["do_stable_layer_norm"]
        if not norm_first:
            x = self.norm(x, "wav2vec2.encoder.layer_norm")
        for number in range(self.config["num_hidden_layers"]):
            layer = f"wav2vec2.encoder.layers.{number}"
            for block, norm in (
                (self.attention, f"{layer}.layer_norm"),
                (self.feed_forward, f"{layer}.final_layer_norm"),
            ):
                if norm_first:
                    x = self.node("Add", x, block(self.norm(x, norm), layer))
                else:
                    x = self.norm(self.node("Add", x, block(x, layer)), norm)
        return self.norm(x, "wav2vec2.encoder.layer_norm") if norm_first else x


def build_graph(paths: Mapping[str, Path]) -> bytes:
    """Return the serialised graph, given model.safetensors, config.json and vocab.json by name."""
    try:
        return _build(paths)
    except (SafetensorError, LookupError, TypeError, ValueError, AttributeError) as error:
        raise ModelUnavailableError(
            f"cannot be read as a Wav2Vec2ForCTC model ({type(error).__name__}: {error}); "
            "name a model of that architecture that spells with letters",
            paths["config.json"].parent,
        ) from error


def _build(paths: Mapping[str, Path]) -> bytes:
    config = json.loads(paths["config.json"].read_bytes())
    for key, required in _REQUIRED.items():
        if config.get(key) != required:
            raise ValueError(f"its {key} is {config.get(key)}, not {required}")
    if config.get("add_adapter") or config.get("adapter_attn_dim"):
        raise ValueError("it has adapters")
    vocabulary = json.loads(paths["vocab.json"].read_bytes())
    with safe_open(paths["model.safetensors"], "np") as tensors:
        graph = _Graph(config, tensors)
        logits = graph.linear(graph.encoder(graph.positions(graph.features("samples"))), "lm_head")
        tokens = [""] * len(graph.weight("lm_head.bias"))
    for token, at in vocabulary.items():
        if at < len(tokens) and at != config["pad_token_id"]:
            tokens[at] = token
    model = graph.model
    model.graph.input.append(helper.make_tensor_value_info("samples", TensorProto.FLOAT, ["n", 1]))
    model.graph.output.append(
        helper.make_tensor_value_info(logits, TensorProto.FLOAT, ["frames", len(tokens)])
    )
    helper.set_model_props(model, {"tokens": json.dumps(tokens)})
    return bytes(model.SerializeToString())
