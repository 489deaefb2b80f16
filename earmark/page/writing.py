"""Write the page of an audit."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from earmark.page.contents import gather_contents
from earmark.page.dataset import gather_dataset
from earmark.page.markup import render_page
from earmark_audit.any_dataset.result import DatasetReport
from earmark_audit.signals.store import cache_folder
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
    names = [(Path.home(), "~"), (cache_folder(root), "the cache")]
    names += [(path, f"…/{path.resolve().name}") for path in named]
    names += [(path, "") for path in (root, *inputs.values())]
    places = {
        str(form): name
        for path, name in names
        if path
        for form in (path.absolute(), path.resolve(), path)
        if form.name and (form.is_absolute() or form.parts[0] == "..")
    }
    if isinstance(report, DatasetReport):
        # Findings reach the other dataset by a relative path, which may cross the whole machine.
        places |= {
            other.prefix.rstrip("/"): f"…/{other.root.resolve().name}" for other in report.against
        }
        page = render_page("dataset.html.j2", report, stored, gather_dataset(report), places)
    else:
        contents = gather_contents(root.resolve(), inputs)
        page = render_page("page.html.j2", report, stored, contents, places)
    write_text(output, page)
