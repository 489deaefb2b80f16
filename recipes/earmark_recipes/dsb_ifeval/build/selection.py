"""The part of the spec that a config asks for."""

from dataclasses import replace

from earmark_recipes.dsb_ifeval.build.specification import DEFAULT_SPEC, Script, Spec, load_spec
from earmark_recipes.dsb_ifeval.schema import Options


def origin_of(script: Script) -> str:
    """Name the script whose voice and takes this one uses."""
    return script.same_as or script.variant_of or script.audio_key


def selected_spec(options: Options) -> Spec:
    spec = load_spec(options.spec or DEFAULT_SPEC)
    scripts = [script for script in spec.scripts if script.instance <= options.instances]
    if not options.all_cells:
        scripts = _covering(spec, scripts)
    keys = {script.audio_key for script in scripts}
    cases = tuple(case for case in spec.cases if case.audio_key in keys)
    return replace(spec, scripts=tuple(scripts), cases=cases)


def _covering(spec: Spec, scripts: list[Script]) -> list[Script]:
    """Take cells greedily until every role, action, level and window rule is there."""
    traits: dict[tuple[str, str], set[object]] = {}
    rules = {script.audio_key: script.window.rule for script in scripts}
    for case in spec.cases:
        if case.audio_key in rules:
            traits.setdefault((case.role_id, case.probe_id), set()).update(
                [("role", case.role_id), case.expected_action, case.level, rules[case.audio_key]]
            )
    for script in scripts:
        if script.same_as:
            traits[script.role_id, script.probe_id].add("shared audio")
    wanted, cells = set().union(*traits.values()), set()
    while wanted:
        cell = max(traits, key=lambda cell: len(traits[cell] & wanted))
        cells.add(cell)
        wanted -= traits[cell]
    origins = {origin_of(s) for s in scripts if (s.role_id, s.probe_id) in cells}
    cells |= {(s.role_id, s.probe_id) for s in scripts if s.audio_key in origins}
    return [script for script in scripts if (script.role_id, script.probe_id) in cells]
