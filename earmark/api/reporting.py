"""An audit as one HTML page."""

from pathlib import Path
from typing import Any

from earmark.api.auditing import audit, audit_inputs, listed
from earmark_schemas.errors import InputError, first_few
from earmark_schemas.findings import Report


def report(
    release: str | Path,
    output: str | Path,
    *,
    stored_audit: bool = False,
    sources: str | Path | None = None,
    **options: Any,
) -> Report:
    """Audit any dataset or release, write one HTML page on it, and return the audit that it shows.

    `options` are those of `earmark.audit`, such as `contract`, `columns` and `against`.
    `stored_audit` shows a release's own audit, once its files verify, in place of a new one.
    """
    from earmark.page.stored import recall_audit
    from earmark.page.writing import require_page_place, write_page

    root, inputs = Path(release), audit_inputs(sources)
    against = [Path(other) for other in listed(options.get("against", ()))]
    require_page_place(Path(output), [root, *against])
    if not stored_audit:
        shown = audit(root.resolve(), sources=sources, **options)
    elif given := [name for name, value in options.items() if value]:
        raise InputError(f"--stored-audit runs no audit, so it has no use for {first_few(given)}")
    else:
        shown = recall_audit(root.resolve())
    files = [options.get(name) for name in ("contract", "checksums", "words_model")]
    named = [*against, *(Path(file) for file in files if file)]
    write_page(shown, root, Path(output), inputs, stored_audit, named)
    return shown
