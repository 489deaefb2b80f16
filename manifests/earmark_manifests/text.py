"""Moved to `readers`."""

from earmark_manifests.readers import read_lines, read_text

__all__ = ["read_lines", "read_text"]
