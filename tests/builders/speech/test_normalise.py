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
World War II, World War I began, WWII | world war two, world war one began, world war two
Henry VIII's wives, Louis XIV, Henry V, Pope John Paul II | henry the eighth's wives, louis the fourteenth, henry the fifth, pope john paul the second
Queen Elizabeth I ruled, Charles I of Spain, Henry IV died | queen elizabeth the first ruled, charles the first of spain, henry the fourth died
Chapter IV, Act V, Part I of it, Vol. II, Super Bowl LVIII | chapter four, act five, part one of it, volume two, super bowl fifty eight
type II diabetes, stage IV cancer, a phase I trial | type two diabetes, stage four cancer, a phase one trial
I told John I was late, the part I like, Henry I'm here | i told john i was late, the part i like, henry i'm here
MIX it in DC, size XL, a CD, mix it | mix it in D C, size X L, a C D, mix it
An IV drip, give John IV fluids, pull the IV | an I V drip, give john I V fluids, pull the I V
Malcolm X, an X-ray, vitamin C, Part D | malcolm X, an X ray, vitamin C, part D
SAID THE KING AND I | said the king and I
The King And I | the king and i
4 Jan. at noon, 5 ft 10 in, take <5 mg | the fourth of january at noon, five feet ten inches, take less than five milligrams
HENRY VIII DID LIVE | henry the eighth did live
built in 1865 by him, 1066 AD, July 4 1776, since 1805 | built in eighteen sixty five by him, ten sixty six A D, july fourth seventeen seventy six, since eighteen oh five
on July 4, 1776 | on july fourth, seventeen seventy six
1861-1865, 1914-18, 2008/09, from 1861 to 1865 | eighteen sixty one to eighteen sixty five, nineteen fourteen to eighteen, two thousand eight to oh nine, from eighteen sixty one to eighteen sixty five
the 1860s, mid-1800s, '80s music, her 30s, class of '05 | the eighteen sixties, mid eighteen hundreds, eighties music, her thirties, class of oh five
from 1250 to 1350 mg, 1950-1990 miles | from one thousand two hundred fifty to one thousand three hundred fifty milligrams, one thousand nine hundred fifty to one thousand nine hundred ninety miles
we met 1865 soldiers, since 1984 things changed | we met one thousand eight hundred sixty five soldiers, since nineteen eighty four things changed
1420 Oak St., 1234 + 1 | fourteen twenty oak street, one thousand two hundred thirty four plus one
10 m, 10m/s, 3h, $10m, 2m + 1, a 5k | ten meters, ten meters per second, three hours, ten million dollars, two M plus one, a five K
3/4 cup, 3/4 of it, ¾, 1-1/2 in all, 3/16 inch, 1/2 + 1/3 | three quarters cup, three quarters of it, three quarters, one and a half in all, three sixteenths inch, one half plus one third
on 3/14, due 25/12, 3/2024, 50/50 | on march fourteenth, due december twenty fifth, march twenty twenty four, fifty fifty
3-14-2024, 3/14/05, 2024/03/14 | three fourteen twenty twenty four, three fourteen oh five, march fourteenth twenty twenty four
on 3 March, March 3-5, Monday-Friday | on the third of march, march third to fifth, monday to friday
3.30pm, 930 am, 9am-5pm, 9:00 - 9:30, a ratio of 1:10 | three thirty P M, nine thirty A M, nine A M to five P M, nine o'clock to nine thirty, a ratio of one to ten
$5 Million, $5 dollars, $5k-$9k, 1¢, -£5 | five million dollars, five dollars, five thousand dollars to nine thousand dollars, one cent, negative five pounds
5mg-10mg, 1st-3rd, we won 3-2, 5'10" | five milligrams to ten milligrams, first to third, we won three to two, five foot ten
1-800-FLOWERS, 90210-1234, 25500 | one eight zero zero flowers, nine zero two one zero one two three four, twenty five thousand five hundred
version 3.10, v1.2.10, 3.10 | version three point ten, V one point two point ten, three point one zero
Visit St. Louis, at Mount St. Helens, Ft. Worth | visit saint louis, at mount saint helens, fort worth
Gen. Lee, Fig. 3, p. 5, the Wizard of Oz | general lee, figure three, page five, the wizard of oz
jo_b@mail.co.uk, #1, she said "I am 12" | jo underscore B at mail dot co dot uk, number one, she said i am twelve
"""  # noqa: E501

REFUSALS = """
Rocky II | 'II' could be read as 'two' or 'the second' or 'I I'
Rocky IV | 'four'
John Smith III | 'the third'
Elizabeth I ruled | 'the first' or 'I'
After the War I went home | 'one' or 'I'
John V. Smith | 'the fifth' or 'V'
Type X | 'ten' or 'X'
MCMLXXXIV | 'one thousand nine hundred eighty four'
It was 1865 | 'eighteen sixty five' or 'one thousand eight hundred sixty five'
In 1984 things changed | 'nineteen eighty four' or
2024-03 | '2024-03' could
run 10m | '10m' could be read as 'ten meters' or 'ten minutes' or 'ten million'
10M users | 'ten million'
wait 30s | 'thirties' or 'thirty seconds'
wait 5s | 'five seconds'
on 3/4 | '3/4' could be read as 'march fourth' or 'april third' or 'three quarters'
my pain is 7/10 | 'seven out of ten'
I got 18/20 | 'eighteen out of twenty'
1:30:45 | 'a duration'
25:30 | 'twenty five minutes thirty seconds'
pages 5 - 10 | '5 minus 10' or '5 to 10'
500-1000 | 'five hundred to one thousand'
1,5 mg | 'a decimal number'
10 000 | '10 000' could be one number
555 867 5309 | '555 867' could be one number
$5tn | the amount '$5tn'
5 kPa or 5 kb | the unit 'kb'
a 12" pizza | '12 inches'
blood type O- | 'O negative'
main st | 'street' or 'saint'
give John IV at noon | 'I V'
see Pt. 2 | the abbreviation 'Pt'
it is 6 in. long | 'inches' or 'in'
C# | 'sharp'
*very good* | 'star'
a -> b | cannot say '->'
"""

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


@pytest.mark.parametrize("row", REFUSALS.strip().splitlines())
def test_an_ambiguous_token_is_refused_with_its_readings(row):
    written, message = row.split(" | ")
    with pytest.raises(InputError, match=f"{re.escape(message)}.*write it in .*words"):
        normalise(written)


def roman(value):
    """Write tallies, then carry them, as on an abacus."""
    text = "I" * value
    carries = "IIIII V, VV X, XXXXX L, LL C, CCCCC D, DD M, DCCCC CM, CCCC CD, LXXXX XC, XXXX XL"
    for carry in f"{carries}, VIIII IX, IIII IV".split(","):
        text = text.replace(*carry.split())
    return text


@given(st.integers(1, 3999).filter(lambda value: value not in (50, 100, 500, 1000)))
def test_a_chapter_is_heard_as_its_number(value):
    assert value_of(spoken_words(normalise(f"Read Chapter {roman(value)}."))[2:]) == value


@given(st.integers(1100, 1999), st.sampled_from(["in {}", "May {}", "{} BC", "May 4th, {}"]))
def test_a_year_is_heard_in_two_halves(year, form):
    words = [w for w in spoken_words(normalise(form.format(year))) if w in VALUES]
    assert 100 * VALUES[words[0]] + value_of(words[1:]) == year


@given(st.dates())
def test_a_date_is_named_only_if_day_and_month_cannot_be_swapped(date):
    text = f"due {date.month}/{date.day}"
    if date.day > 12 or date.day == date.month:
        assert spoken_words(normalise(text))[1] == f"{date:%B}".lower()
    elif text != "due 9/11":
        with pytest.raises(InputError, match=f"{date:%B}".lower()):
            normalise(text)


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


PIECES = (
    "a I x Dr St No mg mm pm ER the 0 1 12 2020 1,000 th s $ % . , ? ! - — / : ( ) ' = + ^ ½ "
    "V II Henry Part May on m 1865"
)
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
