"""The licence that a release can carry, given those of what it was made from."""

from collections.abc import Iterable

_NO_NARROWER_THAN_CC_BY = frozenset(
    {"apache-2.0", "bsd", "bsd-2-clause", "bsd-3-clause", "cc0-1.0", "mit", "pddl", "unlicense"}
    | {"public-domain", "cc-by-2.0", "cc-by-2.5", "cc-by-3.0", "cc-by-4.0"}
)
_NON_COMMERCIAL = frozenset(
    {"cc-by-nc-2.0", "cc-by-nc-3.0", "cc-by-nc-4.0", "coqui-public-model-license"}
)
_SHARE_ALIKE = frozenset({"cc-by-sa-3.0", "cc-by-sa-4.0"})
_BOTH = frozenset({"cc-by-nc-sa-2.0", "cc-by-nc-sa-3.0", "cc-by-nc-sa-4.0"})


def combined_license(terms: Iterable[str | None]) -> str:
    """Return a Hub licence id: `unknown` if any is undeclared, `other` if we cannot join them."""
    declared = {"-".join(term.lower().split()) if term else None for term in terms}
    if None in declared:
        return "unknown"
    narrower = declared - _NO_NARROWER_THAN_CC_BY
    for allowed, result in (
        (frozenset[str](), "cc-by-4.0"),
        (_NON_COMMERCIAL, "cc-by-nc-4.0"),
        (_SHARE_ALIKE, "cc-by-sa-4.0"),
        (_NON_COMMERCIAL | _BOTH, "cc-by-nc-sa-4.0"),
    ):
        if narrower <= allowed:
            return result
    return "other"
