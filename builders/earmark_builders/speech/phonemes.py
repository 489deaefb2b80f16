"""Phonemes from eSpeak NG, cut into the words that they belong to."""

from collections.abc import Sequence
from functools import cache
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from piper.phonemize_espeak import EspeakPhonemizer

# eSpeak takes these letters for words.
_RESPELLED = {"A": "eigh", "I": "eye", "A's": "eighs", "I's": "eyes"}
# It spells these out, or reads them as other words.
_PRONOUNCED = {"mhm": "əmhˈʌm", "mm": "ˈʌmm", "hmm": "hˈʌmm"}  # noqa: RUF001
_UNJOINED = " \N{ZERO WIDTH SPACE}"
_BOUNDARY = "|"
_VOWELS = "aeiouæɐɑɒɔəɚɛɜɪʊʌᵻ"  # noqa: RUF001
_MARKS = "ˈˌːʲ"


def phonemes_by_word(words: Sequence[str], language: str) -> list[str]:
    """Return each word's phonemes in a clause, with the space after it where eSpeak puts one.

    eSpeak joins words such as "of the" and splits others, so its spaces are no word boundaries.
    The natural form is what is spoken; a form with the words kept apart shows where to cut it.
    """
    spelled = ["hum" if word in _PRONOUNCED else _RESPELLED.get(word, word) for word in words]
    apart = _apart(spelled, language)
    pieces = _cut(_phonemise(" ".join(spelled), language), apart)
    if not all(piece.strip() for piece in pieces):
        pieces = [f"{piece} " for piece in apart]
    pieces = [
        f"{_PRONOUNCED[word]} " if word in _PRONOUNCED else piece
        for word, piece in zip(words, pieces, strict=True)
    ]
    return [*pieces[:-1], pieces[-1].rstrip()]


def _apart(words: Sequence[str], language: str) -> list[str]:
    groups = _phonemise(_UNJOINED.join(words), language).split()
    if len(groups) == len(words):
        return groups
    # A word such as "lunchroom" gave two groups. Saying each word alone shows which.
    alone = [_phonemise(word, language) for word in words]
    ends = list(accumulate(len(word.split()) for word in alone))
    if ends[-1] != len(groups):
        return alone
    return [" ".join(groups[start:end]) for start, end in pairwise([0, *ends])]


def _cut(natural: str, apart: Sequence[str]) -> list[str]:
    """Cut `natural` where the cheapest edit of `apart` into it puts the ends of the words."""
    # For each prefix of `natural`: the least cost of reaching it, and the cuts on the way.
    row: list[tuple[int, tuple[int, ...]]] = [
        (cost, ()) for cost in accumulate(map(_weight, natural), initial=0)
    ]
    for wanted in _BOUNDARY.join(apart):
        above, row = row, []
        for at, (cost, cuts) in enumerate(above):
            cut = (at,) if wanted == _BOUNDARY else ()
            ways = [(cost + _weight(wanted), cuts + cut)]
            if at:
                found = natural[at - 1]
                ways.append((above[at - 1][0] + _change(wanted, found), above[at - 1][1] + cut))
                ways.append((row[-1][0] + _weight(found), row[-1][1]))
            row.append(min(ways))
    return [natural[start:end] for start, end in pairwise([0, *row[-1][1], len(natural)])]


def _weight(symbol: str) -> int:
    """Return the cost of adding or dropping a symbol."""
    return 1 if symbol in _MARKS else 4


def _change(wanted: str, found: str) -> int:
    """Return the cost of one symbol for another. Running speech mostly weakens vowels."""
    if wanted == found or (wanted, found) == (_BOUNDARY, " "):
        return 0
    return 1 if wanted in _VOWELS and found in _VOWELS else 9


def _phonemise(text: str, language: str) -> str:
    return " ".join("".join(part) for part in _espeak().phonemize(language, text)).strip()


@cache
def _espeak() -> "EspeakPhonemizer":
    from piper.phonemize_espeak import EspeakPhonemizer

    return EspeakPhonemizer()
