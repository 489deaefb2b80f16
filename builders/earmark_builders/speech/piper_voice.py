"""Piper: open voices that run without torch, with word times from their own durations."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from earmark_builders.speech.engines import Span, Utterance
from earmark_builders.speech.normalise import Token, spoken_words
from earmark_builders.speech.phonemes import phonemes_by_word
from earmark_builders.speech.takes import Speaker
from earmark_manifests.weights import Source, Weights, fetch
from earmark_schemas.errors import InputError, did_you_mean
from earmark_schemas.provenance import ModelRecord
from earmark_schemas.speech import SpeechOptions

if TYPE_CHECKING:
    from piper.config import PiperConfig

REPOSITORY = "rhasspy/piper-voices"
REVISION = "787e2bde51f316fdd6727dbe37b765f37c766413"
# The SHA-256 of each voice's network and of its settings.
PINS = {
    "en_US-ljspeech-medium": (
        "6f52a751e2349abe7a76735eb09dc1875298c77ea2342ffd2fef79ff81b87f22",
        "141d612cc0a95ed7efc1ca936b845c2364967f2e9217c5dbfcf69fc4d6c65860",
    ),
    "en_US-john-medium": (
        "789c6c875726e627ddee93d51d8727859abe9c091c3d141591f4b83c2072e988",
        "af60f177b6b550f3d7a302720c0fb89e7f94a82b5dca464775ef63b1c69ba09a",
    ),
    "en_GB-cori-high": (
        "470b4dd634c98f8a4850d7626ffc3dfc90774628eeef6605a6dd8f88f30a5903",
        "9e7fb5b5671612c22f3c81cbe46c1ae87b031a4632bcb509e499dad6f1e2adec",
    ),
}
DEFAULT_SPEAKERS = (
    "en_US-ljspeech-medium",
    "en_US-john-medium",
    "en_US-ljspeech-medium@0.88",
    "en_US-john-medium@1.14",
)
MIN_PITCH, MAX_PITCH = 0.7, 1.4
_SPEAKER = re.compile(
    r"(?P<voice>(?P<person>en_[A-Z]{2}-\w+)-\w+)(?P<member>:[\w-]+)?(?:@(?P<pitch>\d(?:\.\d\d?)?))?"
)

# Enough for half a minute of speech; the graph wraps round beyond that. A prime, so that the
# channels of a longer sentence do not line up.
NOISE_VALUES = 524_287
_NOISE_INPUTS = ("duration_noise", "latent_noise")


@dataclass(frozen=True)
class _Variant:
    voice: str
    member: str | None
    pitch: float
    base_voice: str


class PiperVoice:
    max_characters = 400

    def __init__(self, options: SpeechOptions) -> None:
        self._variants = {name: _parse(name) for name in options.speakers or DEFAULT_SPEAKERS}
        self.speakers = tuple(Speaker(name, v.base_voice) for name, v in self._variants.items())
        self._networks = {
            variant.voice: _Network(variant.voice, options.model_dir)
            for variant in self._variants.values()
        }

    def models(self) -> list[ModelRecord]:
        return [record for network in self._networks.values() for record in network.weights.records]

    def identity(self, speaker: str) -> object:
        variant = self._variants[speaker]
        digests = [record.sha256 for record in self._networks[variant.voice].weights.records]
        return ["piper", digests, variant.member, variant.pitch]

    def speak(self, sentence: Sequence[Token], speaker: str, seed: int) -> Utterance:
        variant = self._variants[speaker]
        network = self._networks[variant.voice]
        config, member = network.config, network.member(variant.member)
        ids, ranges = _encode(sentence, config)
        # Speech that is made f times longer and played f times faster moves only in pitch.
        scales = (config.noise_scale, config.length_scale * variant.pitch, config.noise_w_scale)
        samples, frames = network.graph.run(ids, scales, member, seed)
        rate_hz = round(config.sample_rate * variant.pitch)
        edges_s = np.concatenate([[0], np.cumsum(frames)]) * len(samples) / frames.sum() / rate_hz
        # The blank before a phoneme already sounds like it, and half of the blank after it still.
        spans = [Span(float(edges_s[a]), float(edges_s[b : b + 2].mean())) for a, b in ranges]
        return Utterance(samples, rate_hz, spans)


class PiperGraph:
    """A Piper network, rewired so that it repeats and tells how long each phoneme lasts."""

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


class _Network:
    def __init__(self, voice: str, model_dir: Path | None) -> None:
        self._voice, self._model_dir = voice, model_dir

    @cached_property
    def weights(self) -> Weights:
        stem = f"en/{self._voice.replace('-', '/')}/{self._voice}"
        network, settings = PINS.get(self._voice, (None, None))
        files = {f"{stem}.onnx": network, f"{stem}.onnx.json": settings}
        # Many other voices are bound by the terms of their training data, which we do not know.
        terms, revision = ("mit", REVISION) if network else (None, None)
        return fetch(Source("voice", REPOSITORY, files, "", terms, revision), self._model_dir)

    @cached_property
    def config(self) -> "PiperConfig":
        from piper.config import PhonemeType, PiperConfig

        path = self.weights.paths[f"{self._voice}.onnx.json"]
        try:
            config = PiperConfig.from_dict(json.loads(path.read_bytes()))
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise InputError("is not a Piper voice's settings; download it again", path) from error
        if config.phoneme_type != PhonemeType.ESPEAK or config.vowel_clusters:
            raise InputError("does not use plain eSpeak phonemes; choose another voice", path)
        return config

    @cached_property
    def graph(self) -> PiperGraph:
        return PiperGraph(self.weights.paths[f"{self._voice}.onnx"])

    def member(self, name: str | None) -> int | None:
        members = self.config.speaker_id_map if self.config.num_speakers > 1 else {}
        if name is None and members:
            raise InputError(
                f"speech.speakers: {self._voice} holds {len(members)} speakers; "
                f"name one, as in {self._voice}:{next(iter(members))}"
            )
        if name is not None and name not in members:
            raise InputError(
                f"speech.speakers: {self._voice} has no member '{name}'; "
                + did_you_mean(name, members)
            )
        return None if name is None else members[name]


def _parse(name: str) -> _Variant:
    match = _SPEAKER.fullmatch(name)
    if not match:
        raise InputError(
            f"speech.speakers: '{name}' is not an English Piper voice; write "
            f"VOICE[:MEMBER][@PITCH], as in {DEFAULT_SPEAKERS[-1]}"
        )
    pitch, member = float(match["pitch"] or 1), match["member"] or ""
    if not MIN_PITCH <= pitch <= MAX_PITCH:
        raise InputError(
            f"speech.speakers: the pitch of '{name}' must lie from {MIN_PITCH} to {MAX_PITCH}"
        )
    return _Variant(match["voice"], member[1:] or None, pitch, match["person"] + member)


def _encode(
    sentence: Sequence[Token], config: "PiperConfig"
) -> tuple[list[int], list[tuple[int, int]]]:
    """Return the network's input, and for each word the places of the blanks on either side."""
    table = config.phoneme_id_map
    ids: list[int] = []
    ranges = []

    def add(phonemes: str) -> None:
        for phoneme in phonemes:
            if phoneme not in table:
                raise InputError(f"the voice has no phoneme {phoneme!r}; choose another voice")
            ids.extend([*table[phoneme], *table["_"]])

    add("^")
    start = 0
    for end, token in enumerate(sentence, 1):
        if not token.pause and end < len(sentence):
            continue
        for piece in phonemes_by_word(spoken_words(sentence[start:end]), config.espeak_voice):
            first = len(ids) - 1
            add(piece.rstrip())
            ranges.append((first, len(ids) - 1))
            add(" " if piece.endswith(" ") else "")
        # Without a mark at the end, the network cuts the last word short.
        add((token.pause or ",") + (" " if end < len(sentence) else ""))
        start = end
    return [*ids, *table["$"]], ranges
