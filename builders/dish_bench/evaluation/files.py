"""Digests, whole-or-nothing writes, and paths that stay inside a folder."""

import hashlib
import secrets
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TextIO

Writer = Callable[[TextIO], object]


def sha256(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(2**20):
            digest.update(block)
    return digest.hexdigest()


def write_together(folder: Path, writers: Mapping[str, Writer]) -> None:
    """Write files so that the last one exists only beside whole copies of the others."""
    folder.mkdir(parents=True, exist_ok=True)
    scratch = {name: folder / f".{secrets.token_hex(8)}.partial" for name in writers}
    try:
        for name, write in writers.items():
            # JSON can carry half of a surrogate pair, which UTF-8 cannot.
            with scratch[name].open(
                "w", encoding="utf-8", errors="backslashreplace", newline=""
            ) as file:
                write(file)
        if len(writers) > 1:
            (folder / list(writers)[-1]).unlink(missing_ok=True)
        for name, path in scratch.items():
            path.replace(folder / name)
    finally:
        for path in scratch.values():
            path.unlink(missing_ok=True)


def stays_inside(relative: str) -> bool:
    """Judge the text alone, since the files of a Hub cache are links that lead elsewhere."""
    return (
        relative.isprintable()
        and not {"\\", ":"} & set(relative)
        and all(part.strip() not in ("", "..") for part in relative.split("/"))
    )
