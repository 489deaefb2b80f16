"""Requests to the loopback Hub, and its replies."""

import json
from dataclasses import dataclass, field
from typing import Any

READS = frozenset({"whoami", "info", "refs", "tree", "paths", "discussions", "details", "resolve"})


@dataclass(frozen=True)
class Call:
    route: str
    """The name of the method of `Routes` that answers it."""
    method: str
    path: str
    parts: dict[str, str]
    query: dict[str, str]
    token: str | None = field(repr=False)
    body: bytes = field(repr=False)

    @property
    def writes(self):
        return self.route not in READS

    def json(self):
        return json.loads(self.body)


@dataclass(frozen=True)
class Reply:
    body: Any = field(default_factory=dict)
    """Bytes, or a JSON value."""
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)


class RefusedError(Exception):
    def __init__(self, status, message, code=None, **headers):
        headers |= {"X-Error-Message": message} | ({"X-Error-Code": code} if code else {})
        self.reply = Reply({"error": message}, status, headers)
