"""What a set of scenes amounts to."""

from collections import Counter
from collections.abc import Sequence

from earmark_recipes.dish_bench.build.items import Task
from earmark_recipes.dish_bench.schema.layout import room_assets


def scene_counts(tasks: Sequence[Task]) -> Counter[str]:
    rooms = {task.scene.room_id for task in tasks}
    counts = Counter(scenes=len(tasks), rooms=len(rooms))
    counts["assets"] = sum(len(room_assets(room)) for room in rooms)
    for task in tasks:
        robots = len(task.scene.robots)
        counts.update({"recordings": robots, "views": 2**robots - 1})
        counts.update([f"scenes.robots.{robots}", f"scenes.humans.{len(task.sources.humans)}"])
    return counts


def speech_use(tasks: Sequence[Task]) -> dict[str, int]:
    """How much distinct speech the scenes hold, and how often it comes back."""
    uses: Counter[str] = Counter()
    lengths_s: dict[str, float] = {}
    speakers, people = set(), set()
    for task in tasks:
        spoken = [
            (human.speaker, human.person, utterance.corpus_id, utterance.end_s - utterance.start_s)
            for human in task.sources.humans
            for utterance in human.utterances
        ]
        spoken += [
            (origin.speaker, origin.person, origin.corpus_id, entry.end_s - entry.start_s)
            for origin, entry in zip(task.sources.playback, task.scene.playback, strict=True)
        ]
        for speaker, person, corpus_id, length_s in spoken:
            speakers.add(speaker)
            people.add(person)
            uses[corpus_id] += 1
            lengths_s[corpus_id] = length_s
    return {
        "speakers": len(speakers),
        "people": len(people),
        "distinct_utterances": len(uses),
        "distinct_speech_s": round(sum(lengths_s.values())),
        "utterance_uses": uses.total(),
        "most_uses": max(uses.values()),
    }


def describe_speech(use: dict[str, int]) -> str:
    return (
        f"{use['speakers']:,} speakers, {use['distinct_speech_s'] / 3600:.2f} h of distinct "
        f"speech; an utterance is used {use['utterance_uses'] / use['distinct_utterances']:.1f} "
        f"times on average and {use['most_uses']:,} at most"
    )
