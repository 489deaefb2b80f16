"""The comparisons between rows, and between rows and files, that several layouts make."""

import re
from collections.abc import Collection, Iterable, Sequence

from earmark_audit.foreign.folder import Folder
from earmark_audit.foreign.rows import Row, Table, strings
from earmark_schemas.findings import Check

Verdict = tuple[object, str, str]
"""Whether a rule holds; and the path and the message for when it does not."""
_DIGEST = re.compile("(?:sha256:)?([0-9a-f]{64})")


def verdict(row: Row, holds: object, message: str) -> Verdict:
    return holds, row.path, "" if holds else f"{row.place}: {message}"


def check_convention(check: Check, verdicts: Iterable[Verdict], unnamed: str) -> bool:
    """Apply a rule that the description leaves open, if most of the snapshot itself keeps to it."""
    found = list(verdicts)
    if 2 * sum(bool(holds) for holds, _, _ in found) <= len(found):
        check.skip(f"the source description does not name {unnamed}")
        return False
    for holds, path, message in found:
        check.expect(holds, path, message)
    return True


def check_ids(check: Check, table: Table, *fields: str) -> None:
    if not table.offers(check, *fields):
        return
    first: dict[tuple[str | None, ...], Row] = {}
    for row in table.rows:
        key = tuple(map(row.text, fields))
        if None not in key:
            other = first.setdefault(key, row)
            name = ", ".join(map(str, key))
            row.expect(check, other is row, f"the id {name} is also in {other.path}, {other.place}")


def check_references(
    check: Check, table: Table, field: str, target: Table, target_field: str | None = None
) -> None:
    if table.offers(check, field) and target.offers(check, target_field or field):
        known = target.keys(target_field or field)
        for row in table.rows:
            for name in row.texts(field):
                row.expect(check, name in known, f"{field} {name} is not in {target.path}")


def check_same_ids(check: Check, first: Table, second: Table, field: str) -> None:
    check_references(check, first, field, second)
    check_references(check, second, field, first)


def check_agreement(check: Check, table: Table, key: str, fields: Sequence[str]) -> None:
    """Expect rows with the same key to have the same value in each field that they fill."""
    first: dict[tuple[str, str], tuple[Row, list[str]]] = {}
    for row in table.rows if table.offers(check, key) else ():
        name = row.text(key)
        for field in fields:
            if name and (value := sorted(row.texts(field))):
                other, expected = first.setdefault((name, field), (row, value))
                if other is not row:
                    message = f"{key} {name} has another {field} in {other.path}, {other.place}"
                    row.expect(check, value == expected, message)


def check_no_keys(check: Check, table: Table, keys: Collection[str]) -> None:
    for row in table.rows:
        leaked = [key for key in keys if row.values.get(key) not in (None, "", [], {})]
        row.expect(check, not leaked, f"is public, but holds {', '.join(leaked)}")


def digests_in(value: object) -> set[str]:
    """Return the SHA-256 digests that a value holds, under whatever keys."""
    return {found[1] for text in strings(value) if (found := _DIGEST.fullmatch(text.lower()))}


def check_stored_digests(check: Check, table: Table, folder: Folder, paths: Sequence[str]) -> None:
    """Expect each row to hold the SHA-256 of the file that it names, or else of one of `paths`."""
    every = {folder.sha256(path) for path in paths}
    by_name: dict[str, set[str]] = {}
    for path in paths:
        by_name.setdefault(path.rpartition("/")[2], set()).add(folder.sha256(path))
    verdicts = []
    for row in table.rows:
        names = {text.rpartition("/")[2] for text in strings(row.values)}
        named = [digest for name in by_name.keys() & names for digest in by_name[name]]
        holds = any(d in (named or every) for d in digests_in(row.values))
        verdicts.append(verdict(row, holds, "does not hold the SHA-256 of its audio"))
    check_convention(check, verdicts, f"the field of {table.path} that holds a SHA-256")
