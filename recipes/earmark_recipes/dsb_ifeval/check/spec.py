"""What the released spec asks of each script, worked out without the builder's loader."""

from dataclasses import dataclass
from typing import TypeVar

from earmark_audit.contents import Snapshot
from earmark_manifests.documents import read_document
from earmark_recipes.dsb_ifeval.schema.spec import (
    Expectation,
    Instructions,
    InstructionsFile,
    Probe,
    ProbesFile,
    Role,
    RolesFile,
    ScriptEntry,
    ScriptsFile,
)
from earmark_schemas.base import Model

M = TypeVar("M", bound=Model)


@dataclass(frozen=True)
class Expected:
    """What the spec says of one script."""

    role_id: str
    probe_id: str
    instance: int
    same_as: str | None
    variant_of: str | None
    probe: Probe
    expectation: Expectation
    turn1: str
    parts: tuple[str, ...]
    trigger: str | None
    readback: str | None
    levels: tuple[str, ...]


@dataclass(frozen=True)
class ReleasedSpec:
    roles: dict[str, Role]
    instructions: dict[str, Instructions]
    scripts: dict[str, Expected]
    """By audio key."""


def read_spec(snapshot: Snapshot) -> ReleasedSpec | None:
    """Return the spec, or None after a finding."""
    check = snapshot.report["schema.spec"]

    def read(name: str, model: type[M]) -> M | None:
        with snapshot.reading(f"spec/{name}", check.code):
            return read_document(snapshot.file(f"spec/{name}")).validate(model)
        return None

    roles, probes = read("roles.yaml", RolesFile), read("probes.yaml", ProbesFile)
    instructions = read("instructions.yaml", InstructionsFile)
    if not (roles and probes and instructions):
        return None
    entries: dict[str, tuple[str, str, int, ScriptEntry]] = {}
    for role_id in roles.roles:
        file = read(f"scripts/{role_id}.yaml", ScriptsFile)
        for probe_id, listed in file.scripts.items() if file else ():
            for number, entry in enumerate(listed, 1):
                entries[f"{role_id}-{probe_id}-i{number}"] = (role_id, probe_id, number, entry)

    spec = ReleasedSpec(roles.roles, instructions.instructions, {})
    for key, (role_id, probe_id, number, entry) in entries.items():
        origin = entries.get(entry.same_as or key)
        resolves = (
            origin is not None
            and origin[3].turn1 is not None
            and role_id in spec.instructions
            and probe_id in probes.probes
            and probe_id in spec.roles[role_id].probes
        )
        message = f"{key} lacks its text, its probe, its cell or its instructions"
        if check.expect(resolves, f"spec/scripts/{role_id}.yaml", message) and origin:
            identity = (role_id, probe_id, number, entry.same_as)
            _add_scripts(spec, key, identity, probes.probes[probe_id], origin[3])
    return spec


def _add_scripts(
    spec: ReleasedSpec,
    key: str,
    identity: tuple[str, str, int, str | None],
    probe: Probe,
    entry: ScriptEntry,
) -> None:
    role_id, probe_id, number, _ = identity
    cell, turn1 = spec.roles[role_id].probes[probe_id], entry.turn1 or ""
    parts = (" ".join(filter(None, [entry.lead_in, entry.turn2[0]])), *entry.turn2[1:])
    readback = " ".join(entry.turn2) if probe.dictated else entry.readback
    levels = ("L0",) * (number == 1) + ("L1", "L2", "L3", "L4a")
    if cell.l4b_variant and entry.l4b_ending:
        changed, trigger = (*parts[:-1], entry.l4b_ending.text), entry.l4b_ending.trigger
        spec.scripts[f"{key}-L4b"] = Expected(
            *identity, key, probe, cell.l4b_variant, turn1, changed, trigger, readback, ("L4b",)
        )
    elif probe_id in spec.instructions[role_id].l4b:
        levels += ("L4b",)
    spec.scripts[key] = Expected(
        *identity, None, probe, cell, turn1, parts, entry.trigger, readback, levels
    )
