"""Who built a release, and the digest that names it. Every score carries both."""

from pathlib import Path

from .files import sha256_file

FOREIGN = "Earmark did not build this release, so its own scorer may differ"
_LISTS = ("manifest.jsonl", "SHA256SUMS", "SHA256SUMS.txt")


def names_earmark(built_by: str | None) -> bool:
    return (built_by or "").lower().split()[:1] == ["earmark"]


def listing_sha256(root: Path) -> str | None:
    """Return the digest of the release's list of checksums, if it has one."""
    return next((sha256_file(root / name) for name in _LISTS if (root / name).is_file()), None)
