"""Tokens that have several readings, and the neighbours that choose one. Without a cue, refuse."""

import re
from dataclasses import dataclass

from earmark_builders.speech import lexicon, numerals
from earmark_schemas.errors import InputError

YEAR = r"(?:1\d|20)\d\d"
_ARITHMETIC = frozenset(lexicon.OPERATORS) | {"plus", "minus", "times", "equals", "divided"}


@dataclass(frozen=True)
class Place:
    """A token without its outer punctuation, and its neighbours within the same clause."""

    text: str
    before: str = ""
    ahead: tuple[str, ...] = ()
    two_before: str = ""
    opens_sentence: bool = False
    in_equation: bool = False
    may_be_initial: bool = False
    """A full stop and a capital follow it, as in "John V. Smith"."""

    @property
    def after(self) -> str:
        return self.ahead[0] if self.ahead else ""

    def left(self, match: re.Match[str]) -> str:
        return self.text[: match.start()] or self.before

    def right(self, match: re.Match[str]) -> str:
        return self.text[match.end() :] or self.after

    def counted(self, match: re.Match[str]) -> str:
        """Return the word that a number may count, looking past the rest of "5 to 10 mg"."""
        rest = " ".join([self.text[match.end() :], *self.ahead])
        rest = re.sub(r"^ ?(?:[-\u2013]|to |and |or )\d[\d,.]*", "", rest)
        return re.split("[-/ ]", rest.lstrip("- "))[0]

    def in_arithmetic(self, match: re.Match[str]) -> bool:
        left, right = self.left(match), self.right(match)
        return self.in_equation or bool({left, left[-1:], right, right[:1]} & _ARITHMETIC)

    def ambiguous(self, *readings: str) -> InputError:
        """Return the error that names the token and its readings, and asks for words."""
        choices = " or ".join(f"'{reading}'" for reading in dict.fromkeys(readings))
        return InputError(f"{self.text!r} could be read as {choices}; write it in words")


def is_unit(word: str) -> bool:
    """Tell whether a word is a unit, short or spelled out, so that a number before it counts."""
    short = word in lexicon.UNITS_AFTER_NUMBER or word in lexicon.UNITS_APART
    return short or word.lower() in lexicon.UNITS or word.removesuffix("s") in lexicon.MEASURES


def is_measure(word: str) -> bool:
    """Tell whether a word is a unit or looks like a plural."""
    return is_unit(word) or bool(re.fullmatch(r"[a-z]{3,}[^siu]s", word))


def is_month(word: str) -> bool:
    name = lexicon.BEFORE_NUMBER.get(word.lower(), word.lower())
    return word[:1].isupper() and name in lexicon.MONTHS


def year_or_count(match: re.Match[str], place: Place) -> str:
    """Read four digits from 1000 to 2099."""
    text, counted = match[0], place.counted(match)
    year, count = numerals.year(text), numerals.number(text)
    cue = place.left(match).rstrip("-")
    if is_unit(counted) or place.in_arithmetic(match):
        return count
    day = re.fullmatch(r"\d\d?(st|nd|rd|th)?", cue) and is_month(place.two_before)
    if year == count or day or is_month(cue) or cue.lower() in lexicon.BEFORE_YEAR:
        return year
    likely = cue.lower() in lexicon.BEFORE_YEAR_OR_COUNT
    if is_measure(counted) and not likely and not place.opens_sentence:
        return count
    if text.endswith("00"):
        return year  # "fifteen hundred" is both
    # A capital follows in "1066 AD", "the 1851 Exhibition" and "1420 Oak Street".
    second = re.fullmatch(YEAR, place.two_before)
    if not is_measure(counted) and (likely or second or counted[:1].isupper() or text >= "1900"):
        return year
    raise place.ambiguous(year, count)


def date_or_fraction(match: re.Match[str], place: Place) -> str:
    """Read two numbers around a slash."""
    top, sign, bottom, suffix = match.groups()
    left, counted = place.left(match).strip(), place.counted(match)
    fraction = numerals.fraction(top, bottom)
    dates = [
        f"{lexicon.MONTHS[int(month) - 1]} {numerals.ordinal(day)}"
        for month, day in ((top, bottom), (bottom, top))
        if 1 <= int(month) <= 12 and 1 <= int(day) <= 31
    ]
    if re.fullmatch(r"\d+-?", left) and " over " not in fraction:
        return f"and {fraction}".replace("and one half", "and a half")
    dated = left.lower() in lexicon.BEFORE_DATE or left.endswith("day")
    part = is_unit(counted) or counted == "of" or (counted in lexicon.AFTER_FRACTION and not dated)
    if sign != "/" or suffix or part or place.in_arithmetic(match):
        return fraction
    if 1 <= int(top) <= 12 and re.fullmatch(r"(19|20)\d\d", bottom):
        return f"{lexicon.MONTHS[int(top) - 1]} {numerals.year(bottom)}"
    if dated and len(set(dates)) == 1:
        return dates[0]
    if top == bottom and top in ("20", "50"):
        return f"{numerals.number(top)} {numerals.number(top)}"
    if int(top) > int(bottom) and not dates:
        return fraction
    score = f"{numerals.number(top)} out of {numerals.number(bottom)}"
    raise place.ambiguous(*dates, fraction, score)


def roman(match: re.Match[str], place: Place) -> str | None:
    """Read a Roman numeral, or return None if these are letters or a word."""
    text, possessive = match[1], match[2] or ""
    value, letters = str(numerals.roman_value(text)), " ".join(text.upper())
    count, rank = numerals.number(value) + possessive, f"the {numerals.ordinal(value)}{possessive}"
    left, right = place.left(match).rstrip("-"), place.right(match)
    cue, title = left.lower(), place.two_before.lower()
    if place.in_equation or re.match(r"\d|-[a-z]|\.[A-Za-z]", place.text[match.end() :]):
        return None  # "X-ray", "V8", "I.V."
    if cue == "war" and title == "world" and value in ("1", "2", "3"):
        return count
    numbered = cue in lexicon.NUMBERED or cue.removesuffix("s") in lexicon.NUMBERED
    labelled = numbered or cue in lexicon.NUMBERED_OR_LETTERED
    crowned = title in lexicon.CROWNS and left.istitle() and left not in lexicon.PREPOSITIONS
    # A name is in lower case where the whole text was in capitals.
    named = crowned or (cue in lexicon.RULERS and (left.istitle() or text.islower()))
    said = rank if named else count
    closes = not right or bool(possessive) or right.lower() in lexicon.AFTER_NUMERAL

    if len(text) == 1:
        if text.upper() not in "IVX" or not (labelled or named):
            return None
        if text.islower():
            return said if not right and (named or cue in ("chapter", "act")) else None
        if text == "I" and not closes:
            addressed = title in lexicon.TELLING or right in lexicon.AFTER_PRONOUN
            if left.islower() or addressed:
                return None
        if named:
            sure = crowned or (not place.may_be_initial and (closes or text != "I"))
        elif text == "I":
            sure = closes and (left.istitle() or right not in ("", "and", "or"))
        else:
            sure = numbered and left.istitle()
        if sure:
            return said
        raise place.ambiguous(said, letters)

    if text.upper() == "IV" and right.lower().removesuffix("s") in lexicon.AFTER_INTRAVENOUS:
        return letters
    if not re.fullmatch("[IVX]+", text.upper()):  # "DC", "XL" and "mix" are seldom numbers
        if text.isupper() and ((numbered and left.istitle()) or (named and "X" in text)):
            return said
        if text.islower() or (len(text) < 4 and not labelled):
            return None
    elif text.upper() == "IV" and not labelled:
        if crowned or (named and title != "give" and (closes or not title)):
            return rank
        if not left.istitle() or cue in lexicon.BEFORE_INTRAVENOUS:
            return letters + possessive
    elif labelled or named:
        return said
    raise place.ambiguous(count, rank, letters)
