"""Digests. BLAKE3 is the identity of content; SHA-256 is for the formats that ask for it."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

from blake3 import blake3

CHUNK_BYTES = 1 << 20


@dataclass(frozen=True, slots=True)
class FileDigest:
    bytes: int
    blake3: str
    sha256: str | None = None


def digest_file(path: Path, *, sha256: bool = False) -> FileDigest:
    """Hash a file in one read, in constant memory."""
    identity = blake3()
    second = hashlib.sha256() if sha256 else None
    size = 0
    with path.open("rb", buffering=0) as file:
        while chunk := file.read(CHUNK_BYTES):
            size += len(chunk)
            identity.update(chunk)
            if second:
                second.update(chunk)
    return FileDigest(size, identity.hexdigest(), second.hexdigest() if second else None)


def sha256_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest_bytes(data: bytes) -> str:
    return blake3(data).hexdigest()


def digest_of(*parts: object) -> str:
    """Hash JSON values, whatever the order of their keys."""
    text = json.dumps(parts, sort_keys=True, separators=(",", ":"), allow_nan=False)
    return digest_bytes(text.encode())


def derive_seed(*parts: object) -> int:
    """Return a 63-bit seed that depends on the parts alone, such as (seed, item id)."""
    return int(digest_of(*parts)[:16], 16) >> 1
