"""Silero VAD, the paper's detector, from its ONNX file (version 5 or later)."""

import re
from pathlib import Path

import numpy as np

from .audio import Samples, fit, resample
from .console import InputError
from .files import read_bytes, sha256
from .spans import Span, spans_from_frames

DEFAULT_REPOSITORY = "onnx-community/silero-vad"
FILE_NAMES = ("onnx/model.onnx", "silero_vad.onnx")
MAX_MODEL_BYTES = 64 * 2**20

# The makers' defaults.
RATE, CHUNK, CONTEXT = 16_000, 512, 64
SPEECH_STARTS, SPEECH_ENDS, PAD_S = 0.5, 0.35, 0.03


def find_model(source: str) -> Path:
    """`source` is an ONNX file, a folder that holds one, or a Hub repository (`NAME[@REV]`)."""
    path = Path(source).expanduser()
    if path.is_dir():
        for name in FILE_NAMES:
            if (path / name).is_file():
                return path / name
        raise InputError(f"{path}: holds neither {' nor '.join(FILE_NAMES)}")
    on_hub = re.fullmatch(r"(\w[\w.-]*/[\w.-]+)(?:@(\S+))?", source)
    if path.exists() or path.suffix == ".onnx" or not on_hub:
        return path
    return _download(on_hub[1], on_hub[2])


def _download(repository: str, revision: str | None) -> Path:
    try:
        from huggingface_hub import hf_hub_download
    except ImportError as error:
        raise InputError("a model on the Hub needs: pip install huggingface_hub") from error
    failures = []
    for name in FILE_NAMES:
        try:
            return Path(hf_hub_download(repository, name, revision=revision))
        except Exception as error:  # The client's errors share no narrower base across versions.
            failures.append(f"{name}: {type(error).__name__}")
    raise InputError(
        f"{repository}: is no folder, and the Hub gave no model ({'; '.join(failures)}). "
        "Give --vad-model the file silero_vad.onnx from the `silero-vad` package."
    )


class SileroDetector:
    def __init__(self, source: str = DEFAULT_REPOSITORY) -> None:
        try:
            import onnxruntime
        except ImportError as error:
            raise InputError("--vad silero needs: pip install onnxruntime") from error
        path = find_model(source)
        model = read_bytes(path, MAX_MODEL_BYTES)
        self.name = f"silero (sha256 {sha256(model)})"
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
            self(np.zeros(CHUNK, np.float32), RATE)
        except Exception as error:  # onnxruntime's errors derive from Exception alone.
            raise InputError(f"{path}: is not Silero VAD 5 or later ({error!s:.200})") from error

    def __call__(self, samples: Samples, rate: int) -> list[Span]:
        samples = resample(samples, rate, RATE)
        active = np.zeros(-(-len(samples) // CHUNK), np.bool_)
        padded = np.pad(fit(samples, len(active) * CHUNK), (CONTEXT, 0))
        state = np.zeros((2, 1, 128), np.float32)
        speaking = False
        for index in range(len(active)):
            chunk = padded[None, index * CHUNK : (index + 1) * CHUNK + CONTEXT]
            inputs = {"input": chunk, "state": state, "sr": np.array(RATE, np.int64)}
            probability, state = self._session.run(None, inputs)
            speaking = probability.item() >= (SPEECH_ENDS if speaking else SPEECH_STARTS)
            active[index] = speaking
        return spans_from_frames(active, CHUNK / RATE, PAD_S)
