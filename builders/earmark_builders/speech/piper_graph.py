"""A Piper network, rewired so that it repeats and tells how long each phoneme lasts."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earmark_schemas.errors import InputError

# Enough for half a minute of speech; the graph wraps round beyond that. A prime, so that the
# channels of a longer sentence do not line up.
NOISE_VALUES = 524_287
_NOISE_INPUTS = ("duration_noise", "latent_noise")


class PiperGraph:
    def __init__(self, path: Path) -> None:
        import onnxruntime

        settings = onnxruntime.SessionOptions()
        # More threads would add partial sums in an order that depends on the machine.
        settings.intra_op_num_threads = settings.inter_op_num_threads = 1
        settings.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(
            _rewire(path), settings, providers=["CPUExecutionProvider"]
        )

    def run(
        self, ids: list[int], scales: tuple[float, float, float], member: int | None, seed: int
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Return the samples, and the number of frames that each id lasts."""
        random = np.random.default_rng(seed)
        feed: dict[str, NDArray[Any]] = {
            "input": np.array([ids], np.int64),
            "input_lengths": np.array([len(ids)], np.int64),
            "scales": np.array(scales, np.float32),
            **{name: random.standard_normal(NOISE_VALUES, np.float32) for name in _NOISE_INPUTS},
        }
        if member is not None:
            feed["sid"] = np.array([member], np.int64)
        samples, frames = self._session.run(None, feed)
        return samples.ravel().astype(np.float64), frames.ravel().astype(np.float64)


def _rewire(path: Path) -> bytes:
    import onnx
    from google.protobuf.message import DecodeError
    from onnx import TensorProto, helper

    try:
        model = onnx.load(path)
    except DecodeError as error:
        raise InputError("is not an ONNX model; download the voice again", path) from error
    graph = model.graph
    kinds = [node.op_type for node in graph.node]
    if kinds.count("RandomNormalLike") != len(_NOISE_INPUTS) or kinds.count("Ceil") != 1:
        raise InputError("is not a Piper voice as Piper exports them; choose another voice", path)

    durations = graph.node[kinds.index("Ceil")].output[0]
    del graph.output[1:]
    graph.output.append(helper.make_tensor_value_info(durations, TensorProto.FLOAT, None))
    for name, value in (("noise_first", 0), ("noise_step", 1), ("noise_count", NOISE_VALUES)):
        graph.initializer.append(helper.make_tensor(name, TensorProto.INT64, [], [value]))
    for name in _NOISE_INPUTS:
        graph.input.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, [NOISE_VALUES]))
        at = [node.op_type for node in graph.node].index("RandomNormalLike")
        random = graph.node.pop(at)
        # The shape of the noise is known only inside the graph, so the graph cuts it from a pool.
        steps = [
            ("Size", [random.input[0]], f"{name}_size"),
            ("Range", ["noise_first", f"{name}_size", "noise_step"], f"{name}_range"),
            ("Mod", [f"{name}_range", "noise_count"], f"{name}_index"),
            ("Gather", [name, f"{name}_index"], f"{name}_flat"),
            ("Shape", [random.input[0]], f"{name}_shape"),
            ("Reshape", [f"{name}_flat", f"{name}_shape"], random.output[0]),
        ]
        for offset, (kind, inputs, output) in enumerate(steps):
            graph.node.insert(at + offset, helper.make_node(kind, inputs, [output]))
    return bytes(model.SerializeToString())
