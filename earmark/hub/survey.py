"""What `main` holds now, and what it is to hold."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from earmark.hub.candidate import Candidate
from earmark.hub.repository import Head, Repository
from earmark.hub.trees import (
    Changes,
    Tree,
    changes_between,
    manifest_name,
    require_storable,
    same_content,
)
from earmark_audit.authorship import PROVENANCE
from earmark_manifests.json_files import read_json
from earmark_manifests.listings import read_listing
from earmark_schemas.errors import GateError, InputError, first_few, printable


@dataclass(frozen=True)
class Survey:
    head: Head | None
    """None while there is no repository."""
    tree: Tree
    wanted: Tree
    """The release, and the files that others added."""
    changes: Changes


def survey_main(repository: Repository, candidate: Candidate, overwrite: bool) -> Survey:
    head = repository.find()
    tree = repository.tree(head.commit) if head else {}
    listed: set[str] = set()
    manifest = candidate.files[manifest_name(candidate.files)]
    if head and tree and not same_content(tree.get(manifest.path), manifest):
        listed, recipe = _previous_release(repository, head.commit, tree)
        if not overwrite and not (listed and recipe and recipe == candidate.recipe):
            held = f"a release of {recipe}" if listed and recipe else first_few(sorted(tree))
            raise GateError(
                f"{repository.id} holds something that is not known as an earlier version of this "
                f"release ({printable(held)}); check the name, or pass --overwrite"
            )
    wanted = {path: file for path, file in tree.items() if path not in listed} | {**candidate.files}
    require_storable(wanted)
    return Survey(head, tree, wanted, changes_between(tree, wanted))


def _previous_release(
    repository: Repository, commit: str, tree: Tree
) -> tuple[set[str], str | None]:
    """Return the paths of its manifest and its recipe, as far as they can be read."""
    listed: set[str] = set()
    with TemporaryDirectory() as scratch, suppress(InputError):
        copy = Path(scratch, "copy")
        if (name := manifest_name(tree)) in tree:
            listing = read_listing(repository.download(name, commit, copy), name)
            listed = {row.path for row in listing.rows}
        if PROVENANCE in tree:
            match read_json(repository.download(PROVENANCE, commit, copy)):
                case {"recipe": str(recipe)}:
                    return listed, recipe
    return listed, None
