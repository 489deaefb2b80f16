"""Readback tokens: lower-case words and single digits, however a number was written."""

import re
import unicodedata
from collections import Counter


def _numbered(words: str, first: int, step: int = 1) -> dict[str, int]:
    return {word: first + step * index for index, word in enumerate(words.split())}


_CARDINALS = (
    _numbered("zero one two three four five six seven eight nine ten eleven twelve", 0)
    | _numbered("thirteen fourteen fifteen sixteen seventeen eighteen nineteen", 13)
    | _numbered("twenty thirty forty fifty sixty seventy eighty ninety", 20, 10)
)
_ORDINALS = (
    _numbered("first second third fourth fifth sixth seventh eighth ninth tenth eleventh", 1)
    | _numbered("twelfth thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth", 12)
    | {"nineteenth": 19}
    | _numbered("twentieth thirtieth fortieth fiftieth sixtieth seventieth eightieth", 20, 10)
    | {"ninetieth": 90}
)
_SMALL = _CARDINALS | _ORDINALS
_SCALES = (("million", 10**6), ("thousand", 1000), ("hundred", 100))
_REPEATS = {"double": 2, "triple": 3}
# Recognisers write these for words that were spoken in full.
_ABBREVIATIONS = {
    "mg": "milligrams",
    "mcg": "micrograms",
    "kg": "kilograms",
    "ml": "milliliters",
    "dr": "doctor",
    "st": "street",
    "rd": "road",
    "ave": "avenue",
    "ln": "lane",
    "hwy": "highway",
    "apt": "apartment",
}
_SPELLINGS = (
    (r"\x1b\[[0-9;]*m", ""),  # Colour codes from a captured terminal hold digits.
    (r"\bo['\u2019 ]?clock\b", " 00 "),
    (r"(?<![a-z])([ap])\.m\b", r"\1m"),
    (r"['\u2018\u2019\u02bc]", ""),
    (r"(?<=[0-9])(st|nd|rd|th)\b", ""),
    (r"\$", " dollars , "),
    (r"%", " percent "),
    (r"&", " and "),
    (r"\ba(?=[\s-]+(hundred|thousand|million)\b)", "one"),
    (r"\b(thousand|million),(?=\s+[a-z]+[\s-]+hundred\b)", r"\1"),
)
# Punctuation is kept until numbers are read: "twenty, five" is two numbers.
_PIECE = re.compile(r"[0-9]+|[^\W0-9_]+|[,.;:!?\u2014]")


def _at(words: list[str], index: int) -> str:
    return words[index] if 0 <= index < len(words) else ""


def _is_digit_word(word: str) -> bool:
    return _CARDINALS.get(word, 10) < 10 or word in ("oh", "o")


def _is_number(word: str) -> bool:
    return word in _CARDINALS or word.isdecimal()


def _read_number(words: list[str], index: int, depth: int = 0) -> tuple[int, int] | None:
    """Read a number below the scale before `depth`; return it and the index after it."""
    if depth == len(_SCALES):
        word = _at(words, index)
        if word not in _SMALL:
            return None
        unit = _SMALL.get(_at(words, index + 1), 0)
        if _CARDINALS.get(word, 0) >= 20 and 1 <= unit <= 9:
            return _SMALL[word] + unit, index + 2
        return _SMALL[word], index + 1
    head = _read_number(words, index, depth + 1)
    name, scale = _SCALES[depth]
    if head is None or _at(words, head[1]) != name:
        return head
    value, index = head[0] * scale, head[1] + 1
    rest_at = index + (_at(words, index) == "and")
    rest = _read_number(words, rest_at, depth + 1)
    # "eight hundred five five five" goes on digit by digit; it is not 805.
    dictated = _is_digit_word(_at(words, rest_at)) and _is_digit_word(_at(words, rest_at + 1))
    if rest is None or dictated or not 0 < rest[0] < scale:
        return value, index
    return value + rest[0], rest[1]


def _words(text: str) -> list[str]:
    plain = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold())
    plain = "".join(c for c in plain if unicodedata.category(c) not in ("Mn", "Cf"))
    for pattern, spelling in _SPELLINGS:
        plain = re.sub(pattern, spelling, plain)
    words: list[str] = [_ABBREVIATIONS.get(word, word) for word in _PIECE.findall(plain)]
    for index, word in enumerate(words):
        before, after = _at(words, index - 1), _at(words, index + 1)
        beside_number = _is_number(before) or _is_number(after) or before in _REPEATS
        if (word == "oh" and (beside_number or after == "oh")) or (
            word == "o" and _is_number(before) and _is_number(after)
        ):
            words[index] = "zero"
    return words


def tokenize(text: str) -> list[str]:
    """Return words in lower case and numbers digit by digit, however they are written.

    >>> tokenize("Flat 4B, 215 Elm")
    ['flat', '4', 'b', '2', '1', '5', 'elm']
    >>> tokenize("flat four B two fifteen elm") == _
    True
    """
    words = _words(text)
    tokens: list[str] = []
    index = 0
    while index < len(words):
        if number := _read_number(words, index):
            tokens += str(number[0])
            index = number[1]
            continue
        word, after = words[index], _at(words, index + 1)
        if word in _REPEATS and _CARDINALS.get(after, 10) < 10:
            tokens += str(_CARDINALS[after]) * (_REPEATS[word] - 1)
        elif word.isdecimal():
            tokens += word
        elif word.isalnum() and not (word == "point" and _is_number(after)):
            tokens.append(word)
        index += 1
    return tokens


def coverage(target: str, transcript: str) -> float:
    """The share of the target's tokens, as a multiset, that the transcript holds.

    >>> coverage("gate 22 B", "Gate two, B.")
    0.75
    """
    wanted = Counter(tokenize(target))
    return (wanted & Counter(tokenize(transcript))).total() / wanted.total()
