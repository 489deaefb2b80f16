import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark_recipes.dish_bench.schema import rows
from earmark_recipes.dish_bench.score.answers import TASKS, Failure, Kind, parse_response
from earmark_recipes.dish_bench.score.measures import angle_deg, unit_vector

directions = st.tuples(st.floats(-180, 180), st.floats(-90, 90))
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=6,
)


def test_the_tasks_are_those_of_the_rows():
    assert tuple(TASKS) == rows.TASKS


@pytest.mark.parametrize(
    ("task", "response", "answer"),
    [
        ("DOA", "[[30, -5], [270.5, 0]]", ((30, -5), (270.5, 0))),
        ("TEXT_DOA", "```json\r\n[30, 90]\r\n```\n", ((30, 90),)),
        ("TEXT_DOA", "```JSON [30, 9]```", ((30, 9),)),
        ("TEXT_DOA", "[\u221230,\u00a09]", ((-30, 9),)),
        ("RANGE", "```\n2.5\n```", ((2.5,),)),
        ("RANGE", "```2\n```", ((2,),)),
        ("C3_TEXTLOC", " [1, 1.5e0, -2] ", ((1, 1.5, -2),)),
        ("KW_ASR", '"Rest across"', "Rest across"),
        ("KW_ASR", "Rest across", "Rest across"),
        ("KW_ASR", "```\nrest\nacross\n```", "rest\nacross"),
        ("KW_ASR", "```text\nrest\n```", "rest"),
        ("KW_ASR", "```text me later```", "text me later"),
        ("KW_ASR", '"one\\ntwo"', "one\ntwo"),
        ("KW_ASR", "1984", "1984"),
        ("KW_ASR", "null", "null"),
        ("KW_ASR", '""', ""),
        ("KW_ASR", '```json\n" "\n```', ""),
        ("KW_ASR", " \n", ""),
    ],
)
def test_readable_responses(task, response, answer):
    assert parse_response(TASKS[task], response) == answer


@pytest.mark.parametrize(
    ("task", "response", "failure"),
    [
        ("TEXT_DOA", "It is at [30, 5].", Failure.NOT_JSON),
        ("TEXT_DOA", "```json\n[1, 2]\n```\n```json\n[3, 4]\n```", Failure.NOT_JSON),
        ("TEXT_DOA", "", Failure.NOT_JSON),
        ("TEXT_DOA", "[NaN, 0]", Failure.NOT_FINITE),
        ("TEXT_DOA", "[0, 91]", Failure.OUT_OF_RANGE),
        ("TEXT_DOA", "[true, 0]", Failure.WRONG_FORM),
        ("TEXT_DOA", '["30", "0"]', Failure.WRONG_FORM),
        ("TEXT_DOA", "[1, 0, 0]", Failure.WRONG_FORM),
        ("DOA", "[30, 0]", Failure.WRONG_FORM),
        pytest.param("DOA", "[" * 8000 + "]" * 8000, Failure.WRONG_FORM, id="deep"),
        ("RANGE", "2.5 m", Failure.NOT_JSON),
        ("RANGE", "-1", Failure.OUT_OF_RANGE),
        ("RANGE", "1e999", Failure.NOT_FINITE),
        pytest.param("RANGE", "9" * 5000, Failure.NOT_FINITE, id="digits"),
        ("C3_TEXTLOC", "[1e308, 1e308, 0]", Failure.OUT_OF_RANGE),
        ("KW_ASR", '{"text": ""}', Failure.WRONG_FORM),
        ("KW_ASR", "[]", Failure.WRONG_FORM),
        ("KW_ASR", "NaN", Failure.NOT_FINITE),
        pytest.param("KW_ASR", " " * 2**20, Failure.TOO_LONG, id="megabyte"),
    ],
)
def test_unreadable_responses_fail_with_their_reason(task, response, failure):
    assert parse_response(TASKS[task], response) is failure


@given(st.lists(directions, max_size=5), st.sampled_from(["{}", "```json\n{}\n```", "```{}```"]))
def test_directions_come_back_exactly(points, wrapping):
    assert parse_response(TASKS["DOA"], wrapping.format(json.dumps(points))) == tuple(points)


@given(directions)
def test_a_unit_vector_rounded_to_one_decimal_is_read(direction):
    response = json.dumps([round(part, 1) for part in unit_vector(*direction)])
    (read,) = parse_response(TASKS["TEXT_DOA"], response, vectors=True)
    assert angle_deg(read, direction) < 5


@pytest.mark.parametrize("response", ["[0, 0, 0]", "[30, 10, 2]"])
def test_other_triples_are_no_unit_vectors(response):
    assert parse_response(TASKS["TEXT_DOA"], response, vectors=True) is Failure.OUT_OF_RANGE


@given(st.text() | st.text('[]",`-.e19 \n') | json_values.map(json.dumps), st.booleans())
def test_any_response_is_an_answer_of_the_right_kind_or_a_failure(response, vectors):
    for task in TASKS.values():
        answer = parse_response(task, response, vectors=vectors)
        assert isinstance(answer, Failure | (str if task.kind is Kind.TEXT else tuple))
        if isinstance(answer, tuple):
            assert all(abs(number) <= 1e6 for point in answer for number in point)
