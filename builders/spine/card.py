"""The Hub card: a recipe's template inside the common one."""

import re
from pathlib import Path

import yaml
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from builders.spine.recipe import Package, recipe_folder
from schemas.provenance import Provenance

_MARKUP = re.compile(r"[\\`*_{}\[\]()<>#|!&~$:@]")


def plain_text(value: object) -> str:
    """Make a user's text safe in Markdown and in its tables, by character references."""
    return _MARKUP.sub(lambda match: f"&#{ord(match[0])};", " ".join(str(value).split()))


def render_card(title: str, provenance: Provenance, package: Package) -> str:
    header = {
        "pretty_name": f"{title} (Earmark rebuild)",
        "license": provenance.license,
        "tags": ["audio", "benchmark", "earmark"],
        "configs": [
            {
                "config_name": name,
                "data_files": [{"split": split, "path": path} for split, path in files.items()],
            }
            for name, files in package.configs.items()
        ],
    }
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parents[1]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"text": plain_text, "count": "{:,}".format}
    template = environment.get_template(f"{recipe_folder(provenance.recipe).name}/card.md.j2")
    return template.render(
        header=yaml.safe_dump(header, sort_keys=False).strip(),
        title=title,
        provenance=provenance,
        counts=package.counts,
        **package.card,
    )
