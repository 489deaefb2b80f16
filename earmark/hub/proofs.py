"""Upload proofs, and where they lie."""

import os
from pathlib import Path

from earmark.hub.candidate import Candidate
from earmark_manifests.json_files import write_json
from earmark_manifests.origin import cache_folder
from earmark_schemas.errors import InputError
from earmark_schemas.upload_proof import UploadProof


def proof_folder(release: Path, given: Path | None) -> Path:
    """Choose the folder, and refuse one that would fail only once `main` has moved."""
    root = release.resolve()
    if given:
        folder = given.resolve()
    elif cache_folder(root):  # the Hub client takes any folder beside it for a snapshot
        folder = Path.cwd() / "reports"
    else:
        folder = (root.parents[1] if root.parent.name == "releases" else root.parent) / "reports"
    if folder.is_relative_to(root):
        raise InputError("is inside the release; name another folder with --reports", folder)
    nearest = next(place for place in (folder, *folder.parents) if place.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError("cannot take the upload proof; name another with --reports", folder)
    return folder


def write_proof(folder: Path, candidate: Candidate, repo_id: str, commit: str, tag: str) -> Path:
    proof = UploadProof(
        repo_id=repo_id,
        commit=commit,
        tag=tag,
        manifest_sha256=candidate.digest,
        recipe=candidate.recipe,
        files=len(candidate.files),
        bytes=sum(file.bytes or 0 for file in candidate.files.values()),
    )
    path = folder / f"upload-{candidate.digest[:12]}-{repo_id.replace('/', '--')}.json"
    write_json(path, proof.model_dump())
    return path
