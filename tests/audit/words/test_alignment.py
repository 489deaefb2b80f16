from itertools import groupby, product
from unittest.mock import patch

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from earmark_audit.words import alignment


def spoken(labels):
    """CTC's definition: merge repeats, then drop blanks."""
    return [label for label, _ in groupby(labels) if label]


@given(
    arrays(np.uint8, st.tuples(st.integers(0, 6), st.just(3)), fill=st.nothing()),
    st.lists(st.integers(1, 2), min_size=1, max_size=4),
    st.sampled_from([1, 1 << 25]),
)
def test_the_path_is_the_cheapest_of_all_that_spell_the_tokens(costs, tokens, moves_at_once):
    def cost(labels):
        return sum(int(costs[frame, label]) for frame, label in enumerate(labels))

    every = [p for p in product(range(3), repeat=len(costs)) if spoken(p) == tokens]
    with patch.object(alignment, "_MOVES_AT_ONCE", moves_at_once):
        path = alignment.force(costs, tokens, [0] * (len(tokens) + 1))
    if not every:
        assert path is None
    else:
        labels = [tokens[state // 2] if state % 2 else 0 for state in path]
        assert spoken(labels) == tokens
        assert cost(labels) == min(map(cost, every))


def test_a_path_found_in_stretches_is_the_path_found_at_once(monkeypatch):
    draw = np.random.default_rng(0)
    given = draw.integers(0, 256, (900, 6), np.uint8), draw.integers(1, 6, 200), [0] * 201
    at_once = alignment.force(*given)
    monkeypatch.setattr(alignment, "_MOVES_AT_ONCE", 1)
    np.testing.assert_array_equal(alignment.force(*given), at_once)
