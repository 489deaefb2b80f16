"""The checks that a contract file declares. Only those are listed, so all of them can pass."""

import fnmatch
import posixpath
from collections.abc import Iterator, Sequence

from earmark_audit.common import check_disjoint
from earmark_audit.contracts import SPLIT_FIELD, Contract, TableTerms
from earmark_audit.foreign.folder import Folder
from earmark_audit.foreign.links import check_ids, check_references
from earmark_audit.foreign.rows import FILLED, ID, Form, Row, Table, as_text
from earmark_manifests.tree import path_fault
from earmark_schemas.errors import did_you_mean
from earmark_schemas.findings import Check

_MAX_COLUMNS_COMPARED = 200


def _are_keys(value: object) -> bool:
    return all(map(as_text, value)) if isinstance(value, list) else bool(as_text(value))


_KEYS = Form("a value, or a list of values", _are_keys)
_KEYS_OR_NONE = Form(_KEYS.name, lambda value: value in (None, "") or _are_keys(value))


def check_tables(contract: Contract, folder: Folder) -> dict[str, int]:
    """Return the counts of the contract's tables."""
    if not contract.tables:
        return {}
    folder.report.declare(["schema.layout", "schema.row"])
    tables = {name: _read(terms, folder) for name, terms in contract.tables.items()}
    for name, terms in contract.tables.items():
        table = tables[name]
        _check_fields(table, terms, folder.report["schema.row"])
        if terms.id:
            check_ids(_declared(folder, "link.id"), table, *terms.id)
        for field, reference in terms.references.items():
            target, key = contract.target_of(reference)
            _expect_column(tables[target], key, folder.report["schema.row"])
            check_references(_declared(folder, "link.reference"), table, field, tables[target], key)
        for field in terms.files:
            _check_files(table, terms, field, folder)
        for field in terms.split_keys:
            _check_split(table, terms, field, folder)
    counts = {name: len(table.rows) for name, table in tables.items()}
    for key in contract.count_keys:
        name, _, selection = key.partition(".")
        if name in tables and "." in selection:
            counts[key] = _count(tables[name], selection, folder.report["schema.row"])
    return counts


def _declared(folder: Folder, code: str) -> Check:
    folder.report.declare([code])
    return folder.report[code]


def _read(terms: TableTerms, folder: Folder) -> Table:
    if not terms.splits:
        return folder.table(*_matching(terms.path, folder))
    parts = {split: folder.table(*_matching(own, folder)) for split, own in terms.splits.items()}
    for split, part in parts.items():
        part.expect_forms(folder.report["schema.row"], {})
        for row in part.rows:
            stated = row.text(SPLIT_FIELD) or split
            message = f"its split is {stated}, but its file is of {split}"
            row.expect(_declared(folder, "split.label"), stated == split, message)
            row.values[SPLIT_FIELD] = split
    first, *others = parts.values()
    return sum(others, first)


def _matching(patterns: Sequence[str], folder: Folder) -> list[str]:
    """A pattern that matches nothing stays as it is, and is reported as a missing file."""
    paths: list[str] = []
    for pattern in patterns:
        matches = [] if pattern in folder.files else fnmatch.filter(folder.files, pattern)
        paths += matches or [pattern]
    return list(dict.fromkeys(paths))


def _check_fields(table: Table, terms: TableTerms, check: Check) -> None:
    forms = dict.fromkeys(terms.required, FILLED)
    for field in (*terms.references, *terms.files, *terms.split_keys):
        forms[field] = _KEYS_OR_NONE if field in terms.optional else _KEYS
    forms |= dict.fromkeys(filter(None, [*terms.id, terms.split]), ID)
    present = {name: form for name, form in forms.items() if _expect_column(table, name, check)}
    table.expect_forms(check, present)


def _expect_column(table: Table, field: str, check: Check) -> bool:
    """A misspelt field would otherwise pass by giving nothing to examine."""
    if not table.rows or table.has(field):
        return True
    nearest = did_you_mean(field, list(table.rows[0].values)[:_MAX_COLUMNS_COMPARED])
    return check.expect(False, table.path, f"no row fills the field '{field}'; {nearest}")


def _paths(table: Table, terms: TableTerms, field: str) -> Iterator[tuple[Row, str]]:
    for row in table.rows:
        start = posixpath.dirname(row.path) if terms.files_from == "table" else ""
        for path in row.texts(field):
            yield row, posixpath.normpath(posixpath.join(start, path))


def _check_files(table: Table, terms: TableTerms, field: str, folder: Folder) -> None:
    check = _declared(folder, "link.path")
    for row, path in _paths(table, terms, field):
        fault = path_fault(path) or "is not a file that the manifest lists"
        row.expect(check, path in folder.files, f"{field}: {path} {fault}")


def _check_split(table: Table, terms: TableTerms, field: str, folder: Folder) -> None:
    def members(keyed: Iterator[tuple[Row, str]]) -> Iterator[tuple[str, str, str]]:
        for row, key in keyed:
            if split := row.text(str(terms.split_field)):
                yield key, split, f"{', '.join(row.texts(field))} ({row.path}, {row.place})"

    if field in terms.files:
        paths = _paths(table, terms, field)
        keyed = ((row, folder.sha256(path)) for row, path in paths if path in folder.files)
        check_disjoint(_declared(folder, "split.content"), table.path, "content", members(keyed))
    else:
        keyed = ((row, key) for row in table.rows for key in row.texts(field))
        check_disjoint(_declared(folder, "split.key"), table.path, field, members(keyed))


def _count(table: Table, selection: str, check: Check) -> int:
    """Count the rows that FIELD.VALUE selects. Either may hold dots, so the rows decide."""
    cuts = [at for at, letter in enumerate(selection) if letter == "."]
    cut = next((at for at in reversed(cuts) if table.keys(selection[:at])), cuts[0])
    field, value = selection[:cut], selection[cut + 1 :]
    _expect_column(table, field, check)
    return sum(value in row.texts(field) for row in table.rows)
