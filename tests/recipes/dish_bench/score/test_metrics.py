"""Figures worked out by hand."""

import csv
import json

import pytest

from tests.recipes.dish_bench.score.fabricated import as_rows, build, query, values


@pytest.fixture
def marked(tmp_path, scored):
    return lambda queries, responses, *flags: scored(
        build(tmp_path / "release", queries), as_rows(responses), *flags
    )


def paired(metrics, comparison, metric):
    rows = [r for r in metrics["paired"] if (r["comparison"], r["metric"]) == (comparison, metric)]
    return rows[0] if rows else None


def test_directions_count_each_target_and_a_failure_is_180_degrees(marked):
    queries = [query("DOA", [[0, 0], [100, 0]]), query("DOA", [[170, 0]]), query("DOA", [[0, 0]])]
    metrics = marked(queries, {"q0_R01": "[[125, 0], [0, 5]]", "q1_R01": "[[-170, 0]]"})
    assert values(metrics, "DOA") == {
        "mean_error_deg": (5 + 25 + 20 + 180) / 4,
        "accuracy_5deg": 0.25,
        "accuracy_10deg": 0.25,
        "accuracy_20deg": 0.5,
        "accuracy_30deg": 0.75,
        "accuracy_45deg": 0.75,
        "coverage": 0.75,
    }
    assert values(metrics, "DOA", "by_sources", "1")["mean_error_deg"] == 100


@pytest.mark.parametrize("response", ["[]", "[[1,1,1]]", "[[1,1,1], [4,1,1], [9,9,9]]"])
def test_a_wrong_number_of_points_earns_nothing(marked, response):
    metrics = marked([query("C1_SETLOC", [[1, 1, 1], [4, 1, 1]])], {"q0_R01": response})
    assert metrics["tasks"]["C1_SETLOC"]["overall"]["failures"] == {"wrong_count": 1}
    assert values(metrics, "C1_SETLOC")["accuracy_2m"] == 0
    assert values(metrics, "C1_SETLOC")["mean_error_m"] is None


def test_one_guess_cannot_serve_two_targets(marked):
    metrics = marked([query("C1_SETLOC", [[0, 0, 0], [3, 4, 12]])], {"q0_R01": "[[0,0,0],[0,0,0]]"})
    assert values(metrics, "C1_SETLOC")["mean_error_m"] == 6.5


def test_ranges_leave_failures_out_of_the_mean_alone(marked):
    queries = [query("RANGE", metres) for metres in (1.2, 5, 4, 3)]
    metrics = marked(queries, {"q0_R01": "2.2", "q1_R01": "4", "q2_R01": "5", "q3_R01": "far"})
    assert values(metrics, "RANGE") == {
        "mean_error_m": 1,
        "accuracy_0.25m": 0,
        "accuracy_0.5m": 0,
        "accuracy_1m": 0.75,
        "accuracy_1.5m": 0.75,
        "accuracy_2m": 0.75,
        "accuracy_20pct": 0.25,  # of the true range: 4 for 5 is in, 5 for 4 is out
        "coverage": 0.75,
    }


def test_wer_is_the_corpus_s_and_ignores_empty_references(marked):
    golds = ["one two three four five six", "seven", "eight nine ten"]
    queries = [query("C2_REGION_ASR", gold) for gold in golds]
    queries.append(query("C2_REGION_ASR", "", case="empty_region"))
    responses = {"q0_R01": '"One, two three four five six."', "q1_R01": "a b", "q3_R01": "x y z"}
    assert values(marked(queries, responses), "C2_REGION_ASR") == {
        "wer": (0 + 2 + 3) / 10,
        "false_empty_rate": 0,
        "empty_accuracy_empty_region": 0,
        "coverage": 0.75,
    }


@pytest.mark.parametrize(
    ("response", "accuracy"),
    [('""', 1), ("", 1), (None, 0), ("...", 0), ('"你好"', 0), ("[]", 0), (float("nan"), 0)],
)
def test_only_an_empty_answer_is_a_correct_empty_one(marked, response, accuracy):
    queries = [query("RANGE", 1), query("KW_ASR", "", case="no_match")]
    metrics = marked(queries, {"q1_R01": response})
    assert values(metrics, "KW_ASR")["empty_accuracy_no_match"] == accuracy


def test_keyword_cases_are_reported_apart(marked):
    queries = [
        query("RANGE", 1),
        query("KW_ASR", "", case="robot_only", robots=2, inaudible=["R02"]),
        query("KW_ASR", "", case="ambiguous"),
        query("KW_ASR", "rest across the fire"),
    ]
    responses = {"q1_R01": "rest", "q1_R02": '""', "q1_R01R02": '""', "q2_R01": "x", "q3_R01": '""'}
    metrics = marked(queries, responses)
    assert values(metrics, "KW_ASR") == {
        "wer": 1,
        "false_empty_rate": 1,
        "empty_accuracy_robot_only": pytest.approx(2 / 3),
        "empty_accuracy_robot_only_audible": 0.5,
        "empty_accuracy_robot_only_inaudible": 1,
        "empty_accuracy_ambiguous": 0,
        "coverage": 1,
    }
    assert values(metrics, "KW_ASR", "by_setting", "edge")["empty_accuracy_robot_only"] == 0.5
    assert values(metrics, "KW_ASR", "by_receivers", "2")["empty_accuracy_robot_only"] == 1
    cases = metrics["tasks"]["KW_ASR"]["overall"]["cases"]
    assert cases["robot_only"] == {"questions": 3, "query_groups": 1}


def test_pairs_hold_the_same_queries_on_both_sides(marked):
    queries = [query("TEXT_DOA", [0, 0], scene=f"s{robots}", robots=robots) for robots in (2, 3)]
    errors = {"q0_R01": 100, "q0_R01R02": 90, "q1_R01": 20, "q1_R01R02": 10, "q1_R01R03": 14}
    errors["q1_R01R02R03"] = 6
    metrics = marked(queries, {name: f"[{error}, 0]" for name, error in errors.items()})
    expected = {
        "edge_to_cloud": (60, 50),
        "1_to_2": (60, 51),
        "1_to_3": (20, 6),
        "2_to_3": (12, 6),
    }
    for comparison, (fewer, more) in expected.items():
        row = paired(metrics, comparison, "mean_error_deg")
        assert (row["fewer"], row["more"], row["difference"]) == (fewer, more, more - fewer)
    both, one = (paired(metrics, name, "mean_error_deg") for name in ("1_to_2", "1_to_3"))
    assert (both["scenes"], both["low"], both["high"]) == (2, -10, -8)
    assert (one["scenes"], one["low"], one["high"]) == (1, None, None)


def test_a_paired_mean_distance_needs_an_answer_on_both_sides(marked):
    responses = {"q0_R01": "4", "q0_R01R02": "3.5", "q1_R01": "90"}
    metrics = marked([query("RANGE", 3, robots=2)] * 2, responses)
    mean, hits = (paired(metrics, "1_to_2", name) for name in ("mean_error_m", "accuracy_1m"))
    assert (mean["query_groups"], mean["difference"]) == (1, -0.5)
    assert (hits["query_groups"], hits["fewer"], hits["more"]) == (2, 0.5, 0.5)


def test_a_paired_wer_weighs_queries_by_their_words(marked):
    queries = [query("DOA_ASR", gold, robots=2) for gold in ("a b c", "d")]
    responses = {"q0_R01": "a b c", "q0_R01R02": "a b c", "q1_R01": "x", "q1_R01R02": "d"}
    assert paired(marked(queries, responses), "1_to_2", "wer")["difference"] == -0.25


def test_intervals_draw_scenes_and_not_questions(marked):
    queries = [query("RANGE", 3, scene=f"s{n % 2}", robots=2) for n in range(100)]
    responses = {f"q{n}_R01": "3" for n in range(100)}
    responses |= {f"q{n}_R01R02": str(3 + n % 2) for n in range(100)}
    row = paired(marked(queries, responses), "1_to_2", "mean_error_m")
    assert (row["low"], row["difference"], row["high"]) == (0, 0.5, 1)


def test_diagnostics_give_each_target_its_match_and_keep_text_as_text(marked, tmp_path):
    queries = [query("DOA", [[-10, 0], [90, 0]]), query("DOA_ASR", "one two"), query("RANGE", 2)]
    text = '=SUM(1,2)\n"one" \ud83d'
    marked(queries, {"q0_R01": "[[93, 0], [-11, 0]]", "q1_R01": text})
    with (tmp_path / "out" / "targets.csv").open(newline="", encoding="utf-8") as file:
        *numbers, said = csv.DictReader(file)
    keys = "status", "source_id", "gold", "prediction", "error"
    assert [[row[key] for key in keys] for row in numbers] == [
        ["answered", "H0", "[-10.0, 0.0]", "[-11.0, 0.0]", "1.0"],
        ["answered", "H1", "[90.0, 0.0]", "[93.0, 0.0]", "3.0"],
        ["missing", "H0", "2.0", "", ""],
    ]
    assert json.loads(said["prediction"]) == text
