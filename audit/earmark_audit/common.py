"""The checks that every release gets, and the comparisons that several recipes make."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping
from itertools import zip_longest

from pydantic import BaseModel

from earmark_audit.release import Release
from earmark_manifests.documents import read_card_header
from earmark_manifests.tables import read_model
from earmark_schemas.errors import InputError, first_few
from earmark_schemas.findings import Check, Report
from earmark_schemas.provenance import Summary

CODES = ("count.summary", "bytes.code", "link.card")


def check_summary(release: Release, counts: Mapping[str, int], report: Report) -> None:
    check = report["count.summary"]
    with check.reading("summary.json"):
        stated = read_model(release.file("summary.json"), Summary).counts
        for key in sorted({*stated, *counts}):
            expected, got = stated.get(key, 0), counts.get(key, 0)
            check.expect(expected == got, "summary.json", f"{key}: says {expected}, found {got}")


def check_shipped_code(release: Release, report: Report) -> None:
    """Compare with the provenance, not with the installed copy, which may be of another version."""
    recorded = release.provenance.code
    for path in sorted({*recorded, *(path for path in release.files if path.endswith(".py"))}):
        entry = release.files.get(path)
        same = entry is not None and entry.blake3 == recorded.get(path)
        report["bytes.code"].expect(same, path, "is not the code that the provenance records")


def check_card(release: Release, report: Report) -> None:
    check = report["link.card"]
    with check.reading("README.md"):
        match read_card_header(release.file("README.md")):
            case {"license": license, "configs": [_, *_] as configs}:
                recorded = release.provenance.license
                check.expect(license == recorded, "README.md", f"the licence is not {recorded}")
            case _:
                raise InputError("its header has no `license` or no `configs`")
        for config in configs:
            for path in _data_files(config):
                check.expect(path in release.files, "README.md", f"no such data file: {path}")


def _data_files(config: object) -> list[str]:
    match config:
        case {"data_files": [_, *_] as files} if all(isinstance(file, dict) for file in files):
            return [str(file.get("path")) for file in files]
    raise InputError("one of its `configs` lists no data files")


def check_unique(check: Check, path: str, ids: Iterable[str]) -> None:
    for name, times in Counter(ids).items():
        check.expect(times == 1, path, f"the id {name} is used {times} times")


def check_disjoint(
    check: Check, path: str, what: str, members: Iterable[tuple[Hashable, str, str]]
) -> None:
    """Take (key, split, id) triples, and expect each key in one split."""
    holders: dict[Hashable, dict[str, str]] = defaultdict(dict)
    for key, split, name in members:
        holders[key].setdefault(split, name)
    for splits in holders.values():
        places = first_few(f"{name} in {split}" for split, name in splits.items())
        check.expect(len(splits) == 1, path, f"the same {what} is in several splits: {places}")


def check_same_rows(
    check: Check, path: str, got: Iterable[BaseModel], expected: Iterable[BaseModel], origin: str
) -> None:
    """Expect a second copy of a table to equal the first."""
    own = due = 0
    differences = []
    for row, original in zip_longest(got, expected):
        own, due = own + (row is not None), due + (original is not None)
        if row and original and row != original and (fields := differing_fields(row, original)):
            differences.append(f"row {own} differs from {origin} in {first_few(fields)}")
    # After a lost row all others differ too, which would tell nothing more.
    if check.expect(own == due, path, f"has {own:,} rows where {origin} gives {due:,}"):
        check.examined += own - len(differences)
        for difference in differences:
            check.expect(False, path, difference)


def differing_fields(row: BaseModel, original: BaseModel) -> list[str]:
    return [name for name, value in row if value != getattr(original, name)]
