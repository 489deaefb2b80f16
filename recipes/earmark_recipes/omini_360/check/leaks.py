"""Whether anything that a system is given holds an answer."""

import re
from typing import Any

from earmark_audit.release import Release
from earmark_manifests.json_files import read_json_lines
from earmark_recipes.omini_360.check.contents import Contents
from earmark_recipes.omini_360.check.sphere import succeeds
from earmark_recipes.omini_360.schema import layout
from earmark_recipes.omini_360.schema.rows import SPLITS
from earmark_schemas.errors import first_few
from earmark_schemas.findings import Report

_SUBMISSION = re.compile(r"submit\s*\(\s*(-?[0-9]{1,6})\s*,\s*(-?[0-9]{1,6})\s*\)")


def check_public(release: Release, contents: Contents, report: Report) -> None:
    check = report["leak.public"]
    shipped = [
        layout.SOURCES + pattern.format(split=split)
        for pattern in (layout.STATIC_PUBLIC, layout.SOUND_PUBLIC)
        for split in SPLITS
    ]
    for path in filter(release.files.__contains__, [layout.PUBLIC_TEST, *shipped]):
        with report["schema.row"].reading(path):
            for line, row in read_json_lines(release.file(path)):
                leaked = _label_keys(row)
                check.expect(not leaked, path, f"line {line}: holds the label {first_few(leaked)}")
    for file, episode in contents.episodes:
        poses = [
            (int(yaw) % 360, int(pitch)) for yaw, pitch in _SUBMISSION.findall(episode.instruction)
        ]
        told = any(succeeds(pose, episode.label) for pose in poses)
        check.expect(not told, file, f"{episode.id}: its instruction holds a winning submission")


def _label_keys(row: Any) -> list[str]:
    """Look at every depth, but for the yaw and pitch of the poses that are public."""
    found, pending = set(), [row]
    while pending:
        value = pending.pop()
        if isinstance(value, dict):
            found |= value.keys() & layout.LABEL_KEYS
            pending += [v for key, v in value.items() if key not in ("initial_pose", "reference")]
        elif isinstance(value, list):
            pending += value
    return sorted(found)
