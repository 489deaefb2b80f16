"""A folder from elsewhere: its bytes checked as far as it allows, and the files safe to open."""

from dataclasses import dataclass
from typing import Any

from earmark_audit.foreign.reading import read_rows
from earmark_audit.foreign.rows import Table
from earmark_audit.snapshot import check_bytes, files_without_listing, require_listing
from earmark_manifests.hashing import sha256_file
from earmark_manifests.json_files import read_json
from earmark_manifests.listings import LISTING_NAMES, Listing, UnknownFieldsError, read_listing
from earmark_manifests.tree import links_out, list_files, path_fault
from earmark_schemas.errors import InputError
from earmark_schemas.findings import Check, Report


@dataclass(frozen=True)
class Folder:
    report: Report
    files: dict[str, str | None]
    """Every path that may be opened, with its SHA-256 where that is known yet."""

    def under(self, prefix: str, *suffixes: str) -> list[str]:
        endings = suffixes or ("",)
        return [p for p in self.files if p.startswith(prefix) and p.lower().endswith(endings)]

    def sha256(self, path: str) -> str:
        digest = self.files[path] = self.files[path] or sha256_file(self.report.root / path)
        return digest

    def expect_file(self, path: str) -> bool:
        message = "is missing, though it belongs to this layout"
        return self.report["schema.layout"].expect(path in self.files, path, message)

    def table(self, *paths: str) -> Table:
        """Read files as one table. What is absent or unreadable is a finding."""
        table, check = Table(paths[0]), self.report["schema.row"]
        for path in paths:
            found = self.expect_file(path)
            table.whole &= found and read_rows(self.report.root, path, table.rows, check)
        return table

    def document(self, path: str, check: Check) -> Any:
        """Return a JSON file's value, or None after a finding."""
        if self.expect_file(path):
            with check.reading(path):
                return read_json(self.report.root / path)
        return None


def open_sealed(report: Report) -> Folder:
    """Only what the checksum list names counts, since only that would be published."""
    return Folder(report, _verified(report, require_listing(report.root), partial=False))


def open_snapshot(report: Report, *, partial: bool = False) -> Folder:
    """Other people's lists may be absent, of an unknown form, or leave files out."""
    root = report.root
    report.declare(["schema.manifest"])
    reason = "there is no manifest.jsonl or SHA256SUMS; `earmark verify --repo` asks the Hub"
    for name in LISTING_NAMES:
        if not (root / name).is_file():
            continue
        try:
            listing = read_listing(root / name, name)
        except UnknownFieldsError:
            reason = f"{name} has fields that the source description does not name"
        except InputError as error:
            reason = f"{name} is unreadable"
            with report["schema.manifest"].reading(name):
                raise error
        else:
            files = _verified(report, listing, partial)
            return Folder(report, dict(sorted((_unlisted(report, listing) | files).items())))
    return Folder(report, {e.path: e.sha256 for e in files_without_listing(report, reason)})


def _verified(report: Report, listing: Listing, partial: bool) -> dict[str, str | None]:
    compared = check_bytes(report, listing, partial=partial, every_digest=True)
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
