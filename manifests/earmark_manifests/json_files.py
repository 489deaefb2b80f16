"""JSON and JSON Lines: one way to write them, and readers that name the faulty line."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from earmark_manifests.files import write_text
from earmark_manifests.text import read_lines, read_text
from earmark_schemas.errors import InputError

MAX_JSON_BYTES = 64 << 20
MAX_JSON_LINES_BYTES = 1 << 30


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False) + "\n")


def read_json(path: Path) -> Any:
    return parse_json(read_text(path, MAX_JSON_BYTES), path, 1)


def read_json_lines(path: Path) -> Iterator[tuple[int, Any]]:
    """Yield each line's number and value, passing over blank lines."""
    for number, line in read_lines(path, MAX_JSON_LINES_BYTES):
        yield number, parse_json(line, path, number)


def parse_json(text: str, path: Path, first_line: int) -> Any:
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise InputError(f"is not valid JSON: {error.msg}", path, line) from error
    except RecursionError as error:
        raise InputError("is nested too deeply to be a record", path, first_line) from error
    except ValueError as error:
        raise InputError(f"is not valid JSON: {error}", path, first_line) from error


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Readers disagree on which of two equal keys counts, so an audit can accept neither."""
    record = dict(pairs)
    if len(record) < len(pairs):
        raise ValueError("an object has the same key twice")
    return record


_DECODER = json.JSONDecoder(object_pairs_hook=_unique_keys)
