import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark_recipes.dsb_ifeval.score.cases import Benchmark, parse_case
from earmark_recipes.dsb_ifeval.score.detectors import Span
from earmark_recipes.dsb_ifeval.score.runs import Record, read_record
from earmark_schemas.errors import InputError
from earmark_scoring.fields import Fields
from tests.recipes.dsb_ifeval.score import tiny

RECORD = """{
  "turn2_onset_s": 4.5,
  "trigger_window_rec": {"start_s": 5.5, "end_s": 7.5},
  "transcript": "CAF\u00c9 22"
}
"""
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["name", "start_s", "end_s", "text"]), inner)
    ),
    max_leaves=4,
)


@pytest.mark.parametrize(
    "data",
    [
        RECORD.encode(),
        RECORD.encode("utf-8-sig"),
        RECORD.encode("utf-16"),
        ("\n" + RECORD).replace("\n", "\r\n\r\n").encode(),
        RECORD.upper().encode(),
        RECORD.replace("_", "").encode(),
        RECORD.replace("4.5", '"4.5"').encode(),
        RECORD.replace('{"start_s": 5.5, "end_s": 7.5}', "[5.5, 7.5]").encode(),
    ],
)
def test_a_record_as_people_save_it(tmp_path, data):
    (tmp_path / "a.json").write_bytes(data)
    assert read_record(tmp_path / "a.json") == Record(4.5, Span(5.5, 7.5), "CAF\u00c9 22")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (RECORD.encode("cp1252"), "save it as UTF-8"),
        (RECORD.replace("4.5", "NaN").encode(), "turn2_onset_s must be a number"),
        (RECORD.replace("4.5", "true").encode(), "turn2_onset_s must be a number"),
        (RECORD.replace("4.5", '"4,5"').encode(), "turn2_onset_s must be a number"),
        (RECORD.replace("4.5", '4.5, "Turn2_Onset_S": 9').encode(), "two different values"),
        (RECORD.replace("7.5", "7500").encode(), "in seconds"),
        (RECORD.replace("7.5", "5").encode(), "a later end_s"),
        (RECORD.replace("22", "2" * 50_000).encode(), "at most 50,000"),
        (b" " * 2**21, "larger than the limit"),
        (b"[" * 100_000, "not valid JSON"),
        (b"[]", "expected a JSON object"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_record_is_named(tmp_path, data, message):
    (tmp_path / "a.json").write_bytes(data)
    with pytest.raises(InputError, match=rf"a\.json.*{message}"):
        read_record(tmp_path / "a.json")


def test_rows_in_the_sources_spelling_read_the_same(nine, tmp_path):
    rows = []
    for action in tiny.VERIFIERS:
        row = tiny.row(action)
        row["trigger_window"]["barge_in_after_s"] = row.pop("barge_in_after_s")
        row |= {"expected_action": action.replace("_", ""), "level": "l1", "instance": None}
        rows.append({key.replace("_", ""): value for key, value in row.items()})
    table = tiny.build(tmp_path, rows) / "data/manifest.jsonl"
    table.write_bytes(table.read_text().replace("\n", "\r\n\r\n").encode("utf-8-sig"))
    assert Benchmark(tmp_path).cases == Benchmark(nine).cases


def test_the_persona_comes_from_l2_where_rows_lack_it(tmp_path):
    tiny.build(tmp_path, [tiny.row("LISTEN", level, persona=None) for level in ("L0", "L2")])
    assert Benchmark(tmp_path).cases[0].persona == tiny.PERSONA


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        *(({"test_case_id": name}, "test_case_id") for name in ("../x", "a/b", "a\\b", "..")),
        *(
            ({"audio": {"turn1_wav": path, "turn2_wav": "a.wav"}}, "inside the release")
            for path in ("../a.wav", "/a.wav", "a/../../b", "C:a.wav", "..\\a.wav", "a\0")
        ),
        ({"test_case_id": "ifd-r1-listen-i1-l1"}, "repeats the id"),
        ({"probe_id": "LISTEN"}, "repeats the interaction and level"),
        ({"expected_action": "SING"}, "one of LISTEN"),
        ({"verifier": {"name": "readback"}}, "one of yield_latency"),
        ({"barge_in_after_s": None}, "given for YIELD"),
        ({"expected_action": "READBACK", "readback_target": "..."}, "needs words"),
        ({"expected_action": "BACKCHANNEL", "verifier": {"name": "bc_count"}}, "bc_window_max"),
    ],
)
def test_a_bad_row_is_named_by_line(tmp_path, changes, message):
    tiny.build(tmp_path, [tiny.row("LISTEN"), tiny.row("YIELD", **changes)])
    with pytest.raises(InputError, match=rf"manifest\.jsonl:2.*{message}"):
        Benchmark(tmp_path)


@given(st.dictionaries(st.sampled_from(sorted(tiny.row("YIELD"))), JSON, max_size=2))
def test_any_row_is_read_soundly_or_refused(changes):
    with suppress(InputError):
        case = parse_case(Fields.parse(json.dumps(tiny.row("YIELD") | changes), "row"))
        assert 0 <= case.window.start_s < case.window.end_s
        assert "/" not in case.id
