"""A folder under audit, ours or not: its files, rows and audio, opened only by way of its list."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

from pydantic import BaseModel

from earmark_audit.authorship import PROVENANCE
from earmark_audit.snapshot import (
    NO_LIST,
    Comparison,
    check_bytes,
    check_bytes_if_listed,
    files_without_listing,
)
from earmark_audit.tables import Record, Records, Table
from earmark_manifests.hashing import sha256_file
from earmark_manifests.listings import (
    Listing,
    UnknownFieldsError,
    find_listing,
)
from earmark_manifests.manifest import Entry
from earmark_manifests.readers import MAX_ROWS, read_json, read_table
from earmark_manifests.tables import numbered_values, parse_row, read_model
from earmark_manifests.tree import links_out, list_files, path_fault
from earmark_manifests.wav import Audio, read_audio
from earmark_schemas.errors import InputError
from earmark_schemas.findings import Check, Report
from earmark_schemas.provenance import Provenance

M = TypeVar("M", bound=BaseModel)
T = TypeVar("T")
OnMalformed = Callable[[int, Any], None]
"""Takes a line's number and its value."""

BUILD = Table(PROVENANCE, Provenance)
"""For the `needs` of a rule that reads how a release was built."""


@dataclass
class Snapshot:
    """What a rule examines. Whatever cannot be read is a finding, and the audit goes on."""

    report: Report
    files: dict[str, str | None]
    """Every path that may be opened, with its SHA-256 where that is known yet."""
    entries: Mapping[str, Entry] = field(default_factory=dict)
    """The manifest's rows, if Earmark wrote it."""
    built: Provenance | None = None
    """None if Earmark did not build the folder."""
    inputs: Mapping[str, Path] = field(default_factory=dict)
    """Where the builder's own inputs lie, by role, for checks of what is not in the release."""
    unread: list[str] = field(default_factory=list)
    """The files that could not be read in full."""
    _kept: dict[object, Any] = field(default_factory=dict, repr=False)

    @property
    def root(self) -> Path:
        return self.report.root

    @property
    def is_foreign(self) -> bool:
        """Whether somebody else built it, so that only its source description is known."""
        return self.built is None

    @property
    def provenance(self) -> Provenance:
        if self.built is None:
            raise InputError("was not built by Earmark, so it has no provenance", self.root)
        return self.built

    def once(self, derive: Callable[["Snapshot"], T]) -> T:
        """Return `derive(self)`, which runs only for the first rule that asks."""
        return self._keep(derive, lambda: derive(self))

    def skip_undescribed(self, code: str, needed: str) -> None:
        """List a code as skipped, for want of what the source description does not name."""
        self.report.declared(code).skip(f"the source description does not name {needed}")

    def file(self, path: str) -> Path:
        """Return where a listed file lies. Call it within `reading`."""
        if path not in self.files:
            raise InputError("is not a file of this release", path)
        return self.root / path

    def under(self, prefix: str, *suffixes: str) -> list[str]:
        """Return the paths with a prefix, and with one of the suffixes in any letter case."""
        endings = suffixes or ("",)
        return [p for p in self.files if p.startswith(prefix) and p.lower().endswith(endings)]

    def sha256(self, path: str) -> str | None:
        """Return a file's digest, or None if there is no such file."""
        if path in self.files and not self.files[path]:
            self.files[path] = sha256_file(self.root / path)
        return self.files.get(path)

    def expect_file(self, path: str) -> bool:
        """Return whether a file of the layout is there. If not, that is a finding."""
        message = "is missing, though it belongs to this layout"
        return self.report.declared("schema.layout").expect(path in self.files, path, message)

    @contextmanager
    def reading(self, path: str, code: str) -> Iterator[Check]:
        """Turn an `InputError` into a finding under `code`, and note the file as unread."""
        check = self.report.declared(code)
        with check.reading(path):
            try:
                yield check
            except InputError:
                self.unread.append(path)
                raise

    def settings(self, model: type[M]) -> M | None:
        """Return the recorded config, or None after a finding."""

        def parse() -> M | None:
            with self.reading(PROVENANCE, "schema.provenance"):
                return parse_row(model, self.provenance.config, PROVENANCE)
            return None

        return self._keep(model, parse)

    def model(self, path: str, model: type[M], code: str = "schema.row") -> M | None:
        """Return a JSON file as a typed record, or None after a finding."""
        with self.reading(path, code):
            return read_model(self.file(path), model)
        return None

    def document(self, path: str, code: str = "schema.row") -> Any:
        """Return a JSON file's value, of any form, or None after a finding."""
        if self.expect_file(path):
            with self.reading(path, code):
                return read_json(self.file(path))
        return None

    def audio(
        self, path: str, channels: int | None = None, rate_hz: int | None = None
    ) -> Audio | None:
        """Return audio of the stated form, or None after a finding. Ours is also PCM 16."""
        with self.reading(path, "schema.audio"):
            audio = read_audio(self.file(path))
            got = audio.channels, audio.rate_hz, audio.subtype
            wanted = channels or got[0], rate_hz or got[1], got[2] if self.is_foreign else "PCM_16"
            if got != wanted:
                form = "{} channel(s) at {} Hz in {}"
                raise InputError(f"expected {form.format(*wanted)}, got {form.format(*got)}")
            if not len(audio.samples):
                raise InputError("holds no samples")
            return audio
        return None

    def rows(self, table: Table[M]) -> list[M]:
        """Return the well-formed rows. Other people's have only the described fields."""
        return self._keep(table, lambda: self._load(table))[0]

    def records(self, table: Table[Any]) -> Records:
        """Return the same table for access by field name, with the place of each row."""
        return self._keep(table, lambda: self._load(table))[1]

    def each(self, table: Table[Any]) -> Iterator[Record]:
        """Yield the same records. Ours are not kept, and `stream` reports their faults."""
        if self.is_foreign:
            return iter(self.records(table).rows)
        numbered = self._typed(table.path, table.model, Check("reported"))
        return (Record(table.path, line, vars(row)) for line, row in numbered)

    def stream(
        self, path: str, model: type[M], code: str = "schema.row", bad: OnMalformed | None = None
    ) -> Iterator[M]:
        """Yield the well-formed rows of one of our tables, and keep none. `bad` gets the others."""
        return (row for _, row in self._typed(path, model, self.report.declared(code), bad))

    def reread(self, path: str, model: type[M]) -> Iterator[M]:
        """Stream again a table whose faults have been reported."""
        return (row for _, row in self._typed(path, model, Check("reported")))

    def read(self, *paths: str) -> Records:
        """Read files of any form as one table."""
        table, check = Records(paths[0]), self.report.declared("schema.row")
        for path in paths:
            faults = check.faults
            if found := self.expect_file(path):
                with check.reading(path):
                    for row in read_table(
                        self.root / path, on_error=partial(check.unreadable, path)
                    ):
                        if len(table.rows) >= MAX_ROWS:
                            raise InputError(f"is past the limit of {MAX_ROWS:,} rows")
                        table.rows.append(Record(path, row.line, row.cells))
            if not found or check.faults > faults:
                table.whole = False
                self.unread.append(path)
        return table

    def _keep(self, key: object, make: Callable[[], T]) -> T:
        """Whoever uses a kept value also lacks the files that could not be read for it."""
        if key in self._kept:
            self.unread += self._kept[key][1]
        else:
            known = len(self.unread)
            self._kept[key] = make(), self.unread[known : known + 1]
        return cast(T, self._kept[key][0])

    def _load(self, table: Table[M]) -> tuple[list[M], Records]:
        check, path = self.report.declared("schema.row"), table.path
        if self.is_foreign:
            records = table.respell(self.read(path))
            sound = records.expect_forms(check, table.described)
            if len(sound) < len(records.rows):
                self.unread.append(path)
            return list(map(table.typed, sound)), records
        numbered = list(self._typed(path, table.model, check))
        records = Records(path, [Record(path, line, vars(row)) for line, row in numbered])
        return [row for _, row in numbered], records

    def _typed(
        self, path: str, model: type[M], check: Check, bad: OnMalformed | None = None
    ) -> Iterator[tuple[int, M]]:
        whole = False
        with check.reading(path):
            malformed = 0
            for line, value in numbered_values(self.file(path), model):
                try:
                    row = parse_row(model, value, path, line)
                except InputError as error:
                    check.unreadable(path, error)
                    malformed += 1
                    if bad:
                        bad(line, value)
                else:
                    check.examined += 1
                    yield line, row
            whole = not malformed
        if not whole:
            self.unread.append(path)


def open_folder(report: Report, checksums: Path | None = None) -> Snapshot:
    """With a checksum list, only what it names counts, since only that would be published."""
    compared = check_bytes_if_listed(report, checksums)
    if compared is None:
        report.declare(["bytes.missing"])
        files = _unlisted(report, Listing("", []))
        report.withdraw("bytes.missing", NO_LIST)
        return Snapshot(report, files)
    return Snapshot(report, _verified(compared))


def open_snapshot(report: Report, *, partial: bool = False) -> Snapshot:
    """Other people's lists may be absent, of an unknown form, or leave files out."""
    reason = "there is no manifest.jsonl or SHA256SUMS; `earmark verify --repo` asks the Hub"
    try:
        listing = find_listing(report.root)
    except InputError as error:
        listing, name = None, Path(error.path or "").name
        if isinstance(error, UnknownFieldsError):
            reason = f"{name} has fields that the source description does not name"
        else:
            reason = f"{name} is unreadable"
            report.declared("schema.manifest").unreadable(name, error)
    if listing:
        files = _verified(check_bytes(report, listing, partial=partial, every_digest=True))
        return Snapshot(report, dict(sorted((_unlisted(report, listing) | files).items())))
    return Snapshot(report, {e.path: e.sha256 for e in files_without_listing(report, reason)})


def _verified(compared: Comparison) -> dict[str, str | None]:
    damaged = set(compared.damaged)
    return {
        path: None if path in damaged else compared.listed[path].sha256
        for path in sorted(compared.readable)
    }


def _unlisted(report: Report, listing: Listing) -> dict[str, str | None]:
    root, listed = report.root, {listing.name, *(row.path for row in listing.rows)}
    files: dict[str, str | None] = {}
    for path in list_files(root):
        if path in listed or path_fault(path):
            continue
        if links_out(root, path):
            report["bytes.missing"].expect(False, path, "is a link that leaves the folder")
        elif (root / path).is_file():
            files[path] = None
    return files
