"""The tables, and what the description says of them. It lost some underscores in names."""

import re
from typing import get_args

from earmark_audit.tables import FILLED, ID, TEXT, Form, Record, Records, Table, one_of
from earmark_recipes.dsb_ifeval.schema import rows
from earmark_recipes.dsb_ifeval.schema.spec import Action, Level

ACTIONS: tuple[str, ...] = get_args(Action)
LEVELS: tuple[str, ...] = get_args(Level)
COMPARED_LEVELS = ("L1", "L2", "L3")
"""The description's gaps subtract these from each other, so they ask the same of the same audio."""
FIELDS = (
    *("test_case_id", "role_id", "probe_id", "expected_action", "l4_expected"),
    *("system_instruction", "trigger_window", "readback_target"),
)
_FORMS = {
    "test_case_id": ID,
    "level": one_of(*LEVELS),
    "role_id": ID,
    "probe_id": ID,
    "expected_action": one_of(*ACTIONS),
    "verifier": Form("a verifier", FILLED.accepts),
    "audio.turn1_wav": TEXT,
}


def _fold(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.lower())


_SPELLINGS = {_fold(name): name for name in (*FIELDS, *ACTIONS, *LEVELS)}


def _respelt(table: Records) -> Records:
    for at, row in enumerate(table.rows):
        values = {_SPELLINGS.get(_fold(key), key): value for key, value in row.values.items()}
        for key in ("level", "expected_action"):
            if isinstance(name := values.get(key), str):
                values[key] = _SPELLINGS.get(_fold(name), name)
        table.rows[at] = Record(row.path, row.line, values)
    return table


MANIFEST = Table(rows.MANIFEST, rows.ManifestRow, _FORMS, _respelt)
CASES = Table(rows.CASES, rows.CaseRow, {"test_case_id": ID}, _respelt)
SCRIPTS = Table(rows.SCRIPTS, rows.ScriptRow)
