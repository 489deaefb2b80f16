"""What each recipe has to show. Recipe `a-b` is the module `a_b`, and may have none."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from importlib.util import find_spec
from typing import Protocol, cast

from earmark.page.parts import Gap, Item, Picture
from earmark.page.verified import VerifiedRelease
from schemas.recipes import module_name


class Showcase(Protocol):
    TITLE: str
    ABOUT: str
    HEADLINE: Mapping[str, str]
    """The figures at the top: for each label, a glob of the summary's counts to add up."""

    def distributions(self, release: VerifiedRelease) -> Sequence[Picture | Gap]: ...

    def items(self, release: VerifiedRelease) -> Sequence[Item | Gap]: ...


def showcase_of(recipe: str) -> Showcase | None:
    name = module_name(__name__, recipe)
    return cast(Showcase, import_module(name)) if find_spec(name) else None
