"""Rebuild, audit and score audio benchmark datasets."""

from earmark.api import (
    audit,
    build,
    diff,
    export,
    extend_kw_asr,
    publish,
    report,
    reproduce,
    score,
    seal,
    verify,
)
from schemas.errors import EarmarkError, InputError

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
