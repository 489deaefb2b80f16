"""Messages, option types and exit statuses."""

import argparse
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from earmark_schemas.errors import EarmarkError, as_message, printable


def note(message: str) -> None:
    """Print progress or a warning."""
    print(*map(printable, message.split("\n")), sep="\n", file=sys.stderr, flush=True)


def show(text: str) -> None:
    """Print a result, whatever the terminal's encoding."""
    encoding = sys.stdout.encoding or "utf-8"
    for line in text.split("\n"):
        print(printable(line).encode(encoding, "backslashreplace").decode(encoding))


def aligned(rows: Sequence[Sequence[str]], pad: Callable[[str, int], str] = str.rjust) -> str:
    """Lay out a table whose first column holds labels."""
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = ("  ".join([label.ljust(first), *map(pad, cells, widths)]) for label, *cells in rows)
    return "\n".join(line.rstrip() for line in lines)


def between(low: int, high: int) -> Callable[[str], int]:
    """An option type: a whole number within bounds."""

    def integer(text: str) -> int:
        if not low <= int(text) <= high:
            raise argparse.ArgumentTypeError(f"must be from {low} to {high}")
        return int(text)

    return integer


def new_parser(name: str, description: str | None, root: Path = Path()) -> argparse.ArgumentParser:
    """Return a parser that has --root."""
    parser = argparse.ArgumentParser(name, description=description, allow_abbrev=False)
    parser.add_argument(
        "--root", type=Path, default=root, help="the release (default: %(default)s)"
    )
    return parser


def run_command(
    parser: argparse.ArgumentParser,
    argv: Sequence[str],
    command: Callable[[argparse.Namespace], int],
) -> int:
    """Return the exit status of a command, and show its failure without a traceback."""
    try:
        options = parser.parse_args(argv)
    except SystemExit as stop:
        return 2 if stop.code else 0
    try:
        return command(options)
    except (EarmarkError, OSError) as error:
        note(f"error: {as_message(error)}")
        return as_message(error).exit_status
    except KeyboardInterrupt:
        note("interrupted; run the same command again")
        return 130
