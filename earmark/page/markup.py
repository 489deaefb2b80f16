"""The page as HTML, in which nothing that a dataset says can be more than text."""

import re
from base64 import b64encode
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from earmark.page.contents import Contents
from earmark_audit.any_dataset.understanding import length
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
    "label": "Does each label follow from audio, geometry, text or annotation?",
    "signal": "Is the audio sound, and does it agree with its labels?",
    "identity": "Is all that was inherited unchanged?",
}


def render_page(
    template: str, report: Report, stored: bool, contents: Contents, places: Mapping[str, str]
) -> str:
    """`places` are paths of this machine, and what stands for them; nothing, for a root."""
    longest_first = "|".join(map(re.escape, sorted(places, key=len, reverse=True)))
    place = re.compile(rf"(?<![\w./-])({longest_first})(/|(?![\w-]|\.\w))")

    def renamed(match: re.Match[str]) -> str:
        name = places[match[1]]
        return name + match[2] if name else "" if match[2] else "."

    def shown(value: object) -> object:
        if isinstance(value, Media):
            return value.uri
        if isinstance(value, Markup) or not isinstance(value, str):
            return value
        text = place.sub(renamed, value)
        return printable(text[:MAX_TEXT_CHARACTERS]) + ("…" if text[MAX_TEXT_CHARACTERS:] else "")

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
    environment.filters["duration"] = length
    environment.tests["unfinished"] = lambda check: check.gaps or check.status == "skipped"
    environment.tests["gap"] = lambda part: isinstance(part, Gap)
    style = TEMPLATES / "page.css"
    return environment.get_template(template).render(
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
