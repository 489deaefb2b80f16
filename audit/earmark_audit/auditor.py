"""The audit: a release's bytes, then every check of its recipe."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol, cast

from earmark_audit import common
from earmark_audit.authorship import PROVENANCE, earmark_trace
from earmark_audit.contracts import PUBLISHED, PUBLISHED_NOTE, check_contract, load_contract
from earmark_audit.foreign import audit_foreign
from earmark_audit.foreign.declared import check_tables
from earmark_audit.foreign.folder import Folder
from earmark_audit.release import Release
from earmark_audit.snapshot import STALE_REPORT, check_bytes, require_listing
from earmark_manifests.json_files import read_json
from earmark_manifests.manifest import REPORT, Entry, read_manifest, vouches_for
from earmark_manifests.tables import parse_row
from earmark_schemas.errors import InputError
from earmark_schemas.findings import Report
from earmark_schemas.provenance import FORMAT_VERSION, Provenance
from earmark_schemas.recipe import find_recipe, registry


class RecipeAudit(Protocol):
    """The module `audit.<recipe>`."""

    CODES: Sequence[str]

    def check(self, release: Release, report: Report) -> Mapping[str, int]:
        """Run every check, and return the counts that were found."""


def audit_release(
    root: Path, inputs: Mapping[str, Path], contract: str | Path | None, strict: bool
) -> Report:
    """Audit a release of ours, a snapshot from elsewhere, or a folder that a contract describes."""
    report = Report(root, strict=strict)
    trace = earmark_trace(root)
    if trace is None:
        audit_foreign(report, contract)
        return report
    compared = check_bytes(report, require_listing(root), every_digest=True)
    entries = [entry for entry in read_manifest(root) if entry.path in compared.listed]
    found = compared.readable
    if PROVENANCE not in compared.listed:
        report.notes.append(f"{trace} shows that Earmark built this, so it needs its {PROVENANCE}.")
    report.declare(["bytes.stale_report"])
    if REPORT in found:
        _check_stored_report(entries, report)
    else:
        report["bytes.stale_report"].expect(False, REPORT, "is absent, so nothing was audited")
    audit_payload([entry for entry in entries if entry.path in found], report, inputs, contract)
    return report


def audit_payload(
    entries: Sequence[Entry],
    report: Report,
    inputs: Mapping[str, Path],
    contract: str | Path | None = None,
) -> None:
    """Check the given files of `report.root`, which need not be sealed yet."""
    files = {entry.path: entry for entry in entries}
    report.declare(["schema.provenance"])
    provenance = None
    with report["schema.provenance"].reading(PROVENANCE):
        if PROVENANCE not in files:
            raise InputError("is missing, so the recipe's checks cannot run")
        provenance = read_provenance(report.root)
    if provenance is None:
        report.declare(common.CODES)
        return

    expected = load_contract(contract, provenance.recipe) if contract else None
    release = Release(report.root, files, provenance, inputs)
    recipe = cast(RecipeAudit, find_recipe(provenance.recipe).load("checker"))
    report.declare([*recipe.CODES, *common.CODES])
    counts = recipe.check(release, report)
    common.check_summary(release, counts, report)
    common.check_shipped_code(release, report)
    common.check_card(release, report)
    if expected:
        folder = Folder(report, {path: entry.sha256 for path, entry in files.items()})
        check_contract(expected, {**counts, **check_tables(expected, folder)}, report)
    if contract == PUBLISHED:
        report.notes.append(PUBLISHED_NOTE)


def read_provenance(root: Path) -> Provenance:
    path = root / PROVENANCE
    value = read_json(path)
    match value:
        case {"format_version": int(version)} if version > FORMAT_VERSION:
            raise InputError(f"has format version {version}; upgrade Earmark to read it", path)
        case {"recipe": str(recipe)} if recipe not in registry().recipes:
            missing = "which is not installed; install the package that provides it"
            reason = (
                f"but {registry().failures[recipe]}" if recipe in registry().failures else missing
            )
            raise InputError(f"names the recipe {recipe!r}, {reason}", path)
    return parse_row(Provenance, value, path)


def _check_stored_report(entries: Sequence[Entry], report: Report) -> None:
    with report["bytes.stale_report"].reading(REPORT):
        if not vouches_for(report.root / REPORT, entries):
            raise InputError(STALE_REPORT)
