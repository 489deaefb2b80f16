"""Omini-360 for `earmark run`: the closed loop of views and actions.

The loop never reads a label. It only turns, and the scorer later judges where that ended.
"""

import random
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

from PIL import Image

from earmark_schemas.errors import InputError
from earmark_scoring.fields import Fields
from earmark_scoring.files import sha256_file, stays_inside
from earmark_scoring.running.questions import Audio, Message, Part, Question
from earmark_scoring.running.runner import Row, RunJob, Runner, Session

from .schema.layout import ASSETS, SOURCES
from .score.episodes import extract_action
from .score.geometry import MAX_STEPS, Action, ActionError, parse_action
from .score.inputs import EPISODES
from .score.messages import PolicyInput, build_messages
from .score.views import render_view

VIEW_PX = 512
_TABLES = EPISODES | {"test": "public/test.jsonl"}
_PUBLIC = ("instruction", "initial_pose", "panorama", "audio_path", "reference")


def _items(job: RunJob) -> dict[str, tuple[str, PolicyInput]]:
    if job.release.is_foreign:
        raise InputError(
            "Earmark did not build it; build a release from it first", job.release.root
        )
    digests = {row.text("path"): row.get("sha256") for row in job.release.rows(ASSETS)}

    @cache
    def find(name: str) -> Path:
        if name in job.release.digests or name not in digests or not stays_inside(name):
            return job.file(name)
        if job.sources is None:
            raise InputError("leaves out its sources; name them with --sources", job.release.root)
        path = job.sources / name.removeprefix(SOURCES)
        if not path.is_file() or sha256_file(path) != digests[name]:
            raise InputError("is absent, or not as it was at the build; check --sources", path)
        return path

    def start(row: Fields) -> PolicyInput:
        seen: dict[str, Any] = {key: row.get(key) for key in _PUBLIC}
        for key in "panorama", "audio_path":
            seen[key] = seen[key] and find(row.text(key))
        try:
            return PolicyInput.from_row(seen)
        except TypeError as error:
            raise row.error(f"is no episode ({error}); audit the release") from error

    rows = job.release.rows(_TABLES[job.split or "test"])
    return {r.text("id"): (r.text("task"), start(r)) for r in rows if r.text("id") in job.ids}


def _question(task: str, seen: PolicyInput, render: Callable[..., Image.Image]) -> Question:
    def part(given: dict[str, Any]) -> Part:
        if given["type"] == "audio":
            return Audio(given["audio"].T, given["sampling_rate"])
        return given["image"].copy() if given["type"] == "image" else str(given["text"])

    turns = build_messages(seen, VIEW_PX, render)
    messages = [Message(turn["role"], [*map(part, turn["content"])]) for turn in turns]
    return Question(messages, task, seen.poses[-1]._asdict())


def _action(reply: str) -> Action:
    """Follow a wrapped action too, for --extract. The strict score still ends the episode there."""
    try:
        return parse_action(reply, bare=True)
    except ActionError:
        return extract_action(reply)


def _play(session: Session, item: tuple[str, PolicyInput]) -> Row:
    (task, seen), replies = item, list[str]()
    render = cache(render_view)  # a view is shown again with the next two
    while len(replies) < MAX_STEPS:
        replies.append(session.ask(partial(_question, task, seen, render)).text or "")
        try:
            action = _action(replies[-1])
        except ActionError:
            break
        if action.verb == "submit":
            break
        seen = seen.after(action.block)
    return {"id": session.id, "actions": replies}


def stay(question: Question) -> str:
    """Submits where it stands."""
    return "<answer>submit({yaw},{pitch})</answer>".format(**question.query)


def random_turn(question: Question) -> str:
    """Turns once, by an angle that its prompt seeds, and submits: chance at the horizon."""
    if len(question.images) > 1:
        return stay(question)
    return f"<answer>rotate({random.Random(question.prompt).randrange(-179, 181)},0)</answer>"


RUNNER = Runner(_items, _play, {"stay": stay, "random-turn": random_turn})
