"""The tables, read a row at a time. A bad row is a finding, and the audit goes on."""

from collections.abc import Iterable, Iterator
from typing import Any, Generic, TypeVar

from pydantic import BaseModel

from earmark_audit.contents import Snapshot
from earmark_audit.tables import ID, Records, Table, walk
from earmark_recipes.dish_bench.schema import Settings, layout, rows
from earmark_schemas.findings import Report

M = TypeVar("M", bound=BaseModel)
_PRIVATE_KEYS = ("answer", "gold", "label", "case", "humans", "source_id", "utterance", "match")


def qualify_views(table: Records) -> Records:
    """Ids such as "R01+R02" may recur, and then tell views apart within a scene only."""
    for row in table.rows:
        scene, view = row.text("scene_id"), row.text("view_id")
        row.values["view_id"] = f"{scene}/{view}" if scene and view else None
    return table


# For `needs`, the test split stands for all.
SCENES = Table(layout.public("scenes", "test"), rows.Scene, {"scene_id": ID})
RECORDINGS = Table(
    layout.public("recordings", "test"), rows.Recording, {"recording_id": ID, "scene_id": ID}
)
VIEWS = Table(
    layout.public("views", "test"), rows.View, {"view_id": ID, "scene_id": ID}, qualify_views
)
SOURCES = Table(layout.private("sources", "test"), rows.Sources)
POSITIONS = (*SCENES.fields("robots"), *SOURCES.fields("humans"))
"""What every label is derived from."""


def is_extended(snapshot: Snapshot) -> bool:
    """Whether it has any file of KW-ASR."""
    return any(path.startswith((layout.KW_ASR, layout.ARCHIVE)) for path in snapshot.files)


def lacks_extension(snapshot: Snapshot) -> str | None:
    """For `unless`."""
    return None if is_extended(snapshot) else "there is no KW-ASR extension"


def scenes_asked(snapshot: Snapshot) -> dict[layout.Split, int]:
    """Return how many scenes the config asks for, in each split that has any."""
    settings = snapshot.settings(Settings)
    keys = {split: "scenes" if split == "test" else f"{split}_scenes" for split in layout.SPLITS}
    return {s: n for s, key in keys.items() if settings and (n := getattr(settings.options, key))}


def stream(snapshot: Snapshot, path: str, model: type[M]) -> Iterator[M]:
    """Yield the well-formed rows. A public one that has a telling key is also a leak."""

    def check_keys(line: int, value: Any) -> None:
        telling = [key for key, _ in walk(value) if any(w in key.lower() for w in _PRIVATE_KEYS)]
        message = f"line {line}: a public row has the key {telling[:1]}"
        snapshot.report["leak.answer"].expect(not telling, path, message)

    is_public = "private/" not in path
    return snapshot.stream(path, model, "schema.row", check_keys if is_public else None)


def by_id(rows: Iterable[M], key: str, path: str, report: Report) -> dict[str, M]:
    """Keep the first row of each id. A second is a finding."""
    return dict(_first_uses(rows, key, path, report))


class Lookup(Generic[M]):
    """Rows by id, each to be taken once. It keeps only those that it had to read past."""

    def __init__(self, rows: Iterable[M], key: str, path: str, report: Report) -> None:
        self._unread = _first_uses(rows, key, path, report)
        self._passed: dict[str, M] = {}
        self._read = 0

    def take(self, name: str) -> M | None:
        while name not in self._passed and (found := next(self._unread, None)):
            self._passed[found[0]] = found[1]
            self._read += 1
        return self._passed.pop(name, None)

    def finish(self) -> int:
        """Read to the end, and return the number of ids."""
        return self._read + sum(1 for _ in self._unread)


def _first_uses(rows: Iterable[M], key: str, path: str, report: Report) -> Iterator[tuple[str, M]]:
    used: set[str] = set()
    for row in rows:
        name = getattr(row, key)
        if report["link.id"].expect(name not in used, path, f"the {key} {name} is used twice"):
            used.add(name)
            yield name, row
