"""Text as the protocol compares it: whole words, whatever the case and punctuation."""

from functools import lru_cache
from itertools import groupby

_LETTERS = frozenset("abcdefghijklmnopqrstuvwxyz0123456789")


@lru_cache(maxsize=1 << 16)
def plain(text: str) -> str:
    """Return the words, each followed by a space. An apostrophe counts between letters only.

    >>> plain("Don't 'stop', R2!")
    "don't stop r2 "
    """
    padded = f" {text.lower()} "
    kept = (
        letter if letter in _LETTERS or (letter == "'" and {before, after} <= _LETTERS) else " "
        for before, letter, after in zip(padded, padded[1:], padded[2:], strict=False)
    )
    runs = ("".join(run) for is_word, run in groupby(kept, " ".__ne__) if is_word)
    return "".join(f"{word} " for word in runs)


def word_count(text: str) -> int:
    """Return the number of words."""
    return plain(text).count(" ")


def begins(text: str, keyword: str) -> bool:
    """Whether a text starts with a keyword, in whole words.

    >>> begins("Hey, robot.", "hey robot"), begins("Heyday", "hey")
    (True, False)
    """
    return bool(plain(keyword)) and plain(text).startswith(plain(keyword))


def contains(text: str, part: str) -> bool:
    """Whether a text has a phrase anywhere, in whole words.

    >>> contains("The old man.", "OLD MAN"), contains("A bold man.", "old man")
    (True, False)
    """
    return bool(plain(part)) and f" {plain(part)}" in f" {plain(text)}"


def is_scorable(text: str) -> bool:
    """Whether every letter and digit survives the scorer's tokeniser.

    >>> is_scorable("cafe"), is_scorable("caf\xe9")
    (True, False)
    """
    return bool(plain(text)) and all(c.isascii() or not c.isalnum() for c in text)
