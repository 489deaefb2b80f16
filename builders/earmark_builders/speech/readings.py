"""How one written token is read, given its neighbours. At each place the first rule wins."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from earmark_builders.speech import lexicon, numerals
from earmark_schemas.errors import InputError

NUMBER = r"(?:(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|(?<![\w.])\.\d+)"
DASH = "[-\N{EN DASH}]"
OPERATOR = "|".join(map(re.escape, sorted(lexicon.OPERATORS, key=len, reverse=True)))
MERIDIEM = r"(?i:[ap]\.?m)\b"


@dataclass(frozen=True)
class Place:
    """A token without its outer punctuation, and its neighbours within the same clause."""

    text: str
    before: str = ""
    after: str = ""
    two_before: str = ""
    opens_sentence: bool = False
    in_equation: bool = False

    def left(self, match: re.Match[str]) -> str:
        return self.text[: match.start()] or self.before

    def right(self, match: re.Match[str]) -> str:
        return self.text[match.end() :] or self.after


Reader = Callable[[re.Match[str], Place], str | None]
_RULES: list[tuple[re.Pattern[str], Reader]] = []


def read(place: Place) -> list[str]:
    """Return the spoken words of one token.

    >>> read(Place("1984", before="in")), read(Place("1984", before="room"))
    (['nineteen', 'eighty', 'four'], ['one', 'nine', 'eight', 'four'])
    """
    words: list[str] = []
    at = 0
    while at < len(place.text):
        for pattern, reader in _RULES:
            match = pattern.match(place.text, at)
            if match and (said := reader(match, place)) is not None:
                words += said.split()
                at = match.end()
                break
        else:
            raise InputError(
                f"cannot say {place.text[at]!r} in {place.text!r}; write it in English words"
            )
    return words


def _rule(pattern: str) -> Callable[[Reader], Reader]:
    """Register a reader. It returns None to leave the match to a later rule."""

    def register(reader: Reader) -> Reader:
        _RULES.append((re.compile(pattern, re.ASCII), reader))
        return reader

    return register


def _is_measure(text: str) -> bool:
    """Tell whether text starts with a unit or a plural, so that a number before it is a count."""
    first = re.split(r"[-/]", text.lstrip("-"))[0]
    return (
        first.lower() in lexicon.UNITS
        or first in lexicon.UNITS_AFTER_NUMBER | lexicon.UNITS_APART
        or first in ("%", "people", "feet", "percent")
        or bool(re.fullmatch(r"[a-z]{3,}[^siu]s", first))
    )


def _is_operand(text: str) -> bool:
    return bool(re.search(r"\d|^[b-z]$|^[B-HJ-Z]$", text))


@_rule(rf"([$£€])({NUMBER})(?:{DASH}[$£€]?({NUMBER}))?((?i:k|m|bn|b)\b)?")
def _money(match: re.Match[str], place: Place) -> str:
    symbol, amount, upper, scale = match.groups()
    lower = ""
    if upper:
        lower, amount = f"{numerals.number(amount)} to ", upper
    if scale:
        name = lexicon.CURRENCIES[symbol][0]
        return f"{lower}{numerals.number(amount)} {lexicon.SCALE_LETTERS[scale.lower()]} {name}s"
    if place.right(match) in lexicon.SCALES:
        return lower + numerals.number(amount)
    singular = place.before.lower() in ("a", "an") and "." not in amount
    return lower + numerals.money(symbol, amount, singular=singular)


@_rule(r"(\d{4})-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])(?!\d)")
def _iso_date(match: re.Match[str], place: Place) -> str:
    return numerals.date(*match.groups())


@_rule(r"(\d\d?)/(\d\d?)/(\d{4}|\d\d)(?!\d)")
def _slashed_date(match: re.Match[str], place: Place) -> str:
    # The order of day and month is not known, so neither is named.
    first, second = (numerals.number(str(int(part))) for part in match.groups()[:2])
    return (
        f"{first} {second} {(numerals.year if len(match[3]) == 4 else numerals.number)(match[3])}"
    )


@_rule(r"([01]?\d|2[0-3]):([0-5]\d)(?!\d)")
def _time(match: re.Match[str], place: Place) -> str:
    meridiem = bool(re.match(f"{MERIDIEM}|o'clock", place.right(match)))
    return numerals.clock(match[1], match[2], meridiem=meridiem)


@_rule(MERIDIEM)
def _meridiem(match: re.Match[str], place: Place) -> str | None:
    if "." in match[0] or place.left(match)[-1:].isdigit():
        return f"{match[0][0].upper()} M"
    return None


@_rule(r"\d+(?:-\d+){2,}|\d+(?:\.\d+){2,}|\d{3}-\d{4}(?!\d)|\d{3}\)[-\d]+")
def _phone(match: re.Match[str], place: Place) -> str | None:
    if place.in_equation or (match[0].count("-") == 1 and _is_range_of_measures(match, place)):
        return None
    if "." in match[0] and not re.fullmatch(r"\d{3}\.\d{3}\.\d{4}", match[0]):
        return " point ".join(map(numerals.number, match[0].split(".")))
    return numerals.digits(match[0])


def _is_range_of_measures(match: re.Match[str], place: Place) -> bool:
    return match[0].endswith("0") and _is_measure(place.right(match))


@_rule(r"(\d{1,3}(?:,\d{3}){1,4}|\d{1,15})(?i:st|nd|rd|th)(s?)\b")
def _ordinal(match: re.Match[str], place: Place) -> str:
    return numerals.ordinal(match[1]) + match[2]


@_rule(r"(\d0|1\d\d0|20\d0)'?s\b")
def _decade(match: re.Match[str], place: Place) -> str:
    return numerals.plural(numerals.year(match[1]))


@_rule(r"(\d{1,9})/(\d{1,9})(?!\d|[.,]\d)(?:(?:rd|th)s?\b)?")
def _fraction(match: re.Match[str], place: Place) -> str:
    said = numerals.fraction(match[1], match[2])
    mixed = place.left(match).strip().isdigit() and " over " not in said
    return f"and {said}".replace("and one half", "and a half") if mixed else said


@_rule(NUMBER)
def _number(match: re.Match[str], place: Place) -> str:
    text, left, right = match[0], place.left(match), place.right(match)
    if not text.isdigit() or len(text) > numerals.MAX_CARDINAL_DIGITS:
        return numerals.number(text)
    month = lexicon.BEFORE_NUMBER.get(left.lower(), left.lower())
    if _is_measure(right) or place.in_equation:
        return numerals.number(text)
    if left[:1].isupper() and month in lexicon.MONTHS and 1 <= int(text) <= 31:
        return numerals.ordinal(text)
    area_code = len(text) == 3 and re.fullmatch(r"\d{3}-\d{4}", right)
    label = len(text) >= 3 and (left.lower() in lexicon.LABELS or re.fullmatch("[A-Z]+-", left))
    if text == "911" or area_code or label or (len(text) >= 5 and not text.endswith("000")):
        return numerals.digits(text)
    if re.fullmatch(r"(19|20)\d\d", text):
        return numerals.year(text)
    return numerals.number(text)


@_rule(r"\^([23])(?![\d.])")
def _power(match: re.Match[str], place: Place) -> str:
    return "squared" if match[1] == "2" else "cubed"


@_rule(r"°([CF]\b)?")
def _degrees(match: re.Match[str], place: Place) -> str:
    scale = {"C": "celsius", "F": "fahrenheit"}.get(match[1], "")
    return f"{'degree' if place.left(match) == '1' else 'degrees'} {scale}"


@_rule(DASH)
def _dash(match: re.Match[str], place: Place) -> str:
    left, right = place.left(match), place.right(match)
    if match.start() == 0 and len(place.text) > 1:
        return "minus" if place.in_equation and _is_operand(left) else "negative"
    if re.search(f"({OPERATOR}|[(^])$", left):
        return "negative"
    if place.in_equation and _is_operand(left) and _is_operand(right):
        return "minus"
    if re.search(rf"\d(%|{MERIDIEM})?$", left) and re.match(NUMBER, right):
        return "minus" if place.text == "-" else "to"
    return "minus" if re.search(r"(^|\d)[xyz]$", left) and _is_operand(right) else ""


@_rule("/")
def _slash(match: re.Match[str], place: Place) -> str:
    left, right = place.left(match), place.right(match)
    last = re.split(r"[\d.]", left)[-1]
    rate = right in ("day", "hour", "week", "month", "year") or left[0:1] in lexicon.CURRENCIES
    if rate or _is_unit(last):
        return "per"
    return "over" if _is_operand(left) or _is_operand(right) else "slash"


def _is_unit(text: str) -> bool:
    return text.lower() in lexicon.UNITS or text in lexicon.UNITS_AFTER_NUMBER or text == "m"


@_rule(r"[A-Za-z](?:\.[A-Za-z])+\b")
def _initials(match: re.Match[str], place: Place) -> str:
    return match[0].upper().replace(".", " ")


@_rule(r"(?:μ|[A-Za-z])[A-Za-z]*(?![A-Za-z'])")
def _unit(match: re.Match[str], place: Place) -> str | None:
    text, left = match[0], place.left(match)
    per = left.endswith("/") and match.start() > 0
    counted = left.rstrip("-")[-1:].isdigit()
    name = lexicon.UNITS.get(text.lower())
    if text.isupper() and not (counted or per):
        return None  # HR is no hour
    if (counted or per) and not place.in_equation:
        name = name or lexicon.UNITS_AFTER_NUMBER.get(text)
        if per or match.start() == 0:
            name = name or lexicon.UNITS_APART.get(text)
    if name is None:
        return None
    if per or left.endswith("-") or left == "1":
        return name.replace("+", "").replace("feet", "foot")
    return name.replace("+", "s")


@_rule(r"(?i:m+-h+m+)\b|[A-Za-z]+(?:'[A-Za-z]+)*")
def _word(match: re.Match[str], place: Place) -> str:
    text, left, right = match[0], place.left(match), place.right(match)
    lower = text.lower()
    if lower in lexicon.SCALES and (symbol := left[:1]) in lexicon.CURRENCIES:
        return f"{lower} {lexicon.CURRENCIES[symbol][0]}s"
    if len(text) == 1:
        return _letter(match, place)
    stem, ending = re.findall(r"^(.*?)('s|s|)$", text)[0]
    if _is_initialism(stem):
        return " ".join(stem) + ("'s" if ending else "")
    if text.isupper() and left[-1:].isdigit() and right[:1].isdigit():
        return " ".join(text.replace("'", ""))
    return next((hum for form, hum in lexicon.HUMS.items() if re.fullmatch(form, lower)), lower)


def _is_initialism(text: str) -> bool:
    if not re.fullmatch("[A-Z]{2,}", text) or text in lexicon.CAPITAL_WORDS:
        return False
    return len(text) <= 3 or text in lexicon.INITIALISMS or not re.search("[AEIOUY]", text)


def _letter(match: re.Match[str], place: Place) -> str:
    text, left, right = match[0], place.left(match), place.right(match)
    if text == "x" and left[-1:].isdigit() and right[:1].isdigit():
        return "times" if place.text == "x" or not place.in_equation else "X"
    if text == "k" and match.start() and left[-1].isdigit() and not place.in_equation:
        return "thousand"
    if text not in "aAI":
        return text.upper()
    spelled = re.fullmatch(r"[A-Z](-[A-Z])+|.*\d.*", place.text) and not re.search(
        "-a-", place.text
    )
    in_formula = re.search(f"({OPERATOR})$", left) or re.match(f"{OPERATOR}|[²³^]", right)
    # Only a sentence's first word can be the article with a capital.
    named = text == "A" and not (place.opens_sentence and right and not _is_operand(right[:2]))
    return text.upper() if spelled or named or (in_formula and text != "I") else text.lower()


@_rule(rf"{OPERATOR}|.")
def _symbol(match: re.Match[str], place: Place) -> str | None:
    text, left, right = match[0], place.left(match), place.right(match)
    if text == "(" and re.search(r"(?<![A-Za-z\d])[fgh]$", left):
        return "of"
    if text == "(" and re.search(r"([\d)]|(?<![A-Za-z])[b-z])$", left) and _is_operand(right[:1]):
        return "times the quantity"
    if text == ":" and left[-1:].isdigit() and right[:1].isdigit():
        return "to"
    if text == "." and left[-1:].isalpha() and re.match(r"(com|org|net|edu|gov|io)\b", right):
        return "dot"
    if text in " ,.;:!?'\"()[]{}_\N{EM DASH}":
        return ""
    return lexicon.SYMBOLS.get(text)
