"""The Hub card: a recipe's template inside the common one."""

import re
from pathlib import Path

import yaml
from jinja2 import DictLoader, Environment, StrictUndefined

from earmark_builders.spine.builder import AnyBuilder, Package
from earmark_schemas.provenance import Provenance
from earmark_schemas.recipe import Recipe

_COMMON = Path(__file__).with_name("card.md.j2")
_MARKUP = re.compile(r"[\\`*_{}\[\]()<>#|!&~$:@]")


def plain_text(value: object) -> str:
    """Make a user's text safe in Markdown and in its tables, by character references."""
    return _MARKUP.sub(lambda match: f"&#{ord(match[0])};", " ".join(str(value).split()))


def render_card(
    recipe: Recipe, builder: AnyBuilder, provenance: Provenance, package: Package
) -> str:
    """Return the text of a release's README.md."""
    title = f"{recipe.title} (Earmark rebuild)" if builder.is_rebuild else recipe.title
    header = {
        "pretty_name": title,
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
        loader=DictLoader({"earmark/card.md.j2": _COMMON.read_text(encoding="utf-8")}),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"text": plain_text, "count": "{:,}".format}
    template = environment.from_string((builder.card or _COMMON).read_text(encoding="utf-8"))
    return template.render(
        header=yaml.safe_dump(header, sort_keys=False).strip(),
        title=title,
        summary=recipe.summary,
        is_rebuild=builder.is_rebuild,
        provenance=provenance,
        counts=package.counts,
        **{"build": package.build, **package.card},
    )
