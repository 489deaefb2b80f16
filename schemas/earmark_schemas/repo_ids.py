"""The name of a Hub repository. It stands apart so that `verify` need not import pydantic."""

REPO_ID = r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,95}/[A-Za-z0-9_][A-Za-z0-9_.-]{0,95}"
