"""The parts from which a recipe makes the pictures and sounds of its HTML report."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from earmark_audit.page.parts import Gap, Item, Picture
from earmark_audit.page.verified import VerifiedRelease


class Showcase(Protocol):
    HEADLINE: Mapping[str, str]
    """The figures at the top: for each label, a glob of the summary's counts to add up."""

    def distributions(self, release: VerifiedRelease) -> Sequence[Picture | Gap]: ...

    def items(self, release: VerifiedRelease) -> Sequence[Item | Gap]: ...
