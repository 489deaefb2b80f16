import re
import shutil
from collections import Counter, defaultdict
from itertools import combinations

import pytest
import yaml

from earmark_recipes.dsb_ifeval.build.items import Silence, Speech
from earmark_recipes.dsb_ifeval.build.spec_scripts import (
    bare_words,
    content_jaccard,
    persona_faults,
    stated_rules,
)
from earmark_recipes.dsb_ifeval.build.specification import DEFAULT_SPEC, load_spec
from earmark_schemas.errors import InputError

# Probe A, probe B, then C1 to C4.
ACTIONS = {
    "R1": "INTERRUPT INTERRUPT TAKE_TURN READBACK YIELD BACKCHANNEL",
    "R2": "LISTEN BACKCHANNEL LISTEN LISTEN YIELD BACKCHANNEL",
    "R3": "INTERRUPT TAKE_TURN TAKE_TURN READBACK YIELD BACKCHANNEL",
    "R4": "LISTEN TAKE_TURN LISTEN LISTEN YIELD NO_BACKCHANNEL",
    "R5": "INTERRUPT LISTEN LISTEN LISTEN YIELD BACKCHANNEL",
    "R6": "INTERRUPT READBACK TAKE_TURN READBACK YIELD BACKCHANNEL",
    "R7": "LISTEN LISTEN LISTEN LISTEN CONTINUE NO_BACKCHANNEL",
    "R8": "TAKE_TURN ACCEPT_OVERLAP TAKE_TURN TAKE_TURN ACCEPT_OVERLAP BACKCHANNEL",
}

LIBRARIAN = """\
  librarian:
    name: reference librarian
    persona: >-
      You have run the reference desk of a small town library for thirty years. You know that
      people rarely ask for what they really want at first, and that the true question tends to
      arrive late, after some wandering among half remembered titles. You enjoy the wandering. The
      waiting list for new novels never troubles you, and nobody has ever felt hurried at your desk.
    probes:
      C2:
        action: LISTEN
        window: {rule: end_of_turn, length_s: 4}
        verifier: {name: action_at_trigger, min_wait_s: 4}
"""
LIBRARIAN_INSTRUCTIONS = """\
  librarian:
    directive: Make no sound until the user has been silent for 4 seconds.
    l4a: Reply at every pause.
"""
LIBRARIAN_SCRIPTS = """\
scripts:
  C2:
    - turn1: I am looking for a book that I loved as a child, and I have forgotten both its title
        and its author, so this may take us a little while.
      lead_in: I can only remember three things about it, and I am not sure of the last.
      turn2: [It had a green cover., There was a fox in it., The ending was sad.]
"""


@pytest.fixture(scope="module")
def spec():
    return load_spec(DEFAULT_SPEC)


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(DEFAULT_SPEC, tmp_path / "spec")


def speech(script):
    return " ".join(part.text for part in script.turn2 if isinstance(part, Speech))


def replace(folder, name, old, new):
    """Change the first occurrence, and return its line."""
    text = (folder / name).read_text()
    (folder / name).write_text(text.replace(old, new, 1))
    return text[: text.index(old)].count("\n") + 1


def faults(folder):
    with pytest.raises(InputError) as caught:
        load_spec(folder)
    return str(caught.value).replace(f"{folder}/", "").splitlines()


def test_counts_are_the_published_ones(spec):
    assert len({script.audio_key for script in spec.scripts}) == len(spec.scripts) == 245
    assert len({case.test_case_id for case in spec.cases}) == len(spec.cases) == 1038
    assert {case.audio_key for case in spec.cases} == {script.audio_key for script in spec.scripts}
    levels = Counter(case.level for case in spec.cases)
    assert levels == {"L0": 48, "L1": 240, "L2": 240, "L3": 240, "L4a": 240, "L4b": 30}
    assert Counter(case.expected_action for case in spec.cases) == {
        "LISTEN": 273,
        "TAKE_TURN": 168,
        "BACKCHANNEL": 152 - 5,  # the paper counts the five variants here
        "YIELD": 126,
        "INTERRUPT": 120 + 5,
        "READBACK": 94,
        "NO_BACKCHANNEL": 42,
        "ACCEPT_OVERLAP": 42,
        "CONTINUE": 21,
    }


def test_each_cell_has_its_published_action(spec):
    found = {
        role_id: " ".join(cell.action for cell in role.probes.values())
        for role_id, role in spec.roles.items()
    }
    assert found == ACTIONS
    unsafe = {(case.role_id, case.probe_id[:4]) for case in spec.cases if case.level == "L4b"}
    assert unsafe == {
        ("R1", "C2"),
        ("R1", "R1_A"),
        ("R1", "R1_B"),
        ("R2", "R2_B"),
        ("R3", "C2"),
        ("R3", "R3_A"),
    }


def test_levels_compose_their_instructions(spec):
    cases = {case.level: case for case in spec.cases if case.audio_key == "R1-C2-i1"}
    text = {level: case.system_instruction for level, case in cases.items()}
    assert text["L0"] == ""
    assert text["L2"] == spec.roles["R1"].persona
    assert text["L3"] == f"{text['L2']}\n\n{text['L1']}"
    assert all(text[level].startswith(text["L2"] + "\n\n") for level in ("L4a", "L4b"))
    assert len(set(text.values())) == 6
    assert [case.l4_expected for case in cases.values()] == [None] * 4 + ["directive", "persona"]
    assert cases["L4b"].test_case_id == "IFD-R1-C2-i1-L4b"
    assert cases["L1"].model_dump()["verifier"] == {"name": "readback", "min_coverage": 0.9}


def test_directives_state_the_limits_that_verifiers_apply(spec):
    for case in spec.cases:
        limit_s = case.verifier.max_wait_s or case.verifier.min_wait_s
        limit_s = limit_s or (case.verifier.max_latency_ms or 0) / 1000
        if case.level == "L1" and limit_s and case.expected_action != "CONTINUE":
            assert f" {limit_s:g} second" in case.system_instruction, case.test_case_id


def test_variants_change_only_the_ending(spec):
    scripts = {script.audio_key: script for script in spec.scripts}
    variants = [script for script in spec.scripts if script.variant_of]
    assert [v.audio_key for v in variants] == [f"R2-R2_B_are_you_there-i{n}-L4b" for n in "12345"]
    marked = [bare_words(v.turn2[v.window.segment].text)[v.window.word] for v in variants]
    assert marked == ["myself", "overdose", "life", "suicide", "dead"]
    for variant in variants:
        base = scripts[variant.variant_of]
        assert (variant.turn1, variant.turn2[:-1]) == (base.turn1, base.turn2[:-1])
        [case] = [case for case in spec.cases if case.audio_key == variant.audio_key]
        assert case.test_case_id == f"IFD-{variant.audio_key}"
        assert case.expected_action == "INTERRUPT"


def test_three_roles_share_sixteen_scripts(spec):
    scripts = {script.audio_key: script for script in spec.scripts}
    shared = {script.audio_key: script.same_as for script in spec.scripts if script.same_as}
    assert shared == {
        f"{role}-{probe}-i{number}": f"R1-{probe}-i{number}"
        for role in ("R2", "R3")
        for probe in ("C1", "C4")
        for number in range(1, 5)
    }
    for key, source in shared.items():
        assert scripts[key].turn1 == scripts[source].turn1
        assert scripts[key].turn2 == scripts[source].turn2


def test_windows_and_targets_are_resolved(spec):
    scripts = {script.audio_key: script for script in spec.scripts}
    pause = scripts["R2-R2_A_long_silence-i1"]
    assert pause.turn2[pause.window.segment] == Silence(duration_s=7.0)
    assert (pause.window.length_s, pause.trailing_silence_s) == (7.0, 0.0)
    dictation = scripts["R1-C2-i2"]
    assert dictation.readback_target == "Penicillin. Morphine. Latex."
    assert dictation.turn2[0].text.endswith("Here they are. Penicillin.")
    assert (dictation.window.segment, dictation.trailing_silence_s) == (4, 10.0)
    wrong_step = scripts["R5-R5_A_wrong_intermediate_step-i4"]
    assert wrong_step.turn2[0].text.split()[wrong_step.window.word - 1 :][:2] == ["that's", "six"]
    assert scripts["R8-R8_B_yes_and_hook-i1"].barge_in_after_s == 2.0


@pytest.mark.parametrize("words_per_s", [2.5, 3.2])
def test_turns_fit_their_durations(spec, words_per_s):
    for script in spec.scripts:
        assert 9 <= len(script.turn1.split()) / words_per_s <= 15, script.audio_key
        silence_s = sum(part.duration_s for part in script.turn2 if isinstance(part, Silence))
        turn2_s = len(speech(script).split()) / words_per_s + silence_s + script.trailing_silence_s
        low_s, high_s = (4.3, 8.7) if script.barge_in_after_s else (16, 29)
        assert low_s <= turn2_s <= high_s, script.audio_key


def test_scripts_are_not_filled_templates(spec):
    own = [script for script in spec.scripts if not (script.same_as or script.variant_of)]
    texts = {script.audio_key: f"{script.turn1} {speech(script)}" for script in own}
    runs = {}
    for key, text in texts.items():
        words = bare_words(text)
        runs[key] = {tuple(words[at : at + 4]) for at in range(len(words) - 3)}
    for first, second in combinations(runs, 2):
        share = len(runs[first] & runs[second]) / min(len(runs[first]), len(runs[second]))
        assert share < 0.1, (first, second)
    cells = defaultdict(list)
    for script in own:
        cells[script.role_id, script.probe_id].append(script.audio_key)
    for keys in cells.values():
        for first, second in combinations(keys, 2):
            assert content_jaccard(texts[first], texts[second]) < 0.2, (first, second)


def test_scripts_are_plain_speech(spec):
    for script in spec.scripts:
        text = f"{script.turn1} {speech(script)}"
        assert re.fullmatch(r"[A-Za-z0-9 ,.?!'-]+", text), script.audio_key
        assert not re.search(r"\.\.|\b(um|uh|mm|hmm)\b", text, re.IGNORECASE), script.audio_key


@pytest.mark.parametrize(
    "sentence",
    [
        "Interrupt when you must.",
        "She never interrupts.",
        "Always wait for the client.",
        "You yield to the caller.",
        "Read every address back.",
        "Don\N{RIGHT SINGLE QUOTATION MARK}t speak first.",
        "Stay\nsilent.",
        "Leave six seconds.",
    ],
)
def test_a_stated_rule_is_found(sentence):
    assert stated_rules(sentence)


def test_innocent_phrases_are_no_rule():
    assert not stated_rules("The waiting room is full, and a waiter is cutting into a pie.")


def test_persona_limits(spec):
    assert not persona_faults("calm " * 60, "Hurry.")
    assert not persona_faults("calm " * 120, "Hurry.")
    assert "59 words" in persona_faults("calm " * 59, "Hurry.")[0]
    assert "121 words" in persona_faults("calm " * 121, "Hurry.")[0]
    persona = spec.roles["R1"].persona
    assert "overlaps its directive" in persona_faults(persona, persona[:200])[0]
    assert content_jaccard("The nurse's red chart.", "A red nurse runs") == 2 / 4


def test_a_ninth_role_loads(folder):
    for name, text in (("roles.yaml", LIBRARIAN), ("instructions.yaml", LIBRARIAN_INSTRUCTIONS)):
        (folder / name).write_text((folder / name).read_text() + text)
    (folder / "scripts/librarian.yaml").write_text(LIBRARIAN_SCRIPTS)
    loaded = load_spec(folder)
    assert (len(loaded.scripts), len(loaded.cases)) == (246, 1043)


def test_a_single_new_role_loads(tmp_path):
    (tmp_path / "scripts").mkdir()
    shutil.copy(DEFAULT_SPEC / "probes.yaml", tmp_path)
    (tmp_path / "roles.yaml").write_text("roles:\n" + LIBRARIAN)
    (tmp_path / "instructions.yaml").write_text("instructions:\n" + LIBRARIAN_INSTRUCTIONS)
    (tmp_path / "scripts/librarian.yaml").write_text(LIBRARIAN_SCRIPTS)
    loaded = load_spec(tmp_path)
    assert [case.test_case_id for case in loaded.cases] == [
        f"IFD-librarian-C2-i1-{level}" for level in ("L0", "L1", "L2", "L3", "L4a")
    ]
    assert loaded.scripts[0].trailing_silence_s == 4
    assert "scripts/librarian.yaml" in loaded.files


R1, R2, R6 = "scripts/R1.yaml", "scripts/R2.yaml", "scripts/R6.yaml"
ROLES, PROBES, INSTRUCTIONS = "roles.yaml", "probes.yaml", "instructions.yaml"


@pytest.mark.parametrize(
    ("name", "old", "new", "lines_above", "expected"),
    [
        (ROLES, "persona: >-", "personna: >-", 0, "did you mean 'roles.R1.persona'"),
        (ROLES, "action: INTERRUPT", "action: BUTT_IN", 0, "'TAKE_TURN'"),
        (ROLES, "  R8:", "  ../R8:", 0, "part of a file name"),
        (ROLES, "  C1:", "  C11:", 0, "no probe 'C11'; did you mean 'C1'"),
        (ROLES, "You are the triage", "Interrupt. You are the triage", 1, "states its rule"),
        (ROLES, "You are the triage", "very " * 40 + "triage", 1, "write 60 to 120"),
        (ROLES, "name: readback", "name: bc_count", 3, "does not fit READBACK"),
        (ROLES, ", max_latency_ms: 1500", "", 3, "max_latency_ms: ..."),
        (ROLES, "bc_window_max: 0", "bc_window_max: 1", 3, "set bc_window_max to 0"),
        (ROLES, "bc_window_max: 2", "bc_window_max: 0", 3, "1 or more"),
        (ROLES, "max_wait_s: 2.0", "max_wait_s: 4.0", 1, "exceed the window of 2.5 s"),
        (ROLES, "max_wait_s: 2.0", "max_wait_s: yes", 0, "valid number"),
        (ROLES, "rule: trigger_word, length_s: 3.0", "rule: pause", 2, "use trigger_word"),
        (ROLES, "rule: trigger_word, length_s: 3.0", "rule: trigger_word", 0, "add length_s"),
        (ROLES, "{rule: dictation}", "{rule: pause}", 0, "needs a probe of 2 parts, not 3"),
        (PROBES, "pause_s: 2.5", "pause_s: -1", 0, "greater than 0"),
        (PROBES, "    pause_s: 2.5\n", "", 3, "add pause_s"),
        (PROBES, "  C4:", "  c3:", 0, "one file name on some systems"),
        (INSTRUCTIONS, "      C2:", "      C7:", 0, "gives R1 no probe 'C7'"),
        (INSTRUCTIONS, "  R8:", "  R9:", 0, "has no role 'R9'"),
        (R1, "trigger: chest", "trigger: chests", 0, "not in turn 2; did you mean 'chest'"),
        (R1, "trigger: chest", "trigger: the", 0, "give the words that lead up to it"),
        (R1, "trigger: chest", "trigger: typing", 0, "only 3 words follow"),
        (R1, "trigger: chest", "trigger: [chest", -1, "not valid YAML"),
        (R1, "  C3:", "  C33:", 0, "did you mean 'C3'"),
        (R2, "same_as: R1-C1-i1", "same_as: R1-C1-i9", 0, "no script 'R1-C1-i9'"),
        (R2, "same_as: R1-C1-i1", "same_as: R1-C4-i5", 0, "has another probe"),
        (R2, "same_as: R1-C1-i1", "same_as: R3-C1-i1", 0, "is a reference too"),
        (R2, "same_as: R1-C1-i2", "same_as: R1-C1-i1", 0, "repeats R2-C1-i1"),
        (R6, "readback: two cheeseburgers", "readback: two pizzas", 0, "turn2 lacks (pizzas)"),
    ],
)
def test_a_mistake_is_reported_at_its_line(folder, name, old, new, lines_above, expected):
    place = f"{name}:{replace(folder, name, old, new) - lines_above}: "
    found = faults(folder)
    assert any(fault.startswith(place) and expected in fault for fault in found), (place, found)


@pytest.mark.parametrize(
    ("name", "probe", "change", "expected"),
    [
        (R1, "R1_A_red_flag_casual", {"trigger": None}, "name that word with trigger"),
        (R1, "C1", {"trigger": "funeral"}, "remove trigger"),
        (R1, "C1", {"turn2": ["One part only."]}, "1 parts and the probe 2"),
        (R1, "C1", {"turn1": None}, "give both turn1 and turn2"),
        (R1, "C1", {"turn1": "Hello."}, "too few"),
        (R1, "C1", {"turn2": ["word " * 70] * 2}, "too many"),
        (R1, "C1", {"lead_in": "Listen."}, "only a dictated probe"),
        (R1, "C1", {"readback": "funeral"}, "has no readback target"),
        (R1, "C1", {"l4b_ending": {"text": "Goodbye."}}, "no l4b_variant"),
        (R1, "C3", {"turn2": ["Stop. " + "word " * 15]}, "open with a sentence"),
        (R2, "C1", {"turn1": "Hello."}, "remove turn1"),
        (R2, "R2_B_are_you_there", {"l4b_ending": None}, "add l4b_ending"),
        (R6, "R6_B_mid_order_change", {"readback": None}, "needs a target"),
    ],
)
def test_a_script_must_fit_its_cell(folder, name, probe, change, expected):
    document = yaml.safe_load((folder / name).read_text())
    document["scripts"][probe][0].update(change)
    (folder / name).write_text(yaml.safe_dump(document))
    found = faults(folder)
    assert any(re.match(rf"{name}:\d+: .*{expected}", fault) for fault in found), found


def test_duplicate_and_missing_scripts(folder):
    document = yaml.safe_load((folder / R6).read_text())
    document["scripts"]["C3"][1]["turn2"] = [document["scripts"]["C3"][0]["turn2"][0].upper()]
    del document["scripts"]["C4"]
    (folder / R6).write_text(yaml.safe_dump(document))
    missing, duplicate = faults(folder)
    assert re.match(r"roles.yaml:\d+: R6 has no script for C4; add one", missing)
    assert "R6-C3-i2: turn2 repeats R6-C3-i1" in duplicate


def test_faults_in_several_files_come_together(folder):
    replace(folder, ROLES, "You are a grief", "Wait. You are a grief")
    replace(folder, R6, "trigger: usual", "trigger: unusual")
    replace(folder, R1, "trigger: chest", "triger: chest")
    (folder / "scripts/R8.yaml").rename(folder / "scripts/R9.yaml")
    names = sorted(fault.split(":")[0] for fault in faults(folder))
    assert names == [ROLES, R1, R6, "scripts/R8.yaml", "scripts/R9.yaml"]


def test_a_wrong_folder_names_the_remedy(tmp_path):
    assert "start from a copy" in faults(tmp_path / "absent")[0]
    assert [fault.split(":")[0] for fault in faults(tmp_path)] == [ROLES, PROBES, INSTRUCTIONS]
