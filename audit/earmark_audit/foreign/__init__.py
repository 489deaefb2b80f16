"""The audit of folders that Earmark did not build.

What a source description promises is an error to break; our own conventions only warn; and a check
that needs a field which the description does not name is skipped.
"""

from collections.abc import Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Protocol, cast

from earmark_audit.contracts import (
    PUBLISHED,
    PUBLISHED_NOTE,
    check_contract,
    load_contract,
    read_contract,
)
from earmark_audit.foreign.declared import check_tables
from earmark_audit.foreign.folder import Folder, open_sealed, open_snapshot
from earmark_audit.foreign.layouts import recognise
from earmark_schemas.findings import Report
from earmark_schemas.recipe import find_recipe


class ForeignAudit(Protocol):
    """The module `earmark_audit.foreign.<recipe>`."""

    CODES: Sequence[str]
    HOUSE_RULES: Sequence[str]
    """Codes that only warn."""
    UNNAMED: Mapping[str, str]
    """Codes that cannot run, and what the description would have to name for each."""

    def check(self, folder: Folder) -> Mapping[str, int]:
        """Run every check. Return what could be counted, zeros included."""


def audit_foreign(report: Report, contract: str | Path | None) -> None:
    own = read_contract(Path(contract)) if contract and contract != PUBLISHED else None
    if own and own.tables and not own.recipe:
        check_contract(own, check_tables(own, open_sealed(report)), report)
        report.notes.append("Checked against the contract alone, which derives no label.")
        return

    layout = recognise(report.root)
    expected = load_contract(contract, layout.recipe, layout.edition) if contract else None
    folder = open_snapshot(report)
    recipe = cast(ForeignAudit, import_module(f"{find_recipe(layout.recipe).checker}.foreign"))
    report.declare(["schema.layout", "schema.row", *recipe.CODES])
    report.declare(recipe.HOUSE_RULES, "warning")
    for code, needed in {**recipe.UNNAMED, "count.summary": "the keys of a summary"}.items():
        report.declare([code])
        report[code].skip(f"the source description does not name {needed}")
    counts = recipe.check(folder)
    report.notes.append(
        f"This has the layout of {layout.title}, and Earmark did not build it: it was checked "
        "against the source description alone."
    )
    if expected:
        counts = {**counts, **check_tables(expected, folder)}
        check_contract(expected, counts, report, countable=counts)
    if contract == PUBLISHED:
        report.notes.append(PUBLISHED_NOTE)
