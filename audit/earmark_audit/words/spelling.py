"""Turns a transcript, as people write one, into the letters that a recogniser should hear.

What can be read aloud in more than one way is never guessed. It becomes a wildcard, which matches
a short stretch of any speech.
"""

import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

from anyascii import anyascii

Kind = Literal["spelled", "wildcard", "tag", "foreign"]

_TAG = (
    r"\[[^\[\]]{0,80}\]|<[^<>]{0,80}>|\{[^{}]{0,80}\}"
    r"|\(\(?\s*[^\s()]{1,30}(?: [^\s()]{1,30})?\s*\)\)?|\*[^\s*]{1,30}\*"
)
_PIECES = re.compile(rf"(?P<tag>{_TAG})|[^\s\[\]<>{{}}()\u2012-\u2015\u2026-]+")
_APOSTROPHES = str.maketrans(dict.fromkeys("\u2018\u2019\u02bc\u00b4`", "'"))
_SPOKEN_MARKS = "#%&@/\u00a7\u2030"
_FILLER = re.compile(r"u+[hm]+|uhm|e+r+m*|e+h+|a+h+|h+m+|m+h?m+|huh")
_ROMAN = re.compile(r"x{0,3}(?:ix|iv|v?i{0,3})")
_ABBREVIATION = re.compile(
    "approx|apr|apt|assn|aug|ave|capt|co|col|corp|dec|dept|eg|esq|est|etc|feb|fig|fri|gen|gov|hon|"
    "ie|inc|jan|jul|jun|lieut|maj|messrs|min|mme|mon|nov|oct|ok|okay|oz|prof|rev|sec|sen|sep|sept|"
    "thu|thurs|tue|tues|viz|vol|yd"
)


@dataclass(frozen=True, slots=True)
class Word:
    """A piece of a transcript. Only a `spelled` one has letters; a `tag` need not be heard."""

    text: str
    kind: Kind
    letters: str = ""


def is_shouted(text: str) -> bool:
    """Whether a transcript is all in capitals, so that they do not mark an initialism."""
    return not any(c.islower() for c in re.sub(_TAG, "", text))


def spell(text: str, letters: str, shouted: bool | None = None) -> list[Word]:
    """Split a transcript into words, and spell each with the lower-case `letters` of a model.

    For a part of a transcript, pass `is_shouted` of the whole.

    >>> from string import ascii_lowercase
    >>> words = spell("Dr. Bront\\u00eb\\u2019s well-known 10m [noise]!", ascii_lowercase + "'")
    >>> [word.letters or word.kind for word in words]
    ['wildcard', 'brontes', 'well', 'known', 'wildcard', 'tag']
    """
    text = unicodedata.normalize("NFC", text).translate(_APOSTROPHES)
    text = "".join(c for c in text if unicodedata.category(c) != "Cf")
    shouted = is_shouted(text) if shouted is None else shouted
    pieces = list(_PIECES.finditer(text))
    words = []
    for piece, after in zip(pieces, [*pieces[1:], None], strict=False):
        if piece["tag"]:
            words.append(Word(piece[0], "tag"))
        elif piece[0].lower() == "no." and after and after[0][0].isdigit():
            words.append(Word(piece[0], "wildcard"))
        else:
            parts = re.split(r"\.{2,}|(?<=[^\W\d])[,;:!?](?=[^\W\d])", piece[0])
            words += [word for part in parts if (word := _word(part, letters, shouted))]
    return words


def _is_mark(character: str) -> bool:
    return unicodedata.category(character)[0] in "PC" and character not in _SPOKEN_MARKS


def _word(text: str, letters: str, shouted: bool) -> Word | None:
    core = text.strip("".join(filter(_is_mark, text)))
    if not core:  # an asterisk by itself may be a bullet, or be read as "star" or "times"
        return Word(text, "tag") if text.count("*") == 1 else None
    bare = core.lower().replace("'", "")
    if _FILLER.fullmatch(bare):
        return Word(text, "tag")
    if any(unicodedata.category(c)[0] not in "LM" for c in bare):
        return Word(text, "wildcard")
    spelled = "".join(c if c in letters else _plain(c) for c in bare)
    if not spelled or not set(spelled) <= set(letters):
        return Word(text, "foreign")
    stem = core.partition("'")[0]
    if (
        _ABBREVIATION.fullmatch(spelled)
        or (spelled != "i" and _ROMAN.fullmatch(spelled))
        or (bare.isascii() and not re.search("[aeiouy]", bare))
        or (bare.isascii() and len(bare) == 1 and bare not in "aio")
        or (not shouted and len(stem) <= 6 and sum(c.isupper() for c in stem) > 1)
    ):
        return Word(text, "wildcard")
    return Word(text, "spelled", spelled)


def _plain(character: str) -> str:
    """Take the accent off a Latin letter. Other scripts stay as they are."""
    if unicodedata.name(character, "").startswith(("LATIN", "COMBINING", "FULLWIDTH LATIN")):
        return anyascii(character).lower()
    return character
