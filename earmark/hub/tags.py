"""Tags. Each stays with the release that it was first given to."""

import re

from earmark.hub.calls import call
from earmark.hub.repository import DATASET, MAIN, Repository
from earmark.hub.trees import Tree, lacking, manifest_name, same_content
from earmark_schemas.errors import GateError, InputError

_NAME = re.compile(r"\w[\w+-]*(\.[\w+-]+)*", re.ASCII)
_RESERVED = re.compile(rf"{MAIN}|HEAD|[0-9a-f]{{40}}|.*\.lock")


def require_tag_name(name: str) -> None:
    if not _NAME.fullmatch(name) or _RESERVED.fullmatch(name):
        raise InputError(
            f"--tag {name!r}: expected letters, digits, dots and hyphens, such as v1.0, and not "
            "the name of a branch or a commit"
        )


def is_tagged(repository: Repository, name: str, files: Tree) -> bool:
    """Whether the tag exists. One that marks anything but these files is refused."""
    if name not in repository.tags():
        return False
    if lacking(repository.tree(name), files):
        raise GateError(f"the tag {name} of {repository.id} marks other files; give another --tag")
    return True


def put_tag(repository: Repository, name: str, commit: str, files: Tree) -> None:
    call(
        f"create the tag {name}",
        lambda: repository.api.create_tag(
            repository.id, tag=name, revision=commit, repo_type=DATASET, exist_ok=True
        ),
    )
    # exist_ok makes the call safe to repeat, but also hides a tag that points elsewhere.
    if repository.head(name).commit != commit:
        is_tagged(repository, name, files)


def tag_for_replaced(repository: Repository, commit: str, tree: Tree) -> str | None:
    """Name a tag for what is about to be replaced, unless it has one."""
    if not tree:
        return None
    name, tags = f"replaced-{commit[:12]}", repository.tags()
    if name in tags:
        return name
    if manifest := tree.get(manifest_name(tree)):
        marked = (repository.describe(manifest.path, tag) for tag in tags)
        return None if any(same_content(manifest, other) for other in marked) else name
    return name
