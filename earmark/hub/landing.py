"""Moving `main` from one whole release to the next, by one commit or one merge."""

import sys
from dataclasses import dataclass

from earmark.hub.candidate import Candidate
from earmark.hub.commits import batches, commit, store
from earmark.hub.pull_request import PullRequest, find_or_open
from earmark.hub.repository import MAIN, Repository
from earmark.hub.survey import Survey
from earmark.hub.trees import changes_between, lacking
from earmark_schemas.errors import EarmarkError, GateError, first_few, printable


@dataclass(frozen=True)
class Landing:
    repository: Repository
    candidate: Candidate
    survey: Survey
    base: str
    """The head of `main` that was surveyed."""
    account: str

    @property
    def title(self) -> str:
        return f"Publish {self.candidate.title}"

    def run(self) -> str:
        """Return the head of `main`, once its tree is found to hold the release."""
        steps = batches(self.candidate, self.survey.changes.in_order())
        if not steps:
            return self.base
        accepted = self._by_commit(steps[0]) if len(steps) == 1 else self._by_pull_request()
        head = self.repository.head().commit
        tree = self.repository.tree(head)
        wrong = lacking(tree, self.candidate.files)
        wrong += [path for path in self.survey.changes.deleted if path in tree]
        if wrong and not accepted:
            raise self._moved(head)
        if wrong:
            raise GateError(
                f"main of {self.repository.id} took the release, but now differs from it "
                f"({printable(first_few(wrong))}), and was not tagged; someone may have written "
                "at the same moment. Publish again to mend it"
            )
        return head

    def _by_commit(self, paths: list[str]) -> bool:
        operations = store(self.repository, self.candidate, paths, MAIN)
        self.candidate.require_unchanged()
        return commit(self.repository, operations, MAIN, self.base, self.title) is not None

    def _by_pull_request(self) -> bool:
        draft = find_or_open(self.repository, self.account, self.title, self.base)
        # A draft starts from wherever main is by now.
        if self.repository.head().commit != self.base:
            return False
        verified = self._fill(draft)
        self.candidate.require_unchanged()
        return draft.merge(verified, self.base)

    def _fill(self, draft: PullRequest) -> str:
        """Send what the draft lacks until its tree is the wanted one, and return that commit."""
        ours = {*self.candidate.files, *self.survey.changes.deleted}
        left_before = None
        while True:
            head = self.repository.head(draft.revision).commit
            left = changes_between(self.repository.tree(head), self.survey.wanted).in_order()
            if not left:
                return head
            if foreign := [path for path in left if path not in ours]:
                raise draft.spoilt(f"has changes by others ({printable(first_few(foreign))})")
            if left_before is not None and len(left) >= left_before:
                raise draft.spoilt(f"does not keep what is sent to it ({first_few(left)})")
            left_before = len(left)
            self._send(draft, head, left)

    def _send(self, draft: PullRequest, head: str, paths: list[str]) -> None:
        """Stop early if the draft's head is not where it was left."""
        done = 0
        for batch in batches(self.candidate, paths):
            operations = store(self.repository, self.candidate, batch, draft.revision)
            title = f"{self.title}: {len(batch)} files"
            if not (new := commit(self.repository, operations, draft.revision, head, title)):
                return
            head, done = new, done + len(batch)
            print(f"Pull request #{draft.number}: {done:,} of {len(paths):,}", file=sys.stderr)

    def _moved(self, head: str) -> EarmarkError:
        return GateError(
            f"someone else moved main of {self.repository.id} from {self.base[:12]} to {head[:12]} "
            "during the upload, so it was left alone; see what changed, then publish again"
        )
