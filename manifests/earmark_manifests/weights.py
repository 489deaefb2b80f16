"""Pretrained models: finding their files in a folder or on the Hub, and verifying their digests."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from earmark_manifests.hashing import sha256_file
from earmark_schemas.errors import InputError
from earmark_schemas.provenance import ModelRecord


class ModelUnavailableError(InputError):
    """A model cannot be had. The message is the remedy."""


@dataclass(frozen=True)
class Source:
    """Where a model comes from."""

    role: str
    name: str
    """The Hub repository."""
    files: Mapping[str, str | None]
    """Each path in the repository, and its SHA-256 where that is pinned."""
    folder: str
    """Where the files lie, by their last names, under the user's folder of models."""
    license: str | None
    revision: str | None = None
    setting: str = "speech.model_dir"
    """What messages call the setting that names the user's folder of models."""


@dataclass(frozen=True)
class Weights:
    """A model's verified files."""

    paths: Mapping[str, Path]
    """By the last part of each file's name."""
    records: list[ModelRecord]


WAV2VEC2 = Source(
    "aligner",
    "facebook/wav2vec2-base-960h",
    {
        "model.safetensors": "8aa76ab2243c81747a1f832954586bc566090c83a0ac167df6f31f0fa917d74a",
        "config.json": "d3ec255c063d9f95057b553b19c20135b259875834a4fe9deb218a6be25b4cf3",
        "vocab.json": "19727f8944fe6459fc3f240ae2c198395b740f6a029bd23e06656266b83bcf64",
    },
    "wav2vec2-base-960h",
    "apache-2.0",
    "22aad52d435eb6dbaf354bdad9b0da84ce7d6156",
)
MODEL_DIR = "speech.model_dir"
"""The role under which a build hands its folder of models to the audit."""
NO_LISTENER = (
    f"the model {WAV2VEC2.name} could not be had; connect to the Hub, or put "
    f"{', '.join(WAV2VEC2.files)} in DIR/{WAV2VEC2.folder} and set EARMARK_MODEL_DIR=DIR "
    f"(in a build, {MODEL_DIR}=DIR)"
)


def fetch(source: Source, model_dir: Path | None) -> Weights:
    """Take all of a model's files from the folder, if it has any, or else from the Hub."""
    paths = in_folder(source, model_dir) or {file: _from_hub(source, file) for file in source.files}
    return pin(source, paths)


def in_folder(source: Source, model_dir: Path | None) -> dict[str, Path] | None:
    """Return the model's files in the user's folder, or None if it has none of them."""
    if model_dir is None:
        return None
    if not model_dir.is_dir():
        raise ModelUnavailableError(
            f"no such folder; correct {source.setting} or remove it", model_dir
        )
    paths = {file: model_dir / source.folder / Path(file).name for file in source.files}
    missing = [path.name for path in paths.values() if not path.is_file()]
    if len(missing) == len(paths):
        return None
    if missing:
        raise ModelUnavailableError(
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
            raise ModelUnavailableError(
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


def unavailable(source: Source, error: Exception) -> ModelUnavailableError:
    """Return the error for a failed download, which says how to supply the files by hand."""
    names = ", ".join(Path(file).name for file in source.files)
    return ModelUnavailableError(
        f"cannot download {source.name} ({type(error).__name__}). Check the name and your "
        f"connection, or put {names} in {Path('DIR', source.folder)} and set {source.setting}=DIR"
    )


def _from_hub(source: Source, file: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import RevisionNotFoundError

    try:
        # The digest decides, so a pinned file may come from main if its revision is gone.
        for revision in (source.revision, None):
            cached = try_to_load_from_cache(source.name, file, revision=revision)
            if not isinstance(cached, str):
                continue
            if revision == source.revision or sha256_file(Path(cached)) == source.files[file]:
                return Path(cached)
        try:
            return Path(hf_hub_download(source.name, file, revision=source.revision))
        except RevisionNotFoundError:
            return Path(hf_hub_download(source.name, file))
    except Exception as error:  # the client's transports share no base class for their errors
        raise unavailable(source, error) from error
