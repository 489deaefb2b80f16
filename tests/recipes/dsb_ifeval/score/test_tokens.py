import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark_recipes.dsb_ifeval.score.tokens import coverage, tokenize

SMALL = (  # noqa: SIM905
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
).split()
TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]


def spell(number, joiner):
    for name, scale in (("million", 10**6), ("thousand", 1000), ("hundred", 100)):
        if number >= scale:
            head, rest = divmod(number, scale)
            tail = (joiner if rest < 100 else " ") + spell(rest, joiner) if rest else ""
            return f"{spell(head, joiner)} {name}{tail}"
    if number < 20:
        return SMALL[number]
    return TENS[number // 10 - 2] + (f"-{SMALL[number % 10]}" if number % 10 else "")


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("Apartment 4B, 215 Elm", "apartment four B two fifteen elm"),
        ("555-0142", "five five five, oh one four two"),
        ("1-800-555-0100", "one eight hundred five five five oh one hundred"),
        ("007", "double oh seven"),
        ("4007", "four oh oh seven"),
        ("140 over 90", "one forty over ninety"),
        ("2.5 milligrams", "two point five milligrams"),
        ("102.4", "a hundred and two point four"),
        ("March 21st, 1984", "march twenty-first nineteen eighty-four"),
        ("1,200", "twelve hundred"),
        ("1,200", "one thousand, two hundred"),
        ("20, 5", "twenty, five"),
        ("7:00 a.m.", "seven o'clock AM"),
        ("7:05pm", "seven oh five p.m."),
        ("Dr. Miller, 20mg, 3rd St.", "doctor miller twenty milligrams third street"),
        ("40%", "forty percent"),
        ("\x1b[32mroom\u00a021\x1b[0m", "room twenty\u00a0one"),
        ("JALAPE\u00d1O, O\u2019Neil", "jalapeno oneil"),
    ],
)
def test_both_spellings_give_the_same_tokens(written, spoken):
    assert tokenize(written) == tokenize(spoken)


def test_words_that_only_look_like_numbers_stay_words():
    words = ["oh", "a", "double", "burger", "and", "the", "point"]
    assert tokenize("Oh, a double burger and the point") == words


@given(st.integers(0, 10**9 - 1), st.sampled_from([" ", " and "]))
def test_a_number_in_words_gives_its_digits(number, joiner):
    assert tokenize(spell(number, joiner)) == tokenize(f"{number:,}") == list(str(number))


@given(st.lists(st.integers(0, 9), min_size=1))
def test_digits_dictated_one_by_one(digits):
    assert tokenize(" ".join(SMALL[digit] for digit in digits)) == list(map(str, digits))


@given(st.lists(st.sampled_from(["elm", "street", "4", "seven", "7"]), min_size=1), st.data())
def test_coverage_counts_a_multiset_in_any_order(words, data):
    kept = data.draw(st.permutations(words))[: data.draw(st.integers(0, len(words)))]
    assert coverage(" ".join(words), " ".join([*kept, "okay"])) == len(kept) / len(words)


@given(st.text().filter(tokenize), st.text())
def test_any_text_covers_itself(target, other):
    assert coverage(target, f"{target}. \n.{other}") == 1
    assert 0 <= coverage(target, other) <= 1


def test_a_wrong_or_missing_digit_costs():
    assert coverage("555", "five") == 1 / 3
    assert coverage("fifteen milligrams", "fifty milligrams") == 2 / 3
