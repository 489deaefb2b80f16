"""Prediction files as people save them, and their reconciliation with the questions."""

import gzip
import json

import pytest

from tests.recipes.dish_bench.score import fabricated
from tests.recipes.dish_bench.score.fabricated import build, query, values

ROWS = [
    {"sample_id": "q0_R01", "raw_text": "[40, 0]"},
    {"sample_id": "q1_R01", "raw_text": '"café\u2028one"'},
    {"sample_id": "q2_R01", "raw_text": "2.5"},
]
CLEAN = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
FIRST = CLEAN.split("\n")[0].encode() + b"\n"


@pytest.fixture(scope="module")
def three(tmp_path_factory):
    queries = [query("TEXT_DOA", [90, 0]), query("DOA_ASR", "caf one two"), query("RANGE", 2)]
    return build(tmp_path_factory.mktemp("three"), queries)


SAVED = {
    "bom": CLEAN.encode("utf-8-sig"),
    "joined": b"".join(json.dumps(row).encode("utf-8-sig") + b"\n" for row in ROWS),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "blank-lines": ("\n \n" + CLEAN.replace("\n", "\n\n")).rstrip().encode(),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16-be-bare": CLEAN.encode("utf-16-be"),
    "utf-32": CLEAN.encode("utf-32"),
    "array": json.dumps(ROWS, indent=2).encode(),
    "reversed": json.dumps(ROWS[::-1]).encode(),
    "letter-case": CLEAN.replace("sample_id", "Sample ID").replace("_R01", "_r01 ").encode(),
    "more-keys": json.dumps([{"answer": 1, "log": {"raw_text": 1}} | row for row in ROWS]).encode(),
    "number": CLEAN.replace('"2.5"', "2.5").encode(),
}


@pytest.mark.parametrize("name", SAVED)
def test_saved_forms_give_the_clean_result(three, scored, name):
    clean = scored(three, CLEAN.encode())
    assert values(clean, "DOA_ASR")["wer"] == pytest.approx(1 / 3)
    assert scored(three, SAVED[name], "--strict") == clean


BROKEN = {
    ":2: is not valid JSON": FIRST + b'{"sample_id": "q1_R01", "raw_t',
    ":3: is not valid JSON": FIRST + b"\n{'sample_id': 'q1_R01'}\n" + FIRST,
    ":2: is not UTF-8": FIRST + '{"sample_id": "q1_R01", "raw_text": "é"}'.encode("cp1252"),
    ":1: is not valid JSON": b"sample_id,raw_text\n",
    "is it cut short": b"[" + FIRST,
    ":2: q0_R01 has another answer on line 1": FIRST + FIRST.replace(b"40", b"41"),
    ":1: the key raw_text has two different values": FIRST.replace(b"}", b', "Raw_Text": ""}'),
    ":1: has no raw_text": FIRST.replace(b"raw_text", b"response"),
    "need --prediction-format native": FIRST.replace(b"raw_text", b"answer"),
    ":1: raw_text must be": b'{"sample_id": "q1_R01", "raw_text": ["one"]}',
    "found these keys: 'predictions'": json.dumps({"predictions": ROWS}).encode(),
    "check --root and --split": FIRST.replace(b"q0", b"other"),
    ":1: is nested too deeply": b'{"a": ' + b"[" * 100_000,
    "is compressed": gzip.compress(FIRST),
    "is not UTF-8 text": CLEAN.encode("utf-16")[:-1],
}


@pytest.mark.parametrize("message", BROKEN)
def test_broken_files_are_named_with_their_line(three, refused, message):
    said = refused(three, BROKEN[message])
    assert "predictions.jsonl" in said
    assert message in said


def test_every_row_and_question_is_accounted_for(three, scored, tmp_path):
    rows = [ROWS[0], *ROWS, {"sample_id": "stray", "raw_text": ""}, ROWS[1] | {"raw_text": None}]
    counts = scored(three, rows, "--tasks", "text_doa,DOA_ASR")["reconciliation"]
    fates = {"scored": 2, "null": 1, "repeated": 1, "other_tasks": 1, "unknown": 1}
    assert counts["rows"] == {"total": 6, **fates}
    assert counts["questions"]["total"] == counts["questions"]["answered"] == 2
    details = json.loads((tmp_path / "out" / "reconciliation.json").read_text())
    assert details["unknown_rows"] == [{"line": 5, "sample_id": "stray"}]
    assert details["repeated_rows"] == [{"line": 2, "sample_id": "q0_R01"}]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (ROWS[:2], "1 of 3 questions have no response (q2_R01)"),
        ([*ROWS[:2], ROWS[2] | {"raw_text": None}], "1 of 3 questions have no response"),
        ([*ROWS, {"sample_id": "stray", "raw_text": ""}], ":4: 1 row(s) answer no question"),
    ],
)
def test_strict_refuses(three, refused, rows, message):
    assert message in refused(three, rows, "--strict", status=1)


def test_bad_responses_fail_and_are_not_refused(three, scored):
    responses = {"q0_R01": "To the left, I think.", "q1_R01": "one " * 2**18, "q2_R01": "NaN"}
    metrics = scored(three, fabricated.as_rows(responses), "--strict")
    failures = [task["overall"]["failures"] for task in metrics["tasks"].values()]
    assert failures == [{"not_finite": 1}, {"not_json": 1}, {"too_long": 1}]
    assert values(metrics, "DOA_ASR")["wer"] == 1


@pytest.mark.parametrize("key", ["answer", "prediction", "raw_text"])
def test_native_predictions_are_unit_vectors(three, scored, key):
    answers = {"q0_R01": [0, 0.6, 0.8], "q1_R01": "caf one two", "q2_R01": 2}
    write = json.dumps if key == "raw_text" else lambda answer: answer
    rows = [{"sample_id": name, key: write(answer)} for name, answer in answers.items()]
    metrics = scored(three, rows, "--prediction-format", "native", "--strict")
    assert values(metrics, "TEXT_DOA")["mean_error_deg"] == pytest.approx(53.130102354)
    assert values(metrics, "DOA_ASR")["wer"] == values(metrics, "RANGE")["mean_error_m"] == 0


def test_neither_format_is_guessed_from_the_other(three, scored):
    vector = scored(three, [ROWS[0] | {"raw_text": "[0, 1, 0]"}])
    angles = scored(three, ROWS, "--prediction-format=native")
    for metrics in (vector, angles):
        assert metrics["tasks"]["TEXT_DOA"]["overall"]["failures"] == {"wrong_form": 1}
