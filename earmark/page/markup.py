"""The page as HTML, in which nothing that a release says can be more than text."""

from base64 import b64encode
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from earmark.page.contents import Contents
from earmark_audit.page.parts import Gap, Media
from earmark_manifests.hashing import sha256_file
from earmark_schemas.errors import printable
from earmark_schemas.findings import Check, Report

TEMPLATES = Path(__file__).with_name("templates")
MAX_TEXT_CHARACTERS = 1000
FAMILIES = {
    "bytes": "Are the files the ones that were sealed?",
    "schema": "Has each row and audio header the right form?",
    "count": "Do the counts meet the config and the summary?",
    "link": "Are ids unique, and does every reference resolve?",
    "split": "Are the splits disjoint?",
    "leak": "Does anything public give an answer away?",
    "label": "Does each answer follow from geometry, text or annotation?",
    "signal": "Does the audio itself agree with its labels?",
    "identity": "Is all that was inherited unchanged?",
}


def render_page(report: Report, stored: bool, contents: Contents, folders: Sequence[Path]) -> str:
    """`folders` are cut from the messages that name them, so a page is the same anywhere."""

    def shown(value: object) -> object:
        if isinstance(value, Media):
            return value.uri
        if isinstance(value, Markup) or not isinstance(value, str):
            return value
        for folder in folders:
            value = value.replace(f"{folder}/", "").replace(str(folder), ".")
        return printable(value[:MAX_TEXT_CHARACTERS]) + "…" * (len(value) > MAX_TEXT_CHARACTERS)

    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        finalize=shown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["number"] = "{:,}".format
    environment.tests["gap"] = lambda part: isinstance(part, Gap)
    style = TEMPLATES / "page.css"
    return environment.get_template("page.html.j2").render(
        report=report,
        stored=stored,
        contents=contents,
        families=_by_family(report),
        questions=FAMILIES,
        style=Markup(style.read_bytes().decode()),
        style_digest=b64encode(bytes.fromhex(sha256_file(style))).decode(),
    )


def _by_family(report: Report) -> dict[str, list[Check]]:
    families: dict[str, list[Check]] = defaultdict(list, {family: [] for family in FAMILIES})
    for check in report.checks.values():
        families[check.code.partition(".")[0]].append(check)
    return {family: checks for family, checks in families.items() if checks}
