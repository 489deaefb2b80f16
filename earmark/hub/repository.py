"""Reading one dataset repository. No method here writes to the Hub."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from huggingface_hub import HfApi, RepoFile, RepoFolder, get_session, get_token, hf_hub_url
from huggingface_hub.errors import (
    GatedRepoError,
    HFValidationError,
    RepositoryNotFoundError,
    RevisionNotFoundError,
)
from huggingface_hub.utils import (  # type: ignore[attr-defined]
    build_hf_headers,
    hf_raise_for_status,
    validate_repo_id,
)

from earmark.hub.calls import LOG_IN, call
from earmark.hub.trees import Tree, without_litter
from earmark_manifests.listings import Listed
from earmark_schemas.errors import EarmarkError, InputError

T = TypeVar("T")
MAIN = "main"
DATASET = "dataset"


@dataclass(frozen=True)
class Head:
    commit: str
    public: bool


class Repository:
    def __init__(self, repo_id: str) -> None:
        try:
            validate_repo_id(repo_id)
        except HFValidationError as error:
            raise InputError(f"the Hub does not allow this name. {error}") from None
        self.id = repo_id
        self.api = HfApi()

    def log_in(self) -> str:
        """Return the name of the account, if it has a token that may be able to write."""
        token = get_token()
        if not token:
            raise EarmarkError(f"there is no Hub token; {LOG_IN}")
        if not (token.isascii() and token.isprintable()):
            raise EarmarkError(f"the Hub token holds characters that no token has; {LOG_IN}")
        self.api.token = token
        match call("log in to the Hub", self.api.whoami):
            case {"auth": {"accessToken": {"role": "read"}}}:
                raise EarmarkError(f"the Hub token is read-only; {LOG_IN}")
            case account:
                return str(account.get("name"))

    def find(self, revision: str = MAIN) -> Head | None:
        """Return None for a repository that is absent, or hidden from this token."""

        def attempt() -> Head | None:
            try:
                info = self.api.dataset_info(self.id, revision=revision, expand=["sha", "private"])
            except GatedRepoError:
                raise
            except RepositoryNotFoundError:
                return None
            except RevisionNotFoundError:
                raise InputError(f"{self.id} has no branch, tag or commit {revision!r}") from None
            return Head(str(info.sha), public=not info.private)

        return self._read(attempt)

    def head(self, revision: str = MAIN) -> Head:
        if found := self.find(revision):
            return found
        raise InputError(
            f"the Hub shows no dataset {self.id}; check the name, and if it is private, run "
            "`hf auth login` or set HF_TOKEN"
        )

    def tree(self, revision: str) -> Tree:
        return self._read(
            lambda: _files(
                self.api.list_repo_tree(
                    self.id, recursive=True, revision=revision, repo_type=DATASET
                )
            )
        )

    def describe(self, path: str, revision: str) -> Listed | None:
        found = self._read(
            lambda: self.api.get_paths_info(self.id, path, revision=revision, repo_type=DATASET)
        )
        return _files(found).get(path)

    def tags(self) -> list[str]:
        refs = self._read(lambda: self.api.list_repo_refs(self.id, repo_type=DATASET))
        return [tag.name for tag in refs.tags]

    def download(self, path: str, commit: str, target: Path) -> Path:
        """Fetch past the client's cache, whose copy says nothing about the Hub's."""
        url = hf_hub_url(
            self.id, path, repo_type=DATASET, revision=commit, endpoint=self.api.endpoint
        )

        def attempt() -> None:
            headers = build_hf_headers(token=self.api.token)
            with get_session().stream("GET", url, headers=headers) as reply:
                hf_raise_for_status(reply)
                with target.open("wb") as file:
                    file.writelines(reply.iter_bytes())

        self._read(attempt)
        return target

    def _read(self, attempt: Callable[[], T]) -> T:
        return call(f"read {self.id}", attempt)


def _files(entries: Iterable[RepoFile | RepoFolder]) -> Tree:
    return without_litter(
        Listed(entry.path, entry.lfs.size, sha256=entry.lfs.sha256)
        if entry.lfs
        else Listed(entry.path, entry.size, git_blob=entry.blob_id)
        for entry in entries
        if isinstance(entry, RepoFile)
    )
