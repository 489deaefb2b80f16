"""Moved to `earmark_audit.contents`."""

from earmark_audit.contents import Snapshot as Folder
from earmark_audit.contents import open_snapshot

__all__ = ["Folder", "open_snapshot"]
