"""leak.shortcut: can the label be told without listening, from one measurement alone?"""

import math

import numpy as np
from numpy.typing import NDArray

from earmark_audit.signals.labels import Heard, length_s
from earmark_audit.signals.verdict import Fault, Verdict
from earmark_manifests.hashing import derive_seed

Codes = NDArray[np.intp]
FEWEST_CLIPS = 20
_FOLDS = 5
_CLIPS_A_BIN = 4
_STANDARD_ERRORS = 3.5


def check_shortcuts(heard: Heard, verdict: Verdict) -> None:
    """Warn of each measurement that predicts held-out labels far better than the commonest does."""
    labelled = [(clip, row) for clip, row in heard if clip.label]
    names, labels = np.unique([clip.label or "" for clip, _ in labelled], return_inverse=True)
    if len(names) < 2:
        return
    # Spans and copies of one recording stay in one fold, or they would give each other away.
    recordings, recording = np.unique([row.digest for _, row in labelled], return_inverse=True)
    if len(recordings) < FEWEST_CLIPS:
        fact = f"Shortcuts were not looked for: that takes {FEWEST_CLIPS} labelled recordings."
        verdict.notes.append(("leak.shortcut", fact))
        return
    verdict.examined["leak.shortcut"] += len(labelled)
    order = np.random.default_rng(derive_seed("leak.shortcut")).permutation(len(recordings))
    folds = order[recording] % _FOLDS
    forms = [f"{r.container} {r.encoding} {r.rate_hz} {r.channels}" for _, r in labelled]
    features = {
        "duration": np.array([length_s(clip, row) for clip, row in labelled]),
        "level": np.array([-math.inf if r.active_db is None else r.active_db for _, r in labelled]),
        "format": np.unique(forms, return_inverse=True)[1],
        "bandwidth": np.array([row.bandwidth_hz or 0.0 for _, row in labelled]),
    }
    commonest = float(np.bincount(labels).max() / len(labels))
    by_chance = _STANDARD_ERRORS * math.sqrt(commonest * (1 - commonest) / len(recordings))
    for name, values in features.items():
        right = held_out_guesses(values, labels, folds) == labels
        lead = float(right.mean()) - commonest
        if lead >= max(verdict.limits.shortcut_gain * (1 - commonest), by_chance):
            message = (
                f"{name} alone predicts the label of {right.mean():.0%} of {len(labels):,} "
                f"held-out clips, where the commonest label gets {commonest:.0%}"
            )
            verdict.faults.append(Fault("leak.shortcut", "", message, lead / (1 - commonest)))


def held_out_guesses(values: NDArray[np.number], labels: Codes, folds: Codes) -> Codes:
    """Guess each label as the commonest among the other folds' clips of a like value.

    Numbers are put in bins of equal count; integers are taken as categories.

    >>> labels = np.arange(40) // 20
    >>> values = labels * 10.0
    >>> bool((held_out_guesses(values, labels, np.arange(40) % 5) == labels).all())
    True
    """
    guesses = np.empty_like(labels)
    classes = int(labels.max()) + 1
    for fold in np.unique(folds):
        known, bins = folds != fold, values.astype(np.intp) if values.dtype.kind == "i" else None
        if bins is None:
            ordered = np.sort(values[known])
            count = max(min(len(ordered) // _CLIPS_A_BIN, max(32, 4 * classes)), 2)
            edges = np.unique(ordered[np.arange(1, count) * len(ordered) // count])
            # A value that many clips share, such as a fixed duration, gets a bin to itself.
            tied = ordered.searchsorted(edges, "right") - ordered.searchsorted(edges) > 1
            bins = edges.searchsorted(values, "right") + edges[tied].searchsorted(values, "left")
        pairs, counts = np.unique(bins[known] * classes + labels[known], return_counts=True)
        pairs = pairs[np.lexsort((-counts, pairs // classes))]
        seen, first = np.unique(pairs // classes, return_index=True)
        best = np.full(bins.max() + 1, np.bincount(labels[known]).argmax())
        best[seen] = pairs[first] % classes
        guesses[~known] = best[bins[~known]]
    return guesses
