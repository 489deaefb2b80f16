"""--extract: the gold answers in chat models' wrappings, and replies that have no one answer."""

import csv
import json
import math
import random
import re
import shutil
from contextlib import suppress
from itertools import cycle

import pytest
from hypothesis import given
from hypothesis import strategies as st

import earmark
from earmark_recipes.dish_bench.score.answers import TASKS, Failure
from earmark_recipes.dish_bench.score.replies import extract_answer
from earmark_recipes.omini_360.score.episodes import extract_action
from earmark_recipes.omini_360.score.geometry import ActionError
from earmark_recipes.rir_bench_hard.score import evaluate, replies
from earmark_scoring.extraction import MAX_REPLY_CHARS, NoAnswerError, extract, numbers, texts
from earmark_scoring.shipping import ShippedScorer
from tests.support import read_jsonl, run

THOUGHT = 'Maybe 7.5, [10, 20], [1, 2, 3], "stop", T60 = 9 s or <answer>rotate(7,7)</answer>?'
WRAPPINGS = [
    "Based on the audio, the answer is @.",
    "Sure! Here is the result:\n\n@\n\nLet me know if you need anything else.",
    "Here you go:\n```json\n@\n```\nI compared 2 channels.",
    "<answer>@</answer>",
    "I listened 3 times.\n<ANSWER>\n@\n</ANSWER>",
    "Step 1: listen.\nStep 2: estimate.\n\n$$\\boxed{@}$$",
    f"<think>\n{THOUGHT}\n</think>\n\n@",
    f"{THOUGHT}</think>@",
    f"<thinking>{THOUGHT}</thinking>\n<answer>```json\n@\n```</answer>",
    "I weighed 2 cues.\n\n**Final Answer:** @",
    "My answer is **@**",
    "<|begin_of_box|>@<|end_of_box|>",
    "Answer: @\n\n\\[ \\boxed{@} \\]",
]
wrappings = st.sampled_from(WRAPPINGS)


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def dish_gold(root):
    return [row for path in root.rglob("private/test/gold.jsonl") for row in read_jsonl(path)]


@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_every_gold_answer_of_dish_bench_is_found(built, wrapping):
    rows = dish_gold(built("dish-bench"))
    assert {row["task_id"] for row in rows} == set(TASKS)
    for task, answer in {(row["task_id"], json.dumps(row["answer"])) for row in rows}:
        found, gold = extract_answer(TASKS[task], wrapping.replace("@", answer)), json.loads(answer)
        if not isinstance(gold, str):
            points = gold if TASKS[task].is_set else [gold if isinstance(gold, list) else [gold]]
            gold = tuple(map(tuple, points))
        assert found == gold


def gold_rows(recipe, root, wrap):
    if recipe == "dish-bench":
        return [
            {"sample_id": row["sample_id"], "raw_text": wrap(json.dumps(row["answer"]))}
            for row in dish_gold(root)
        ]
    if recipe == "rir-bench-hard":
        references = evaluate.read_references(root / "metadata.parquet")
        return [{"id": r.id, "raw_text": wrap(json.dumps(r.values))} for r in references]
    rows = []
    for row in read_jsonl(root / "private/test_episodes.jsonl"):
        (left, right), start = row["label"]["yaw"], row["initial_pose"]
        yaw, pitch = round(left + (right - left) % 360 / 2), round(sum(row["label"]["pitch"]) / 2)
        turn = f"rotate({yaw - start['yaw']},{pitch - start['pitch']})"
        rows.append({"id": row["id"], "actions": [wrap(turn), wrap(f"submit({yaw},{pitch})")]})
    return rows


@pytest.mark.parametrize("recipe", ["dish-bench", "rir-bench-hard", "omini-360"])
def test_wrapped_gold_is_perfect_and_the_strict_files_stay(built, recipe, tmp_path, capsys):
    root, forms, out = built(recipe), cycle(WRAPPINGS), tmp_path / "out"
    perfect = earmark.evaluate(root, write(tmp_path / "bare", gold_rows(recipe, root, str)))
    assert "warning" not in capsys.readouterr().err
    rows = gold_rows(recipe, root, lambda answer: next(forms).replace("@", answer))
    file = write(tmp_path / "wrapped", rows)
    strict = earmark.evaluate(root, file, out)
    assert "--extract adds a second score" in capsys.readouterr().err
    before = {path: path.read_bytes() for path in out.iterdir()}

    both = earmark.evaluate(root, file, out, extract=True)
    assert "--extract adds" not in capsys.readouterr().err
    assert both.extracted.items == perfect.items != strict.items == both.items
    assert (both.extracted.unparsed, both.extracted.missing, strict.missing) == (0, 0, 0)
    assert {path: path.read_bytes() for path in before} == before
    assert both.summary().startswith(strict.summary() + "\n\nWith --extract")
    for path in (out / "extracted").iterdir():
        assert re.search('not the official figures|"extract": true', path.read_text()), path
    with pytest.raises(earmark.EarmarkError, match="different settings"):
        earmark.compare([out, out / "extracted"])

    (out / "extracted/mine.txt").write_text("mine")
    earmark.evaluate(root, file, out)
    assert [path.name for path in (out / "extracted").iterdir()] == ["mine.txt"]


finite = st.floats(0, 90).map(lambda value: round(value, 3))
sentences = st.from_regex(r"[A-Za-z]{1,8}(,? [a-z]{1,6}('s)?){0,6}[.?]?", fullmatch=True)
ANSWERS = {
    "RANGE": finite,
    "TEXT_DOA": st.tuples(finite, finite),
    "C3_TEXTLOC": st.tuples(finite, finite, finite),
    "DOA": st.lists(st.tuples(finite, finite), min_size=1, max_size=3).map(sorted),
    "KW_ASR": sentences.map(lambda text: re.sub("[,.?]", "", text.lower())) | st.just(""),
}
TWO = [
    "The answer is @ or #.",
    "<answer>@</answer> No, wait: <answer>#</answer>",
    "```json\n@\n```\nFinal answer: #",
    "\\boxed{@} <answer>#</answer>",
    "<answer>@ or #</answer>",
    "Answer: @\nAnswer: #",
    "Answer: @\nOr perhaps #",
]


@pytest.mark.parametrize("task", ANSWERS)
@given(data=st.data(), form=st.sampled_from(TWO), wrapping=wrappings)
def test_two_different_answers_are_none_and_the_same_twice_is_one(task, data, form, wrapping):
    one, two = data.draw(
        st.lists(ANSWERS[task].map(json.dumps), min_size=2, max_size=2, unique=True)
    )
    bare = extract_answer(TASKS[task], one)
    assert not isinstance(bare, Failure)
    assert extract_answer(TASKS[task], wrapping.replace("@", one)) == bare
    assert extract_answer(TASKS[task], re.sub("[@#]", one, form)) == bare
    both = form.replace("@", one).replace("#", two)
    assert isinstance(extract_answer(TASKS[task], both), Failure)


@pytest.mark.parametrize("form", TWO)
def test_two_actions_or_two_values_are_none(form):
    with pytest.raises(ActionError, match="2 answers"):
        extract_action(form.replace("@", "rotate(1,0)").replace("#", "submit(1,0)"))
    reply = form.replace("@", "T60 = 1 s, EDT = 1 s").replace("#", "T60 = 2 s, EDT = 1000 ms")
    assert replies.extracted_values({"raw_text": reply}) == {"edt_s": "1.0"}


@pytest.mark.parametrize(
    "form",
    ["<think>@", "<think>@</think>", "@</think>\n", "@ <think>or", "<answer>@", "\\boxed{@"],
)
def test_reasoning_and_a_cut_off_reply_have_no_answer(form):
    for task, answer in ("RANGE", "2.5"), ("DOA", "[[1, 2]]"), ("KW_ASR", '""'):
        assert extract_answer(TASKS[task], form.replace("@", answer)) is Failure.WRONG_FORM


@pytest.mark.parametrize(
    ("task", "reply", "answer"),
    [
        ("RANGE", "At 40 degrees from R02, about 250 cm away.", ((2.5,),)),
        ("RANGE", "\\boxed{2.5\\,\\text{m}}", ((2.5,),)),
        ("RANGE", "About 2,5 Meter", ((2.5,),)),
        ("RANGE", "2-3 m", None),
        ("RANGE", "1,250 m", None),
        ("RANGE", "It is 3 m. <answer>unknown</answer>", None),
        ("TEXT_DOA", "An azimuth of \u221230° and an elevation of 5°.", ((-30, 5),)),
        ("TEXT_DOA", '{"elevation_deg": 5, "azimuth_deg": 30}', ((30, 5),)),
        ("TEXT_DOA", "\\boxed{\\left(30^\\circ, 5^{\\circ}\\right)}", ((30, 5),)),
        ("TEXT_DOA", "<answer>30, 5</answer>", ((30, 5),)),
        ("TEXT_DOA", "Azimuth 30 or 40, elevation 5", None),
        ("TEXT_DOA", "It is at [1, 2, 3].", None),
        ("DOA", "1. azimuth 30, elevation 5\n2. azimuth 9, elevation 0", ((30, 5), (9, 0))),
        ("DOA", "So:\n[\n  [\n    30,\n    5\n  ],\n  [9, 0]\n]", ((30, 5), (9, 0))),
        ("DOA", "(30, 5) or (9, 0)", None),
        ("C3_TEXTLOC", "(x, y, z) = (1, 2, 3)", ((1, 2, 3),)),
        ("C3_TEXTLOC", "x = 1 m, y = 2 m, z = 30 cm", ((1, 2, 0.3),)),
        ("DOA_ASR", "The person says, \u201cDon\u2019t stop.\u201d", "Don't stop."),
        ("DOA_ASR", "Transcript: turn it off\n\nAnything else?", "turn it off"),
        ("DOA_ASR", '"Stop," he said', '"Stop," he said'),
        ("DOA_ASR", "the answer is blowing in the wind", "the answer is blowing in the wind"),
        ("DOA_ASR", '```json\n{"language": "en", "text": "go"}\n```', "go"),
        ("KW_ASR", "<answer></answer>", ""),
        ("KW_ASR", "Nobody says it.", "Nobody says it."),
        ("KW_ASR", '["a", "b"]', None),
    ],
)
def test_prose(task, reply, answer):
    expected = Failure.WRONG_FORM if answer is None else answer
    assert extract_answer(TASKS[task], reply) == expected


PIECES = ["<think>", "</think>", "<answer>", "</answer>", "```", "\\boxed{", "\\text{", "}", "{"]
PIECES += [*'[](),."\\ \n1-ex', "Answer:", "rotate(", "T60", "azimuth ", "1e999", "[[1,", '\\"']


def read_in_every_way(reply):
    for task in ("RANGE", "DOA", "C3_TEXTLOC", "KW_ASR"):
        assert isinstance(extract_answer(TASKS[task], reply), tuple | str | Failure)
    values = replies.extracted_values({"raw_text": reply, "edt_s": reply}).values()
    assert all(math.isfinite(float(value)) for value in values)
    with suppress(ActionError):
        extract_action(reply)


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join))
def test_any_reply_is_an_answer_or_none(reply):
    read_in_every_way(reply)


def test_a_reply_past_the_limit_has_no_answer():
    assert extract("1".rjust(MAX_REPLY_CHARS), numbers) == 1
    with pytest.raises(NoAnswerError, match="is over"):
        extract("1".rjust(MAX_REPLY_CHARS + 1), texts)


def test_prose_in_the_cells_of_a_table(built, tmp_path, capsys):
    root, file = built("rir-bench-hard"), tmp_path / "p.csv"
    valid = [r for r in evaluate.read_references(root / "metadata.parquet") if r.values]
    rows = [[r.id, f"T60 is about {r.values['t60_measured'] * 1000} ms."] for r in valid]
    with file.open("w", newline="") as stream:
        csv.writer(stream).writerows([["id", "t60_measured"], *rows])
    assert earmark.score(root, file, tmp_path / "out") == 2
    assert "--extract" in capsys.readouterr().err
    score = earmark.evaluate(root, file, extract=True)
    assert (score.unparsed, score.metrics) == (len(valid), {})
    assert score.extracted.metrics["overall"] == pytest.approx({"t60_measured": 0})


def test_recordings_have_nothing_to_extract(built, tmp_path):
    for recipe in ("dsb-ifeval", "rir-bench-hard"):
        with pytest.raises(earmark.InputError, match="--extract"):
            earmark.evaluate(built(recipe), tmp_path, extract=True)


# Predictions that look wrong


@pytest.mark.parametrize(
    ("task", "slip", "warning"),
    [
        ("RANGE", lambda m: 100 * m, "RANGE is about 100 times its labels; if it is in centim"),
        ("C3_TEXTLOC", lambda point: [1000 * m for m in point], "if it is in millimetres"),
        ("TEXT_DOA", lambda point: [*map(math.radians, point)], "if they are in radians"),
        ("TEXT_DOA", lambda point: [-point[0], point[1]], "with their sign changed"),
        ("DOA_ASR", lambda text: f"It\u2019s {text}", "curly apostrophes"),
        ("TEXT_DOA", lambda point: [0, 0], None),
        ("TEXT_DOA", lambda point: [random.Random(point[0]).uniform(-180, 180), 0], None),
        ("RANGE", lambda m: 5 * m, None),
    ],
)
def test_another_convention_gets_a_warning(built, tmp_path, capsys, task, slip, warning):
    rows = [
        {"sample_id": row["sample_id"], "raw_text": json.dumps(slip(row["answer"]))}
        for row in dish_gold(built("dish-bench"))
        if row["task_id"] == task
    ]
    earmark.evaluate(built("dish-bench"), write(tmp_path / "p", rows), tasks=task)
    errors = capsys.readouterr().err
    assert warning in errors if warning else "warning" not in errors


def test_t60_in_milliseconds_gets_a_warning(built, tmp_path, capsys):
    (file := tmp_path / "p.csv").write_text("id,t60_measured\nlong_t60_0000,2000\n")
    earmark.evaluate(built("rir-bench-hard"), file)
    assert "if it is in milliseconds, give it in seconds" in capsys.readouterr().err


@pytest.mark.parametrize("recipe", ["dish-bench", "rir-bench-hard", "omini-360"])
def test_a_table_in_one_json_object_is_named_as_such(built, recipe, tmp_path):
    rows = gold_rows(recipe, built(recipe), str)[:3]
    columns = {key: [row[key] for row in rows] for key in rows[0]}
    by_column = {key: dict(enumerate(cells)) for key, cells in columns.items()}
    split = {"columns": [*columns], "index": [0, 1, 2], "data": [[*r.values()] for r in rows]}
    for table in (by_column, columns, dict(enumerate(rows)), split):
        with pytest.raises(earmark.InputError, match='orient="records"'):
            earmark.evaluate(built(recipe), write(tmp_path / "p.json", [table]))


@pytest.mark.parametrize("recipe", ["dish-bench", "rir-bench-hard", "omini-360"])
def test_the_shipped_scorer_gives_the_same_files(built, recipe, tmp_path):
    root = built(recipe)
    for place, source in ShippedScorer(f"earmark_recipes.{recipe.replace('-', '_')}.score").items():
        (tmp_path / place).parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if source.is_dir() else shutil.copy)(source, tmp_path / place)
    file = write(tmp_path / "p", gold_rows(recipe, root, "It is {}.".format))
    flags = [f"--root={root}", f"--predictions={file}", "--limit=1", "--extract"]
    done = run("python", tmp_path / "evaluation/score.py", *flags, f"--output={tmp_path / 'a'}")
    assert done.returncode == 0, done.stderr
    earmark.evaluate(root, file, tmp_path / "b", limit=1, extract=True)
    theirs, ours = (
        {p.relative_to(tmp_path / n): p.read_bytes() for p in (tmp_path / n).rglob("*.*")}
        for n in "ab"
    )
    assert theirs == ours
