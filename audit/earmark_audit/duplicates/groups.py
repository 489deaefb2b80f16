"""Joins matching sounds into groups, with about one comparison for each copy."""

import functools
import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import astuple, dataclass, field
from pathlib import Path
from typing import Protocol

from earmark_audit.duplicates import compare, fingerprint
from earmark_audit.duplicates.compare import Match, Sound
from earmark_audit.duplicates.index import Candidate, propose
from earmark_audit.duplicates.limits import DuplicateLimits
from earmark_audit.signals import decoding
from earmark_manifests.hashing import digest_bytes

_SLACK_S = 0.3  # a candidate's times are those of peaks, not of the sound's edges
_TRIES, _SECONDS_A_TRY = 3, 10  # how often a sound's candidates, best first, may fail


class Cache(Protocol):
    """Keeps verdicts between runs."""

    def get(self, key: str) -> bytes | None: ...

    def put(self, key: str, value: bytes, /) -> None: ...


@dataclass(frozen=True, slots=True)
class Link:
    """A match between two sounds, named by their place in the list."""

    a: int
    b: int
    match: Match


@dataclass
class Search:
    """What a search found, and what it cost."""

    groups: list[list[Link]] = field(default_factory=list)
    """Each group's links connect all the sounds that hold one stretch of sound."""
    compared: int = 0
    """Candidates whose signals were compared, now or in the run that filled the cache."""
    unread: list[tuple[int, int, str]] = field(default_factory=list)
    """Pairs that could not be compared, and why."""


def search(
    sounds: Sequence[Sound],
    sides: Sequence[int],
    limits: DuplicateLimits,
    cache: Cache | None = None,
) -> Search:
    """Find what the sounds share. Pairs on one side are not sought, nor overlaps of a recording."""
    result, stretches = Search(), _Stretches()
    # Chance candidates grow with the square of the dataset. This keeps their cost linear.
    tries = [_TRIES + sound.duration_s // _SECONDS_A_TRY for sound in sounds]
    for candidate in propose([sound.peaks for sound in sounds], sides):
        a, b = sounds[candidate.a], sounds[candidate.b]
        if (
            _is_one_place(a, b, candidate)
            or max(tries[candidate.a], tries[candidate.b]) <= 0
            or stretches.explains(candidate)
        ):
            continue
        try:
            match = _verdict(a, b, candidate, limits, cache)
        except decoding.AudioError as error:
            result.unread.append((candidate.a, candidate.b, str(error)))
            continue
        result.compared += 1
        if match:
            stretches.add(Link(candidate.a, candidate.b, match))
        else:
            tries[candidate.a] -= 1
            tries[candidate.b] -= 1
    result.groups = stretches.groups()
    return result


def _is_one_place(a: Sound, b: Sound, candidate: Candidate) -> bool:
    return a.digest == b.digest and abs(b.start_s + candidate.offset_s - a.start_s) < 0.02


@functools.cache
def _version() -> str:
    """A digest of the code that decides a verdict."""
    files = [Path(str(module.__file__)) for module in (decoding, fingerprint, compare)]
    return digest_bytes(b"".join(file.read_bytes() for file in files))[:16]


def _verdict(
    a: Sound, b: Sound, candidate: Candidate, limits: DuplicateLimits, cache: Cache | None
) -> Match | None:
    if cache is None:
        return compare.compare(a, b, candidate, limits)
    key = json.dumps(
        [
            _version(),
            [(sound.digest, sound.start_s, sound.duration_s) for sound in (a, b)],
            (candidate.offset_s, candidate.start_s, candidate.end_s),
            limits.model_dump(),
        ]
    )
    if (stored := cache.get(key)) is None:
        match = compare.compare(a, b, candidate, limits)
        stored = json.dumps(match and astuple(match)).encode()
        cache.put(key, stored)
    values = json.loads(stored)
    return Match(*values) if values else None


@dataclass(frozen=True, slots=True)
class _Stretch:
    start_s: float
    end_s: float
    node: int


class _Stretches:
    """A union-find over stretches of sounds.

    Stretches, not whole sounds, are joined: two excerpts of one long file stay apart.
    """

    def __init__(self) -> None:
        self._of: defaultdict[int, list[_Stretch]] = defaultdict(list)
        self._parents: list[int] = []
        self._links: list[tuple[int, Link]] = []

    def explains(self, candidate: Candidate) -> bool:
        """Whether both ends of the candidate are already in one group."""
        start_s, end_s, offset_s = candidate.start_s, candidate.end_s, candidate.offset_s
        roots = self._holding(candidate.a, start_s, end_s)
        return bool(
            roots and roots & self._holding(candidate.b, start_s + offset_s, end_s + offset_s)
        )

    def add(self, link: Link) -> None:
        match = link.match
        a = self._node(link.a, match.start_a_s, match.start_a_s + match.shared_s)
        b = self._node(link.b, match.start_b_s, match.start_b_s + match.shared_s)
        self._parents[self._root(b)] = self._root(a)
        self._links.append((a, link))

    def groups(self) -> list[list[Link]]:
        groups = defaultdict(list)
        for node, link in self._links:
            groups[self._root(node)].append(link)
        return list(groups.values())

    def _holding(self, sound: int, start_s: float, end_s: float) -> set[int]:
        return {
            self._root(known.node)
            for known in self._of.get(sound, ())
            if known.start_s - _SLACK_S <= start_s and end_s <= known.end_s + _SLACK_S
        }

    def _node(self, sound: int, start_s: float, end_s: float) -> int:
        """A new node, joined to each stretch of the sound that shares most of both."""
        node = len(self._parents)
        self._parents.append(node)
        for known in self._of[sound]:
            overlap_s = min(end_s, known.end_s) - max(start_s, known.start_s)
            if overlap_s > 0.6 * max(end_s - start_s, known.end_s - known.start_s):
                self._parents[self._root(node)] = self._root(known.node)
                if known.start_s <= start_s and end_s <= known.end_s:
                    return node
        self._of[sound].append(_Stretch(start_s, end_s, node))
        return node

    def _root(self, node: int) -> int:
        while self._parents[node] != node:
            self._parents[node] = self._parents[self._parents[node]]
            node = self._parents[node]
        return node
