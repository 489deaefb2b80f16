"""Phonemes from eSpeak NG, cut into the words that they belong to."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from rapidfuzz.distance import Levenshtein

if TYPE_CHECKING:
    from piper.phonemize_espeak import EspeakPhonemizer

# eSpeak takes these letters for words.
_RESPELLED = {"A": "eigh", "I": "eye", "A's": "eighs", "I's": "eyes"}
# It spells these out, or reads them as other words.
_PRONOUNCED = {"mhm": "əmhˈʌm", "mm": "ˈʌmm", "hmm": "hˈʌmm"}  # noqa: RUF001
_UNJOINED = " \N{ZERO WIDTH SPACE}"


def phonemes_by_word(words: Sequence[str], language: str) -> list[str]:
    """Return each word's phonemes in a clause, with the space after it where eSpeak puts one.

    eSpeak joins words such as "of the" and splits others, so its spaces are no word boundaries.
    The natural form is what is spoken; a form with the words kept apart shows where to cut it.
    """
    spelled = ["hum" if word in _PRONOUNCED else _RESPELLED.get(word, word) for word in words]
    apart = _phonemise(_UNJOINED.join(spelled), language).split()
    if len(apart) != len(words):
        apart = [_phonemise(word, language) for word in spelled]
    pieces = _cut(_phonemise(" ".join(spelled), language), apart)
    if not all(piece.strip() for piece in pieces):
        pieces = [f"{piece} " for piece in apart]
    pieces = [
        f"{_PRONOUNCED[word]} " if word in _PRONOUNCED else piece
        for word, piece in zip(words, pieces, strict=True)
    ]
    return [*pieces[:-1], pieces[-1].rstrip()]


def _cut(natural: str, apart: Sequence[str]) -> list[str]:
    """Cut `natural` where the cheapest edit of it into `apart` puts the starts of the words."""
    reference = " ".join(apart)
    after: list[int] = []  # for each character of the reference, where `natural` goes on
    for edit in Levenshtein.opcodes(reference, natural):
        steps = range(1, edit.src_end - edit.src_start + 1)
        after += [min(edit.dest_start + step, edit.dest_end) for step in steps]
    cuts, space = [0], -1
    for piece in apart[:-1]:
        space += len(piece) + 1
        cuts.append(after[space])
    return [natural[start:end] for start, end in zip(cuts, [*cuts[1:], None], strict=True)]


def _phonemise(text: str, language: str) -> str:
    return " ".join("".join(part) for part in _espeak().phonemize(language, text)).strip()


@cache
def _espeak() -> "EspeakPhonemizer":
    from piper.phonemize_espeak import EspeakPhonemizer

    return EspeakPhonemizer()
