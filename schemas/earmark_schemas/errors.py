"""The errors that a user is meant to read, and the phrases that they share."""

import errno
from collections.abc import Iterable
from difflib import get_close_matches
from os import PathLike


class EarmarkError(Exception):
    """A failure that is shown as a message, never as a traceback."""

    exit_status = 1


class InputError(EarmarkError):
    """A wrong call or unreadable input. The message names the place and the remedy."""

    exit_status = 2

    def __init__(
        self, message: str, path: str | PathLike[str] | None = None, line: int | None = None
    ) -> None:
        place = f"{path}:{line}" if line else path
        super().__init__(f"{place}: {message}" if path else message)
        self.reason = message
        self.path = path
        self.line = line


class GateError(EarmarkError):
    """A stage refused what it was given, or what it made."""


def first_few(names: Iterable[object], limit: int = 5) -> str:
    """Return "a, b, c", or "first 5: a, b, c, d, e" where there are more."""
    listed = [str(name) for name in names]
    shown = ", ".join(listed[:limit])
    return shown if len(listed) <= limit else f"first {limit}: {shown}"


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """Name the choice that is nearest to a misspelt word."""
    nearest = get_close_matches(word, list(choices), n=1, cutoff=0.0)
    return f"did you mean '{nearest[0]}'?" if nearest else "remove it"


def printable(line: str) -> str:
    """A snapshot's own text must not be able to steer the terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in line)


def as_message(error: EarmarkError | OSError, place: PathLike[str] | None = None) -> EarmarkError:
    """Word a failure of the file system. A failed write names no file, so `place` stands in."""
    if isinstance(error, EarmarkError):
        return error
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        remedy, where = "free some space and run it again", error.filename2 or error.filename
    else:
        remedy, where = "check the path and its permissions", error.filename
    return InputError(f"{error.strerror or error}; {remedy}", where or place)
