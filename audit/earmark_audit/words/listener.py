"""Runs the recogniser over audio, once: what it heard is cached by the audio's content."""

import json
import os
import threading
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import soxr
from blake3 import blake3
from numpy.typing import NDArray

from earmark_audit.clips import Source
from earmark_audit.signals.decoding import BLOCK_SAMPLES, Cells, Samples, decode
from earmark_audit.signals.store import Store
from earmark_manifests import weights
from earmark_manifests.files import locked
from earmark_manifests.weights import ModelUnavailableError

DEFAULT_MODEL = weights.WAV2VEC2.name
MODEL_DIR_VARIABLE = "EARMARK_MODEL_DIR"
RATE_HZ = 16_000
FRAME_S = 0.02
STEP_NATS = 0.25
BLANK, SPACE, FIRST_LETTER = range(3)
_VERSION = 5  # of the graph, and of all that lies between it and the cache
_HOP, _FIELD = 320, 400  # samples between frames, and under one frame
_WINDOW, _CONTEXT, _SHORTEST_WINDOW = 800, 50, 200  # frames
_MARGIN, _QUIET_DB = 10, -15  # frames at an edge, and their level against the whole
Blocks = Callable[[], Iterator[tuple[Samples, int]]]


@dataclass(frozen=True)
class Emissions:
    """What the recogniser heard in each frame of 20 ms."""

    letters: str
    """Those of the model's vocabulary, in lower case."""
    costs: NDArray[np.uint8]
    """[frames, tokens]: how far each token's log probability is below the best, in `STEP_NATS`.

    The tokens are the blank, the space and the letters.
    """
    level_db: NDArray[np.int8]
    """[frames]: the mean square, re full scale."""
    margins: tuple[int, int] = (0, 0)
    """How many frames are of silence put before and after the recording. Letters can fall there."""

    @property
    def duration_s(self) -> float:
        """The recording's."""
        return (len(self.costs) - sum(self.margins)) * FRAME_S

    def time_s(self, frame: int) -> float:
        """Return when a frame starts in the recording, or the nearest time that it has."""
        return round(min(max(int(frame) - self.margins[0], 0) * FRAME_S, self.duration_s), 2)


def transcribe(emissions: Emissions) -> str:
    """Return the likeliest token of each frame as text, in lower case and without punctuation.

    >>> frames = np.uint8(1 - np.eye(4)[[2, 2, 3, 0, 3, 1, 1, 2]])
    >>> transcribe(Emissions("al", frames, np.zeros(8, np.int8)))
    'all a'
    """
    best = emissions.costs.argmin(axis=1)
    tokens = ["", " ", *emissions.letters]
    return " ".join("".join(tokens[at] for at in best[np.diff(best, prepend=-1) != 0]).split())


class Listener(AbstractContextManager["Listener"]):
    """A CTC recogniser behind a cache. Threads may share it; each uses one core.

    `cache` is Earmark's cache folder, or None to keep nothing. `model` is a Hub repository or a
    folder that holds a `Wav2Vec2ForCTC` model. `model_dir`, else EARMARK_MODEL_DIR, stands in for
    the Hub. The model loads at the first cache miss, which may raise `ModelUnavailableError`.
    """

    def __init__(
        self, cache: Path | None, model: str | None = None, model_dir: Path | None = None
    ) -> None:
        self.model = model or DEFAULT_MODEL
        self._cache = cache
        named = os.environ.get(MODEL_DIR_VARIABLE)
        self._model_dir = model_dir or (Path(named).expanduser() if named else None)
        self._lock = threading.RLock()
        self._local = threading.local()
        self._weights: weights.Weights | None = None
        self._store: Store | None = None
        self._session: Any = None
        self._tokens: list[str] = []
        self._added: set[str] = set()

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._close_store()
            self._session = None

    def _close_store(self) -> None:
        if self._store:
            self._store.__exit__()
        self._store = None
        self._added.clear()

    @property
    def letters(self) -> str:
        """The characters that the model can spell with, in lower case."""
        with self._lock:
            if not self._tokens:
                stored = self._results().get("tokens")
                if not stored:
                    stored = self._load().get_modelmeta().custom_metadata_map["tokens"].encode()
                    self._results().put("tokens", stored)
                self._tokens = [token.lower() for token in json.loads(stored)]
        return "".join(sorted({token for token in self._tokens if len(token) == 1} - set("| ")))

    def hear(
        self, root: Path, source: Source, start_s: float = 0.0, end_s: float | None = None
    ) -> Emissions:
        """Listen to a recording or a span of one; raise `AudioError` if it cannot be decoded."""
        cells = vars(self._local).setdefault("cells", Cells())
        return self._hear(lambda: _read(root, source, start_s, end_s, cells))

    def hear_samples(self, samples: NDArray[np.floating], rate_hz: int) -> Emissions:
        """Listen to samples of the shape [frames] or [frames, channels], with full scale at 1."""
        block = np.asarray(samples[:, None] if samples.ndim == 1 else samples, np.float32)
        return self._hear(lambda: iter([(_mono(block), rate_hz)] if len(block) else []))

    def _hear(self, blocks: Blocks) -> Emissions:
        letters = self.letters
        # Decoding twice costs little beside the model, and keeps no more than a block in memory.
        digest, rate_hz = blake3(), 0
        for block, rate_hz in blocks():  # noqa: B007
            digest.update(block.tobytes())
        key = f"{digest.hexdigest()}@{rate_hz}"
        with self._lock:
            stored = self._results().get(key)
            if stored is None and key in self._added:
                self._close_store()  # a store sees its own commits only once it is opened again
                stored = self._results().get(key)
        if stored is None:
            rows, before, after = [], 0, 0
            for window, kept in _windows(_resampled(blocks())):
                lead = _margin(window) if kept.start == 0 else 0
                after = _margin(window[::-1]) if kept.stop is None else 0
                padded = np.pad(window, (lead * _HOP, after * _HOP), "mean")
                stop = kept.stop and kept.stop + lead
                rows.append(self._run(padded, letters)[kept.start : stop].tobytes())
                before += lead
            stored = bytes([before, after]) + zlib.compress(b"".join(rows))
            with self._lock:
                self._results().put(key, stored)
                self._added.add(key)
        table = np.frombuffer(zlib.decompress(stored[2:]), np.uint8)
        table = table.reshape(-1, FIRST_LETTER + len(letters) + 1)
        return Emissions(letters, table[:, :-1], table[:, -1].view(np.int8), (stored[0], stored[1]))

    def _run(self, samples: Samples, letters: str) -> NDArray[np.uint8]:
        """Return a row for each frame: the costs, then the level."""
        centred = samples - samples.mean()
        scaled = centred / np.sqrt(centred.var() + 1e-12)
        logits = self._load().run(None, {"samples": scaled[:, None]})[0]
        columns = {"|": SPACE, " ": SPACE} | {c: FIRST_LETTER + at for at, c in enumerate(letters)}
        merged = np.full((len(logits), FIRST_LETTER + len(letters)), -np.inf, np.float32)
        for token, scores in zip(self._tokens, logits.T, strict=True):
            column = merged[:, columns.get(token, BLANK)]
            np.maximum(column, scores, out=column)
        costs = np.ceil((merged.max(axis=1, keepdims=True) - merged) / STEP_NATS).clip(0, 255)
        power = np.square(centred[: len(logits) * _HOP]).reshape(-1, _HOP).mean(axis=1)
        level_db = np.rint(10 * np.log10(power + 1e-12)).clip(max=127).astype(np.int8)
        return np.column_stack([costs.astype(np.uint8), level_db.view(np.uint8)])

    def _fetch(self) -> weights.Weights:
        if not self._weights:
            source, folder = replace(weights.WAV2VEC2, setting=MODEL_DIR_VARIABLE), self._model_dir
            if self.model != DEFAULT_MODEL:
                path = Path(self.model).expanduser().resolve()
                files = dict.fromkeys(source.files)
                source = weights.Source(
                    "listener", self.model, files, path.name, None, setting=MODEL_DIR_VARIABLE
                )
                folder = path.parent if path.is_dir() else folder
            self._weights = weights.fetch(source, folder)
        return self._weights

    @property
    def store_names(self) -> tuple[str, str]:
        """Where the cache has the results and the graph. The default model need not be at hand."""
        digests = list(weights.WAV2VEC2.files.values())
        if self.model != DEFAULT_MODEL:
            digests = [record.sha256 for record in self._fetch().records]
        name = f"{_VERSION}-{blake3(json.dumps(digests).encode()).hexdigest(8)}"
        return f"words-{name}", f"words-graph-{name}"

    def _results(self) -> Store:
        self._store = self._store or Store(self._cache, self.store_names[0])
        return self._store

    def _load(self) -> Any:
        with self._lock:
            if not self._session:
                import onnxruntime

                options = onnxruntime.SessionOptions()
                options.intra_op_num_threads = 1
                options.enable_mem_pattern = False  # it would keep a plan for every length
                self._session = onnxruntime.InferenceSession(
                    self._graph(), options, providers=["CPUExecutionProvider"]
                )
            return self._session

    def _graph(self) -> bytes:
        """Return the cached graph, or build it. The lock only spares others the same work."""
        name = self.store_names[1]
        with ExitStack() as stack:
            if folder := Store(self._cache, name).folder:
                with suppress(OSError):
                    stack.enter_context(locked(folder / "lock"))
                    for left_by_a_kill in folder.glob(".*.partial"):
                        left_by_a_kill.unlink()
            store = stack.enter_context(Store(self._cache, name))
            if graph := store.get("graph"):
                return graph
            from earmark_audit.words.graph import build_graph

            try:
                graph = build_graph(self._fetch().paths)
            except OSError as error:
                raise ModelUnavailableError(f"cannot read {self.model}: {error}") from error
            store.put("graph", graph)
            return graph


def _margin(samples: Samples) -> int:
    """Count the frames of silence to put first. The model drops a word that starts at once."""
    power = np.square(samples - samples.mean())
    return _MARGIN if power[: _MARGIN * _HOP].mean() > 10 ** (_QUIET_DB / 10) * power.mean() else 0


def _mono(block: Samples) -> Samples:
    """Average a pair, unless it cancels. Of an array or Ambisonics, take the first channel."""
    if block.shape[1] == 2:
        mean: Samples = block.mean(axis=1)
        if np.square(mean).mean() > 0.01 * np.square(block).mean():
            return mean
    return np.ascontiguousarray(block[:, 0])


def _read(
    root: Path, source: Source, start_s: float, end_s: float | None, cells: Cells
) -> Iterator[tuple[Samples, int]]:
    with decode(root, source, cells) as audio:
        if start_s <= 0 and end_s is None:
            yield from ((_mono(block), audio.rate_hz) for block in audio.blocks())
            return
        at = max(round(start_s * audio.rate_hz), 0)
        stop = 2**62 if end_s is None else round(end_s * audio.rate_hz)
        while len(block := audio.span(at, min(at + BLOCK_SAMPLES // audio.channels, stop))):
            yield _mono(block), audio.rate_hz
            at += len(block)


def _resampled(blocks: Iterator[tuple[Samples, int]]) -> Iterator[Samples]:
    if first := next(blocks, None):
        rate_hz = first[1]
        stream = soxr.ResampleStream(rate_hz, RATE_HZ, 1)
        for block, _ in chain([first], blocks):
            for at in range(0, len(block), rate_hz):
                yield stream.resample_chunk(block[at : at + rate_hz])
        yield stream.resample_chunk(np.empty(0, np.float32), last=True)


def _windows(blocks: Iterable[Samples]) -> Iterator[tuple[Samples, slice]]:
    """Yield overlapping windows, each with those of its frames that are not mere context."""
    held, first = np.empty(0, np.float32), 0
    for block in blocks:
        held = np.concatenate([held, block])
        while len(held) >= (first + _WINDOW + _SHORTEST_WINDOW) * _HOP:
            last = first + _WINDOW
            yield held[: (last + _CONTEXT) * _HOP], slice(first, last)
            held, first = held[(last - _CONTEXT) * _HOP :], _CONTEXT
    if len(held) >= _FIELD:
        yield held, slice(first, None)
