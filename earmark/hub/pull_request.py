"""The draft pull request on which a large change is gathered, out of readers' sight."""

from dataclasses import dataclass
from functools import partial

from huggingface_hub import Discussion

from earmark.hub.calls import call
from earmark.hub.repository import DATASET, Repository
from earmark_schemas.errors import EarmarkError, GateError

_LIVE = ("draft", "open")
_DESCRIPTION = (
    "`earmark publish` fills this in batches, verifies it and merges it. Do not merge it by hand: "
    "it may hold half a release. If the upload stopped, the same command goes on from here."
)


@dataclass(frozen=True)
class PullRequest:
    repository: Repository
    author: str
    number: int

    @property
    def revision(self) -> str:
        return f"refs/pr/{self.number}"

    def spoilt(self, how: str) -> EarmarkError:
        return GateError(
            f"pull request #{self.number} of {self.repository.id} {how}, so main was left as it "
            "was; close it, and publish again"
        )

    def merge(self, verified: str, base: str) -> bool:
        """Merge the commit `verified`, or return False if `main` has left `base`."""
        repository, api = self.repository, self.repository.api

        def attempt() -> bool:
            own = _pull_requests(repository, self.author)
            status = next((found.status for found in own if found.num == self.number), "deleted")
            if status == "merged":
                return True
            if status not in _LIVE:
                raise GateError(f"pull request #{self.number} was {status}; publish again")
            if status == "draft" and repository.head().commit == base:
                api.change_discussion_status(repository.id, self.number, "open", repo_type=DATASET)
            # A merge takes no parent, so these two come as late as they can.
            if repository.head(self.revision).commit != verified:
                raise self.spoilt("was changed by someone else")
            if repository.head().commit != base:
                return False
            api.merge_pull_request(repository.id, self.number, repo_type=DATASET)
            return True

        return call(f"merge pull request #{self.number} of {repository.id}", attempt)


def find_or_open(repository: Repository, author: str, subject: str, base: str) -> PullRequest:
    """Take up an earlier run's draft. One that began from another `main` is closed."""
    api, title = repository.api, f"{subject} on {base[:12]}"

    def attempt() -> int:
        live = [found for found in _pull_requests(repository, author) if found.status in _LIVE]
        change_status = partial(api.change_discussion_status, repository.id, repo_type=DATASET)
        for found in live:
            if found.title == title:
                return found.num
            if found.title.startswith(f"{subject} on "):
                change_status(found.num, "closed", comment="main has moved since this began.")
        return api.create_pull_request(
            repository.id, title, description=_DESCRIPTION, repo_type=DATASET
        ).num

    return PullRequest(repository, author, call(f"open a pull request on {repository.id}", attempt))


def _pull_requests(repository: Repository, author: str) -> list[Discussion]:
    """Anyone can copy a title, so only the account's own count."""
    return list(
        repository.api.get_repo_discussions(
            repository.id, author=author, discussion_type="pull_request", repo_type=DATASET
        )
    )
