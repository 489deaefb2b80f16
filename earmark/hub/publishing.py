"""`earmark publish`: audit, survey, refuse what must be refused, and only then write."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from earmark.hub.calls import call
from earmark.hub.candidate import Candidate, audited
from earmark.hub.landing import Landing
from earmark.hub.licensing import require_redistributable
from earmark.hub.proofs import proof_folder, write_proof
from earmark.hub.publication import Publication
from earmark.hub.repository import DATASET, Repository
from earmark.hub.survey import Survey, survey_main
from earmark.hub.tags import is_tagged, put_tag, require_tag_name, tag_for_replaced
from earmark_manifests.origin import parse_address
from earmark_schemas.errors import EarmarkError, InputError

__all__ = ["Publication", "Request", "publish_release"]


@dataclass(frozen=True)
class Request:
    release: Path
    repo_id: str
    dry_run: bool = False
    public: bool = False
    tag: str | None = None
    overwrite: bool = False
    contract: str | Path | None = None
    inputs: Mapping[str, Path] = field(default_factory=dict)
    reports: Path | None = None


@dataclass(frozen=True)
class _Plan:
    survey: Survey
    already_tagged: bool
    outcome: Publication


def publish_release(request: Request) -> Publication:
    """Make the release the whole of `main` in one step, or leave `main` as it was."""
    address = parse_address(request.repo_id)
    if address.revision:
        raise InputError(f"a release goes to main; leave out @{address.revision}, or use --tag")
    if request.tag is not None:
        require_tag_name(request.tag)
    repository = Repository(address.repo_id)
    reports = proof_folder(request.release, request.reports)

    candidate = audited(request.release, request.inputs, request.contract)
    if request.public:
        require_redistributable(candidate, "leave out --public")
    account = repository.log_in()
    plan = _plan(request, repository, candidate)
    if request.dry_run:
        return plan.outcome

    if created := plan.survey.head is None:
        _create(repository, request.public)
        plan = _plan(request, repository, candidate)  # someone else may have been quicker
    survey, outcome = plan.survey, plan.outcome
    if survey.head is None:
        raise EarmarkError(f"the token cannot see {repository.id}; give it access to that dataset")
    if outcome.replaced_tag:
        # First, since a run that is killed just after main moves would never learn of it.
        put_tag(repository, outcome.replaced_tag, survey.head.commit, survey.tree)
    commit = Landing(repository, candidate, survey, survey.head.commit, account).run()
    if not plan.already_tagged:
        put_tag(repository, outcome.tag, commit, candidate.files)
    proof = write_proof(reports, candidate, repository.id, commit, outcome.tag)
    return replace(outcome, created=created, commit=commit, proof=proof)


def _plan(request: Request, repository: Repository, candidate: Candidate) -> _Plan:
    survey = survey_main(repository, candidate, request.overwrite)
    head, changes = survey.head, survey.changes
    public = head.public if head else request.public
    if public:
        require_redistributable(candidate, f"name a private dataset: {repository.id} is public")
    tag = request.tag or f"release-{candidate.digest[:12]}"
    already_tagged = head is not None and is_tagged(repository, tag, candidate.files)
    replaced = tag_for_replaced(repository, head.commit, survey.tree) if head and changes else None
    stays_private = "--public applies to a new dataset only; change this one in its Hub settings."
    sent = [*changes.added, *changes.changed]
    outcome = Publication(
        repo_id=repository.id,
        manifest_digest=candidate.digest,
        dry_run=request.dry_run,
        created=head is None,
        public=public,
        tag=tag,
        replaced_tag=replaced,
        added=changes.added,
        changed=changes.changed,
        deleted=changes.deleted,
        kept=tuple(sorted(survey.wanted.keys() - candidate.files.keys())),
        unchanged=len(candidate.files) - len(sent),
        changed_bytes=sum(candidate.files[path].bytes or 0 for path in sent),
        unchecked=candidate.unchecked,
        notes=(stays_private,) if request.public and not public else (),
    )
    return _Plan(survey, already_tagged, outcome)


def _create(repository: Repository, public: bool) -> None:
    call(
        f"create {repository.id}",
        lambda: repository.api.create_repo(
            repository.id, private=not public, repo_type=DATASET, exist_ok=True
        ),
    )
