"""Faults of meaning that a buggy builder could make, each in one item of a release."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal


@dataclass(frozen=True)
class Fault:
    name: str
    origin: Literal["source", "inventory"]
    """Written from the source's description, without sight of the checks, or from the inventory."""
    apply: Callable[[Path], None]
    """Changes a copy of the smoke release, with every copy and stored hash of what it changes."""
    is_one_word: bool = False
    """A single replaced word, which may only be in doubt. These are counted apart."""
    own_code: str = ""
    """A code of bookkeeping that is this very fault's check, so no sign of carelessness."""
