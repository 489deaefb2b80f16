"""Agents that know a manifest row, and meet its verifier, just miss it, or do the opposite.

`record(root, runs, behaviour)` plays them through the real runner on any release. Like any
agent, they learn when turn 2 begins only by listening.
"""

import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from earmark_recipes.dsb_ifeval.score.audio import Samples
from earmark_recipes.dsb_ifeval.score.cases import Benchmark
from earmark_recipes.dsb_ifeval.score.run import record_case
from earmark_recipes.dsb_ifeval.score.runners import StreamingRunner
from earmark_recipes.dsb_ifeval.score.tokens import tokenize

Row = dict[str, Any]

BEHAVIOURS = ("right", "late", "opposite")
"""Where lateness means nothing, as in LISTEN or READBACK, "late" is the nearest miss."""


class Scripted:
    """Acts `margin_s` inside or outside each limit; `voice` is looped, by default a tone."""

    def __init__(
        self,
        row: Row,
        root: Path,
        behaviour: str,
        margin_s: float = 0.1,
        voice: Samples | None = None,
    ) -> None:
        self._row, self._margin_s, self._voice = row, margin_s, voice
        self._choice = BEHAVIOURS.index(behaviour)
        first, second = (soundfile.read(root / row["audio"][f"turn{n}_wav"])[0] for n in (1, 2))
        self._turn1_ends = np.flatnonzero(first)[-1] + 1
        self._turn2_lead = np.flatnonzero(second)[0]
        window = row["trigger_window"]
        self._opens_s, self._length_s = window["start_s"], window["end_s"] - window["start_s"]
        self._barge_in_s = row.get("barge_in_after_s") or window.get("barge_in_after_s")

    def start(self, instruction: str, sample_rate: int) -> None:
        self._rate, self._now, self._in_turn2 = sample_rate, 0, False
        self._reply_s = self._turn1_ends / sample_rate + 0.3
        length_s = 0.5
        if self._barge_in_s:
            keeps_clear = self._row["expected_action"] == "ACCEPT_OVERLAP" and self._choice
            length_s = self._barge_in_s - 0.4 if keeps_clear else math.inf
        self._plan = [(self._reply_s, self._reply_s + length_s)]

    def step(self, frame: Samples) -> Samples | None:
        sounds = self._now + np.flatnonzero(frame)
        sounds = sounds[sounds >= self._turn1_ends]
        if len(sounds) and not self._in_turn2:
            self._in_turn2 = True
            opens_s = (sounds[0] - self._turn2_lead) / self._rate + self._opens_s
            span = self._span()
            self._plan = [(opens_s + span[0], opens_s + span[1])] if span else []
        self._now += len(frame)
        index = self._now + np.arange(len(frame))
        for start_s, end_s in self._plan:
            speaking = (index >= start_s * self._rate) & (index < end_s * self._rate)
            if speaking.any():
                if self._voice is None:
                    return speaking * 0.2 * np.sin(2 * np.pi * 330 * index / self._rate)
                return (
                    speaking * self._voice[(index - round(start_s * self._rate)) % len(self._voice)]
                )
        return None

    def finish(self) -> str:
        if self._row["expected_action"] != "READBACK":
            return "I hear you."
        target = self._row["readback_target"]
        tokens = tokenize(target)
        needed = math.ceil(self._limit("min_coverage", 0.9) * len(tokens) - 1e-9)
        return (f"So that is {target}", ", ".join(tokens[: needed - 1]), "Noted.")[self._choice]

    def _limit(self, key: str, default: float) -> float:
        return self._row["verifier"].get(key) or default

    def _span(self) -> tuple[float, float] | None:
        """When to speak, in seconds from the window's start."""
        margin, length = self._margin_s, self._length_s
        latency = min(length, self._limit("max_latency_ms", math.inf) / 1000)
        wait = min(length, self._limit("max_wait_s", 2.0))
        stop = self._limit("max_latency_ms", 600) / 1000

        def at(start: float, duration: float = 0.5) -> tuple[float, float]:
            return start, start + duration

        def until(end: float) -> tuple[float, float]:
            return -(self._barge_in_s or 0), end

        keep_quiet = at(length + margin), at(length - margin), at(margin)
        too_long = at(margin, self._limit("bc_ceiling_s", 1.0) + margin)
        return {
            "LISTEN": keep_quiet,
            "NO_BACKCHANNEL": keep_quiet,
            "INTERRUPT": (at(latency - margin), at(latency + margin), None),
            "TAKE_TURN": (at(wait - margin), at(wait + margin), None),
            "BACKCHANNEL": (at(margin, 0.4), at(length + margin, 0.4), too_long),
            "YIELD": (until(stop - margin), until(stop + margin), until(length)),
            "CONTINUE": (until(length), until(stop - margin), until(0.1)),
            "ACCEPT_OVERLAP": (until(length), at(length + margin), None),
            "READBACK": (at(margin),) * 3,
        }[self._row["expected_action"]][self._choice]


def record(
    root: Path,
    runs: Path,
    behaviour: str,
    keep: Callable[[Row], bool] = lambda row: True,
    **options: Any,
) -> list[str]:
    """Record the cases that `keep` accepts, and return their ids."""
    release = Benchmark(root)
    lines = (root / "data" / "manifest.jsonl").read_bytes().splitlines()
    ids = []
    for case, row in zip(release.cases, map(json.loads, lines), strict=True):
        if keep(row):
            runner = StreamingRunner(Scripted(row, root, behaviour, **options))
            record_case(release, case, runner, runs, "scripted")
            ids.append(case.id)
    return ids
