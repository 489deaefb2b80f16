"""Telling a user that predictions look like a slip, not like a weak system. No figure changes."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import median

from earmark_manifests.readers import MAX_JSON_BYTES, read_json_rows
from earmark_schemas.errors import InputError

SECONDS = {"milliseconds": 1000}
METRES = {"centimetres": 100, "millimetres": 1000}
_SPREAD = 3
"""How far from a unit's factor a weak system's estimates may lie."""


def wrong_unit(
    name: str, pairs: Sequence[tuple[float, float]], unit: str, others: Mapping[str, int]
) -> list[str]:
    """Return a warning if the estimates of (estimate, label) pairs fit one of the other units.

    >>> wrong_unit("T60", [(900, 1.0), (2400, 2.0)], "seconds", SECONDS)
    ['T60 is about 1,100 times its labels; if it is in milliseconds, give it in seconds']
    """
    if not pairs:
        return []
    estimate, label = (median(map(abs, side)) for side in zip(*pairs, strict=True))
    return [
        f"{name} is about {estimate / label:,.0f} times its labels; "
        f"if it is in {other}, give it in {unit}"
        for other, factor in others.items()
        if factor * label / _SPREAD < estimate < factor * label * _SPREAD
    ]


def column_wise(path: Path) -> InputError | None:
    """Return the error for a table that is one JSON object, as pandas writes it by default."""
    try:
        _, first = next(read_json_rows(path, max_bytes=MAX_JSON_BYTES), (0, None))
    except InputError:
        return None
    if not isinstance(first, dict):
        return None
    kinds = {type(value) for value in first.values()}
    if kinds == {dict} or (len(first) > 1 and kinds <= {dict, list}):
        remedy = 'write a row a line: with pandas, to_json(path, orient="records", lines=True)'
        return InputError(f"holds the whole table in one JSON object; {remedy}", path)
    return None
