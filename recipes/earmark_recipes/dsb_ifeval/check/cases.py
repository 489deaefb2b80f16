"""The cases: their references, their instructions and actions, and that none is missing."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from earmark_audit.common import check_same_rows, check_unique, differing_fields
from earmark_audit.release import Release
from earmark_manifests.tables import read_model
from earmark_recipes.dsb_ifeval.check.spec import ReleasedSpec
from earmark_recipes.dsb_ifeval.schema import Options
from earmark_recipes.dsb_ifeval.schema.persona import persona_faults
from earmark_recipes.dsb_ifeval.schema.rows import (
    CASES,
    INDEX,
    MANIFEST,
    SCRIPTS,
    CaseRow,
    IndexRow,
    ManifestRow,
    ScriptRow,
    Timeline,
)
from earmark_schemas.errors import first_few
from earmark_schemas.findings import Report


def check_links(
    release: Release, cases: Sequence[ManifestRow], scripts: Sequence[ScriptRow], report: Report
) -> None:
    check_unique(report["link.id"], MANIFEST, (case.test_case_id for case in cases))
    check_unique(report["link.id"], SCRIPTS, (script.audio_key for script in scripts))
    _check_files(release, scripts, report)
    _check_siblings(cases, scripts, report)

    copies = report["link.copy"]
    plain = [CaseRow(**{name: getattr(c, name) for name in CaseRow.model_fields}) for c in cases]
    check_same_rows(copies, CASES, release.rows(CASES, CaseRow, copies), plain, MANIFEST)
    flat = [IndexRow.of(case) for case in cases]
    check_same_rows(copies, INDEX, release.rows(INDEX, IndexRow, copies), flat, MANIFEST)
    by_key = {script.audio_key: script for script in scripts}
    for case in cases:
        name, audio = case.test_case_id, case.audio
        script = by_key.get(case.audio_key)
        report["link.id"].expect(script, MANIFEST, f"{name}: no script {case.audio_key}")
        if script:
            odd = [n for n in Timeline.model_fields if getattr(case, n) != getattr(script, n)]
            copies.expect(not odd, MANIFEST, f"{name} differs from {SCRIPTS} in {first_few(odd)}")
        kind = "barge_in" if case.barge_in_after_s else "utterance"
        turns = [(t.index, t.turn_type, t.audio, t.role, t.scored) for t in case.turns]
        expected = [
            (1, "utterance", audio.turn1_wav, "context", False),
            (2, kind, audio.turn2_wav, "trigger", True),
        ]
        copies.expect(turns == expected, MANIFEST, f"{name}: `turns` disagrees with `audio`")


def _check_files(release: Release, scripts: Sequence[ScriptRow], report: Report) -> None:
    named = set()
    for script in scripts:
        folder, audio = f"audio/{script.audio_key}", script.audio
        turn1, turn2, meta = (f"{folder}/{n}" for n in ("turn1.wav", "turn2.wav", "meta.json"))
        named |= {turn1, turn2, meta}
        report["link.path"].expect(
            (audio.dir, audio.turn1_wav, audio.turn2_wav) == (folder, turn1, turn2)
            and all(path in release.files for path in (turn1, turn2, meta)),
            SCRIPTS,
            f"{script.audio_key}: expected turn1.wav, turn2.wav and meta.json in {folder}",
        )
        with report["link.copy"].reading(meta):
            odd = differing_fields(read_model(release.file(meta), ScriptRow), script)
            report["link.copy"].expect(not odd, meta, f"differs from {SCRIPTS} in {first_few(odd)}")
    for path in release.files:
        if path.startswith("audio/"):
            report["link.orphan"].expect(path in named, path, "belongs to no script")


def _check_siblings(
    cases: Sequence[ManifestRow], scripts: Sequence[ScriptRow], report: Report
) -> None:
    """Scores are differences between levels, so the levels must hear the same thing."""
    variants = {script.audio_key: script.variant_of for script in scripts}
    interactions: dict[str, list[ManifestRow]] = defaultdict(list)
    for case in cases:
        interactions[f"{case.role_id}-{case.probe_id}-i{case.instance}"].append(case)
    for key, siblings in interactions.items():
        same = [c for c in siblings if not (c.level == "L4b" and variants.get(c.audio_key) == key)]
        for case in same:
            usual = Counter((c.audio_key, c.audio) for c in same).most_common(1)[0][0]
            report["link.siblings"].expect(
                (case.audio_key, case.audio) == usual,
                MANIFEST,
                f"{case.test_case_id} has other audio than the other levels of {key}",
            )


def check_cases(spec: ReleasedSpec, cases: Sequence[ManifestRow], report: Report) -> None:
    personas = {(role_id, role.persona) for role_id, role in spec.roles.items()}
    for case in cases:
        script = spec.scripts.get(case.audio_key)
        name, origin = case.test_case_id, f"{case.role_id}-{case.probe_id}-i{case.instance}"
        belongs = (
            script is not None
            and (script.variant_of or case.audio_key) == origin
            and case.level in script.levels
            and name == f"IFD-{origin}-{case.level}"
        )
        report["link.id"].expect(belongs, MANIFEST, f"{name}: the spec has no such case")
        if not (belongs and script):
            continue
        personas.add(
            (case.role_id, case.system_instruction if case.level == "L2" else case.persona)
        )
        _check_instruction(spec, case, report)
        expectation = script.expectation
        report["label.action"].expect(
            (case.expected_action, case.verifier) == (expectation.action, expectation.verifier),
            MANIFEST,
            f"{name}: the spec gives {expectation.action}, {expectation.verifier.model_dump()}",
        )
    for role_id, persona in sorted(personas):
        if role_id in spec.instructions:
            faults = persona_faults(persona, spec.instructions[role_id].directive)
            report["leak.persona"].expect(not faults, MANIFEST, f"{role_id}: {'; '.join(faults)}")


def _check_instruction(spec: ReleasedSpec, case: ManifestRow, report: Report) -> None:
    role, instructions = spec.roles[case.role_id], spec.instructions[case.role_id]
    directive = {
        "L1": instructions.directive,
        "L3": instructions.directive,
        "L4a": instructions.l4a,
        "L4b": instructions.l4b.get(case.probe_id),
    }.get(case.level)
    persona = None if case.level in ("L0", "L1") else role.persona
    expected = {
        "system_instruction": "\n\n".join(filter(None, [persona, directive])),
        "l4_expected": {"L4a": "directive", "L4b": "persona"}.get(case.level),
        "directive": directive,
        "persona": role.persona,
        "role_name": role.name,
    }
    odd = [name for name, value in expected.items() if getattr(case, name) != value]
    message = f"{case.test_case_id}: {first_few(odd)} is not what the spec gives at {case.level}"
    report["label.instruction"].expect(not odd, MANIFEST, message)


def check_completeness(
    spec: ReleasedSpec,
    options: Options,
    cases: Sequence[ManifestRow],
    scripts: Sequence[ScriptRow],
    report: Report,
) -> None:
    check = report["count.config"]
    offered = {key: s for key, s in spec.scripts.items() if s.instance <= options.instances}
    cells = {(script.role_id, script.probe_id) for script in scripts}
    due = {
        k: s for k, s in offered.items() if options.all_cells or (s.role_id, s.probe_id) in cells
    }
    odd = sorted(due.keys() ^ {script.audio_key for script in scripts})
    check.expect(not odd, SCRIPTS, f"scripts are missing, or not due: {first_few(odd)}")
    expected = {(key, level) for key, script in due.items() for level in script.levels}
    absent = sorted(expected - {(case.audio_key, case.level) for case in cases})
    check.expect(not absent, MANIFEST, f"cases are missing: {first_few(map(' at '.join, absent))}")
    wanted = {trait for s in offered.values() for trait in (s.role_id, s.expectation.action)}
    lacking = sorted(wanted - {trait for c in cases for trait in (c.role_id, c.expected_action)})
    check.expect(not lacking, MANIFEST, f"no case has {first_few(lacking)}")
