"""The one pass over a dataset's audio: hash each recording, and decode those not yet measured."""

import json
import multiprocessing
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    Executor,
    Future,
    ThreadPoolExecutor,
    wait,
)
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass, field, fields
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any, BinaryIO

import loky
import numpy as np
import soundfile
from blake3 import blake3
from numpy.typing import NDArray

from earmark_audit.clips import Source
from earmark_audit.duplicates import fingerprint
from earmark_audit.signals import decoding, meter
from earmark_audit.signals.decoding import (
    Audio,
    AudioError,
    Cells,
    UnreadableAudioError,
    UnsupportedAudioError,
    open_bytes,
)
from earmark_audit.signals.meter import Measurement, Meter
from earmark_audit.signals.store import Store, cache_folder
from earmark_manifests import audio_headers
from earmark_manifests.hashing import CHUNK_BYTES, digest_bytes
from earmark_manifests.progress import track

_BATCH_FILES = 64
_BATCH_BYTES = 4 << 20
_BYTES_WITHOUT_PROCESSES = 16 << 20  # decoded in about the time that processes take to start
_MAX_HASHING_THREADS = 8
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# Else glibc hands each block's scratch arrays back to the kernel, and faults them in again.
_KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(64 << 20)}
_COLUMNS = [column.name for column in fields(Measurement)]

_Result = tuple[Measurement, bytes]
"""A row and its fingerprint."""
_Digests = Mapping[Source, tuple[str, int]]


@dataclass
class Measured:
    """What the pass found."""

    rows: dict[Source, Measurement] = field(default_factory=dict)
    fingerprints: dict[str, NDArray[np.uint32]] = field(default_factory=dict)
    """By digest, for the recordings without a fault."""
    decoded: int = 0
    """How many recordings did not come from the cache."""
    notes: list[str] = field(default_factory=list)


def measure(
    root: Path,
    sources: Iterable[Source],
    *,
    cores: int | None = None,
    verified: _Digests | None = None,
) -> Measured:
    """Measure and fingerprint every recording. One that is broken gets a row with its fault.

    `cores` defaults to all that this process may use. With 1, no other process is started.
    `verified` has the BLAKE3 digest and size of recordings that were just hashed.
    """
    measured = Measured()
    for source, (row, peaks) in _pass(root, _groups(sources), cores, measured, verified or {}):
        measured.rows[source] = row
        if not row.fault:
            measured.fingerprints[row.digest] = np.frombuffer(peaks, "<u4")
    measured.rows = {source: measured.rows[source] for source in sorted(measured.rows, key=_order)}
    return measured


def measure_shard(
    root: Path, sources: Iterable[Source], index: int, count: int, *, cores: int | None = None
) -> Measured:
    """Fill the cache with shard `index` of `count`, from 0. Only `decoded` and `notes` are set."""
    if not 0 <= index < count:
        raise ValueError(f"there is no shard {index} among {count}; shards count from 0")
    measured = Measured()
    for _ in _pass(root, _groups(sources)[index::count], cores, measured, {}):
        pass
    return measured


@cache
def version() -> str:
    """Return a digest of the code that decides a measurement."""
    files = [module.__file__ for module in (audio_headers, decoding, meter, fingerprint)]
    code = b"".join(Path(str(file)).read_bytes() for file in [*files, __file__])
    return digest_bytes(code + soundfile.__libsndfile_version__.encode())[:16]


def _order(source: Source) -> tuple[object, ...]:
    return source.path, source.cell or (), source.byte_range or (), source.member


def _groups(sources: Iterable[Source]) -> list[list[Source]]:
    """Group what is best read in one go: the cells of one row group, and otherwise one source."""
    ordered = sorted(set(sources), key=_order)
    runs = groupby(
        ordered, lambda source: (source.path, source.cell[:2]) if source.cell else source
    )
    return [list(run) for _, run in runs]


def _batches(groups: Iterable[tuple[list[Source], int]], limit: int) -> Iterator[list[Source]]:
    """Join groups, each with its weight, until they weigh `limit`."""
    batch: list[Source] = []
    total = 0
    for group, weight in groups:
        batch += group
        total += weight
        if total >= limit:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def _pass(
    root: Path,
    groups: Sequence[list[Source]],
    cores: int | None,
    tally: Measured,
    verified: _Digests,
) -> Iterator[tuple[Source, _Result]]:
    cores = cores or loky.cpu_count()
    with (
        Store(cache_folder(root), f"signals-{version()}") as store,
        _Workers(root, cores) as workers,
        closing(_hashed(root, groups, cores, verified)) as hashed,
    ):

        def finished(backlog: int) -> Iterator[tuple[Source, _Result]]:
            for source, (row, peaks) in workers.results(backlog):
                tally.decoded += 1
                # Why a file does not open may depend on its name or on the moment.
                if row.rate_hz:
                    store.put(row.digest, _pack(row, peaks))
                yield source, (row, peaks)

        def results() -> Iterator[tuple[Source, _Result]]:
            for batch in hashed:
                sizes = {}
                for source, digest, size in batch:
                    if stored := store.get(digest):
                        yield source, _unpack(stored)
                    else:
                        sizes[source] = size
                weighed = [(group, sum(sizes[s] for s in group)) for group in _groups(sizes)]
                for part in _batches(weighed, _BATCH_BYTES):
                    workers.submit(part, sum(sizes[source] for source in part))
                    yield from finished(4 * cores)
            yield from finished(0)

        yield from track(results(), "Listening", sum(map(len, groups)))
    if not store.folder:
        tally.notes.append(
            "Measurements are not kept, since the cache would lie inside the dataset; "
            "set EARMARK_CACHE_DIR to a folder outside it."
        )
    elif store.error:
        tally.notes.append(
            f"Measurements could not be kept in {store.folder} ({store.error.strerror}); "
            "set EARMARK_CACHE_DIR to a folder that can be written."
        )


def _pack(row: Measurement, peaks: bytes) -> bytes:
    return json.dumps([getattr(row, name) for name in _COLUMNS]).encode() + b"\n" + peaks


def _unpack(stored: bytes) -> _Result:
    def frozen(value: Any) -> Any:
        return tuple(map(frozen, value)) if isinstance(value, list) else value

    row, _, peaks = stored.partition(b"\n")
    return Measurement(*frozen(json.loads(row))), peaks


def _digest(file: BinaryIO) -> str:
    digest = blake3()
    while chunk := file.read(CHUNK_BYTES):
        digest.update(chunk)
    return digest.hexdigest()


def _hash_batch(
    root: Path, batch: list[Source], verified: _Digests
) -> list[tuple[Source, str, int]]:
    cells, hashed = Cells(), []
    for source in batch:
        if source in verified:
            hashed.append((source, *verified[source]))
            continue
        try:
            with open_bytes(root, source, cells) as file:
                hashed.append((source, _digest(file), file.tell()))
        except AudioError:  # The attempt to decode it will say why.
            hashed.append((source, "", 0))
    return hashed


def _hashed(
    root: Path, groups: Sequence[list[Source]], cores: int, verified: _Digests
) -> Generator[list[tuple[Source, str, int]], None, None]:
    """Hash only a little ahead of the decoders, so that they find the bytes still in memory."""
    threads = min(cores, _MAX_HASHING_THREADS)
    pending: deque[Future[list[tuple[Source, str, int]]]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for batch in _batches(((group, len(group)) for group in groups), _BATCH_FILES):
            pending.append(pool.submit(_hash_batch, root, batch, verified))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _measure_one(root: Path, source: Source, cells: Cells) -> _Result:
    digest = ""
    try:
        with open_bytes(root, source, cells) as file:
            # Again, so that a file which was replaced meanwhile is not kept under the old digest.
            digest = _digest(file)
            with Audio(file, source.name) as audio:
                return _listen(audio, digest)
    except AudioError as error:
        return Measurement(digest, error.reason, isinstance(error, UnsupportedAudioError)), b""
    except Exception as error:  # One odd file in a million must not cost the hours before it.
        return Measurement(digest, f"could not be measured ({error!r}); report this", True), b""


def _listen(audio: Audio, digest: str) -> _Result:
    levels = Meter(audio.rate_hz, audio.channels, audio.encoding)
    printer = fingerprint.Fingerprinter(audio.rate_hz, audio.channels)
    try:
        for block in audio.blocks():
            levels.feed(block)
            printer.feed(block)
    except UnreadableAudioError:
        raise
    except AudioError as error:
        form = audio.container, audio.encoding, audio.rate_hz, audio.channels
        return Measurement(digest, error.reason, False, *form), b""
    return levels.result(digest, audio.container), printer.result().astype("<u4").tobytes()


def _measure_batch(root: Path, batch: list[Source]) -> list[_Result]:
    cells = Cells()
    return [_measure_one(root, source, cells) for source in batch]


class _Workers(AbstractContextManager["_Workers"]):
    """Decodes batches in a thread, and in processes once there is enough work to pay for them.

    loky's processes do not import `__main__`, so a script needs no guard. Nothing is decoded in
    the main thread, where libsndfile's callbacks would turn Ctrl-C into a short read.
    """

    def __init__(self, root: Path, cores: int) -> None:
        self._root = root
        self._cores = 1 if multiprocessing.current_process().daemon else cores
        self._bytes = 0
        self._thread = ThreadPoolExecutor(1)
        self._processes: Any = None
        self._pending: dict[Future[list[_Result]], list[Source]] = {}

    def submit(self, batch: list[Source], size: int) -> None:
        self._bytes += size
        pool: Executor = self._thread
        if self._cores > 1 and self._bytes > _BYTES_WITHOUT_PROCESSES:
            self._processes = self._processes or _processes(self._cores)
            pool = self._processes
        try:
            self._pending[pool.submit(_measure_batch, self._root, batch)] = batch
        except BrokenExecutor:
            self._processes = _processes(self._cores)
            self._pending[self._processes.submit(_measure_batch, self._root, batch)] = batch

    def results(self, backlog: int) -> Iterator[tuple[Source, _Result]]:
        """Yield what is finished, and wait until at most `backlog` batches are not."""
        while self._pending:
            timeout = None if len(self._pending) > backlog else 0
            done = wait(self._pending, timeout, FIRST_COMPLETED).done
            if not done:
                return
            for future in done:
                batch = self._pending.pop(future)
                if isinstance(future.exception(), BrokenExecutor):
                    yield from self._one_by_one(batch)
                else:
                    yield from zip(batch, future.result(), strict=True)

    def _one_by_one(self, batch: list[Source]) -> Iterator[tuple[Source, _Result]]:
        """A process died, and took all unfinished batches with it. Find the file that kills."""
        left = deque(batch)
        while left:
            with _processes(1) as pool:
                try:
                    while left:
                        result = pool.submit(_measure_batch, self._root, [left[0]]).result()[0]
                        yield left.popleft(), result
                except BrokenExecutor:
                    fault = "ended the process that decoded it: it is damaged, or memory ran out"
                    yield left.popleft(), (Measurement(fault=fault), b"")

    def __exit__(self, *_: object) -> None:
        if self._processes:
            self._processes.shutdown(kill_workers=bool(self._pending))
        self._thread.shutdown(cancel_futures=True)


def _processes(count: int) -> Any:
    return loky.ProcessPoolExecutor(count, env=_ONE_THREAD | _KEEP_MEMORY)
