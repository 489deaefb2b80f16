"""What the source records and the workspace of an Omini-360 from elsewhere have in common."""

from collections.abc import Hashable, Iterable, Mapping

from earmark_audit.common import check_disjoint
from earmark_audit.foreign.folder import Folder
from earmark_audit.foreign.rows import ID, TEXT, Form, Row, Table, as_numbers
from earmark_schemas.findings import Check

SPLITS = ("train", "validation", "test")
SOUND_TASKS = ("sound_class", "duration", "order")
IDENTITY = {"id": ID, "split": TEXT, "scene": ID, "clip_id": ID}


def as_pose(value: object) -> list[float] | None:
    """The description does not say whether yaw and pitch are keys or a pair."""
    return as_numbers(
        [value.get("yaw"), value.get("pitch")] if isinstance(value, dict) else value, 2
    )


POSE = Form("a yaw and a pitch", as_pose)


def read_split(folder: Folder, path: str, split: str, forms: Mapping[str, Form]) -> Table:
    table = folder.table(path)
    table.expect_forms(folder.report["schema.row"], forms)
    for row in table.rows:
        if (stated := row.text("split")) in SPLITS:
            message = f"its split is {stated}, but its file is of {split}"
            row.expect(folder.report["split.label"], stated == split, message)
    return table


def check_apart(check: Check, rows: Iterable[tuple[Row, str]], *fields: str) -> None:
    """Take rows with their splits, and expect no two splits to share these fields' values."""
    members: list[tuple[Hashable, str, str]] = []
    for row, split in rows:
        if None not in (key := tuple(map(row.text, fields))):
            members.append((key, split, f"{'/'.join(map(str, key))} ({row.path}, {row.place})"))
    check_disjoint(check, "", " and ".join(fields), members)
