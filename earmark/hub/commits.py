"""One commit: its files are checked, stored, and then put on a known parent."""

import shutil
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from tempfile import TemporaryFile
from typing import BinaryIO

from huggingface_hub import CommitOperationAdd, CommitOperationDelete
from huggingface_hub.errors import HfHubHTTPError

from earmark.hub.calls import call
from earmark.hub.candidate import Candidate, changed_since_audit
from earmark.hub.repository import DATASET, Repository
from earmark_schemas.errors import GateError, first_few

Operation = CommitOperationAdd | CommitOperationDelete
FILES_A_COMMIT = 250
# The Hub chooses which small files travel inside a commit, and takes 1 GB of them as base64.
SMALL_FILE_BYTES = 10 << 20
SMALL_BYTES_A_COMMIT = 700_000_000
BYTES_IN_MEMORY = 128 << 20


def batches(candidate: Candidate, paths: Sequence[str]) -> list[list[str]]:
    """Split changed paths into commits that are within the Hub's limits."""

    def inline_bytes(path: str) -> int:
        size = _size(candidate, path)
        return size if size <= SMALL_FILE_BYTES else 0

    return _groups(paths, inline_bytes, SMALL_BYTES_A_COMMIT)


def store(
    repository: Repository, candidate: Candidate, paths: Sequence[str], revision: str
) -> list[Operation]:
    """Upload the large files that the Hub lacks. A path that is not the release's is a deletion."""
    operations: list[Operation] = [
        CommitOperationDelete(path, is_folder=False)
        for path in paths
        if path not in candidate.files
    ]
    sent = [path for path in paths if path in candidate.files]
    for group in _groups(sent, partial(_size, candidate), BYTES_IN_MEMORY):
        upload = partial(_upload, repository, candidate, group, revision)
        operations += call(f"upload to {repository.id}", upload)
    return operations


def commit(
    repository: Repository, operations: Sequence[Operation], revision: str, parent: str, title: str
) -> str | None:
    """Return the new commit, or None if the head has left `parent`.

    An attempt whose reply was lost may be what moved it; only the tree can tell.
    """
    tried = False

    def attempt() -> str | None:
        nonlocal tried
        if tried and repository.head(revision).commit != parent:
            return None
        tried = True
        try:
            return repository.api.create_commit(
                repository.id,
                operations,
                commit_message=title,
                repo_type=DATASET,
                revision=revision,
                parent_commit=parent,
            ).oid
        except HfHubHTTPError as error:
            if error.response.status_code == 412:
                return None
            raise

    return call(f"commit to {revision} of {repository.id}", attempt)


def _upload(
    repository: Repository, candidate: Candidate, paths: Sequence[str], revision: str
) -> list[CommitOperationAdd]:
    with ExitStack() as copies:
        additions = [_addition(candidate, path, copies) for path in paths]
        repository.api.preupload_lfs_files(
            repository.id, additions, repo_type=DATASET, revision=revision
        )
    # The client would leave these out of the commit in silence, and has no public way to ask.
    if ignored := [addition.path_in_repo for addition in additions if addition._should_ignore]:
        raise GateError(
            f"the .gitignore of {repository.id} would drop files of the release "
            f"({first_few(ignored)}), so main was left as it was; take those patterns out of it"
        )
    return additions


def _addition(candidate: Candidate, path: str, copies: ExitStack) -> CommitOperationAdd:
    """The client gets a checked copy: given a path, it reads the file again, later and blindly."""
    file = candidate.root / path
    if not file.is_file() or file.stat().st_size != _size(candidate, path):
        raise changed_since_audit(file)
    content: bytes | BinaryIO
    if _size(candidate, path) <= BYTES_IN_MEMORY:
        content = file.read_bytes()
    else:
        content = copies.enter_context(TemporaryFile())  # noqa: SIM115 (the stack closes it)
        with file.open("rb") as source:
            shutil.copyfileobj(source, content)
        content.seek(0)
    addition = CommitOperationAdd(path, content)
    if addition.upload_info.sha256.hex() != candidate.files[path].sha256:
        raise changed_since_audit(file)
    return addition


def _size(candidate: Candidate, path: str) -> int:
    return (candidate.files[path].bytes or 0) if path in candidate.files else 0


def _groups(paths: Sequence[str], weigh: Callable[[str], int], limit: int) -> list[list[str]]:
    groups: list[list[str]] = []
    weight = 0
    for path in paths:
        if not groups or len(groups[-1]) == FILES_A_COMMIT or weight + weigh(path) > limit:
            groups.append([])
            weight = 0
        groups[-1].append(path)
        weight += weigh(path)
    return groups
