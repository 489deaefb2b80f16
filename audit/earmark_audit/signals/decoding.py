"""Decodes a recording in blocks, wherever it lies, and says clearly why it cannot."""

import io
import os
import stat
import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO

import numpy as np
import soundfile
from numpy.typing import NDArray

from earmark_audit.clips import Source
from earmark_manifests import audio_headers as headers
from earmark_manifests.audio_headers import AGAIN
from earmark_schemas.errors import InputError

Samples = NDArray[np.float32]
BLOCK_SAMPLES = 1 << 19
"""Of all channels together, so that memory does not grow with their number."""
MAX_RATE_HZ = 10_000_000
_MAX_AMPLITUDE = 1e12  # float files may hold integer values; past this, squares overflow
_SYSTEM_ERROR = 2  # libsndfile's SF_ERR_SYSTEM
_CELLS_A_BATCH = 8


class AudioError(InputError):
    """A recording is broken."""


class UnsupportedAudioError(AudioError):
    """A recording may well be sound, but Earmark cannot decode it."""


class UnreadableAudioError(AudioError):
    """The bytes could not be had, which says nothing of them and may pass."""


class _Window(io.RawIOBase):
    """A range of a file, as a file."""

    def __init__(self, file: BinaryIO, offset: int, size: int) -> None:
        self._file, self._offset, self._size, self._at = file, offset, size, 0
        self.error: OSError | None = None

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._at = max((0, self._at, self._size)[whence] + offset, 0)
        return self._at

    def readinto(self, buffer: Any) -> int:
        count = min(len(buffer), self._size - self._at)
        if count <= 0:
            return 0
        try:
            data = os.pread(self._file.fileno(), count, self._offset + self._at)
        except OSError as error:  # It cannot be raised through libsndfile.
            self.error = error
            return 0
        buffer[: len(data)] = data
        self._at += len(data)
        return len(data)


class _Cell(io.BytesIO):
    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        # A damaged header can send libsndfile before the start.
        return super().seek(max(offset, 0) if whence == os.SEEK_SET else offset, whence)


class Cells:
    """Reads audio from Parquet a few rows at a time. Cells asked for in order are read once."""

    def __init__(self) -> None:
        self._group: tuple[Path, str, int] | None = None
        self._batches: Iterator[Any] = iter(())
        self._batch: Any = ()
        self._first = 0

    def read(self, path: Path, column: str, group: int, row: int) -> bytes:
        """Return the bytes in one cell: a binary value, or a struct with the field `bytes`."""
        import pyarrow as pa
        import pyarrow.parquet as pq

        try:
            if self._group != (path, column, group) or row < self._first:
                table = pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False)
                self._batches = table.iter_batches(
                    _CELLS_A_BATCH, row_groups=[group], columns=[column], use_threads=False
                )
                self._group, self._batch, self._first = (path, column, group), (), 0
            while row >= self._first + len(self._batch):
                self._first += len(self._batch)
                self._batch = next(self._batches).column(0)
            value = self._batch[row - self._first].as_py()
        except (pa.ArrowException, OSError, StopIteration, IndexError) as error:
            self._group = None
            reason = str(error).partition("\n")[0] or "the row is missing"
            raise UnreadableAudioError(f"cannot be read from its table ({reason})") from error
        data = value.get("bytes") if isinstance(value, dict) else value
        return data if isinstance(data, bytes) else b""


@contextmanager
def open_bytes(root: Path, source: Source, cells: Cells | None = None) -> Iterator[BinaryIO]:
    """Open the encoded bytes of a recording. Any failure names the source."""
    path = root / source.path
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise UnreadableAudioError("is not a regular file")
        if source.cell:
            yield _Cell((cells or Cells()).read(path, *source.cell))
            return
        with path.open("rb", buffering=0) as file:
            if not source.byte_range:
                yield file
                return
            if sum(source.byte_range) > status.st_size:
                raise UnreadableAudioError(f"lies past the end of its archive; {AGAIN}")
            window: Any = _Window(file, *source.byte_range)
            try:
                yield window
            finally:
                if window.error:
                    raise window.error
    except OSError as error:
        reason = f"cannot be read: {error.strerror or error}"
        raise UnreadableAudioError(reason, source.name) from error
    except AudioError as error:
        raise type(error)(error.reason, source.name) from error


class _Quiet(AbstractContextManager[None]):
    """Shuts stderr while any thread is in libmpg123, which prints remarks on ordinary files."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._inside = 0
        self._restore = ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            # Where stderr was closed at start, its number may be some other file's by now.
            if not self._inside and sys.__stderr__:
                saved = os.dup(2)
                self._restore.callback(os.close, saved)
                self._restore.callback(os.dup2, saved, 2)
                with Path(os.devnull).open("wb") as nowhere:
                    os.dup2(nowhere.fileno(), 2)
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._restore.close()


_QUIET = _Quiet()


class Audio(AbstractContextManager["Audio"]):
    """An open recording. `container` and `encoding` are libsndfile's names, as FLAC and PCM_16."""

    def __init__(self, file: BinaryIO, name: str) -> None:
        size = file.seek(0, os.SEEK_END)
        if not size:
            raise AudioError(f"is empty; {AGAIN}")
        head = headers.skip_tag(file)
        self._named_mp3 = name.lower().endswith(".mp3")
        mpeg = self._named_mp3 or headers.is_mp3(head) or head[20:22] == b"\x55\0"
        self._quiet = _QUIET if mpeg else nullcontext()
        self._cut = headers.cut_off(file, head, size)
        self._sound = self._open(file, head, PurePosixPath(name).suffix.lower())
        self.rate_hz: int = self._sound.samplerate
        self.channels: int = self._sound.channels
        self.container: str = self._sound.format
        self.encoding: str = self._sound.subtype
        guessed = self.container == "MP3" and not headers.mp3_states_length(head)
        known = self._sound.frames != headers.UNKNOWN_FRAMES and not guessed
        self.stated_frames: int | None = self._sound.frames if known else None
        self._at = 0

    def _open(self, file: BinaryIO, head: bytes, suffix: str) -> headers.Stream:
        file.seek(0)
        handle: Any = file
        if isinstance(file, io.FileIO):
            # Only by its name does libsndfile find an MP3 whose first frame comes after padding.
            # It closes a descriptor that it cannot decode, so it gets its own.
            handle = os.fsencode(file.name) if self._named_mp3 else os.dup(file.fileno())
        try:
            with self._quiet:
                sound = headers.Stream(handle)
        except soundfile.LibsndfileError as error:
            codec = headers.other_codec(head)
            if not codec and suffix in (".raw", ".pcm"):
                codec = "audio without a header"
            if codec:
                raise UnsupportedAudioError(
                    f"is {codec}, which libsndfile cannot decode; convert it to FLAC to check it"
                ) from error
            unknown = "is not audio, or its header is damaged"
            reason = headers.not_audio(head) or self._cut or f"{unknown}; {AGAIN}"
            raise AudioError(reason) from error
        if sound.samplerate > MAX_RATE_HZ:
            sound.close()
            raise AudioError(f"states a rate of {sound.samplerate:,} Hz; {AGAIN}")
        return sound

    def __exit__(self, *_: object) -> None:
        self._sound.close()

    def _read(self, frames: int) -> Samples:
        if self.stated_frames is not None:
            frames = min(frames, self.stated_frames - self._at)
        try:
            with self._quiet:
                block: Samples = self._sound.read(frames, dtype="float32", always_2d=True)
        except soundfile.LibsndfileError as error:
            if error.code == _SYSTEM_ERROR:
                raise UnreadableAudioError("cannot be read: the file system failed") from error
            stated = self.stated_frames
            of = f" within the {stated / self.rate_hz:,.2f} s that it states" if stated else ""
            cause = error.error_string.removeprefix("Error : ").rstrip(".")
            raise AudioError(f"is cut off or damaged{of} ({cause}); {AGAIN}") from error
        if self.encoding in ("FLOAT", "DOUBLE") and not (np.abs(block) < _MAX_AMPLITUDE).all():
            first = int(np.argmin(np.abs(block) < _MAX_AMPLITUDE))
            value, at_s = block.flat[first], (self._at + first // self.channels) / self.rate_hz
            what = "NaN" if np.isnan(value) else "infinity" if np.isinf(value) else f"{value:.3g}"
            raise AudioError(f"holds {what} at {at_s:.3f} s; mend the program that wrote it")
        self._at += len(block)
        return block

    def blocks(self) -> Iterator[Samples]:
        """Yield all the samples, as [frames, channels]; raise AudioError if any are missing."""
        if self._cut:
            raise AudioError(self._cut)
        while len(block := self._read(BLOCK_SAMPLES // self.channels)):
            yield block
            if self._at == self.stated_frames:
                return
        # Some MP3 encoders count the Xing frame, which holds no sound.
        slack = (1152 if self.rate_hz >= 32_000 else 576) if self.container == "MP3" else 0
        if self._at + slack < (self.stated_frames or 0):
            raise AudioError(
                f"holds {self._at:,} samples where its header states {self.stated_frames:,}; "
                f"it was cut off: {AGAIN}"
            )
        if not self._at:
            raise AudioError(f"has no samples, or a header that was never finished; {AGAIN}")

    def span(self, start: int, stop: int | None) -> Samples:
        """Return the frames from `start` to `stop`, or those of them that there are."""
        if self.stated_frames is not None:
            start = min(start, self.stated_frames)
            # Some codecs cannot seek. They, and files of unknown length, are read from the top.
            with suppress(soundfile.LibsndfileError), self._quiet:
                self._at = self._sound.seek(start) if start != self._at else start
        step = BLOCK_SAMPLES // self.channels
        while self._at < start and len(self._read(min(step, start - self._at))):
            pass
        parts = [np.empty((0, self.channels), np.float32)]
        while stop is None or self._at < stop:
            parts.append(self._read(step if stop is None else min(step, stop - self._at)))
            if not len(parts[-1]):
                break
        return np.concatenate(parts)


@contextmanager
def decode(root: Path, source: Source, cells: Cells | None = None) -> Iterator[Audio]:
    """Open a recording, or raise AudioError. Pass one `Cells` to read many cells of a table."""
    with open_bytes(root, source, cells) as file, Audio(file, source.name) as audio:
        yield audio


def read_span(
    root: Path,
    source: Source,
    start_s: float = 0.0,
    end_s: float | None = None,
    cells: Cells | None = None,
) -> tuple[Samples, int]:
    """Return part of a recording as [frames, channels], and its rate; less if it ends sooner."""
    with decode(root, source, cells) as audio:
        stop = None if end_s is None else round(end_s * audio.rate_hz)
        return audio.span(max(round(start_s * audio.rate_hz), 0), stop), audio.rate_hz
