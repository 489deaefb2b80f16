"""Messages, option types and exit statuses."""

import argparse
import sys
from collections.abc import Callable, Sequence


class InputError(Exception):
    """A mistake in a call or a file, told to the user without a traceback."""


def printable(text: str) -> str:
    """Keep text from files and servers from steering the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def note(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def show(text: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    print(printable(text).encode(encoding, "backslashreplace").decode(encoding))


def first_few(names: Sequence[str]) -> str:
    return ("first 5: " if len(names) > 5 else "") + ", ".join(names[:5])


def between(low: int, high: int) -> Callable[[str], int]:
    """An option type: a whole number within bounds."""

    def integer(text: str) -> int:
        if not low <= int(text) <= high:
            raise argparse.ArgumentTypeError(f"must be from {low} to {high}")
        return int(text)

    return integer


def run_command(
    parser: argparse.ArgumentParser, argv: list[str], command: Callable[[argparse.Namespace], int]
) -> int:
    try:
        options = parser.parse_args(argv)
    except SystemExit as stop:
        return 2 if stop.code else 0
    try:
        return command(options)
    except (InputError, OSError) as error:
        note(f"error: {error}")
        return 2
    except KeyboardInterrupt:
        note("interrupted; run the same command again")
        return 130
