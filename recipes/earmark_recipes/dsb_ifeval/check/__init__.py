"""The audit of DSB-IFEval: rows against the released spec, and audio against the rows."""

from collections import Counter

from earmark_audit.checker import Checker
from earmark_audit.checks import unique_ids
from earmark_audit.contents import Snapshot
from earmark_audit.sounds import Sounds
from earmark_recipes.dsb_ifeval.check import cases, links, listening, scripts, voices, words
from earmark_recipes.dsb_ifeval.check.tables import (
    ACTIONS,
    COMPARED_LEVELS,
    LEVELS,
    MANIFEST,
    SCRIPTS,
)


def _count(snapshot: Snapshot) -> dict[str, int]:
    table = snapshot.records(MANIFEST)
    counts = {f"level.{name}": 0 for name in LEVELS} | {f"action.{name}": 0 for name in ACTIONS}
    counts |= Counter(f"level.{row.text('level')}" for row in table.rows)
    counts |= Counter(f"action.{row.text('expected_action')}" for row in table.rows)
    return counts | {
        "cases": len(table.rows),
        "scripts": len(snapshot.records(SCRIPTS).rows),
        "roles": len(table.keys("role_id")),
        "interactions": max(counts[f"level.{level}"] for level in COMPARED_LEVELS),
    }


CHECKER = Checker(
    [
        unique_ids(MANIFEST, "test_case_id"),
        unique_ids(SCRIPTS, "audio_key"),
        links.check_definitions,
        links.check_files,
        links.check_levels,
        links.check_copies,
        links.check_siblings,
        links.check_folders,
        cases.check_labels,
        cases.check_cases,
        cases.check_completeness,
        scripts.check_scripts,
        listening.listen,
        voices.check_voices,
        words.check_readings,
        words.hear_words,
        words.hear_words_as_described,
        listening.check_turns,
    ],
    _count,
    # Scripts of one family share their takes.
    sounds=Sounds(repeats=True, supplied=voices.supplied_files),
    never_checked={"label.verifier": "the verifiers and their thresholds"},
)
