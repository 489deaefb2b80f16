"""KW-ASR: wake keywords, whom they match, and the four cases."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random

from earmark_recipes.dish_bench.build.draws import random_for
from earmark_recipes.dish_bench.build.queries import Ask, draw
from earmark_recipes.dish_bench.build.text import Words, starts_with, words
from earmark_recipes.dish_bench.schema.options import Quotas
from earmark_recipes.dish_bench.schema.rows import KEYWORD_CASES, KeywordCase, Query, Scene, Sources

MAX_KEYWORD_WORDS = 3
MIN_FURTHER_WORDS = 2
POSITIVE_SHARE = 0.62  # of positives and no_match together, as published
ATTEMPTS = 50


@dataclass(frozen=True)
class Script:
    """All that is said in a scene."""

    scene: Scene
    humans: Mapping[str, Sequence[str]]
    """Each human's utterances, in order of time."""

    @classmethod
    def of(cls, scene: Scene, sources: Sources) -> "Script":
        return cls(scene, {h.source_id: [u.text for u in h.utterances] for h in sources.humans})

    @cached_property
    def human_words(self) -> dict[str, list[Words]]:
        return {name: [words(text) for text in texts] for name, texts in self.humans.items()}

    def matching_humans(self, keyword: Words) -> dict[str, tuple[int, ...]]:
        found = {
            name: tuple(at for at, said in enumerate(utterances) if starts_with(said, keyword))
            for name, utterances in self.human_words.items()
        }
        return {name: places for name, places in found.items() if places}

    def matching_robots(self, keyword: Words) -> tuple[str, ...]:
        log = self.scene.playback
        return tuple(sorted({p.robot_id for p in log if starts_with(words(p.text), keyword)}))

    def case(self, keyword: Words) -> KeywordCase:
        if humans := self.matching_humans(keyword):
            return "positive" if len(humans) == 1 else "ambiguous"
        return "robot_only" if self.matching_robots(keyword) else "no_match"

    def ask(self, keyword: Words) -> Ask:
        humans = tuple(self.matching_humans(keyword))
        answer = " ".join(self.humans[humans[0]]) if len(humans) == 1 else ""
        return Ask(self.scene, "KW_ASR", Query(wake_phrase=" ".join(keyword)), answer, humans)

    def keywords(self, utterances: Sequence[Words], case: KeywordCase) -> list[Words]:
        return [keyword for keyword in _prefixes(utterances) if self.case(keyword) == case]

    @cached_property
    def positive_keywords(self) -> list[list[Words]]:
        """The choices of each human utterance that has any."""
        said = [utterance for own in self.human_words.values() for utterance in own]
        return [found for one in said if (found := self.keywords([one], "positive"))]

    @property
    def ambiguous_keywords(self) -> list[Words]:
        return self.keywords([u for own in self.human_words.values() for u in own], "ambiguous")


def _prefixes(utterances: Sequence[Words]) -> list[Words]:
    return [
        said[:length]
        for said in utterances
        for length in range(1, min(MAX_KEYWORD_WORDS, len(said) - MIN_FURTHER_WORDS) + 1)
    ]


def keyword_queries(
    scripts: Sequence[Script], quotas: Quotas, seed: int
) -> dict[KeywordCase, list[Ask]]:
    """Return the queries of one split, by case."""
    # A keyword that matches nobody is drawn as a positive one is, but from any human of the
    # split: so the two kinds have the same lengths and the same vocabulary.
    donors = [found for script in scripts for found in script.positive_keywords]
    eligible: dict[KeywordCase, list[Ask]] = {case: [] for case in KEYWORD_CASES}
    for script in scripts:
        rng = random_for(seed, script.scene.scene_id, "keywords")
        for keyword in dict.fromkeys(_candidates(script, donors, rng)):
            eligible[script.case(keyword)].append(script.ask(keyword))
    return {case: draw(asks, f"kw_{case}", quotas, seed) for case, asks in eligible.items()}


def keyword_counts(by_case: Mapping[KeywordCase, Sequence[Ask]]) -> Counter[str]:
    """Count KW-ASR's groups and questions, by the keys of summary.json."""
    counts: Counter[str] = Counter()
    for case, asks in by_case.items():
        for ask in asks:
            counts["kw.groups"] += 1
            counts[f"kw.groups.{case}"] += 1
            counts[f"kw.case.{case}"] += ask.questions
            counts["kw.edge"] += len(ask.scene.robots)
            counts["kw.cloud"] += ask.questions - len(ask.scene.robots)
    return counts


def _candidates(script: Script, donors: Sequence[Sequence[Words]], rng: Random) -> Iterator[Words]:
    """Yield one keyword for each human utterance, one for each playback, and one ambiguous.

    Each utterance gives, at random, either a positive or a no-match keyword, never both. So the
    number of queries in a scene says nothing about their answers.
    """
    for own in script.positive_keywords:
        if rng.random() < POSITIVE_SHARE:
            yield rng.choice(own)
            continue
        trials = (rng.choice(rng.choice(donors)) for _ in range(ATTEMPTS))
        if keyword := next((trial for trial in trials if script.case(trial) == "no_match"), None):
            yield keyword
    choices = [script.keywords([words(p.text)], "robot_only") for p in script.scene.playback]
    yield from (rng.choice(found) for found in [*choices, script.ambiguous_keywords] if found)
