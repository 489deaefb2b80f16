"""The well-formed rows of a release, each with the path of its file."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import TypeVar

from earmark_audit.contents import Snapshot
from earmark_audit.tables import Table
from earmark_recipes.omini_360.schema import layout
from earmark_recipes.omini_360.schema.rows import (
    Asset,
    AuxRow,
    Episode,
    PolicyAudit,
    PolicyRow,
    Rejection,
)

R = TypeVar("R", Episode, PolicyRow, AuxRow)
# For `needs`, the first split stands for all. described.py has what other people's rows must hold.
EPISODES = Table(layout.EPISODES["train"], Episode)
POLICY = Table(layout.POLICY_TABLES["train"], PolicyRow)
AUXILIARY = Table(layout.AUX_TABLES["train"], AuxRow)
ASSETS = Table(layout.ASSETS, Asset)


@dataclass(frozen=True)
class PolicyRows:
    """They are most of a release's rows, so each pass reads them again instead of keeping them."""

    snapshot: Snapshot

    def __iter__(self) -> Iterator[tuple[str, PolicyRow]]:
        for path in layout.POLICY_TABLES.values():
            yield from ((path, row) for row in self.snapshot.reread(path, PolicyRow))


@dataclass(frozen=True)
class Contents:
    episodes: list[tuple[str, Episode]]
    policy: Iterable[tuple[str, PolicyRow]]
    policy_counts: Counter[tuple[str, str, str]]
    """By file, split and kind of supervision."""
    auxiliary: list[tuple[str, AuxRow]]
    rejections: list[Rejection]
    assets: list[Asset]
    policy_audit: PolicyAudit | None

    @cached_property
    def episode_by_id(self) -> dict[str, Episode]:
        return {episode.id: episode for _, episode in self.episodes}

    @property
    def split_rows(self) -> Iterator[tuple[str, Episode | PolicyRow | AuxRow]]:
        return chain(self.episodes, self.policy, self.auxiliary)


def read_contents(snapshot: Snapshot) -> Contents:
    """Read every table. Rules share the result through `snapshot.once`."""
    check = snapshot.report.declared("schema.row")

    def table(paths: Mapping[str, str], model: type[R]) -> Iterator[tuple[str, R]]:
        for split, path in paths.items():
            for row in snapshot.stream(path, model):
                check.expect(row.split == split, path, f"{row.id}: says that it is in {row.split}")
                yield path, row

    return Contents(
        episodes=list(table(layout.EPISODES, Episode)),
        policy=PolicyRows(snapshot),
        policy_counts=Counter(
            (path, row.split, row.supervision_kind)
            for path, row in table(layout.POLICY_TABLES, PolicyRow)
        ),
        auxiliary=list(table(layout.AUX_TABLES, AuxRow)),
        rejections=list(snapshot.stream(layout.REJECTIONS, Rejection)),
        assets=list(snapshot.stream(layout.ASSETS, Asset)),
        policy_audit=snapshot.model(layout.POLICY_AUDIT, PolicyAudit),
    )
