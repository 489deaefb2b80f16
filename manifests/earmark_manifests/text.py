"""Text files as people save them: any usual encoding, any line ends."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from earmark_schemas.errors import InputError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_text(path: Path, max_bytes: int) -> str:
    """Return the file's text with "\\n" line ends and no byte order mark."""
    with _opened(path, max_bytes) as file:
        return _without_nul(file.read(), path)


def read_lines(path: Path, max_bytes: int) -> Iterator[tuple[int, str]]:
    """Yield the number and text of each line that is not blank, holding one at a time."""
    with _opened(path, max_bytes) as file:
        for number, line in enumerate(file, 1):
            if not line.isspace():
                yield number, _without_nul(line.removesuffix("\n"), path)


@contextmanager
def _opened(path: Path, max_bytes: int) -> Iterator[TextIO]:
    if not path.is_file():
        raise InputError("is not a file" if path.exists() else "no such file", path)
    if path.stat().st_size > max_bytes:
        raise InputError(f"is larger than the limit of {max_bytes:,} bytes", path)
    try:
        with path.open("rb") as file:
            start = file.peek(4)
            encoding = next((name for mark, name in _MARKS if start.startswith(mark)), "utf-8")
            file.read(len(codecs.BOM_UTF8) * start.startswith(codecs.BOM_UTF8))
            with io.TextIOWrapper(file, encoding) as text:
                try:
                    yield text
                except UnicodeDecodeError as error:
                    # The decoder was given only the bytes that were read last.
                    before = file.tell() - len(error.object) + error.start
                    file.seek(0)
                    line = file.read(before).count(b"\n") + 1
                    raise InputError("is not UTF-8 text; save it as UTF-8", path, line) from error
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror})", path) from error


def _without_nul(text: str, path: Path) -> str:
    if "\0" in text:
        raise InputError("holds NUL bytes, so it is not UTF-8 text; save it as UTF-8", path)
    return text
