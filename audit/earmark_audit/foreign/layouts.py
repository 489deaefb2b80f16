"""Telling which dataset a snapshot is, from the names of its files."""

import fnmatch
from dataclasses import dataclass
from pathlib import Path

from earmark_manifests.tree import list_files
from earmark_schemas.errors import InputError, printable
from earmark_schemas.recipe import registry


@dataclass(frozen=True)
class Layout:
    recipe: str
    title: str
    edition: str


def recognise(root: Path) -> Layout:
    paths = list_files(root)
    if layout := _first_fit(paths):
        return layout
    inside: dict[str, list[str]] = {}
    for path in paths:
        folder, _, rest = path.partition("/")
        inside.setdefault(folder, []).append(rest)
    for folder, own in inside.items():
        if layout := _first_fit(own):
            message = f"is not a snapshot's root; name {printable(folder)}/ in it ({layout.title})"
            raise InputError(message, root)
    known = {
        name: r.signatures[0].patterns[0][0].removesuffix("*")
        for name, r in registry().recipes.items()
        if r.signatures
    }
    raise InputError(
        "was not built by Earmark, and has no layout that it knows ("
        + "; ".join(f"{recipe} has {sign}" for recipe, sign in known.items())
        + "). Name a snapshot's root; for any other folder, run `earmark seal`, and audit it "
        "with --contract FILE, a contract that names its `tables`",
        root,
    )


def _first_fit(paths: list[str]) -> Layout | None:
    for recipe in registry().recipes.values():
        for sign in recipe.signatures:
            if any(all(fnmatch.filter(paths, glob) for glob in globs) for globs in sign.patterns):
                return Layout(recipe.name, sign.title, sign.edition)
    return None
