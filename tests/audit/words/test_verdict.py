from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark_audit.words import TimedWord, judge


@pytest.mark.parametrize(
    ("said", "written"),
    [
        ("it's a naive cafe", "\ufeff\u201cIt\u2019s a NA\u00cfVE cafe\u0301!\u201d"),
        ("the strasse of aesop", "The Stra\u00dfe of \u00c6sop"),
        ("well known any one", "well-known\u2014anyone\u2026"),
        ("so then yes", "so...then,yes"),
        ("go on now", "[noise] go <unk> on (laughs) {door slams} now *sigh*"),
        ("go on now", "um, go uh on now"),
        ("go on now", "* go on * now"),
        ("press star and then wait for star", "Press * and then wait for '*'."),
        ("in nineteen ninety seven it cost five dollars fifty", "In 1997 it cost $5.50."),
        ("walk ten metres on march the fourth", "Walk 10m on 3/4"),
        ("mister and doctor smith of saint john's avenue", "Mr. & Dr Smith of St. John's Ave."),
        ("henry the eighth of the you ess ay", "Henry VIII of the USA"),
        ("see number five at six pee em et cetera", "See No. 5 at 6 p.m., etc."),
        ("mail me at ann at example dot org", "Mail me at ann@example.org"),
        ("the word mir means peace", "The word \u043c\u0438\u0440 means peace"),
    ],
)
def test_a_transcript_as_people_write_it_is_right(saying, said, written):
    verdict = judge(saying(said), written)
    assert (verdict.status, verdict.message) == ("right", "")


def test_what_was_taken_on_trust_is_named(saying):
    assert judge(saying("pay five dollars to bob"), "Pay $6 to [cough] Bob").unchecked == ("$6",)


@pytest.mark.parametrize(
    ("text", "reason"),
    [("\u043c\u0438\u0440 \u0432\u0430\u043c ok", "cannot spell"), ("42 [noise]", "in words")],
)
def test_text_that_cannot_be_spelled_is_not_checked_and_says_so(saying, text, reason):
    verdict = judge(saying("hello"), text)
    assert verdict.status == "unchecked"
    assert reason in verdict.message


def test_a_replaced_word_is_named_with_its_time_and_what_was_heard(saying):
    verdict = judge(
        saying("please shut the window before you go"), "Please shut the cabinet before you go"
    )
    assert verdict.status in ("doubtful", "wrong")
    assert verdict.worst.text == "cabinet"
    assert verdict.worst.start_s == pytest.approx(16 * 0.06, abs=0.1)
    assert "'cabinet'" in verdict.message
    assert "window" in verdict.message


def test_the_gap_is_the_cost_of_the_letters_that_differ_less_a_near_tie_and_spelling(saying):
    assert judge(saying("a cat sat"), "a cut sat").gap_nats == 15 - 4 - len("cut")


def test_a_word_cannot_hide_by_spreading_over_a_pause(saying):
    verdict = judge(saying("take it" + "." * 100 + "right now"), "take it tomorrow right now")
    assert (verdict.gap_nats, verdict.worst.text) == (8 * (15 - 4 - 1), "tomorrow")


def test_a_run_of_words_that_are_all_narrowly_misheard_is_in_doubt(saying):
    heard = saying("please put the zazazazazazaza")
    heard.costs[45:] = heard.costs[45:].clip(max=8)  # the model is sure of nothing there
    assert judge(heard, "please put the zazazazazazaza").status == "right"
    verdict = judge(heard, "please put the kettle on for me")
    assert (verdict.status, verdict.gap_nats, verdict.worst.text) == ("doubtful", 0, "kettle")


def test_a_wildcard_does_not_stand_for_a_long_passage(saying):
    said = saying("chapter " + "it was the best of times and the worst of times " * 3)
    assert judge(said, "Chapter 1").status == "wrong"


@pytest.mark.parametrize("said", ["." * 50, "", "a"])
def test_no_speech_is_clearly_wrong_even_under_one_short_word(saying, said):
    assert judge(saying(said), "hello").status == "wrong"


TIMES = [TimedWord("Turn", 0.6, 0.84), TimedWord("left", 0.9, 1.14), TimedWord("now.", 1.8, 1.98)]


def test_a_word_at_another_time_is_named_with_both_times(saying):
    heard = saying("." * 10 + "turn left" + "." * 11 + "now" + "." * 10)
    assert judge(heard, TIMES).status == "right"
    late = replace(TIMES[1], start_s=1.2, end_s=1.44)
    verdict = judge(heard, [TIMES[0], late, TIMES[2]])
    assert verdict.status == "wrong"
    assert [one.claimed for one in verdict.mistimed] == [late]
    assert verdict.message == "'left' is heard at 0.90-1.10 s, not at 1.20-1.44 s"


@pytest.mark.parametrize(
    "change", [{"end_s": 2.38}, {"end_s": 1.6}, {"start_s": 1.4}, {"end_s": float("nan")}]
)
def test_one_wrong_end_of_a_word_is_enough(saying, change):
    heard = saying("." * 10 + "turn left" + "." * 11 + "now" + "." * 10)
    assert judge(heard, [*TIMES[:2], replace(TIMES[2], **change)]).status == "wrong"


@given(st.lists(st.text(max_size=12) | st.sampled_from(["go", "[a", "b]", "7", "-"]), max_size=6))
def test_any_text_gets_a_verdict_that_explains_itself(saying, texts):
    for transcript in (" ".join(texts), [TimedWord(text, 0, 1) for text in texts]):
        verdict = judge(saying("go on then"), transcript)
        assert bool(verdict.message) == (verdict.status != "right")


def test_an_edge_that_is_a_little_off_is_only_in_doubt(saying):
    heard = saying("." * 10 + "turn left" + "." * 11 + "now" + "." * 10)
    verdict = judge(heard, [*TIMES[:2], replace(TIMES[2], end_s=2.23)])
    assert verdict.status == "doubtful"
    assert "'now.'" in verdict.message


def test_a_text_that_is_a_little_off_everywhere_is_clearly_wrong(saying):
    verdict = judge(saying("cat.....dog.....hen....." * 3), "cut dig hun " * 3)
    assert (verdict.gap_nats, verdict.status) == (14, "wrong")


def test_a_timed_initialism_is_read_as_it_is_in_running_text(saying):
    words = [TimedWord("the", 0, 0.18), TimedWord("USA", 0.24, 0.84)]
    verdict = judge(saying("the you ess ay"), words)
    assert (verdict.status, verdict.unchecked) == ("right", ("USA",))
