"""Stream JSON objects from a file, one a line or in an array, each with its line number."""

import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from .console import InputError

MAX_ROW_CHARS = 32 * 2**20
CHUNK_CHARS = 2**20

_PLAIN = json.JSONDecoder()
# Files that were joined have a byte order mark in the middle; DOS tools end one with Ctrl-Z.
_GAP = re.compile(r"[\s,\ufeff\x1a]*")
_NOT_UTF8 = re.compile("[\0\udc80-\udcff]")
_OTHER_FORMATS = {
    b"version https://git-lfs": "is a Git LFS pointer; run `git lfs pull`",
    b"\x1f\x8b": "is compressed; unpack it",
    b"PK\x03\x04": "is a ZIP archive or a spreadsheet; save the rows as JSON Lines",
    b"PAR1": "is Parquet; save the rows as JSON Lines",
}


def read_rows(path: Path, decoder: json.JSONDecoder = _PLAIN) -> Iterator[tuple[int, Any]]:
    """Yield each object and the line where it starts. Memory holds a chunk, never the file."""
    if not path.exists() or path.is_dir():
        raise InputError(
            f"{path}: {'is a folder, not a file' if path.exists() else 'no such file'}"
        )
    with path.open("rb") as binary:
        head = binary.peek(32)
        for mark, remedy in _OTHER_FORMATS.items():
            if head.startswith(mark):
                raise InputError(f"{path}: {remedy}")
        encoding = json.detect_encoding(head[:4])
        try:
            with io.TextIOWrapper(binary, encoding, "surrogateescape") as text:
                yield from _Scanner(path, text, decoder).rows()
        except UnicodeError as error:
            raise InputError(f"{path}: is damaged {encoding} text; save it as UTF-8") from error


class _Scanner:
    def __init__(self, path: Path, file: TextIO, decoder: json.JSONDecoder) -> None:
        self._path, self._file, self._decoder = path, file, decoder
        self._text, self._at, self._line = "", 0, 1

    def rows(self) -> Iterator[tuple[int, Any]]:
        array_line = 0
        while next_char := self._skip_gap():
            if next_char == "{":
                yield self._line, self._decode()
            elif next_char == ("]" if array_line else "["):
                array_line = 0 if array_line else self._line
                self._at += 1
            else:
                found = self._text[self._at : self._at + 40].partition("\n")[0]
                raise self._error(f"expected a JSON object, one a line, and found {found!r}")
        if array_line:
            raise self._error(f"the array from line {array_line} never closes; is the file cut?")

    def _skip_gap(self) -> str:
        if self._text.startswith("\n{", self._at):  # nearly every gap
            self._at, self._line = self._at + 1, self._line + 1
            return "{"
        while True:
            if gap := _GAP.match(self._text, self._at):
                self._move_to(gap.end())
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def _decode(self) -> Any:
        while True:
            try:
                row, end = self._decoder.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                # The chunk may end inside the row, but no token goes on past the end of a line.
                if self._text.find("\n", error.pos) >= 0 or not self._read_more():
                    raise self._error(
                        f"this row is not valid JSON ({error.msg.removesuffix(' at')}); "
                        "is it cut short, or not written by a JSON library?"
                    ) from error
            except RecursionError as error:
                raise self._error("this row is nested too deeply") from error
            except ValueError as error:
                raise self._error(f"this row cannot be read ({error})") from error
            else:
                self._move_to(end)
                return row

    def _move_to(self, end: int) -> None:
        self._line += self._text.count("\n", self._at, end)
        self._at = end

    def _read_more(self) -> bool:
        rest = self._text[self._at :]
        if len(rest) >= MAX_ROW_CHARS:
            raise self._error(f"this row is longer than the limit of {MAX_ROW_CHARS:,} characters")
        # Doubling keeps the work on a long row linear.
        more = self._file.read(min(max(CHUNK_CHARS, len(rest)), MAX_ROW_CHARS - len(rest)))
        self._text, self._at = rest + more, 0
        if (not more.isascii() or "\0" in more) and (bad := _NOT_UTF8.search(self._text)):
            self._move_to(bad.start())
            raise self._error("is not UTF-8 text; save the file as UTF-8")
        return bool(more)

    def _error(self, message: str) -> InputError:
        return InputError(f"{self._path}:{self._line}: {message}")
