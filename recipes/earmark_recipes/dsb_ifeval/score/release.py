"""A release: its cases, and the identity that every score carries."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

from . import audio
from .authorship import FOREIGN, listing_sha256, names_earmark
from .cases import Case, parse_case
from .console import InputError
from .fields import Fields, read_object, read_rows
from .files import read_bytes, sha256

RECIPE = "dsb-ifeval"
ROWS = "data/manifest.jsonl"
MAX_TABLE_BYTES = 256 * 2**20
MAX_PROVENANCE_BYTES = 16 * 2**20


@dataclass(frozen=True)
class Identity:
    recipe: str
    built_by: str | None
    manifest_sha256: str | None
    rows_sha256: str
    unofficial_because: str | None


@dataclass(frozen=True)
class Release:
    root: Path
    identity: Identity
    cases: tuple[Case, ...]

    def has_audio(self, case: Case) -> bool:
        return all((self.root / turn.audio).exists() for turn in case.turns)

    def input_sha256(self, case: Case) -> str:
        """A digest of what the agent is given. Rebuilds reuse ids, so an id does not say."""
        files = [sha256(read_bytes(self.root / turn.audio, audio.MAX_BYTES)) for turn in case.turns]
        return sha256(json.dumps([case.instruction, case.barge_in_after_s, *files]).encode())


def _read_provenance(root: Path) -> Fields:
    try:
        return read_object(root / "provenance.json", MAX_PROVENANCE_BYTES)
    except InputError:  # another builder's may be absent, or have any form
        return Fields({}, "provenance.json")


def _identify(root: Path) -> Identity:
    rows_sha256 = sha256(read_bytes(root / ROWS, MAX_TABLE_BYTES))
    manifest, digest = root / "manifest.jsonl", listing_sha256(root)
    provenance = _read_provenance(root)
    stated = provenance.get("built_by")
    built_by = stated if isinstance(stated, str) else None
    if not names_earmark(built_by):
        return Identity(RECIPE, built_by, digest, rows_sha256, FOREIGN)
    provenance.choice("recipe", [RECIPE])
    doubt = None
    if not manifest.exists():
        doubt = "there is no manifest.jsonl"
    elif not any(
        (row.get("path"), row.get("sha256")) == (ROWS, rows_sha256)
        for row in read_rows(manifest, MAX_TABLE_BYTES)
    ):
        doubt = f"{ROWS} is not the file that manifest.jsonl lists"
    return Identity(RECIPE, built_by, digest, rows_sha256, doubt)


def _read_cases(path: Path) -> tuple[Case, ...]:
    cases: list[Case] = []
    seen: dict[object, str] = {}
    for row in read_rows(path, MAX_TABLE_BYTES):
        case = parse_case(row)
        keys = {"id": case.id.casefold(), "interaction and level": (case.interaction, case.level)}
        for name, key in keys.items():
            if seen.setdefault(key, row.where) != row.where:
                raise InputError(f"{row.where}: repeats the {name} of {seen[key]}")
        cases.append(case)
    if not cases:
        raise InputError(f"{path}: holds no cases")
    # Where rows name no persona, the role's instruction at L2 is that persona.
    personas = {case.role_id: case.instruction for case in cases if case.level == "L2"}
    return tuple(
        replace(case, persona=case.persona or personas.get(case.role_id)) for case in cases
    )


def load_release(root: Path) -> Release:
    if not (root / ROWS).exists():
        raise InputError(f"{root}: has no {ROWS}; --root must be a DSB-IFEval release")
    return Release(root, _identify(root), _read_cases(root / ROWS))
