"""Pretrained models: finding their files, verifying their digests, and running torch repeatably."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from earmark_manifests.hashing import sha256_file
from earmark_schemas.errors import InputError
from earmark_schemas.provenance import ModelRecord


@dataclass(frozen=True)
class Source:
    """Where a model comes from."""

    role: str
    name: str
    """The Hub repository."""
    files: Mapping[str, str | None]
    """Each path in the repository, and its SHA-256 where that is pinned."""
    folder: str
    """Where the files lie, by their last names, under `speech.model_dir`."""
    license: str | None
    revision: str | None = None


@dataclass(frozen=True)
class Weights:
    paths: Mapping[str, Path]
    """By the last part of each file's name."""
    records: list[ModelRecord]


def fetch(source: Source, model_dir: Path | None) -> Weights:
    """Take all of a model's files from the folder, if it has any, or else from the Hub."""
    paths = in_folder(source, model_dir) or {file: _from_hub(source, file) for file in source.files}
    return pin(source, paths)


def in_folder(source: Source, model_dir: Path | None) -> dict[str, Path] | None:
    """Return the model's files in the user's folder, or None if it has none of them."""
    if model_dir is None:
        return None
    if not model_dir.is_dir():
        raise InputError("no such folder; correct speech.model_dir or remove it", model_dir)
    paths = {file: model_dir / source.folder / Path(file).name for file in source.files}
    missing = [path.name for path in paths.values() if not path.is_file()]
    if len(missing) == len(paths):
        return None
    if missing:
        raise InputError(
            f"holds only a part of {source.name}; add {', '.join(missing)}",
            model_dir / source.folder,
        )
    return paths


def pin(source: Source, paths: Mapping[str, Path]) -> Weights:
    """Hash the files. Their records are the same wherever they were found."""
    records = []
    for file, path in paths.items():
        found, pinned = sha256_file(path), source.files.get(file)
        if pinned and found != pinned:
            raise InputError(
                f"expected SHA-256 {pinned}, got {found}, so this is not the pinned file of "
                f"{source.name}; delete {path.resolve()} and fetch it again",
                path,
            )
        records.append(
            ModelRecord(
                role=source.role,
                name=f"{source.name}/{Path(file).name}",
                revision=source.revision,
                sha256=found,
                license=source.license,
            )
        )
    return Weights({Path(file).name: path for file, path in paths.items()}, records)


def unavailable(source: Source, error: Exception) -> InputError:
    """Return the error for a failed download, which says how to supply the files by hand."""
    names = ", ".join(Path(file).name for file in source.files)
    return InputError(
        f"cannot download {source.name} ({type(error).__name__}). Check the name and your "
        f"connection, or put {names} in {Path('DIR', source.folder)} and set speech.model_dir=DIR"
    )


def _from_hub(source: Source, file: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import EntryNotFoundError, RevisionNotFoundError

    # The digest decides, so a pinned file may come from the main branch if its revision is gone.
    for revision in (source.revision, None):
        cached = try_to_load_from_cache(source.name, file, revision=revision)
        if not isinstance(cached, str):
            continue
        if revision == source.revision or sha256_file(Path(cached)) == source.files[file]:
            return Path(cached)
    try:
        try:
            return Path(hf_hub_download(source.name, file, revision=source.revision))
        except RevisionNotFoundError:
            return Path(hf_hub_download(source.name, file))
    except (EntryNotFoundError, OSError) as error:
        raise unavailable(source, error) from error


@contextmanager
def repeatable(seed: int = 0) -> Iterator[None]:
    """Run on one thread, since more would add partial sums in an order that varies."""
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.random.fork_rng(devices=[]), torch.inference_mode():
            torch.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(threads)


def require_device(device: str) -> None:
    """Raise InputError if torch cannot use the device."""
    import torch

    try:
        torch.empty(1, device=device)
    except (AssertionError, RuntimeError) as error:  # a build without CUDA asserts
        raise InputError(f"torch cannot use speech.device={device} here; set it to cpu") from error
