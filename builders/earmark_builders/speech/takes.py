"""What the speech engines hand to a recipe."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Speaker:
    name: str
    base_voice: str
    """The person behind the voice. Judge speaker disjointness by this, not by the name."""


@dataclass(frozen=True)
class Word:
    """One whitespace-separated token of the written text, and when it is heard."""

    text: str
    """As written, with its punctuation: "$4.50,"."""
    spoken: str
    """As said, in lower case; a capital is the name of a letter: "four dollars fifty cents"."""
    start_s: float
    end_s: float
    token_index: int
    """Its place in `text.split()`. A token with nothing to say, such as a dash, has no Word."""


@dataclass(frozen=True, eq=False)
class Take:
    """Speech that starts with its first word and ends with its last."""

    pcm: NDArray[np.int16]
    """Mono. Neither the first sample nor the last is zero, so silence beside it has one length."""
    rate_hz: int
    words: tuple[Word, ...]
    retries: int = 0
    """Sentences that failed a check and were spoken again."""
    supplied: bool = False
    """True for a user's recording, which is not in the voice that was asked for."""

    @property
    def duration_s(self) -> float:
        return len(self.pcm) / self.rate_hz
