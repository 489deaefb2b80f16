"""Receipts: what a stage took and made. The next stage checks one before it starts."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NoReturn

from earmark_manifests.manifest import digest_files
from earmark_manifests.tables import read_model, write_model
from earmark_manifests.tree import list_files
from earmark_schemas.base import Model
from earmark_schemas.errors import GateError, InputError, first_few


class Receipt(Model):
    stage: str
    inputs: dict[str, str]
    """The digest of each thing that the stage took over."""
    outputs: dict[str, str]
    """The digest of each file that it made, by path from the receipt's folder."""
    counts: dict[str, int]


def write_receipt(
    path: Path,
    stage: str,
    inputs: Mapping[str, str],
    outputs: Mapping[str, str],
    counts: Mapping[str, int],
) -> None:
    """Mark a stage as finished."""
    receipt = Receipt(stage=stage, inputs=dict(inputs), outputs=dict(outputs), counts=dict(counts))
    write_model(path, receipt)


def read_receipt(path: Path) -> Receipt:
    """Read a receipt, and invalidate one that is unreadable."""
    try:
        return read_model(path, Receipt)
    except InputError as error:
        invalidate(path, f"the receipt {error.reason}")


def validate(path: Path, only: Sequence[str] | None = None) -> Receipt:
    """Return a receipt whose outputs, or the named ones, are as it says; invalidate any other."""
    receipt = read_receipt(path)
    promised = receipt.outputs if only is None else {n: receipt.outputs.get(n, "") for n in only}
    present = [name for name in promised if (path.parent / name).is_file()]
    require_same(path, promised, file_digests(path.parent, present))
    return receipt


def validate_all(paths: Sequence[Path]) -> list[Receipt]:
    """Invalidate every damaged receipt before failing, so that one rerun is enough."""
    valid, damage = [], []
    for path in paths:
        try:
            valid.append(validate(path))
        except GateError as error:
            damage.append(str(error))
    if damage:
        raise GateError("\n".join(damage))
    return valid


def require_same(path: Path, promised: Mapping[str, str], actual: Mapping[str, str]) -> None:
    damaged = sorted(n for n in {*promised, *actual} if promised.get(n) != actual.get(n))
    if damaged:
        invalidate(
            path, f"{len(damaged)} of its files changed after it ended ({first_few(damaged)})"
        )


def invalidate(path: Path, reason: str) -> NoReturn:
    """Without its receipt, the stage runs again."""
    path.unlink(missing_ok=True)
    raise GateError(
        f"{path.parent}: a finished stage is damaged: {reason}. "
        "Run the same command again, and that stage will be rebuilt"
    )


def file_digests(folder: Path, names: Sequence[str]) -> dict[str, str]:
    """Return the BLAKE3 of each named file."""
    digests = digest_files(folder, names, sha256=False)
    return {name: digest.blake3 for name, digest in zip(names, digests, strict=True)}


def folder_digests(receipt: Path, name: str) -> dict[str, str]:
    """Return the BLAKE3 of each file in a folder beside a receipt, as the receipt lists them."""
    return file_digests(receipt.parent, [f"{name}/{p}" for p in list_files(receipt.parent / name)])
