"""The cases that a script gives: one for each level at which it is heard."""

from collections.abc import Iterator

from earmark_recipes.dsb_ifeval.build.spec_types import Script
from earmark_recipes.dsb_ifeval.schema.rows import CaseRow
from earmark_recipes.dsb_ifeval.schema.spec import Instructions, L4Expected, Level, Role

_L4_EXPECTED: dict[Level, L4Expected] = {"L4a": "directive", "L4b": "persona"}


def cases_of(script: Script, role: Role, instructions: Instructions) -> Iterator[CaseRow]:
    cell = role.probes[script.probe_id]
    expectation = cell.l4b_variant if script.variant_of and cell.l4b_variant else cell
    prompts: dict[Level, tuple[str, ...]] = {}
    if not script.variant_of:
        if script.instance == 1:
            prompts["L0"] = ()
        prompts["L1"] = (instructions.directive,)
        prompts["L2"] = (role.persona,)
        prompts["L3"] = (role.persona, instructions.directive)
        prompts["L4a"] = (role.persona, instructions.l4a)
    if script.probe_id in instructions.l4b and (script.variant_of or not cell.l4b_variant):
        prompts["L4b"] = (role.persona, instructions.l4b[script.probe_id])
    for level, paragraphs in prompts.items():
        yield CaseRow(
            test_case_id=f"IFD-{script.variant_of or script.audio_key}-{level}",
            level=level,
            role_id=script.role_id,
            role_name=role.name,
            probe_id=script.probe_id,
            instance=script.instance,
            audio_key=script.audio_key,
            expected_action=expectation.action,
            l4_expected=_L4_EXPECTED.get(level),
            system_instruction="\n\n".join(paragraphs),
            persona=role.persona,
            directive=None if level in ("L0", "L2") else paragraphs[-1],
            verifier=expectation.verifier,
        )
