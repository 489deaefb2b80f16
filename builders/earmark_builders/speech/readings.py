"""How one written token is read, given its neighbours. At each place the first rule wins."""

import re
from collections.abc import Callable

from earmark_builders.speech import context, lexicon, numerals
from earmark_builders.speech.context import YEAR, Place, is_measure, is_month, is_unit
from earmark_schemas.errors import InputError

NUMBER = r"(?:(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|(?<![\w.])\.\d+)"
DASH = "[-\N{EN DASH}]"
OPERATOR = "|".join(map(re.escape, sorted(lexicon.OPERATORS, key=len, reverse=True)))
MERIDIEM = r"(?i:[ap]\.?m)\b"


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
    if place.right(match).lstrip("-").lower() in lexicon.SCALES:
        return lower + numerals.number(amount)
    if place.text[match.end() :][:1].isalpha():
        raise InputError(f"cannot say the amount {place.text!r}; write it in words")
    if place.right(match).removesuffix("s") == lexicon.CURRENCIES[symbol][0]:
        return lower + numerals.number(amount)  # "$5 dollars"
    singular = place.before.lower() in ("a", "an") and "." not in amount
    return lower + numerals.money(symbol, amount, singular=singular)


@_rule(r"(\d{4})[-/.](0[1-9]|1[0-2])[-/.](0[1-9]|[12]\d|3[01])(?!\d)")
def _iso_date(match: re.Match[str], place: Place) -> str:
    return numerals.date(*match.groups())


@_rule(rf"(\d\d?)[-.](\d\d?)[-.]({YEAR})(?![-.]?\d)")
@_rule(r"(\d\d?)/(\d\d?)/(\d{4}|\d\d)(?!\d)")
def _slashed_date(match: re.Match[str], place: Place) -> str:
    # The order of day and month is not known, so neither is named.
    first, second = (numerals.number(str(int(part))) for part in match.groups()[:2])
    return f"{first} {second} {numerals.year(match[3])}"


@_rule(rf"({YEAR})(?:{DASH}|/)({YEAR}|\d\d)(?![-/.,]?\d|s)")
def _years(match: re.Match[str], place: Place) -> str | None:
    first, last = match.groups()
    if is_unit(place.counted(match)) or place.in_equation:
        return None
    span = f"{numerals.year(first)} to {numerals.year(last)}"
    if last <= first[-len(last) :] and not re.match(r"B\.?C", place.right(match)):
        raise place.ambiguous(span, numerals.digits(match[0]))
    return span


@_rule(r"(\d{1,9}):(\d\d)(?:\.\d+|:(\d\d))?(?!\d)")
def _time(match: re.Match[str], place: Place) -> str | None:
    hour, minute = match[1], match[2]
    if {place.two_before.lower(), place.before.lower(), place.after} & lexicon.RATIOS:
        return None
    first, second = numerals.number(str(int(hour))), numerals.number(str(int(minute)))
    if match.end() > match.end(2):
        raise place.ambiguous("a time of day", "a duration")
    if int(minute) > 59:
        return None
    if int(hour) > 24:
        raise place.ambiguous(f"{first} to {second}", f"{first} minutes {second} seconds")
    meridiem = bool(re.match(f"{MERIDIEM}|o'clock", place.right(match)))
    return numerals.clock(hour, minute, meridiem=meridiem)


@_rule(r"(0?[1-9]|1[0-2])\.?([0-5]\d)(?!\d)")
def _time_without_colon(match: re.Match[str], place: Place) -> str | None:
    if re.fullmatch(MERIDIEM, place.counted(match)):
        return numerals.clock(match[1], match[2], meridiem=True)
    return None


@_rule(r"([3-7])'(\d|1[01])$")
def _height(match: re.Match[str], place: Place) -> str:
    return f"{numerals.number(match[1])} foot {numerals.number(match[2])}"


@_rule(r"(?<=')0[1-9]$")
def _short_year(match: re.Match[str], place: Place) -> str:
    return numerals.year(match[0])


@_rule(r"\d+\.[1-9]\d(?![.\d])")
def _version(match: re.Match[str], place: Place) -> str | None:
    if place.left(match).lower() in ("v", "version", "python", "section"):
        return " point ".join(map(numerals.number, match[0].split(".")))
    return None


@_rule(MERIDIEM)
def _meridiem(match: re.Match[str], place: Place) -> str | None:
    if "." in match[0] or place.left(match)[-1:].isdigit():
        return f"{match[0][0].upper()} M"
    return None


@_rule(r"\d{5}-\d{4}(?!\d)|1-8\d\d(?=-[A-Z])")
@_rule(r"\d+(?:-\d+){2,}|\d+(?:\.\d+){2,}|\d{3}-\d{4}(?!\d)|\d{3}\)[-\d]+")
def _phone(match: re.Match[str], place: Place) -> str | None:
    if place.in_equation or (match[0].count("-") == 1 and _is_range_of_measures(match, place)):
        return None
    if re.fullmatch(r"[1-9]\d0-[1-9]\d00", match[0]) and not place.before[-1:].isdigit():
        span = " to ".join(map(numerals.number, match[0].split("-")))
        raise place.ambiguous(span, numerals.digits(match[0]))
    if "." in match[0] and not re.fullmatch(r"\d{3}\.\d{3}\.\d{4}", match[0]):
        return " point ".join(map(numerals.number, match[0].split(".")))
    return numerals.digits(match[0])


def _is_range_of_measures(match: re.Match[str], place: Place) -> bool:
    return match[0].endswith("0") and is_measure(place.counted(match))


@_rule(r"(\d{1,3}(?:,\d{3}){1,4}|\d{1,15})(?i:st|nd|rd|th)(s?)\b")
def _ordinal(match: re.Match[str], place: Place) -> str:
    return numerals.ordinal(match[1]) + match[2]


@_rule(r"(\d0|1\d\d0|20\d0)'?s\b")
def _decade(match: re.Match[str], place: Place) -> str:
    decade = numerals.plural(numerals.year(match[1]))
    left = place.left(match)
    cued = left.lower() in lexicon.BEFORE_DECADE or left.endswith(("-", "'")) or "'" in match[0]
    if len(match[1]) == 2 and not cued:
        raise place.ambiguous(decade, f"{numerals.number(match[1])} seconds")
    return decade


_rule(r"(\d{1,9})([/\u2044])(\d{1,9})(?!\d|[.,]\d)((?:rd|th)s?\b)?")(context.date_or_fraction)


@_rule(rf"({NUMBER})([msM])(?![A-Za-z/])")
def _short_unit(match: re.Match[str], place: Place) -> None:
    if not place.in_arithmetic(match) and not re.search("[A-Za-z]$", place.text[: match.start()]):
        names = ("seconds", "S") if match[2] == "s" else ("meters", "minutes", "million")
        raise place.ambiguous(*(f"{numerals.number(match[1])} {name}" for name in names))


@_rule(NUMBER)
def _number(match: re.Match[str], place: Place) -> str:
    text, left, right = match[0], place.left(match), place.right(match)
    if re.match(r",\d", place.text[match.end() :]) and not place.in_equation:
        raise place.ambiguous("a decimal number", "a list of numbers")
    if not text.isdigit() or len(text) > numerals.MAX_CARDINAL_DIGITS or place.in_equation:
        return numerals.number(text)
    counted = place.counted(match)
    if 1 <= int(text) <= 31 and not is_unit(counted):
        if is_month(place.before if re.fullmatch(rf"\d\d?{DASH}", left) else left):
            return numerals.ordinal(text)
        if is_month(right) and not left.istitle():
            return f"{'' if left == 'the' else 'the'} {numerals.ordinal(text)} of"
    area_code = len(text) == 3 and re.fullmatch(r"\d{3}-\d{4}", right)
    grouped = left.lstrip("+").isdigit() and (len(left), len(text)) not in ((1, 4), (2, 4), (4, 3))
    if grouped and len(text) >= 3 and text == place.text and not area_code:
        raise InputError(
            f"'{left} {text}' could be one number or several; join the groups with commas for a "
            "quantity or with hyphens for a phone number, or write it in words"
        )
    label = len(text) >= 3 and (left.lower() in lexicon.LABELS or re.fullmatch("[A-Z]+-", left))
    by_digit = text == "911" or area_code or label or (len(text) >= 5 and not text.endswith("00"))
    if by_digit and not is_measure(counted) and not place.in_arithmetic(match):
        return numerals.digits(text)
    if re.fullmatch(YEAR, text):
        return context.year_or_count(match, place)
    return numerals.number(text)


@_rule("<?[-=]+>|<-+(?![\\d.])|</?[a-z]+>")
def _arrow_or_tag(match: re.Match[str], place: Place) -> str:
    raise InputError(f"cannot say {match[0]!r} in {place.text!r}; write it in English words")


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
    if left.isdigit() and re.match(r"[1-7]/(2|3|4|8|16)\b", right):
        return ""  # "1-1/2"
    ending = re.search(r"\d(\D*)$", left)
    ranges = ending and (
        re.fullmatch(rf"|k|st|nd|rd|th|°[CF]?|{MERIDIEM}", ending[1]) or is_unit(ending[1])
    )
    if ranges and re.match(f"[$£€]?{NUMBER}", right):
        if place.text == "-" and ":" not in left and not re.search(MERIDIEM, left):
            raise place.ambiguous(f"{left} minus {right}", f"{left} to {right}")
        return "to"
    if all(is_month(end) or re.fullmatch("[A-Z][a-z]+day", end) for end in (left, right)):
        return "to"
    return "minus" if re.search(r"(^|\d)[xyz]$", left) and _is_operand(right) else ""


@_rule("/")
def _slash(match: re.Match[str], place: Place) -> str:
    left, right = place.left(match), place.right(match)
    last = re.split(r"[\d.]", left)[-1]
    rate = right in ("day", "hour", "week", "month", "year") or left[0:1] in lexicon.CURRENCIES
    if rate or _is_short_unit(last):
        return "per"
    return "over" if _is_operand(left) or _is_operand(right) else "slash"


def _is_short_unit(text: str) -> bool:
    return text.lower() in lexicon.UNITS or text in lexicon.UNITS_AFTER_NUMBER or text == "m"


@_rule(r"[A-Za-z](?:\.[A-Za-z])+\b")
def _initials(match: re.Match[str], place: Place) -> str:
    return match[0].upper().replace(".", " ")


_rule(
    rf"(?<![A-Za-z\d'.])({numerals.ROMAN}|{numerals.ROMAN.lower()})(?<=[A-Za-z])('s)?(?![A-Za-z'])"
)(context.roman)


@_rule(r"(?:μ|[A-Za-z])[A-Za-z]*(?![A-Za-z'])")
def _unit(match: re.Match[str], place: Place) -> str | None:
    text, left = match[0], place.left(match)
    per = left.endswith("/") and match.start() > 0
    counted = left.rstrip("-")[-1:].isdigit()
    name = lexicon.UNITS.get(text.lower())
    if text[0].isupper() and not (counted or per or text.endswith("Hz")):
        return None  # HR is no hour, and Oz no ounce
    if (counted or per) and not place.in_equation:
        name = name or lexicon.UNITS_AFTER_NUMBER.get(text)
        if per or match.start() == 0 or place.right(match)[:1] == "/":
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
    if left[-1:].isdigit() and not text.isupper() and not re.search("[aeiouy]|^[hm]+$", lower):
        raise InputError(f"cannot say the unit {text!r} after {left!r}; write it in words")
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
        return "K" if place.before in ("a", "the") else "thousand"
    if text == "h" and re.fullmatch(f"{NUMBER}h", place.text) and not place.in_arithmetic(match):
        return "hour" if left == "1" else "hours"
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
    if text == "." and re.fullmatch(r"\w\.[a-z]", left[-1:] + place.text[match.start() :][:2]):
        return "dot"
    if text == "_" and "@" in place.text:
        return "underscore"
    if text == "#" and not right[:1].isdigit():
        raise place.ambiguous("number", "hash", "sharp")
    if text == "*" and not (place.in_equation or (_is_operand(left) and _is_operand(right))):
        raise place.ambiguous("times", "star")
    if text in "<>≤≥" and match.start() == 0 and place.text[1:2].isdigit():
        return lexicon.OPERATORS[text].removeprefix("" if _is_operand(left) else "is ")
    if text == "¢" and left == "1":
        return "cent"
    if text in " ,.;:!?'\"()[]{}_\N{EM DASH}":
        return ""
    return lexicon.SYMBOLS.get(text)
