"""Whole-or-nothing writes, and locks that end with their process."""

import fcntl
import json
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from earmark_schemas.errors import InputError

_MARKED_BYTES = 1 << 14


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def require_replaceable(path: Path, mark: bytes | None = None) -> None:
    """Refuse a path of Earmark's choosing where something lies that Earmark did not write.

    Earmark's own file has `mark` near its start or its end. With no mark, the path must be free.
    """
    if not os.path.lexists(path):
        return
    if mark and path.is_file():
        with path.open("rb") as file:
            start = file.read(_MARKED_BYTES)
            file.seek(max(path.stat().st_size - _MARKED_BYTES, 0))
            if mark in start or mark in file.read():
                return
    remedy = "move it, or work in another folder"
    raise InputError(f"was not written by Earmark, so it was left alone; {remedy}", path)


def write_bytes(path: Path, data: bytes) -> None:
    """Write a file whole or not at all."""
    with replacing(path) as scratch:
        scratch.write_bytes(data)


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 with the text's own line ends, whatever the locale."""
    write_bytes(path, text.encode())


def write_json(path: Path, value: object) -> None:
    """Write indented JSON. The same value always gives the same bytes."""
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def copy_file(source: Path, target: Path) -> None:
    """Copy a file's content, making the folders above the target."""
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)


def link_file(source: Path, target: Path) -> None:
    """Give a file a second name, or copy it where the file system has no hard links."""
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        target.hardlink_to(source)
    except OSError:
        shutil.copyfile(source, target)


def empty_folder(path: Path) -> None:
    """Make a folder of Earmark's own anew. Whatever it held is deleted."""
    if path.exists():
        shutil.rmtree(path)
    path.mkdir(parents=True)


@contextmanager
def locked(path: Path, *, wait: bool = True) -> Iterator[None]:
    """Hold an exclusive lock. Without `wait`, raise BlockingIOError if another process has it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield
    finally:
        os.close(descriptor)
