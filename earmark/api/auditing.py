"""Audits and their pages."""

from pathlib import Path
from typing import TYPE_CHECKING

from earmark_schemas.errors import InputError
from earmark_schemas.findings import Report

if TYPE_CHECKING:
    pass


def audit(
    root: str | Path,
    *,
    contract: str | Path | None = None,
    strict: bool = False,
    sources: str | Path | None = None,
) -> Report:
    """Verify a release, then derive its labels and counts again.

    `contract` is "published" or a file of expected counts. `strict` also fails on a warning, and
    on a check that could not run. `sources` is the folder of sources that a release left out.
    """
    from earmark_audit.auditor import audit_release

    return audit_release(Path(root), audit_inputs(sources), contract, strict)


def report(
    release: str | Path,
    output: str | Path,
    *,
    stored_audit: bool = False,
    sources: str | Path | None = None,
) -> Report:
    """Audit a release, write one HTML page on it, and return the audit that the page shows.

    `stored_audit` shows the release's own audit, once its files verify, in place of a new one.
    """
    from earmark.page.writing import write_page

    return write_page(Path(release), Path(output), audit_inputs(sources), stored_audit)


def audit_inputs(sources: str | Path | None) -> dict[str, Path]:
    """Return `--sources` as the audit takes it."""
    from earmark_schemas.recipe import SOURCES

    if sources and not Path(sources).is_dir():
        raise InputError("no such folder; correct --sources", sources)
    return {SOURCES: Path(sources).resolve()} if sources else {}
