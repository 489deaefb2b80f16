"""Can public text alone tell a KW-ASR positive from a no_match? An AUC of 0.5 says no.

A logistic regression sees one question of each query, as a model does, and then what only a reader
of many questions could know. It is tested by cross-validation, with all queries of a scene in one
fold, and the interval comes from drawing scenes.
"""

import argparse
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse, special, stats

from earmark_recipes.dish_bench.score.measures import Floats, words
from earmark_recipes.dish_bench.score.questions import BASE, EXTENSION, Snapshot
from earmark_schemas.errors import InputError
from earmark_scoring.console import run_command

FOLDS = 5
RESAMPLES = 1000
Labels = NDArray[np.bool_]


@dataclass(frozen=True)
class Query:
    scene_id: str
    positive: bool
    keyword: list[str]
    prompt: str
    ids: tuple[str, str]
    place: int
    """Among the keyword queries of its scene, in the file's order."""
    siblings: int
    """How many those are."""
    uses: int
    """Keyword queries in the split that have the same words."""
    seconds: float
    playback: list[list[str]]
    quoted: list[list[str]]
    """What the TEXT_DOA and C3_TEXTLOC questions of its scene quote."""


def read_queries(snapshot: Snapshot) -> list[Query]:
    def column(part: str, side: str, table: str, key: str, value: str) -> dict[str, str]:
        return {row.text(key): row.text(value) for row in snapshot.table(part, side, table)}

    cases = column(EXTENSION, "private", "matches", "query_group_id", "case")
    prompts = column(EXTENSION, "public", "prompts", "sample_id", "prompt")
    scenes = {row.text("scene_id"): row for row in snapshot.table(BASE, "public", "scenes")}
    quoted = defaultdict(set)
    for row in snapshot.table(BASE, "public", "inputs"):
        if row.child("query").get("transcript"):
            quoted[row.text("scene_id")].add(row.child("query").text("transcript"))
    rows = {r.text("query_group_id"): r for r in snapshot.table(EXTENSION, "public", "inputs")}
    keywords = {group: words(row.child("query").text("wake_phrase")) for group, row in rows.items()}
    uses, places, queries = Counter(map(tuple, keywords.values())), Counter[str](), []
    siblings = Counter(row.text("scene_id") for row in rows.values())
    for group, row in rows.items():
        scene = row.text("scene_id")
        places[scene] += 1
        if cases[group] in ("positive", "no_match"):
            query = Query(
                scene_id=scene,
                positive=cases[group] == "positive",
                keyword=keywords[group],
                prompt=prompts[row.text("sample_id")],
                ids=(row.text("sample_id"), group),
                place=places[scene],
                siblings=siblings[scene],
                uses=uses[tuple(keywords[group])],
                seconds=scenes[scene].number("n_samples", 2**31) / 16_000,
                playback=[
                    words(entry.text("text")) for entry in scenes[scene].children("playback")
                ],
                quoted=[words(text) for text in quoted[scene]],
            )
            queries.append(query)
    return queries


def keyword_features(query: Query) -> Iterator[str]:
    phrase = " ".join(query.keyword)
    yield from (f"phrase {phrase}", f"words {len(query.keyword)}", f"letters {len(phrase) // 2}")
    for place, word in enumerate(query.keyword):
        yield from (f"word {word}", f"word {place} {word}", f"ending {word[-2:]}")


def context_features(query: Query) -> Iterator[str]:
    """Few and dense, so that a weak sign is not lost among thousands of words."""
    size, played = len(query.keyword), {word for text in query.playback for word in text}
    yield f"words {size}"
    yield f"words {size}, played {len(played.intersection(query.keyword))}"
    yield f"starts playback {any(text[:size] == query.keyword for text in query.playback)}"
    yield from (f"playbacks {len(query.playback)}", f"seconds {query.seconds:.0f}")
    for number, name in enumerate(query.ids):
        yield from (f"id {number} length {len(name)}", f"id {number} ends {name[-1]}")


def question_features(query: Query) -> Iterator[str]:
    yield from keyword_features(query)
    yield from context_features(query)
    yield from (f"prompt {word}" for word in query.prompt.split())


def table_features(query: Query) -> Iterator[str]:
    yield f"place {query.place}"
    yield f"words {len(query.keyword)}, uses {query.uses.bit_length()}"
    yield f"queries {query.siblings}, humans {len(query.quoted)}, playbacks {len(query.playback)}"


def quote_features(query: Query) -> Iterator[str]:
    size = len(query.keyword)
    yield f"starts a quote {any(text[:size] == query.keyword for text in query.quoted)}"
    runs = [text[at : at + size] for text in query.quoted for at in range(len(text))]
    yield f"words {size}, in a quote {query.keyword in runs}"


FEATURES: dict[str, Callable[[Query], Iterable[str]]] = {
    "one question: its keyword": keyword_features,
    "one question: lengths, playback, ids": context_features,
    "one question: all, with its prompt": question_features,
    "the table: row order, counts, reuse": table_features,
    "the scene: what other tasks quote": quote_features,
}


def _matrix(rows: Sequence[set[str]]) -> sparse.csr_array:
    columns = {name: number for number, name in enumerate(sorted({"bias"}.union(*rows)))}
    cells = [(row, columns[name]) for row, names in enumerate(rows) for name in {"bias", *names}]
    return sparse.csr_array((np.ones(len(cells)), np.transpose(cells)))


def _fit(features: sparse.csr_array, positive: Labels) -> Floats:
    # Both classes weigh the same, so that a fold's share of positives does not shift its scores.
    weights = 0.5 / np.where(positive, positive.mean(), 1 - positive.mean())
    signs = np.where(positive, 1.0, -1.0)

    def loss(slopes: Floats) -> tuple[float, Floats]:
        margins = signs * (features @ slopes)
        gradient = slopes - features.T @ (weights * signs * special.expit(-margins))
        return weights @ np.logaddexp(0, -margins) + slopes @ slopes / 2, gradient

    start = np.zeros(features.shape[1])
    return np.asarray(optimize.minimize(loss, start, jac=True, method="L-BFGS-B").x)


def _auc(scores: Floats, positive: Labels) -> float:
    hits, misses = positive.sum(), (~positive).sum()
    return float((stats.rankdata(scores)[positive].mean() - (hits + 1) / 2) / misses)


def separability(
    queries: Sequence[Query], describe: Callable[[Query], Iterable[str]]
) -> tuple[float, float, float]:
    """Return the held-out AUC and its 95 % interval."""
    features = _matrix([set(describe(query)) for query in queries])
    positive = np.array([query.positive for query in queries])
    names, scenes = np.unique([query.scene_id for query in queries], return_inverse=True)
    random = np.random.RandomState(0)
    folds = (random.permutation(len(names)) % FOLDS)[scenes]
    scores = np.zeros(len(queries))
    for fold in range(FOLDS):
        held_out = folds == fold
        scores[held_out] = features[held_out] @ _fit(features[~held_out], positive[~held_out])
    draws = []
    for _ in range(RESAMPLES):
        times = np.bincount(random.randint(len(names), size=len(names)), minlength=len(names))
        rows = np.repeat(np.arange(len(queries)), times[scenes])
        if 0 < positive[rows].sum() < len(rows):
            draws.append(_auc(scores[rows], positive[rows]))
    low, high = np.percentile(draws, [2.5, 97.5])
    return _auc(scores, positive), low, high


def _measure(options: argparse.Namespace) -> int:
    snapshot = Snapshot(options.release, options.split)
    queries = read_queries(snapshot)
    if any(len({q.scene_id for q in queries if q.positive == b}) < FOLDS for b in (True, False)):
        raise InputError(f"{options.release}: needs each case in at least {FOLDS} scenes")
    positives = sum(query.positive for query in queries)
    print(f"Manifest SHA-256: {snapshot.release.identity().manifest_sha256}")
    print(f"{positives:,} positive and {len(queries) - positives:,} no_match queries")
    print(f"{'The classifier sees':<40}AUC    95 % interval")
    for name, describe in FEATURES.items():
        print("{:<40}{:.3f}  {:.3f} to {:.3f}".format(name, *separability(queries, describe)))
    return 0


def main(argv: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", type=Path, help="a DiSH-Bench release with KW-ASR")
    parser.add_argument("--split", default="test")
    return run_command(parser, list(argv), _measure)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
