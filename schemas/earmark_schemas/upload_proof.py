"""The record of an upload."""

from typing import Literal

from pydantic import Field

from earmark_schemas.base import Model
from earmark_schemas.provenance import Digest


class UploadProof(Model):
    """Where a release was found whole. An extension may archive it, so it has no time or host."""

    format_version: Literal[1] = 1
    repo_id: str
    commit: str = Field(pattern=r"^[0-9a-f]{40,64}$")
    """The head of `main` whose tree was compared with the manifest."""
    tag: str
    manifest_sha256: Digest
    recipe: str | None
    """Null for a folder that Earmark did not build."""
    files: int
    bytes: int
