"""Numbers as words. Each function returns words separated by spaces."""

import re
from itertools import pairwise

from num2words import num2words

from earmark_builders.speech.lexicon import CURRENCIES, MONTHS

MAX_CARDINAL_DIGITS = 15
ROMAN = "(?=[MDCLXVI])M{0,3}(?:CM|CD|D?C{0,3})(?:XC|XL|L?X{0,3})(?:IX|IV|V?I{0,3})"
_ROMAN_VALUES = {"I": 1, "V": 5, "X": 10, "L": 50, "C": 100, "D": 500, "M": 1000}


def _spell(value: int, form: str) -> str:
    words = re.findall("[a-z]+", num2words(value, lang="en", to=form))
    return " ".join(word for word in words if word != "and")


def digits(text: str) -> str:
    """Say each digit.

    >>> digits("555-01")
    'five five five zero one'
    """
    return " ".join(_spell(int(digit), "cardinal") for digit in text if digit.isdigit())


def number(text: str) -> str:
    """Say a quantity.

    >>> number("1,200.05")
    'one thousand two hundred point zero five'
    """
    whole, _, decimals = text.replace(",", "").partition(".")
    if len(whole) > MAX_CARDINAL_DIGITS or re.match(r"0\d", whole):
        said = digits(whole)
    else:
        said = _spell(int(whole), "cardinal") if whole else ""
    return f"{said} point {digits(decimals)}".strip() if decimals else said


def ordinal(text: str) -> str:
    """Say a rank.

    >>> ordinal("21")
    'twenty first'
    """
    return _spell(int(text.replace(",", "")), "ordinal")


def year(text: str) -> str:
    """Say a year.

    >>> year("1905"), year("05")
    ('nineteen oh five', 'oh five')
    """
    if re.fullmatch("0[1-9]", text):
        return f"oh {digits(text[1])}"
    return _spell(int(text), "year")


def roman_value(text: str) -> int:
    """Return the value of a Roman numeral: a letter before a greater one is subtracted.

    >>> roman_value("XLIV")
    44
    """
    values = [_ROMAN_VALUES[letter] for letter in text.upper()]
    return sum(-own if own < following else own for own, following in pairwise([*values, 0]))


def plural(words: str) -> str:
    """Put the last word in the plural.

    >>> plural("nineteen ninety")
    'nineteen nineties'
    """
    if words.endswith("y"):
        return words[:-1] + "ies"
    return words + ("es" if words.endswith("x") else "s")


def fraction(top: str, bottom: str) -> str:
    """Say an everyday fraction by name, and any other with "over".

    >>> fraction("3", "4"), fraction("120", "80")
    ('three quarters', 'one hundred twenty over eighty')
    """
    if not 0 < int(top) < int(bottom) or (int(bottom) > 12 and bottom not in ("16", "32", "64")):
        return f"{number(top)} over {number(bottom)}"
    part = {2: "half", 4: "quarter"}.get(int(bottom)) or ordinal(bottom)
    return f"{number(top)} {part if int(top) == 1 else plural(part)}"


def clock(hour: str, minute: str, *, meridiem: bool) -> str:
    """Say a time of day. With `meridiem`, A M or P M follows and takes the place of o'clock.

    >>> clock("9", "00", meridiem=False), clock("9", "05", meridiem=True)
    ("nine o'clock", 'nine oh five')
    """
    said = number(str(int(hour)))
    if minute != "00":
        return f"{said} {'oh ' if minute[0] == '0' else ''}{number(str(int(minute)))}"
    if meridiem:
        return said
    return f"{said} o'clock" if 1 <= int(hour) <= 12 else f"{said} hundred"


def date(year_digits: str, month: str, day: str) -> str:
    """Say a date in the American order.

    >>> date("2024", "03", "01")
    'march first twenty twenty four'
    """
    return f"{MONTHS[int(month) - 1]} {ordinal(day)} {year(year_digits)}"


def money(symbol: str, amount: str, *, singular: bool = False) -> str:
    """Say an amount of money; `singular` is for "a five dollar bill".

    >>> money("$", "4.50")
    'four dollars fifty cents'
    """
    major, minor = CURRENCIES[symbol]
    whole, _, cents = amount.partition(".")
    if len(cents) not in (0, 2):
        return f"{number(amount)} {major}s"
    parts = []
    if whole.strip("0") or not cents.strip("0"):
        parts += [number(whole or "0"), major if whole == "1" or singular else f"{major}s"]
    if cents.strip("0"):
        many = "pence" if minor == "penny" else f"{minor}s"
        parts += [number(cents.lstrip("0")), minor if cents == "01" else many]
    return " ".join(parts)
