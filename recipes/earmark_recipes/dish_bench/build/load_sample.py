"""Read one DiSH-Bench question: its model input, its audio and its gold answer.

    item = get_model_input(root, sample_id)
    waveforms = [read_audio(slot)[0] for slot in item["audio"]]
    answer = get_gold(root, sample_id)

This file stands alone, and needs soundfile only for audio. The first lookup in a table notes where
each of its rows starts; later ones read a single row. It is part of Earmark, under the MIT licence.
"""

import contextlib
import functools
import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

RATE_HZ = 16_000
CHANNELS = 4
MAX_ROW_BYTES = 2**20

_PARTS = ("", "extensions/kw_asr_v1/")
_SPLITS = ("test", "validation", "train")
# A list of what may reach a model, so that a field added to the rows later does not.
_INPUT_KEYS = (
    *("sample_id", "task_id", "scene_id", "view_id", "reference_robot_id", "setting"),
    *("query", "output_schema"),
)
_SLOT_KEYS = ("robot_id", "recording_id", "time_window_samples")
_LEADING_ID = re.compile(rb'\{\s*"sample_id"\s*:\s*"([\w.-]+)"')


def get_model_input(root: "str | os.PathLike[str]", sample_id: str) -> dict[str, Any]:
    """Return a question with its `prompt` and its `audio` slots, from public files alone.

    Each slot's `path` is absolute. Raises KeyError for an id that the release does not have.
    """
    folder = Path(root).absolute()
    part, split, row = _find(folder, sample_id)
    prompt = _field(folder / f"{part}public/{split}/prompts.jsonl", sample_id, "prompt")
    try:
        slots = [
            {key: slot[key] for key in _SLOT_KEYS} | {"path": _inside(folder, slot["path"])}
            for slot in row["audio"]
        ]
    except (KeyError, TypeError) as error:
        raise ValueError(f"{sample_id}: its audio slots are damaged ({error!r})") from error
    return {key: row[key] for key in _INPUT_KEYS if key in row} | {"prompt": prompt, "audio": slots}


def get_gold(root: "str | os.PathLike[str]", sample_id: str) -> Any:
    """Return the answer, in the form of the question's `output_schema`. Not for the model."""
    folder = Path(root).absolute()
    part, split, _ = _find(folder, sample_id)
    return _field(folder / f"{part}private/{split}/gold.jsonl", sample_id, "answer")


def read_audio(slot: Mapping[str, Any]) -> tuple[Any, int]:
    """Return a slot's window as float32 [samples, 4] in the order W, Y, Z, X, and the rate."""
    import soundfile

    path, (start, stop) = Path(slot["path"]), slot["time_window_samples"]
    with _open(path) as binary:
        try:
            with soundfile.SoundFile(binary) as sound:
                if (sound.channels, sound.samplerate) != (CHANNELS, RATE_HZ):
                    raise ValueError(
                        f"{path}: expected {CHANNELS} channels at {RATE_HZ} Hz, "
                        f"got {sound.channels} at {sound.samplerate}"
                    )
                if not 0 <= start < stop <= sound.frames:
                    raise ValueError(
                        f"{path}: the window [{start}, {stop}) is not within its "
                        f"{sound.frames} samples"
                    )
                sound.seek(start)
                return sound.read(stop - start, dtype="float32"), RATE_HZ
        except RuntimeError as error:
            raise ValueError(f"{path}: is not readable audio; download it again") from error


def _inside(root: Path, relative: object) -> str:
    """Judge the text alone, since the files of a Hub cache are links that lead elsewhere."""
    if (
        not isinstance(relative, str)
        or not relative.isprintable()
        or {"\\", ":"} & set(relative)
        or any(part.strip() in ("", "..") for part in relative.split("/"))
    ):
        raise ValueError(f"the path {relative!r} leaves the release")
    return str(root / relative)


def _open(path: Path) -> BinaryIO:
    if not path.is_file():
        raise FileNotFoundError(f"{path}: no such file; is the release fully downloaded?")
    file = path.open("rb")
    if file.read(23) == b"version https://git-lfs":
        file.close()
        raise ValueError(f"{path}: is a Git LFS pointer; run `git lfs pull`")
    file.seek(0)
    return file


def _find(root: Path, sample_id: str) -> tuple[str, str, dict[str, Any]]:
    tables = 0
    for split in _SPLITS:
        for part in _PARTS:
            path = root / f"{part}public/{split}/inputs.jsonl"
            if path.exists():
                tables += 1
                if (row := _row(path, sample_id)) is not None:
                    return part, split, row
    if not tables:
        raise FileNotFoundError(f"{root}: has no public/test/inputs.jsonl, so it is no release")
    raise KeyError(f"{sample_id!r} is no sample_id of {root}")


def _field(path: Path, sample_id: str, key: str) -> Any:
    row = _row(path, sample_id)
    if row is None or key not in row:
        raise ValueError(f"{path}: has no {key} for {sample_id}")
    return row[key]


def _row(path: Path, sample_id: str) -> "dict[str, Any] | None":
    with _open(path) as file:
        state = os.fstat(file.fileno())
        offset = _offsets(path, (state.st_ino, state.st_size, state.st_mtime_ns)).get(sample_id)
        if offset is None:
            return None
        file.seek(offset)
        row = _parse(file.readline(MAX_ROW_BYTES), f"{path}: the row of {sample_id}")
    if row["sample_id"] != sample_id:
        raise ValueError(f"{path}: changed while it was being read")
    return row


@functools.lru_cache(maxsize=36)  # every table of two releases
def _offsets(path: Path, version: tuple[int, ...]) -> dict[str, int]:
    """Return where each row starts. `version` is only part of the cache's key."""
    offsets: dict[str, int] = {}
    offset = 0
    with _open(path) as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_ROW_BYTES + 1), b""), 1):
            if len(line) > MAX_ROW_BYTES:
                raise ValueError(f"{path}:{number}: is over the limit of {MAX_ROW_BYTES:,} bytes")
            if not line.isspace():
                leading = _LEADING_ID.match(line)  # spares parsing every prompt
                name = (
                    leading[1].decode()
                    if leading
                    else _parse(line, f"{path}:{number}")["sample_id"]
                )
                if offsets.setdefault(name, offset) != offset:
                    raise ValueError(f"{path}:{number}: repeats the sample_id {name!r}")
            offset += len(line)
    return offsets


def _parse(line: bytes, where: str) -> dict[str, Any]:
    try:
        row = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{where}: is not valid JSON; download the file again") from error
    if not isinstance(row, dict) or not isinstance(row.get("sample_id"), str):
        raise ValueError(f"{where}: is not an object with a sample_id")
    return row


def _remove_own_bytecode() -> None:
    """importlib caches a module beside its source before running it. Leave a release as it was."""
    cached = globals().get("__cached__")
    if cached and Path(__file__).with_name("manifest.jsonl").exists():
        cache = Path(__file__).with_name("__pycache__")
        with contextlib.suppress(OSError):
            if not cache.is_symlink():
                (cache / Path(cached).name).unlink()
                cache.rmdir()


_remove_own_bytecode()
