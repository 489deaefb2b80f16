"""Write the page of an audit."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from earmark.page.contents import gather_contents
from earmark.page.markup import render_page
from earmark_manifests.files import write_text
from earmark_schemas.errors import InputError
from earmark_schemas.findings import Report


def require_page_place(output: Path, datasets: Sequence[Path]) -> None:
    """Refuse, before the slow audit, a place where the page cannot go."""
    # The write replaces a link instead of following it, so the last part is not resolved.
    place = output.parent.resolve() / output.name
    if any(place.is_relative_to(root.resolve()) for root in datasets):
        message = "lies inside the release or dataset, which must not change; choose another"
        raise InputError(message, output)
    if output.is_dir():
        raise InputError("is a folder; name the file to write, such as report.html", output)


def write_page(
    report: Report,
    root: Path,
    output: Path,
    inputs: Mapping[str, Path],
    stored: bool,
    named: Sequence[Path],
) -> None:
    """`named` are the other files and folders that the audit was given."""
    contents = gather_contents(root.resolve(), inputs)
    folders = [root.resolve(), *inputs.values(), *(path for path in named if path.is_absolute())]
    write_text(output, render_page(report, stored, contents, folders))
