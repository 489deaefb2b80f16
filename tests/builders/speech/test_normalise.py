import re
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark_builders.speech.normalise import normalise, sentences, spoken_text, spoken_words
from earmark_schemas.errors import InputError

READINGS = """
It is $1, $0.99 or $1,200.50 | it is one dollar, ninety nine cents or one thousand two hundred dollars fifty cents
$5 million, $5k, a $5 bill | five million dollars, five thousand dollars, a five dollar bill
$5-10 or £2.01 | five to ten dollars or two pounds one penny
3:00, 3:05pm, 7:00 PM, 15:00 | three o'clock, three oh five P M, seven P M, fifteen hundred
I am up at 9 a.m. daily, or 5 a.m. Then I run. | i am up at nine A M daily, or five A M. then i run.
March 3, 1998; 2024-03-14 | march third, nineteen ninety eight, march fourteenth twenty twenty four
the 21st of the 1990s | the twenty first of the nineteen nineties
0.05, .5, -5, 10% | zero point zero five, point five, negative five, ten percent
1½ cups, 2 3/4, 120/80 | one and a half cups, two and three quarters, one hundred twenty over eighty
1 mg, 50mg, 2000 mcg | one milligram, fifty milligrams, two thousand micrograms
5-10 mg/kg, a 5-mg pill | five to ten milligrams per kilogram, a five milligram pill
100-1000 mg | one hundred to one thousand milligrams
No. 15 mg, in order No. 5 | no. fifteen milligrams, in order number five
38.5°C, 5 mm, mm | thirty eight point five degrees celsius, five millimeters, mm
Call Dr. Lee at 12 Oak Dr. Please. | call doctor lee at twelve oak drive. please.
At St. Mary's on Main St. now | at saint mary's on main street now
On Monday Dr. Lee, Mrs. Roe, etc. came | on monday doctor lee, missus roe, et cetera came
(555) 867-5309 ext. 204 | five five five eight six seven five three zero nine extension two zero four
Dial 911 in 90210 | dial nine one one in nine zero two one zero
3x - 7 = -2 | three X minus seven equals negative two
x^2 + y² ≥ 4 ÷ a | X squared plus Y squared is greater than or equal to four divided by A
f(x) = 2(x+3), 3 x 4 | F of X equals two times the quantity X plus three, three times four
(x + 1)(x - 2) = 0 | the quantity X plus one times the quantity X minus two equals zero
The ER did CPR, NOT an MRI. OK? | the E R did C P R, not an M R I. okay?
A plan is plan A in 2B | a plan is plan A in two B
Mm-hmm, hmmm, uh-huh | mhm, hmm, uh huh
“Well — it\u2019s a café… fine” | well, it's a cafe, fine
HE SAW A DOG IN THE BOG | he saw a dog in the bog
"""  # noqa: E501

SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
VALUES = {word: at for at, word in enumerate(SMALL.split())}
VALUES |= {word: 20 + 10 * at for at, word in enumerate(TENS.split())}
SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9}


def value_of(words):
    """Read number words back, as a listener would."""
    whole, _, decimals = " ".join(words).partition("point")
    total = group = 0
    for word in whole.split():
        if word in SCALES:
            total, group = total + group * SCALES[word], 0
        else:
            group = group * 100 if word == "hundred" else group + VALUES[word]
    return total + group + Decimal("0." + "".join(str(VALUES[d]) for d in decimals.split()) + "0")


@pytest.mark.parametrize("row", READINGS.strip().splitlines())
def test_reading(row):
    written, spoken = row.split(" | ")
    assert spoken_text(normalise(written)) == spoken


@given(
    st.decimals(0, 10**10, places=2) | st.integers(0, 10**5), st.sampled_from(["{} mg", "{:,}mg"])
)
def test_a_dose_is_heard_as_written(dose, form):
    *number, unit = spoken_words(normalise(form.format(dose)))
    assert value_of(number) == dose
    assert unit.startswith("milligram")


@given(st.integers(0, 10**8))
def test_a_price_is_heard_as_written(cents):
    said = spoken_text(normalise(f"${cents // 100:,}.{cents % 100:02}"))
    major, minor = re.fullmatch(r"(?:(.*) dollars?)? ?(?:(.*) cents?)?", said).groups("")
    assert 100 * value_of(major.split()) + value_of(minor.split()) == cents


@given(st.from_regex(r"\([0-9]{3}\) [0-9]{3}-[0-9]{4}|([0-9]{3}-){1,2}[0-9]{4}", fullmatch=True))
def test_a_phone_number_is_heard_digit_by_digit(phone):
    heard = [VALUES[word] for word in spoken_words(normalise(phone))]
    assert heard == [int(digit) for digit in re.findall(r"\d", phone)]


PIECES = "a I x Dr St No mg mm pm ER the 0 1 12 2020 1,000 th s $ % . , ? ! - — / : ( ) ' = + ^ ½"
TEXTS = st.lists(st.sampled_from([*PIECES.split(), *" " * 12]), max_size=40).map("".join)


@given(TEXTS | st.text(max_size=8))
def test_any_text_is_mapped_token_by_token_or_refused(text):
    try:
        tokens = normalise(text)
    except InputError:
        return
    written = dict(enumerate(text.split()))
    assert [token.index for token in tokens] == sorted({token.index for token in tokens})
    for token in tokens:
        assert written.pop(token.index) == token.text
        assert all(re.fullmatch(r"[A-Z]('s)?|[a-z][a-z']*", word) for word in token.words)
    assert not any(re.search("[A-Za-z0-9]", silent) for silent in written.values())


@given(st.lists(st.sampled_from(["go", "there,", "now.", "25"]), min_size=1), st.integers(12, 60))
def test_sentences_fit_and_lose_nothing(words, limit):
    tokens = normalise(" ".join(words))
    parts = list(sentences(tokens, limit))
    assert [token for part in parts for token in part] == list(tokens)
    assert all(0 < len(spoken_text(part)) <= limit for part in parts)
    assert not any(token.pause == "." for part in parts for token in part[:-1])


@pytest.mark.parametrize(
    ("text", "message"),
    [("fine 👍", "cannot say '👍'"), ("привет", "English words"), (" — … ", "nothing to say")],
)
def test_what_cannot_be_said_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        normalise(text)
