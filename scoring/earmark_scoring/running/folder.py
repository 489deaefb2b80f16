"""A run's folder: run.json says whose it is, and replies.jsonl gets a line for each reply."""

import json
import os
import re
import threading
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from earmark_manifests.files import locked, require_replaceable, write_text
from earmark_manifests.readers import read_json
from earmark_schemas.errors import EarmarkError, InputError, printable
from earmark_scoring.running.questions import Reply

RECORD, REPLIES = "run.json", "replies.jsonl"
_FORMAT = "earmark_run"
_KEY_VARIABLE = re.compile("(KEY|TOKEN|SECRET|PASSWORD)$", re.IGNORECASE)
_JSON_STRING = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"')
_WORTH_SYNCING_S = 0.1


def without_keys(text: str) -> str:
    """Blank the environment's keys, which servers quote. A short or plain word is a stand-in."""
    keys = [os.environ[name].strip() for name in filter(_KEY_VARIABLE.search, os.environ)]
    for key in sorted(keys, key=len, reverse=True):  # one may hold another
        if len(key) >= 16 or (len(key) >= 8 and not key.isalpha()):
            for form in key, json.dumps(key)[1:-1], key.replace("/", r"\/"):
                text = text.replace(form, "[key]")
    return text


def _as_json(value: object) -> str:
    text = json.dumps(value)
    if without_keys(text) == text:
        return text
    return _JSON_STRING.sub(lambda found: without_keys(found[0]), text)  # numbers stay numbers


class Journal:
    """replies.jsonl. Only the places of its lines are held, since a reply may be speech."""

    def __init__(self, path: Path, file: BinaryIO) -> None:
        self._file, self._lock = file, threading.Lock()
        self._places: dict[tuple[str, int], tuple[int, int]] = {}
        self.failures: Counter[str] = Counter()
        """How often each item has been given up."""
        self._size = file.seek(0)
        for number, line in enumerate(file, 1):
            try:
                self._note(json.loads(line), len(line))
            except (ValueError, LookupError, TypeError, RecursionError) as error:
                if line.endswith(b"\n"):
                    remedy = "delete that line, and its question is asked again"
                    raise InputError(f"is damaged; {remedy}", path, number) from error
                file.truncate(self._size)  # a kill cut it short
            else:
                if not line.endswith(b"\n"):
                    self._size += os.write(file.fileno(), b"\n")
                    break

    def __len__(self) -> int:
        return len(self._places)

    def reply(self, item: str, step: int) -> Reply | None:
        """Return the reply that is kept for an item's first, second or later question."""
        if (item, step) not in self._places:
            return None
        row = json.loads(os.pread(self._file.fileno(), *self._places[item, step]))
        return Reply(*map(row.get, Reply._fields))

    def add(self, row: Mapping[str, Any]) -> None:
        """Append a reply, or a row with `error` for a question that was given up."""
        line = _as_json(row).encode() + b"\n"
        with self._lock:
            self._file.write(line)
            self._file.flush()
            self._note(row, len(line))
        if row["seconds"] > _WORTH_SYNCING_S:
            os.fsync(self._file.fileno())

    def _note(self, row: Mapping[str, Any], length: int) -> None:
        if "error" in row:
            self.failures[row["id"]] += 1
        elif isinstance(row["text"], str | None):
            self._places[row["id"], row["step"]] = length, self._size
        else:
            raise TypeError
        self._size += length


@contextmanager
def open_run(
    folder: Path, predictions: str, record: Mapping[str, Any], same_system: bool
) -> Iterator[Journal]:
    """Begin a run in a folder, or go on with the one there. `record` has `release` and `system`."""
    if folder.exists() and not folder.is_dir():
        raise InputError("--output must be a folder", folder)
    file = folder / RECORD
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(folder / ".lock", wait=False))
        except BlockingIOError:
            remedy = "wait for it, or choose another --output"
            raise EarmarkError(f"{folder}: another run is at work here; {remedy}") from None
        require_replaceable(file, f'"{_FORMAT}"'.encode())
        new = json.loads(_as_json({_FORMAT: 1, **record}))
        if not file.exists():
            for name in REPLIES, predictions, "items.jsonl", "metrics.json":
                require_replaceable(folder / name)
            write_text(file, json.dumps(new, indent=2) + "\n")
        journal = Journal(folder / REPLIES, stack.enter_context((folder / REPLIES).open("a+b")))
        # A folder without a reply is free, so a mistyped model can be corrected.
        if len(journal) or (folder / predictions).exists():
            new = _continued(file, new, same_system)
        write_text(file, json.dumps(new, indent=2) + "\n")
        yield journal


def _continued(file: Path, new: dict[str, Any], same_system: bool) -> dict[str, Any]:
    """Return the record to go on with, or refuse."""
    old = read_json(file)
    parts = ("release", "system")
    if not isinstance(old, dict) or not all(isinstance(old.get(p), dict) for p in parts):
        raise InputError("is damaged; choose another --output", file)
    for part in parts:
        for key in old[part] | new[part]:
            was, now = old[part].get(key), new[part].get(key)
            may_move = key in ("source_sha256", "url")
            if was != now and not (may_move and same_system):
                change = printable(f"{key} was {json.dumps(was)}, and is {json.dumps(now)}")
                remedy = ", or pass --same-system if its replies stay the same" if may_move else ""
                raise EarmarkError(
                    f"{file.parent}: holds a run with another {part} ({change}); "
                    f"choose another --output{remedy}"
                )
    if old["system"] == new["system"]:
        return old
    return new | {"earlier_systems": [*old.get("earlier_systems", ()), old["system"]]}
