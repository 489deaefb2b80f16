"""Moved to `earmark_audit.authorship`."""

from earmark_audit.authorship import recognise

__all__ = ["recognise"]
