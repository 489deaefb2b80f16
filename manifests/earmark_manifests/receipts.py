"""Receipts: what a stage took and made. The next stage checks one before it starts."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NoReturn

from earmark_manifests.manifest import digest_files
from earmark_manifests.tables import read_model, write_model
from earmark_schemas.base import Model
from earmark_schemas.errors import GateError, InputError, first_few


class Receipt(Model):
    stage: str
    inputs: dict[str, str]
    """The digest of each thing that the stage took over."""
    outputs: dict[str, str]
    """The digest of each file that it made, by path from the receipt's folder."""
    counts: dict[str, int]


def issue(
    path: Path,
    stage: str,
    inputs: Mapping[str, str],
    outputs: Mapping[str, str],
    counts: Mapping[str, int],
) -> None:
    receipt = Receipt(stage=stage, inputs=dict(inputs), outputs=dict(outputs), counts=dict(counts))
    write_model(path, receipt)


def read_receipt(path: Path) -> Receipt:
    try:
        return read_model(path, Receipt)
    except InputError as error:
        void(path, f"the receipt {error.reason}")


def honour(path: Path, only: Sequence[str] | None = None) -> Receipt:
    """Return a receipt whose outputs, or the named ones, are as it says; void any other."""
    receipt = read_receipt(path)
    promised = receipt.outputs if only is None else {n: receipt.outputs.get(n, "") for n in only}
    present = [name for name in promised if (path.parent / name).is_file()]
    require_same(path, promised, identify(path.parent, present))
    return receipt


def honour_all(paths: Sequence[Path]) -> list[Receipt]:
    """Void every damaged receipt before failing, so that one rerun is enough."""
    honoured, damage = [], []
    for path in paths:
        try:
            honoured.append(honour(path))
        except GateError as error:
            damage.append(str(error))
    if damage:
        raise GateError("\n".join(damage))
    return honoured


def require_same(path: Path, promised: Mapping[str, str], actual: Mapping[str, str]) -> None:
    damaged = sorted(n for n in {*promised, *actual} if promised.get(n) != actual.get(n))
    if damaged:
        void(path, f"{len(damaged)} of its files changed after it ended ({first_few(damaged)})")


def void(path: Path, reason: str) -> NoReturn:
    """Without its receipt, the stage runs again."""
    path.unlink(missing_ok=True)
    raise GateError(
        f"{path.parent}: a finished stage is damaged: {reason}. "
        "Run the same command again, and that stage will be rebuilt"
    )


def identify(folder: Path, names: Sequence[str]) -> dict[str, str]:
    digests = digest_files(folder, names, sha256=False)
    return {name: digest.blake3 for name, digest in zip(names, digests, strict=True)}
