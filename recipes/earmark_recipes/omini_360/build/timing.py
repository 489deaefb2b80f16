"""When two sounds play, and what can be asked about that."""

from collections.abc import Sequence

import numpy as np

from earmark_recipes.omini_360.schema.rows import CLIP_S, Query
from earmark_schemas.base import Model

FRAME_S = 0.02
LONG_FRAMES, SHORT_FRAMES = (130, 150), (60, 80)
_MARGIN_FRAMES, _GAP_FRAMES = 10, 25
# More than the 4 dB of energy that being longer can add, so that louder means one thing.
_LEVELS_DB = (-23.0, -28.0)
PHRASES: dict[Query, str] = {
    "first": "is heard first",
    "last": "is heard last",
    "longer": "is heard for the longer time",
    "shorter": "is heard for the shorter time",
}


class Slot(Model):
    onset_s: float
    duration_s: float


def draw_slots(random: np.random.Generator) -> tuple[Slot, Slot]:
    """Return a long and a short slot that do not touch. Either may be first, in time or here."""
    lengths = random.permutation([random.integers(*LONG_FRAMES), random.integers(*SHORT_FRAMES)])
    slack = round(CLIP_S / FRAME_S) - lengths.sum() - 2 * _MARGIN_FRAMES - _GAP_FRAMES
    onsets = np.sort(random.integers(0, slack + 1, 2)) + _MARGIN_FRAMES
    onsets[1] += lengths[0] + _GAP_FRAMES
    first, second = (
        Slot(onset_s=round(onsets[n] * FRAME_S, 2), duration_s=round(lengths[n] * FRAME_S, 2))
        for n in random.permutation(2)
    )
    return first, second


def draw_levels_db(random: np.random.Generator) -> tuple[float, float]:
    first, second = random.permutation(_LEVELS_DB).tolist()
    return first, second


def answer(query: Query, slots: Sequence[Slot]) -> int:
    values = [slot.onset_s if query in ("first", "last") else slot.duration_s for slot in slots]
    return values.index(min(values) if query in ("first", "shorter") else max(values))
