"""Rebuild, audit and score audio benchmark datasets."""

from earmark.api.auditing import audit, report
from earmark.api.building import build, export, extend_kw_asr, reproduce
from earmark.api.publishing import publish
from earmark.api.scoring import score
from earmark.api.verifying import diff, seal, verify
from earmark_schemas.errors import EarmarkError, InputError

__all__ = [
    "EarmarkError",
    "InputError",
    "audit",
    "build",
    "diff",
    "export",
    "extend_kw_asr",
    "publish",
    "report",
    "reproduce",
    "score",
    "seal",
    "verify",
]
