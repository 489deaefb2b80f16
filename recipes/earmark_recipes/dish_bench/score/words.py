"""What counts as a word, and how many are wrong."""

import re
from collections.abc import Sequence

from rapidfuzz.distance import Levenshtein

_WORD = re.compile(r"[a-z0-9]+(?:'[a-z0-9]+)*")


def words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def word_errors(reference: Sequence[str], hypothesis: Sequence[str]) -> int:
    """Return the least number of substitutions, deletions and insertions."""
    if reference == hypothesis:
        return 0
    # rapidfuzz compares items by their hashes, which words can share and small numbers cannot.
    numbers = {word: number for number, word in enumerate(reference)}
    unknown = len(reference)
    return Levenshtein.distance(
        [numbers[word] for word in reference], [numbers.get(word, unknown) for word in hypothesis]
    )
