"""Who speaks in which split, and which clips a scene gets."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from random import Random

from earmark_recipes.dish_bench.build.draws import shuffled
from earmark_recipes.dish_bench.build.pool.clips import Clip, Pool
from earmark_recipes.dish_bench.build.text import words
from earmark_recipes.dish_bench.schema.layout import Split
from earmark_schemas.errors import InputError, first_few

MAX_HUMANS = 3


class Cast:
    """The clips of one split."""

    def __init__(self, clips: Sequence[Clip], split: Split) -> None:
        self.split = split
        self.by_speaker: dict[str, list[Clip]] = defaultdict(list)
        by_start: dict[str, list[Clip]] = defaultdict(list)
        for clip in clips:
            self.by_speaker[clip.speaker].append(clip)
            by_start[words(clip.text)[0]].append(clip)
        self._openers = [clip for clip in clips if clip.opens]
        self._alike = [
            group
            for group in by_start.values()
            if len({clip.speaker for clip in group}) > 1 and any(clip.opens for clip in group)
        ]
        if not self._openers:
            raise InputError(f"no clip of the {split} split starts clearly; add more speech")

    def first_clips(self, humans: int, alike: bool, rng: Random) -> list[Clip]:
        """Return a clip for each human, by different speakers. The first opens the scene."""
        if not alike:
            clips = [rng.choice(self._openers)]
        elif self._alike:
            group = rng.choice(self._alike)
            clips = [rng.choice([clip for clip in group if clip.opens])]
            clips.append(rng.choice([clip for clip in group if clip.speaker != clips[0].speaker]))
        else:
            raise InputError(
                f"no two speakers of the {self.split} split start a clip with the same word, as "
                "the ambiguous KW-ASR case needs; raise dish-bench.speech.utterances, or set "
                "dish-bench.quotas.kw_ambiguous=null"
            )
        while len(clips) < humans:
            clips.append(self.other_clip([clip.speaker for clip in clips], rng))
        return clips

    def other_clip(self, speakers: Sequence[str], rng: Random) -> Clip:
        """Return a clip in a voice that the scene lacks, as long as there is one."""
        free = [speaker for speaker in self.by_speaker if speaker not in speakers]
        return rng.choice(self.by_speaker[rng.choice(free or list(self.by_speaker))])


def cast_splits(
    pool: Pool, scenes: Mapping[Split, int], seed: int, settled: Mapping[str, Split]
) -> dict[Split, Cast]:
    """Give each person to one split: three voices to each, the rest in proportion to scenes.

    `settled` has the people whom a parent release has already placed.
    """
    by_person: dict[str, list[Clip]] = defaultdict(list)
    for clip in pool.clips:
        by_person[clip.person].append(clip)
    clips: dict[Split, list[Clip]] = {split: [] for split in scenes}
    voices: dict[Split, set[str]] = {split: set() for split in scenes}

    def need(split: Split) -> tuple[bool, float]:
        return len(voices[split]) >= MAX_HUMANS, len(voices[split]) / scenes[split]

    people = shuffled(by_person, seed, "people", str)
    for person in sorted(people, key=lambda person: person not in settled):
        split = settled.get(person) or min(scenes, key=need)
        clips[split] += by_person[person]
        voices[split] |= {clip.speaker for clip in by_person[person]}
    if short := [split for split in scenes if len(voices[split]) < MAX_HUMANS]:
        dropped = (
            f". {len(pool.left_out):,} utterances were left out ({first_few(pool.left_out, 3)})"
        )
        raise InputError(
            f"each split needs {MAX_HUMANS} speakers of its own, but the pool's {len(people)} "
            f"people leave {len(voices[short[0]])} for {short[0]}. Use a dish-bench.speech.corpus "
            f"with more speakers, more speech.speakers, or fewer splits"
            + dropped
            * bool(pool.left_out)
        )
    return {split: Cast(clips[split], split) for split in scenes}
