"""A cache of small results that many machines can share, with no locks.

A writer only ever adds whole files, called packs, each under a new name:

    (checksum, value)...  (key prefix, offset, size)...  number of entries

The checksum covers the key and the value, so whatever is damaged reads as missing.
"""

import os
import secrets
import struct
import time
from contextlib import AbstractContextManager, suppress
from pathlib import Path

import numpy as np
from blake3 import blake3
from numpy.typing import NDArray
from platformdirs import user_cache_path

from earmark_manifests.files import write_bytes

COMMIT_S = 10.0
_COMMIT_BYTES = 32 << 20
_CHECKSUM_BYTES = 16
_ENTRY = np.dtype([("prefix", "<u8"), ("offset", "<u4"), ("size", "<u4")])
_COUNT = struct.Struct("<Q")


def cache_folder(*datasets: Path) -> Path | None:
    """Return EARMARK_CACHE_DIR, else the user's cache: the first that is outside the datasets."""
    for folder in (os.environ.get("EARMARK_CACHE_DIR"), user_cache_path("earmark")):
        if folder:
            resolved = Path(os.path.realpath(Path(folder).expanduser()))
            if not any((resolved / "audit").is_relative_to(root.resolve()) for root in datasets):
                return resolved
    return None


def _prefix(key: str) -> int:
    return int.from_bytes(blake3(key.encode()).digest(8))


def _checksum(key: str, value: bytes) -> bytes:
    return blake3(key.encode() + b"\0" + value).digest(_CHECKSUM_BYTES)


class Store(AbstractContextManager["Store"]):
    """Values by key, as they were when the store was opened. Use it from one thread.

    It never raises: what cannot be read is missing, and `error` says why it could not write.
    `name` should hold a version of the code that computes the values.
    """

    def __init__(self, cache: Path | None, name: str) -> None:
        self.folder = cache / "audit" / name if cache else None
        self.error: OSError | None = None
        self._new: dict[str, bytes] = {}
        self._new_bytes = 0
        self._committed = time.monotonic()
        self._packs: list[Path] = []
        self._open: tuple[int, int] | None = None
        with suppress(OSError):
            self._packs = sorted(self.folder.glob("*.pack")) if self.folder else []
        indexes = [_read_index(pack) for pack in self._packs]
        entries = np.concatenate([np.empty(0, _ENTRY), *indexes])
        order = np.argsort(entries["prefix"])
        self._entries = entries[order]
        self._prefixes = self._entries["prefix"].copy()
        self._pack_of = np.repeat(np.arange(len(indexes)), [len(i) for i in indexes] or 0)[order]

    def get(self, key: str) -> bytes | None:
        """Return the value stored under `key`, if there is an intact one."""
        prefix = np.uint64(_prefix(key))
        at = int(self._prefixes.searchsorted(prefix))
        while at < len(self._prefixes) and self._prefixes[at] == prefix:
            _, offset, size = self._entries[at].item()
            with suppress(OSError):
                data = os.pread(self._descriptor(int(self._pack_of[at])), size, offset)
                if data[:_CHECKSUM_BYTES] == _checksum(key, value := data[_CHECKSUM_BYTES:]):
                    return value
            at += 1
        return self._new.get(key)

    def put(self, key: str, value: bytes) -> None:
        """Add a value. What was added is written out every ten seconds, and at the end."""
        self._new[key] = value
        self._new_bytes += len(value)
        if self._new_bytes > _COMMIT_BYTES or time.monotonic() - self._committed > COMMIT_S:
            self.commit()

    def commit(self) -> None:
        """Write what was added since the last commit as one pack."""
        new, self._new, self._new_bytes = self._new, {}, 0
        self._committed = time.monotonic()
        if not new or not self.folder:
            return
        records = [_checksum(key, value) + value for key, value in new.items()]
        index = np.empty(len(new), _ENTRY)
        index["prefix"] = [_prefix(key) for key in new]
        index["size"] = [len(record) for record in records]
        index["offset"] = np.cumsum(index["size"]) - index["size"]
        pack = b"".join([*records, index.tobytes(), _COUNT.pack(len(new))])
        try:
            write_bytes(self.folder / f"{secrets.token_hex(12)}.pack", pack)
        except OSError as error:
            self.error = error

    def _descriptor(self, pack: int) -> int:
        if not self._open or self._open[0] != pack:
            self._close()
            self._open = pack, os.open(self._packs[pack], os.O_RDONLY)
        return self._open[1]

    def _close(self) -> None:
        if self._open:
            os.close(self._open[1])
            self._open = None

    def __exit__(self, *_: object) -> None:
        self._close()
        self.commit()


def _read_index(pack: Path) -> NDArray[np.void]:
    with suppress(OSError, struct.error, ValueError), pack.open("rb") as file:
        end = file.seek(-_COUNT.size, os.SEEK_END)
        size = _COUNT.unpack(file.read(_COUNT.size))[0] * _ENTRY.itemsize
        if size <= end:
            file.seek(end - size)
            index = np.frombuffer(file.read(size), _ENTRY)
            return index.compress(index["offset"].astype(np.int64) + index["size"] <= end - size)
    return np.empty(0, _ENTRY)
