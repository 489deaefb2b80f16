"""The cheapest CTC path through a transcript (Viterbi), exact and in little memory."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

_IMPOSSIBLE = 2**30
_MOVES_AT_ONCE = 1 << 25


def force(
    costs: NDArray[np.uint8], tokens: Sequence[int], between: Sequence[int]
) -> NDArray[np.intp] | None:
    """Return the state of each frame on the cheapest path, or None if the frames are too few.

    `costs` is [frames, columns]. State 2i + 1 is `tokens[i]`, and lasts a frame or more. State 2i
    is `between[i]`, usually the blank; it can be skipped, except between two equal tokens.

    >>> costs = np.uint8([[0, 9], [9, 0], [1, 0], [9, 0]])
    >>> force(costs, [1, 1], [0, 0, 0]).tolist()
    [0, 1, 2, 3]
    """
    columns = np.empty(2 * len(tokens) + 1, np.int32)
    columns[::2], columns[1::2] = between, tokens
    skips = np.zeros(len(columns), np.bool_)
    skips[3::2] = columns[3::2] != columns[1:-2:2]
    frames, advance = len(costs), _compiled()
    if not frames or frames < len(tokens):
        return None

    # A long recording keeps the totals at the start of each stretch, and works out the moves of
    # one stretch at a time again on the way back.
    stretch = min(frames, max(_MOVES_AT_ONCE // len(columns), 2 * math.isqrt(frames)))
    moves = np.empty((stretch, len(columns)), np.uint8)
    totals = np.full(len(columns), _IMPOSSIBLE, np.int32)
    totals[0] = 0
    costs = np.array(costs, order="C")
    kept = []
    for first in range(0, frames, stretch):
        kept.append((first, totals.copy()))
        advance(costs[first : first + stretch], columns, skips, totals, moves)
    state = len(columns) - 1 - int(totals[::-1][:2].argmin())
    if totals[state] >= _IMPOSSIBLE:
        return None

    path = np.empty(frames, np.intp)
    for first, totals in reversed(kept):
        if first + stretch < frames:
            advance(costs[first : first + stretch], columns, skips, totals, moves)
        for frame in reversed(range(first, min(first + stretch, frames))):
            path[frame] = state
            state -= moves.item(frame - first, state)
    return path


def _advance(
    costs: NDArray[np.uint8],
    columns: NDArray[np.int32],
    skips: NDArray[np.bool_],
    totals: NDArray[np.int32],
    moves: NDArray[np.uint8],
) -> None:
    """Carry the cheapest total of each state through the frames, and note each step taken."""
    for frame in range(len(costs)):
        one_back = two_back = _IMPOSSIBLE
        for state in range(len(columns)):
            here = totals[state]
            best, move = here, 0
            if one_back < best:
                best, move = one_back, 1
            if skips[state] and two_back < best:
                best, move = two_back, 2
            totals[state] = best + costs[frame, columns[state]]
            moves[frame, state] = move
            one_back, two_back = here, one_back


@cache
def _compiled() -> Callable[..., Any]:
    import numba

    compiled: Callable[..., Any] = numba.njit(cache=True, nogil=True)(_advance)
    return compiled
