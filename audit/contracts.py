"""Contracts: the counts that a release is expected to have."""

from collections.abc import Mapping
from pathlib import Path

from pydantic import Field

from audit.findings import Report
from manifests.documents import read_document
from schemas.base import Model
from schemas.errors import InputError

PUBLISHED = Path(__file__).with_name("published")


class Contract(Model):
    recipe: str | None = None
    counts: dict[str, int] = Field(min_length=1)
    """By the keys of summary.json. An absent count is zero."""
    one_of: tuple[dict[str, int], ...] = ()
    """Sets of further counts, of which one must hold."""


def load_contract(name: str | Path, recipe: str) -> Contract:
    path = PUBLISHED / f"{recipe}.yaml" if name == "published" else Path(name)
    contract = read_document(path).validate(Contract)
    if contract.recipe not in (None, recipe):
        raise InputError(f"is a contract for {contract.recipe}, but the release is {recipe}", path)
    return contract


def check_contract(contract: Contract, counts: Mapping[str, int], report: Report) -> None:
    def misses(expected: Mapping[str, int]) -> int:
        return sum(counts.get(key, 0) != value for key, value in expected.items())

    nearest: dict[str, int] = min(contract.one_of, key=misses, default={})
    for key, expected in (contract.counts | nearest).items():
        got = counts.get(key, 0)
        message = f"{key}: the contract expects {expected:,}, found {got:,}"
        report["count.contract"].expect(got == expected, "", message)
