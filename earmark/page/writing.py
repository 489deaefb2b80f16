"""Audit a release, and write its page."""

from collections.abc import Mapping
from pathlib import Path

from earmark.page.contents import gather_contents
from earmark.page.markup import render_page
from earmark.page.stored import recall_audit
from earmark_manifests.files import write_text
from earmark_schemas.errors import InputError
from earmark_schemas.findings import Report


def write_page(root: Path, output: Path, inputs: Mapping[str, Path], stored_audit: bool) -> Report:
    """Return the audit that the page shows."""
    # The write replaces a link instead of following it, so the last part is not resolved.
    if (output.parent.resolve() / output.name).is_relative_to(root.resolve()):
        raise InputError("lies inside the release, which must not change; choose another", output)
    if output.is_dir():
        raise InputError("is a folder; name the file to write, such as report.html", output)
    root = root.resolve()
    if stored_audit:
        report = recall_audit(root)
    else:
        from earmark_audit.auditor import audit_release

        report = audit_release(root, inputs, None, False)
    contents = gather_contents(root, inputs)
    write_text(output, render_page(report, stored_audit, contents, [root, *inputs.values()]))
    return report
