"""Moved to `readers` and `files`."""

from earmark_manifests.files import write_json
from earmark_manifests.readers import MAX_JSON_BYTES, parse_json, read_json, read_json_lines

__all__ = ["MAX_JSON_BYTES", "parse_json", "read_json", "read_json_lines", "write_json"]
