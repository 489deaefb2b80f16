"""Words as the scorer counts them, and what it means to start with a keyword."""

import re
import unicodedata
from functools import lru_cache

Words = tuple[str, ...]
_WORD = re.compile(r"[a-z0-9]+(?:'[a-z0-9]+)*")
_APOSTROPHES = str.maketrans(dict.fromkeys("\u2018\u2019\u02bc", "'"))
_SPOKEN_MARKS = "#%&@/\\*"
_UNSPOKEN = re.compile(r"\[[^\]]*\]|\{[^}]*\}|\d[.,:]\d")


@lru_cache(maxsize=1 << 16)
def words(text: str) -> Words:
    """Split into lower-case words, which keep their inner apostrophes.

    >>> words("Don't stop, R2-D2!")
    ("don't", 'stop', 'r2', 'd2')
    """
    return tuple(_WORD.findall(text.lower()))


def starts_with(utterance: Words, keyword: Words) -> bool:
    """Whether the keyword's whole words open the utterance.

    >>> starts_with(words("Carry it"), ("carry",)), starts_with(words("Carry it"), ("car",))
    (True, False)
    """
    return utterance[: len(keyword)] == keyword


def contains(text: Words, part: Words) -> bool:
    """Whether the words of `part` occur in a row in `text`."""
    return f" {' '.join(part)} " in f" {' '.join(text)} "


def tidy(text: str) -> str:
    """Straighten apostrophes and spaces, which changes nothing that is said."""
    return " ".join(text.translate(_APOSTROPHES).split())


def scoring_fault(text: str) -> str | None:
    """Say why the scorer's words would not be the ones that are heard, or return None.

    >>> scoring_fault("salt & pepper")
    "the scorer would drop '&'; spell it with the letters a to z"
    """
    for character in text:
        kind = unicodedata.category(character)[0]
        if kind in "SMC" or character in _SPOKEN_MARKS or (kind in "LN" and ord(character) > 127):
            return f"the scorer would drop {character!r}; spell it with the letters a to z"
    if found := _UNSPOKEN.search(text):
        return f"the scorer would misread {found[0][:40]!r}; write just the words that are said"
    return None if words(text) else "the text has no word; write what is said"
