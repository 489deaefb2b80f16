"""Finished takes on disk, shared by parallel jobs.

An entry is one file: a digest of its key and of the rest, a line of JSON, and the samples.
"""

import json
from collections.abc import Callable
from dataclasses import astuple
from pathlib import Path

import numpy as np

from earmark_builders.speech.takes import Take, Word
from earmark_manifests.files import locked, write_bytes
from earmark_manifests.hashing import digest_bytes


class TakeCache:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def get(self, key: str, make: Callable[[], Take]) -> Take:
        """Return the take. If it is missing or damaged, one process makes it while others wait."""
        path = self._folder / key[:2] / f"{key}.take"
        if take := _read(path, key):
            return take
        with locked(path.with_suffix(".lock")):
            if take := _read(path, key):
                return take
            body = _encode(make())
            write_bytes(path, _seal(key, body) + b"\n" + body)
        return _decode(body)


def _seal(key: str, body: bytes) -> bytes:
    return digest_bytes(key.encode() + body).encode()


def _read(path: Path, key: str) -> Take | None:
    try:
        seal, _, body = path.read_bytes().partition(b"\n")
    except FileNotFoundError:
        return None
    return _decode(body) if seal == _seal(key, body) else None


def _encode(take: Take) -> bytes:
    header = [take.rate_hz, [astuple(word) for word in take.words], take.retries, take.supplied]
    return json.dumps(header).encode() + b"\n" + take.pcm.astype("<i2").tobytes()


def _decode(body: bytes) -> Take:
    header, _, samples = body.partition(b"\n")
    rate_hz, words, retries, supplied = json.loads(header)
    pcm = np.frombuffer(samples, "<i2").astype(np.int16)
    return Take(pcm, rate_hz, tuple(Word(*word) for word in words), retries, supplied)
