"""Written text to spoken words, keeping the map from one to the other."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from earmark_builders.speech import lexicon
from earmark_builders.speech.context import YEAR, Place, is_month
from earmark_builders.speech.readings import read
from earmark_schemas.errors import InputError

SENTENCE_ENDS = (".", "?", "!")
_EM_DASH = "\N{EM DASH}"
_PLAIN = str.maketrans(
    {
        **dict.fromkeys("\u2018\u2019\u02bc`", "'"),
        **dict.fromkeys("\u201c\u201d«»", '"'),
        **dict.fromkeys("\u2010\u2011", "-"),
        **dict.fromkeys("\u00ad\u200b\ufeff", ""),
        **{sign: f" {unicodedata.normalize('NFKC', sign)}" for sign in lexicon.VULGAR_FRACTIONS},
        "…": "...",
        "µ": "μ",
        "ß": "ss",
        "æ": "ae",
        "œ": "oe",
        "ø": "o",
        "Ø": "O",
        "ł": "l",
    }
)
# A leading point or hyphen stays where it may be part of a number: ".5", "-3", "-x", "'80s".
_LEADING = re.compile(
    rf"""(?:["(\[{{_,;:?¿¡ {_EM_DASH}]|!(?!=)|\.{{2,}}|\.(?!\d)|-(?![$£€]?\.?\d|[b-z]\b|>)"""
    r"|'(?!\d0s|0\d$))*"
)
_TRAILING = f"\"')]}}_,;:.?!-\N{EN DASH}{_EM_DASH}"


@dataclass(frozen=True)
class Token:
    """A whitespace-separated piece of the written text that has something to say."""

    index: int
    """Its place in `text.split()`."""
    text: str
    words: tuple[str, ...]
    """Letters a to z and apostrophes. A capital is the name of that letter."""
    pause: str
    """The punctuation heard after it: one of , . ? ! or nothing."""


def normalise(text: str) -> tuple[Token, ...]:
    """Return the tokens that have something to say; a lone dash only gives the last a pause.

    What has no known reading, or several, is refused: a guess would make the text a wrong label.

    >>> [(token.text, token.words, token.pause) for token in normalise("Dr. Lee, 5mg")]
    [('Dr.', ('doctor',), ''), ('Lee,', ('lee',), ','), ('5mg', ('five', 'milligrams'), '')]
    """
    written = text.split()
    # Corpora such as LibriSpeech are all capitals, which then mark no initialism.
    shouted = text.isupper() and len(re.findall("[A-Z]{2,}", text)) > 1
    pieces = [_peel(token.lower() if shouted else token) for token in written]
    tokens: list[Token] = []
    for index, (core, marks) in enumerate(pieces):
        place = _place(pieces, index, not tokens or tokens[-1].pause in SENTENCE_ENDS)
        following = pieces[index + 1][0] if index + 1 < len(pieces) else ""
        _refuse_lost_sign(written, index, core, marks)
        words, marks = _abbreviation(place, marks, following) or (read(place), marks)
        if words and place.in_equation and written[index].startswith("(") and _is_maths(core):
            words = ["the", "quantity", *words]
        pause = _pause(marks if words else core + marks, following)
        if words:
            tokens.append(Token(index, written[index], tuple(words), pause))
        elif tokens and not tokens[-1].pause:
            tokens[-1] = replace(tokens[-1], pause=pause)
    if not tokens:
        raise InputError(f"there is nothing to say in {text!r}; write at least one word")
    return tuple(tokens)


def spoken_words(tokens: Sequence[Token]) -> list[str]:
    """Return the words that an aligner looks for.

    >>> spoken_words(normalise("It's 3:05 pm."))
    ["it's", 'three', 'oh', 'five', 'P', 'M']
    """
    return [word for token in tokens for word in token.words]


def spoken_text(tokens: Sequence[Token]) -> str:
    """Return the words with their pauses, as a voice is given them.

    >>> spoken_text(normalise("Pay $4.50 at 12 Oak St., please!"))
    'pay four dollars fifty cents at twelve oak street, please!'
    """
    return " ".join(" ".join(token.words) + token.pause for token in tokens)


def sentences(tokens: Sequence[Token], max_characters: int) -> Iterator[Sequence[Token]]:
    """Split at sentence ends, and a sentence that is too long at its last comma that fits.

    >>> [spoken_text(part) for part in sentences(normalise("Hi. Sit down, then wait."), 12)]
    ['hi.', 'sit down,', 'then wait.']
    """
    start = 0
    for end in range(1, len(tokens) + 1):
        while end - start > 1 and len(spoken_text(tokens[start:end])) > max_characters:
            cut = max((at for at in range(start + 1, end) if tokens[at - 1].pause), default=end - 1)
            yield tokens[start:cut]
            start = cut
        if end == len(tokens) or tokens[end - 1].pause in SENTENCE_ENDS:
            yield tokens[start:end]
            start = end


def _peel(token: str) -> tuple[str, str]:
    """Return a token in plain characters without its outer punctuation, and what trailed it."""
    plain = "".join(map(_unaccented, unicodedata.normalize("NFC", token).translate(_PLAIN)))
    if plain == "-":
        return plain, ""  # a dash or a minus: its neighbours decide
    body = plain.rstrip(_TRAILING)
    marks = plain[len(body) :]
    core = _LEADING.sub("", body, count=1)
    if core.startswith("*") and core.endswith("*") and len(core) > 2:
        core = core.strip("*")  # emphasis
    return core, marks


def _refuse_lost_sign(written: Sequence[str], index: int, core: str, marks: str) -> None:
    """Refuse a trailing mark that may be a word: the inches of 12", or the minus of O-."""
    place = Place(written[index])
    if re.fullmatch("[ABCDO]|AB", core) and re.match("-(?!-)", marks):
        raise place.ambiguous(f"{core} negative", f"{core} minus")
    if core[-1:].isdigit() and marks[:1] in ("'", '"') and not re.fullmatch(r"\d'\d\d?", core):
        earlier = " ".join(written[: index + 1]).translate(_PLAIN)
        if not re.search(rf"(?<![\w.,?!]){marks[0]}", earlier):  # no quotation is open
            units = ("feet", "minutes") if marks[0] == "'" else ("inches", "seconds")
            raise place.ambiguous(*(f"{core} {unit}" for unit in units))


def _unaccented(character: str) -> str:
    base = unicodedata.normalize("NFD", character)[0]
    return base if base.isascii() and base.isalpha() else character


def _is_maths(core: str) -> bool:
    return not re.search("[A-Za-z]{3}", core)


def _place(pieces: Sequence[tuple[str, str]], index: int, opens_sentence: bool) -> Place:
    def joined(first: int) -> bool:
        if not 0 <= first < len(pieces) - 1:
            return False
        core, marks = pieces[first]
        return not marks.strip("\"')]") or (marks == "." and core.lower() in lexicon.BEFORE_NUMBER)

    first = last = index
    while joined(first - 1) and _is_maths(pieces[first - 1][0]):
        first -= 1
    while joined(last) and _is_maths(pieces[last + 1][0]):
        last += 1
    end = index
    while end < index + 3 and joined(end):
        end += 1
    following = pieces[index + 1][0] if index + 1 < len(pieces) else ""
    before, two_before = (
        pieces[index - back][0] if all(map(joined, range(index - back, index))) else ""
        for back in (1, 2)
    )
    if index > 1 and pieces[index - 1][1] == "," and is_month(pieces[index - 2][0]):
        day = pieces[index - 1][0]
        if re.fullmatch(YEAR, pieces[index][0]) and day[:1].isdigit():  # "July 4, 1776"
            before, two_before = day, pieces[index - 2][0]
    return Place(
        pieces[index][0],
        before=before,
        ahead=tuple(core for core, _ in pieces[index + 1 : end + 1]),
        two_before=two_before,
        opens_sentence=opens_sentence,
        in_equation=any(re.search("[=<>≤≥≠]", core) for core, _ in pieces[first : last + 1]),
        may_be_initial=pieces[index][1] == "." and following[:1].isupper(),
    )


def _abbreviation(place: Place, marks: str, following: str) -> tuple[list[str], str] | None:
    """Return the words of an abbreviation, and its marks without a stop that ends no sentence."""
    text, key = place.text, place.text.lower()
    dotted = marks.startswith(".") and not marks.startswith("..")
    inner = marks[1:] if dotted else marks
    goes_on = inner if following and not following[0].isupper() else marks
    if key in ("vol", "ch", "fig") and dotted and re.fullmatch("[IVX]{2,}", following):
        return [lexicon.BEFORE_NUMBER[key]], inner
    if text in lexicon.BEFORE_NAME and place.may_be_initial and not place.before[-1:].isdigit():
        return [lexicon.BEFORE_NAME[text]], ""
    if following[:1].isdigit() and not inner:
        if text == "p" and dotted and not place.before[-1:].isdigit():
            return ["page"], ""
        if key in lexicon.BEFORE_NUMBER and (dotted or text.istitle()):
            return [lexicon.BEFORE_NUMBER[key]], ""
        if text == "No" and dotted and place.before:
            return ["number"], ""
    if is_month(text) and key in lexicon.BEFORE_NUMBER and place.before.isdigit():
        return [lexicon.BEFORE_NUMBER[key]], goes_on
    if text == "in" and place.before[-1:].isdigit():
        if place.two_before == "ft":
            return ["inch" if place.before == "1" else "inches"], goes_on
        if dotted:
            raise place.ambiguous("inches", "in")
    if key in lexicon.STREETS and _is_street(place, "" if inner else following):
        return [lexicon.STREETS[key]], goes_on
    milliseconds = text == "ms" and place.before[-1:].isdigit()
    if key in lexicon.TITLES and not text.isupper() and not milliseconds:
        return lexicon.TITLES[key].split(), inner
    if key in lexicon.ABBREVIATIONS:
        return lexicon.ABBREVIATIONS[key].split(), marks if key == "ok" else goes_on
    if dotted and (key in lexicon.UNITS or re.search(r"[a-z]\.[a-z]$", key)):
        return read(place), goes_on if not following[:1].isdigit() else marks
    vowelless = re.fullmatch(
        "(?![HMSZ][hmz]+$|Ps+t|Tsk|Ng)[B-DF-HJ-NP-TV-Z][b-df-hj-np-tv-xz]+", text
    )
    if dotted and vowelless and not place.before[-1:].isdigit():
        raise InputError(f"cannot say the abbreviation {text!r}; write it in words")
    return None


def _is_street(place: Place, following: str) -> bool:
    """Tell "Oak Dr." and "Main St." from "Dr. Lee" and "St. Mary's"."""
    named = re.match(r"[A-Z]|\d+(st|nd|rd|th)", place.before) and not place.before.endswith("day")
    if place.text.isupper():
        return False
    if named and not following[:1].isupper():
        return True
    # With capitals on both sides: "Call Dr. Lee", or "at 12 Oak Dr. Please hurry".
    address = named and (
        place.two_before.isdigit() or place.two_before.title() in lexicon.PREPOSITIONS
    )
    if place.text.lower() == "dr":
        return bool(address) and not place.before.isupper()
    if {following.lower(), re.sub("'?s$", "", following.lower())} & lexicon.SAINTS:
        return False
    if address:
        return True
    if following[:1].isupper() and (not named or place.before in lexicon.PREPOSITIONS):
        return False
    raise place.ambiguous("street", "saint")


def _pause(marks: str, following: str) -> str:
    for mark in "?!":
        if mark in marks:
            return mark
    if ".." in marks:
        return "." if following[:1].isupper() and following != "I" else ","
    if "." in marks:
        return "."
    return "," if re.search(f"[-,;:\N{EN DASH}{_EM_DASH}]", marks) else ""
