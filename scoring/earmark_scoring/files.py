"""Bounded reads, whole-or-nothing writes, digests, and paths that stay inside a folder."""

import csv
import hashlib
import io
import json
import os
import secrets
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from types import SimpleNamespace

from earmark_manifests.readers import open_bytes
from earmark_schemas.errors import InputError

Content = bytes | Iterable[str]
"""A file's bytes, or its text piece by piece."""

_MAX_HEAD_BYTES = 64 * 2**20


def sha256(data: bytes) -> str:
    """Return the digest in hexadecimal."""
    return hashlib.sha256(data).hexdigest()


def sha256_file(path: Path) -> str:
    """Return the digest in hexadecimal, without holding the file in memory."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(2**20):
            digest.update(block)
    return digest.hexdigest()


def read_bytes(path: Path, max_bytes: int) -> bytes:
    """Read a whole file, unless it is over a limit."""
    with open_bytes(path, max_bytes) as file:
        return file.read()


def stays_inside(relative: str) -> bool:
    """Judge the text alone, since the files of a Hub cache are links that lead elsewhere.

    >>> stays_inside("audio/a.wav"), stays_inside("../a.wav"), stays_inside("/a.wav")
    (True, False, False)
    """
    return (
        relative.isprintable()
        and not {"\\", ":"} & set(relative)
        and all(part.strip() not in ("", "..") for part in relative.split("/"))
    )


def as_json(value: object) -> bytes:
    """Return the content of a JSON file."""
    return (json.dumps(value, indent=2, allow_nan=False) + "\n").encode()


def as_csv(
    header: Sequence[str], rows: Iterable[Iterable[object]], official: bool
) -> Iterator[str]:
    """Yield the lines of a table. It travels alone, so each row says if it is unofficial."""
    line = csv.writer(SimpleNamespace(write=str)).writerow  # returns what `write` returns
    yield line(header if official else [*header, "note"])
    for row in rows:
        yield line(row if official else [*row, "unofficial"])


def as_text(cell: object) -> object:
    """Keep a spreadsheet from running a cell as a formula.

    >>> as_text("=1+1"), as_text("one"), as_text(-1)
    ("'=1+1", 'one', -1)
    """
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula else cell


def text_of(content: Content) -> str:
    """Return a text file's content in one piece."""
    return content.decode() if isinstance(content, bytes) else "".join(content)


def with_note(name: str, content: Content, note: str, facts: Mapping[str, object]) -> Content:
    """Add a note to each row of a table, which travels alone; to a JSON file, `facts` too."""

    def joined(earlier: object) -> str:
        return f"{earlier}; {note}" if earlier else note

    suffix = Path(name).suffix
    if suffix not in (".csv", ".json", ".jsonl"):
        return content
    text = text_of(content)
    if suffix == ".csv":
        header, *rows = csv.reader(io.StringIO(text, newline=""))
        width = len(header) - 1 if header[-1] == "note" else len(header)
        noted = ([*row[:width], joined("".join(row[width:]))] for row in rows)
        return as_csv([*header[:width], "note"], noted, official=True)
    if suffix == ".jsonl":
        records = map(json.loads, filter(str.strip, text.split("\n")))
        return (json.dumps(row | {"note": joined(row.get("note"))}) + "\n" for row in records)
    record = json.loads(text)
    return as_json(record | {"note": note, **facts} if isinstance(record, dict) else record)


def write_together(
    folder: Path,
    contents: Mapping[str, Content],
    check: Callable[[Path, Path], None] = lambda old, new: None,
) -> None:
    """Write files so that the last one exists only beside whole copies of the others.

    `check` sees each file that is in the way, and its replacement, before any is replaced.
    """
    folder.mkdir(parents=True, exist_ok=True)
    scratch = {name: folder / f".{secrets.token_hex(8)}.partial" for name in contents}
    try:
        for name, content in contents.items():
            _write(scratch[name], content)
            if os.path.lexists(folder / name):
                check(folder / name, scratch[name])
        if len(contents) > 1:
            (folder / list(contents)[-1]).unlink(missing_ok=True)
        for name, path in scratch.items():
            (folder / name).parent.mkdir(exist_ok=True)
            path.replace(folder / name)
    finally:
        for path in scratch.values():
            path.unlink(missing_ok=True)


def write_results(folder: Path, contents: Mapping[str, Content], predictions: Path) -> None:
    """Write a score's files. They replace those of an earlier score, and nothing else."""

    def check(old: Path, new: Path) -> None:
        if old.resolve() == predictions.resolve():
            raise InputError("the results would replace it; choose another --output", predictions)
        if not old.is_file() or _form(old, old.suffix) != _form(new, old.suffix):
            problem = "is in the way, and this scorer did not write it"
            raise InputError(f"{problem}; move it, or choose another --output", old)

    write_together(folder, contents, check)


def remove_earlier(folder: Path, latest: Path, names: Iterable[str]) -> None:
    """Remove the files in `folder` that have the form of the results of those names in `latest`."""
    for name in names:
        old = folder / name
        if old.is_file() and _form(old, old.suffix) == _form(latest / name, old.suffix):
            old.unlink()
    if not folder.is_symlink() and not any(folder.iterdir()):
        folder.rmdir()


def _write(path: Path, content: Content) -> None:
    if isinstance(content, bytes):
        path.write_bytes(content)
        return
    # JSON can carry half of a surrogate pair, which UTF-8 cannot.
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        file.writelines(content)


def _form(path: Path, suffix: str) -> object:
    """Return what all versions of a result file share: its columns, or that it names a release."""
    with path.open("rb") as file:
        head = (file.read if suffix == ".json" else file.readline)(_MAX_HEAD_BYTES)
    if suffix not in (".json", ".jsonl"):
        return head.rstrip().removesuffix(b",note")
    try:
        record = json.loads(head)
    except (ValueError, RecursionError):
        return None
    match record:
        case {"official": _, "manifest_sha256": _} | {
            "official": _,
            "release": {"manifest_sha256": _},
        }:
            return "the metrics of any recipe"
        case dict():
            return [key for key in record if key not in ("note", "subset")]
    return None
