"""Where two JSON values differ."""

import json
from collections.abc import Iterator
from typing import Any

from earmark_schemas.errors import first_few

ABSENT = "(absent)"
_MAX_DEPTH = 16
_SHOWN_CHARACTERS = 60

Change = tuple[str, str]
"""The old and the new value, as JSON."""


def canonical(value: Any) -> str:
    return json.dumps(value, sort_keys=True, ensure_ascii=False, default=repr)


def changed_values(
    old: Any, new: Any, place: tuple[object, ...] = ()
) -> Iterator[tuple[str, Change]]:
    """Yield the dotted name of each innermost value that differs."""
    if canonical(old) == canonical(new):  # not ==, for which 1 is True and NaN is not itself
        return
    if len(place) < _MAX_DEPTH and isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            if key in old and key in new:
                yield from changed_values(old[key], new[key], (*place, key))
            else:
                before, after = (canonical(v[key]) if key in v else ABSENT for v in (old, new))
                yield _dotted((*place, key)), (before, after)
    elif len(place) < _MAX_DEPTH and _are_lists_alike(old, new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from changed_values(pair[0], pair[1], (*place, index))
    else:
        yield _dotted(place), (canonical(old), canonical(new))


def describe_values(changes: dict[str, Change], limit: int = 3) -> str:
    shown = (f"{name} {_around(*change)}".strip() for name, change in changes.items())
    return first_few(shown, limit)


def _are_lists_alike(old: Any, new: Any) -> bool:
    return isinstance(old, list) and isinstance(new, list) and len(old) == len(new)


def _dotted(place: tuple[object, ...]) -> str:
    return ".".join(map(str, place))


def _around(old: str, new: str) -> str:
    """Cut long values down to where they start to differ."""
    first = next((at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), None)
    first = min(len(old), len(new)) if first is None else first
    start = first - _SHOWN_CHARACTERS // 3 if first > 2 * _SHOWN_CHARACTERS // 3 else 0
    end = start + _SHOWN_CHARACTERS
    return " -> ".join(
        "..." * bool(start) + text[start:end] + "..." * (len(text) > end) for text in (old, new)
    )
