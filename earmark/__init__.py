"""Rebuild, audit and score audio benchmark datasets."""

from earmark.api import audit, build, export, extend_kw_asr, publish, report, score, seal, verify
from schemas.errors import EarmarkError, InputError

__all__ = [
    "EarmarkError",
    "InputError",
    "audit",
    "build",
    "export",
    "extend_kw_asr",
    "publish",
    "report",
    "score",
    "seal",
    "verify",
]
