"""Bounded reads, whole-or-nothing writes, digests, and paths that stay inside a folder."""

import codecs
import hashlib
import secrets
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TextIO

from .console import InputError

Writer = Callable[[TextIO], object]
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def sha256_file(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(2**20):
            digest.update(block)
    return digest.hexdigest()


def read_bytes(path: Path, max_bytes: int) -> bytes:
    try:
        if not path.is_file():
            raise InputError(f"{path}: {'is not a file' if path.exists() else 'no such file'}")
        if path.stat().st_size > max_bytes:
            raise InputError(f"{path}: is larger than the limit of {max_bytes:,} bytes")
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror})") from error
    if data.startswith(b"version https://git-lfs"):
        raise InputError(f"{path}: is a Git LFS pointer; run `git lfs pull`")
    return data


def read_text(path: Path, max_bytes: int) -> str:
    """Return the file's text with "\\n" line ends and no byte order mark."""
    data = read_bytes(path, max_bytes)
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), "utf-8-sig")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}:{line}: is not UTF-8 text; save it as UTF-8") from error
    if "\0" in text:
        raise InputError(f"{path}: holds NUL bytes, so it is not UTF-8 text; save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def write_together(folder: Path, contents: Mapping[str, bytes | Writer]) -> None:
    """Write files so that the last one exists only beside whole copies of the others."""
    folder.mkdir(parents=True, exist_ok=True)
    scratch = {name: folder / f".{secrets.token_hex(8)}.partial" for name in contents}
    try:
        for name, content in contents.items():
            _write(scratch[name], content)
        if len(contents) > 1:
            (folder / list(contents)[-1]).unlink(missing_ok=True)
        for name, path in scratch.items():
            path.replace(folder / name)
    finally:
        for path in scratch.values():
            path.unlink(missing_ok=True)


def _write(path: Path, content: bytes | Writer) -> None:
    if isinstance(content, bytes):
        path.write_bytes(content)
        return
    # JSON can carry half of a surrogate pair, which UTF-8 cannot.
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        content(file)


def stays_inside(relative: str) -> bool:
    """Judge the text alone, since the files of a Hub cache are links that lead elsewhere."""
    return (
        relative.isprintable()
        and not {"\\", ":"} & set(relative)
        and all(part.strip() not in ("", "..") for part in relative.split("/"))
    )
