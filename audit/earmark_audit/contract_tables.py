"""The checks that a contract file declares. Only those are listed, so all of them can pass."""

import fnmatch
import posixpath
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from earmark_audit.checks import check_disjoint, check_ids, check_paths, check_references
from earmark_audit.clips import Clip, Source
from earmark_audit.contents import Snapshot
from earmark_audit.contracts import SPLIT_FIELD, Contract, TableTerms
from earmark_audit.layouts import columns, is_audio
from earmark_audit.tables import FILLED, ID, Form, Record, Records, as_text
from earmark_schemas.errors import did_you_mean
from earmark_schemas.findings import Check

_MAX_COLUMNS_COMPARED = 200
Listen = Callable[[Sequence[Clip], Sequence[str], bool], Collection[str]]
"""Takes clips, their tables, and whether splits must differ; returns the files that leak."""
_ROW_CODES = ("link.path", "split.label", "split.key", "split.content")
"""They cannot pass on a table that was read only in part."""


def _are_keys(value: object) -> bool:
    return all(map(as_text, value)) if isinstance(value, list) else bool(as_text(value))


_KEYS = Form("a value, or a list of values", _are_keys)
_KEYS_OR_NONE = Form(_KEYS.name, lambda value: value in (None, "") or _are_keys(value))


def check_tables(
    contract: Contract, snapshot: Snapshot, listen: Listen | None = None
) -> dict[str, int]:
    """Return the counts of the contract's tables. `listen` checks the audio that they name."""
    if not contract.tables:
        return {}
    snapshot.report.declare(["schema.layout", "schema.row"])
    tables = {name: _read(terms, snapshot) for name, terms in contract.tables.items()}
    leaked = listen(*_named_audio(contract, tables, snapshot)) if listen else ()
    for name, terms in contract.tables.items():
        table = tables[name]
        _check_fields(table, terms, snapshot.report["schema.row"])
        if terms.id:
            check_ids(snapshot.report.declared("link.id"), table, *terms.id)
        for field, reference in terms.references.items():
            target, key = contract.target_of(reference)
            _expect_column(tables[target], key, snapshot.report["schema.row"])
            check_references(
                snapshot.report.declared("link.reference"), table, field, tables[target], key
            )
        for field in terms.files:
            check_paths(snapshot, _paths(table, terms, field))
        for field in terms.split_keys:
            _check_split(table, terms, field, snapshot, leaked)
    for table in tables.values():
        for code in _ROW_CODES if not table.whole else ():
            if code in snapshot.report.checks:
                table.offers(snapshot.report[code])
    counts = {name: len(table.rows) for name, table in tables.items()}
    for key in contract.count_keys:
        name, _, selection = key.partition(".")
        if name in tables and "." in selection:
            counts[key] = _count(tables[name], selection, snapshot.report["schema.row"])
    return counts


def _read(terms: TableTerms, snapshot: Snapshot) -> Records:
    if not terms.splits:
        return snapshot.read(*_matching(terms.path, snapshot))
    parts = {split: snapshot.read(*_matching(own, snapshot)) for split, own in terms.splits.items()}
    for split, part in parts.items():
        part.expect_forms(snapshot.report["schema.row"], {})
        for row in part.rows:
            stated = row.text(SPLIT_FIELD) or split
            message = f"its split is {stated}, but its file is of {split}"
            row.expect(snapshot.report.declared("split.label"), stated == split, message)
            row.values[SPLIT_FIELD] = split
    first, *others = parts.values()
    return sum(others, first)


def _matching(patterns: Sequence[str], snapshot: Snapshot) -> list[str]:
    """A pattern that matches nothing stays as it is, and is reported as a missing file."""
    paths: list[str] = []
    for pattern in patterns:
        matches = [] if pattern in snapshot.files else fnmatch.filter(snapshot.files, pattern)
        paths += matches or [pattern]
    return list(dict.fromkeys(paths))


def _check_fields(table: Records, terms: TableTerms, check: Check) -> None:
    forms = dict.fromkeys(terms.required, FILLED)
    for field in (*terms.references, *terms.files, *terms.split_keys):
        forms[field] = _KEYS_OR_NONE if field in terms.optional else _KEYS
    forms |= dict.fromkeys(filter(None, [*terms.id, terms.split]), ID)
    present = {name: form for name, form in forms.items() if _expect_column(table, name, check)}
    table.expect_forms(check, present)


def _expect_column(table: Records, field: str, check: Check) -> bool:
    """A misspelt field would otherwise pass by giving nothing to examine."""
    if not table.rows or table.has(field):
        return True
    nearest = did_you_mean(field, list(table.rows[0].values)[:_MAX_COLUMNS_COMPARED])
    return check.expect(False, table.path, f"no row fills the field '{field}'; {nearest}")


def _paths(table: Records, terms: TableTerms, field: str) -> Iterator[tuple[Record, str]]:
    for row in table.rows:
        start = posixpath.dirname(row.path) if terms.files_from == "table" else ""
        for path in row.texts(field):
            yield row, posixpath.normpath(posixpath.join(start, path))


def _named_audio(
    contract: Contract, tables: Mapping[str, Records], snapshot: Snapshot
) -> tuple[list[Clip], list[str], bool]:
    """Return a clip for each audio file and split, their tables, and whether splits must differ."""
    fields = [(name, terms, f) for name, terms in contract.tables.items() for f in terms.files]
    disjoint = any(field in terms.split_keys for _, terms, field in fields)
    clips: dict[tuple[str, str | None], Clip] = {}
    for name, terms, field in fields:
        rows = tables[name].rows
        roles = columns.choose(list(rows[0].values) if rows else [], {}, {})
        roles = {role: name for role, name in roles.items() if name not in terms.split_keys}
        # Audio that the contract lets splits share, such as noise, must not fail with the rest.
        split_field = terms.split_field if field in terms.split_keys or not disjoint else None
        for row, path in _paths(tables[name], terms, field):
            if path not in snapshot.files or not is_audio(path):
                continue
            split = (split_field and row.text(split_field)) or None
            clip = Clip(path, Source(path), split=split, table=row.path, line=row.line)
            if len(terms.files) > 1 or len(row.texts(field)) > 1:
                clip = replace(clip, group=f"{row.path}:{row.line}")  # such as clean and noisy
            elif (path, split) not in clips:  # Several rows may each be about a part of the file.
                text, speaker, label = (
                    row.text(roles[role]) if role in roles else None
                    for role in ("text", "speaker", "label")
                )
                clip = replace(clip, text=text, speaker=speaker, label=label)
            clips[path, split] = clip
    named = list(clips.values())
    return named, list(dict.fromkeys(clip.table for clip in named)), disjoint


def _check_split(
    table: Records, terms: TableTerms, field: str, snapshot: Snapshot, leaked: Collection[str]
) -> None:
    def members(keyed: Iterator[tuple[Record, str]]) -> Iterator[tuple[str, str, str]]:
        for row, key in keyed:
            if split := row.text(str(terms.split_field)):
                yield key, split, f"{', '.join(row.texts(field))} ({row.path}, {row.place})"

    if field in terms.files:
        paths = ((row, path) for row, path in _paths(table, terms, field) if path not in leaked)
        keyed = ((row, str(snapshot.sha256(path))) for row, path in paths if path in snapshot.files)
        check_disjoint(
            snapshot.report.declared("split.content"), table.path, "content", members(keyed)
        )
    else:
        keyed = ((row, key) for row in table.rows for key in row.texts(field))
        check_disjoint(snapshot.report.declared("split.key"), table.path, field, members(keyed))


def _count(table: Records, selection: str, check: Check) -> int:
    """Count the rows that FIELD.VALUE selects. Either may hold dots, so the rows decide."""
    cuts = [at for at, letter in enumerate(selection) if letter == "."]
    cut = next((at for at in reversed(cuts) if table.keys(selection[:at])), cuts[0])
    field, value = selection[:cut], selection[cut + 1 :]
    _expect_column(table, field, check)
    return sum(value in row.texts(field) for row in table.rows)
