"""What the description promises of the episode, policy and auxiliary tables, in one pass."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from posixpath import dirname
from typing import Any

from earmark_audit.checker import check
from earmark_audit.checks import check_disjoint
from earmark_audit.contents import Snapshot
from earmark_audit.tables import Record, Table
from earmark_recipes.omini_360.check.contents import AUXILIARY, EPISODES, POLICY
from earmark_recipes.omini_360.schema import MIN_CLIPS
from earmark_recipes.omini_360.schema.rows import SPLITS
from earmark_schemas.findings import Check

# "Scene/clip disjoint" holds for the pair under any reading. We keep each of the two apart.
_THEIR_KEYS = {("scene", "clip_id"): "split.clip", ("scene",): "split.scene"}
_OUR_KEYS: dict[tuple[str, ...], str] = dict.fromkeys([("scene",), ("clip_id",)], "split.identity")


def held(snapshot: Snapshot, tables: dict[str, Table[Any]]) -> dict[str, Table[Any]]:
    """Other people's snapshots have no table of test episodes, and may lack a whole folder."""
    return {
        split: table
        for split, table in tables.items()
        if not snapshot.is_foreign
        or (split != "test" and snapshot.under(f"{dirname(table.path)}/"))
    }


def check_split(check: Check, row: Record, split: str) -> None:
    """Expect a row to name no other split than the one that lists it."""
    if (stated := row.text("split")) in SPLITS:
        row.expect(check, stated == split, f"its split is {stated}, but it is listed in {split}")


class Apart:
    """Expects no two splits to share some fields' values. It keeps one place for each value."""

    def __init__(self, check: Check, *fields: str) -> None:
        self._check, self._fields = check, fields
        self._first: dict[tuple[tuple[str | None, ...], str], str] = {}

    def add(self, row: Record, split: str) -> None:
        key = tuple(map(row.text, self._fields))
        if None not in key and (key, split) not in self._first:
            self._first[key, split] = f"{'/'.join(map(str, key))} ({row.path}, {row.place})"

    def finish(self, path: str = "") -> None:
        members = ((key, split, place) for (key, split), place in self._first.items())
        check_disjoint(self._check, path, " and ".join(self._fields), members)


@check("link.id", "link.episode")
def check_workspace(snapshot: Snapshot) -> None:
    """Ids are unique, steps have their episodes, splits are apart, and there are enough clips."""
    snapshot.once(walk_workspace)


def walk_workspace(snapshot: Snapshot) -> None:
    """Rules that declare its further codes ask for it through `snapshot.once`."""
    report, foreign = snapshot.report, snapshot.is_foreign
    keys = _THEIR_KEYS if foreign else _OUR_KEYS
    aparts = [Apart(report[code], *fields) for fields, code in keys.items()]
    stated = report.declared("split.label" if foreign else "schema.row")

    def rows(tables: dict[str, Table[Any]]) -> Iterator[tuple[str, Record]]:
        uses: Counter[str] = Counter()
        for split, table in held(snapshot, tables).items():
            if foreign:
                uses.clear()  # the description does not say that ids differ between splits
            for row in snapshot.each(table):
                check_split(stated, row, split)
                for apart in aparts:
                    apart.add(row, split)
                if (name := row.text("id")) and ("id" in table.described or not foreign):
                    uses[name] += 1
                    row.expect(report["link.id"], uses[name] == 1, f"the id {name} is used again")
                yield split, row

    def is_whole(table: Table[Any]) -> bool:
        return not foreign or snapshot.records(table).whole

    episodes = {(split, row.text("id")) for split, row in rows(EPISODES)}
    for split, row in rows(POLICY):
        if (name := row.text("episode_id")) and is_whole(EPISODES[split]):
            message = f"episode_id {name} is not in {EPISODES[split].path}"
            row.expect(report["link.episode"], (split, name) in episodes, message)
    clips = defaultdict(set)
    for split, row in rows(AUXILIARY):
        # Where a row does not name its clip, it may be a clip of its own.
        clips[split].add((row.text("scene") if foreign else "", row.text("clip_id") or row.line))
    for split, table in held(snapshot, AUXILIARY).items():
        if is_whole(table):
            found, least = len(clips[split]), MIN_CLIPS[split]
            enough = report["count.minimum" if foreign else "count.clips"]
            message = f"has at most {found} clips, and needs {least}"
            enough.expect(found >= least, table.path, message)
    for apart in aparts:
        apart.finish()
