"""Text files as people save them: any usual encoding, any line ends."""

import codecs
from pathlib import Path

from schemas.errors import InputError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_text(path: Path, max_bytes: int) -> str:
    """Return the file's text with "\\n" line ends and no byte order mark."""
    if not path.is_file():
        raise InputError("is not a file" if path.exists() else "no such file", path)
    if path.stat().st_size > max_bytes:
        raise InputError(f"is larger than the limit of {max_bytes:,} bytes", path)
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror})", path) from error
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), "utf-8-sig")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError("is not UTF-8 text; save it as UTF-8", path, line) from error
    if "\0" in text:
        raise InputError("holds NUL bytes, so it is not UTF-8 text; save it as UTF-8", path)
    return text.replace("\r\n", "\n").replace("\r", "\n")
