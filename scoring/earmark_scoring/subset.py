"""Choosing some of a release's items, in one way for running and for scoring."""

import argparse
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from earmark_schemas.errors import InputError, printable
from earmark_scoring.fields import fold
from earmark_scoring.files import sha256

Names = str | Iterable[str] | None
"""Several names, or one text with commas or spaces between them."""


class Item(NamedTuple):
    """What a subset can ask about an item. A field that its recipe lacks is None."""

    id: str
    cluster: str
    task: str | None = None
    level: str | None = None
    split: str | None = None


@dataclass(frozen=True)
class Subset:
    """What a user asks for. The default is all of the usual split."""

    tasks: tuple[str, ...] = ()
    split: str | None = None
    levels: tuple[str, ...] = ()
    limit: int | None = None
    """The least number of items. Whole clusters are taken until there are as many."""
    limit_seed: int = 0

    def __post_init__(self) -> None:
        if self.limit is not None and self.limit < 1:
            raise InputError("--limit must be at least 1")
        if self.limit_seed and self.limit is None:
            raise InputError("--limit-seed needs --limit")

    @classmethod
    def of(
        cls,
        tasks: Names = None,
        split: str | None = None,
        level: Names = None,
        limit: int | None = None,
        limit_seed: int = 0,
    ) -> "Subset":
        """Read the values of the flags.

        >>> Subset.of(tasks=["A,B", "C"], limit=5).flags()
        ['--tasks=A,B,C', '--limit=5']
        """
        return cls(_names("--tasks", tasks), split, _names("--level", level), limit, limit_seed)

    @classmethod
    def from_options(cls, options: argparse.Namespace) -> "Subset":
        """Read what a scorer's parser returned."""
        return cls.of(
            options.tasks, options.split, options.level, options.limit, options.limit_seed
        )

    def flags(self) -> list[str]:
        """Return the flags that ask a scorer for this subset."""
        values = {
            "tasks": ",".join(self.tasks) or None,
            "split": self.split,
            "level": ",".join(self.levels) or None,
            "limit": self.limit,
            "limit-seed": self.limit_seed or None,
        }
        return [f"--{flag}={value}" for flag, value in values.items() if value is not None]


@dataclass(frozen=True)
class Selection:
    """The items that a subset comes to in one release."""

    ids: tuple[str, ...] = field(default=(), repr=False)
    """In the release's order."""
    total: int = 0
    """How many there were to choose from."""
    record: Mapping[str, object] = field(default_factory=dict)
    """The subset in the release's spelling, without the parts that leave nothing out."""
    label: str = ""
    """The same in words. Empty for all of the usual split."""


def add_flags(parser: argparse.ArgumentParser) -> None:
    """Add the flags that `Subset.of` reads."""
    add = parser.add_argument_group("subset").add_argument
    add("--tasks", nargs="+", action="extend", metavar="TASK", help="only these tasks")
    add("--split", help="only this split")
    add("--level", nargs="+", action="extend", help="only these levels")
    add("--limit", type=int, metavar="N", help="random whole clusters, until there are N items")
    add("--limit-seed", type=int, default=0, metavar="N", help="of that draw (default: 0)")


def choose(items: Sequence[Item], subset: Subset, usual_split: str | None = None) -> Selection:
    """Return the items of a subset. Raises `InputError` if it names what they do not have.

    >>> items = [Item(f"q{n}", f"room {n // 2}", "AB"[n % 2]) for n in range(8)]
    >>> choose(items, Subset(tasks=("a",))).label
    'tasks A (4 of 8 items)'
    >>> len(choose(items, Subset(limit=3)).ids)
    4
    """
    split = usual_split if subset.split is None else subset.split
    record: dict[str, object] = {}
    said, kept = [], list(items)
    for key, column, asked in (
        ("split", "split", () if split is None else (split,)),
        ("tasks", "task", subset.tasks),
        ("level", "level", subset.levels),
    ):
        if not asked:
            continue
        names = _look_up(items, f"--{key}", column, asked)
        before, kept = len(kept), [item for item in kept if getattr(item, column) in names]
        if key == "split" or len(kept) < before:
            record[key] = names[0] if key == "split" else names
            said += [] if record[key] == usual_split else [f"{key} {' '.join(names)}"]
    if not kept:
        raise InputError(f"no item of this release has all of: {printable(', '.join(said))}")
    if subset.limit and len(drawn := _draw(kept, subset.limit, subset.limit_seed)) < len(kept):
        kept = drawn
        record |= {"limit": subset.limit, "seed": subset.limit_seed}
        said.append(f"limit {subset.limit}, seed {subset.limit_seed}")
    of = f" of {len(items):,}" if len(kept) < len(items) else ""
    label = f"{', '.join(said)} ({len(kept):,}{of} items)" if said else ""
    return Selection(tuple(item.id for item in kept), len(items), record, label)


def _names(flag: str, given: Names) -> tuple[str, ...]:
    texts = [given] if isinstance(given, str) else list(given or ())
    names = tuple(" ".join(texts).replace(",", " ").split())
    if texts and not names:
        raise InputError(f"{flag}: selects no question; give a name, or leave the flag out")
    return names


def _look_up(items: Sequence[Item], flag: str, column: str, asked: Iterable[str]) -> list[str]:
    present = sorted({getattr(item, column) for item in items} - {None})
    if not present:
        flags = {"--tasks": "task", "--split": "split", "--level": "level"}
        usable = [f for f, name in flags.items() if any(getattr(item, name) for item in items)]
        choices = ", ".join([*usable, "--limit"])
        raise InputError(f"{flag}: this recipe has no {column}s; choose a subset with {choices}")
    names = set()
    for word in asked:
        found = [name for name in present if fold(name) == fold(word)]
        if not found and (word.lower() != "all" or column == "split"):
            raise InputError(f"{flag}: {word!r} is none of {printable(', '.join(present))}")
        names.update(found or present)
    return sorted(names)


def _draw(items: Sequence[Item], limit: int, seed: int) -> list[Item]:
    """A cluster's place depends on its name and the seed alone, so a larger limit only adds."""
    sizes = Counter(item.cluster for item in items)
    taken, count = set(), 0
    for cluster in sorted(sizes, key=lambda name: sha256(ascii((seed, name)).encode())):
        if count >= limit:
            break
        taken.add(cluster)
        count += sizes[cluster]
    return [item for item in items if item.cluster in taken]
