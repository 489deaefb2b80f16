"""Chat messages for a policy, built from a type that has no place for a label."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import soundfile

from .geometry import MAX_STEPS, VIEW_DEG, Pose, parse_action, rotated
from .views import render_view

MAX_VIEWS = 3
CLIP_S = 10.0
SYSTEM_PROMPT = (
    f"You stand inside a 360-degree scene, and see {VIEW_DEG} degrees of it at a time. Yaw grows "
    "to the right, from 0 to 359; pitch grows upward, from -90 to 90. Reply with one action, in "
    "whole degrees: <answer>rotate(dyaw,dpitch)</answer> turns from your current pose, and "
    "<answer>submit(yaw,pitch)</answer>, with your current pose, says that you face the target. "
    f"You have {MAX_STEPS} actions."
)


@dataclass(frozen=True, slots=True)
class Hearing:
    path: Path
    end_s: float
    reference: Pose


@dataclass(frozen=True, slots=True)
class PolicyInput:
    instruction: str
    panorama: Path
    poses: tuple[Pose, ...]
    """Of the last views, oldest first."""
    history_actions: tuple[str, ...]
    hearing: Hearing | None

    def __post_init__(self) -> None:
        if not len(self.history_actions) + 1 == len(self.poses) <= MAX_VIEWS:
            raise ValueError(f"expected 1 to {MAX_VIEWS} views, with an action between each two")

    @classmethod
    def from_row(cls, row: Mapping[str, Any], root: str | Path = ".") -> Self:
        """Take what may be observed from a policy row, or from the start of an episode."""
        views = row.get("observations") or [
            {"panorama": row["panorama"], "pose": row["initial_pose"]}
        ]
        hearing = None
        if row["audio_path"]:
            end_s = row.get("audio_end_s", CLIP_S)
            hearing = Hearing(Path(root, row["audio_path"]), end_s, Pose(**row["reference"]))
        poses = tuple(Pose(**view["pose"]) for view in views)
        history = tuple(row.get("history_actions", ()))
        return cls(row["instruction"], Path(root, views[-1]["panorama"]), poses, history, hearing)

    def after(self, answer: str) -> Self:
        """Return the input that follows a rotation."""
        action = parse_action(answer, bare=True)
        if action.verb != "rotate":
            raise ValueError("a submission ends the episode")
        poses = (*self.poses, rotated(self.poses[-1], action))[-MAX_VIEWS:]
        history = (*self.history_actions, action.block)[1 - MAX_VIEWS :]
        return replace(self, poses=poses, history_actions=history)


def build_messages(
    seen: PolicyInput, view_px: int = 512, render: Callable[[Path, Pose, int], Any] = render_view
) -> list[dict[str, Any]]:
    """Return turns of text, PIL images and (2, frames) audio. No file name is among them."""
    if not isinstance(seen, PolicyInput):
        raise TypeError("a row may hold labels; pass PolicyInput.from_row(row, root)")
    content = [_text(seen.instruction), *(_audio(seen.hearing) if seen.hearing else [])]
    messages = [{"role": "system", "content": [_text(SYSTEM_PROMPT)]}]
    for pose, action in zip(seen.poses, (*seen.history_actions, None), strict=True):
        view = render(_present(seen.panorama), pose, view_px)
        caption = _text(f"Your view at yaw {pose.yaw}, pitch {pose.pitch}:")
        content += [caption, {"type": "image", "image": view}]
        messages.append({"role": "user", "content": content})
        if action:
            messages.append({"role": "assistant", "content": [_text(action)]})
        content = []
    return messages


def _text(text: str) -> dict[str, Any]:
    return {"type": "text", "text": text}


def _audio(hearing: Hearing) -> list[dict[str, Any]]:
    with soundfile.SoundFile(_present(hearing.path)) as file:
        samples = file.read(round(hearing.end_s * file.samplerate), "float32", always_2d=True)
        part = {"type": "audio", "audio": samples.T, "sampling_rate": file.samplerate}
    yaw, pitch = hearing.reference
    return [_text(f"What you heard while facing yaw {yaw}, pitch {pitch}:"), part]


def _present(path: Path) -> Path:
    if not path.is_file():
        raise FileNotFoundError(
            f"{path}: no such file; give the release as `root`, or if it lacks its sources, use "
            "the rows of `earmark export RELEASE --out DIR --sources DIR`"
        )
    return path
