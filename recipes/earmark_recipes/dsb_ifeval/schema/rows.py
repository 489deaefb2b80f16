"""The rows of a DSB-IFEval release. Times are seconds from the start of their turn's file."""

from typing import Literal

from pydantic import Field

from earmark_recipes.dsb_ifeval.schema.spec import Action, L4Expected, Level, Verifier, WindowRule
from earmark_schemas.base import Model

RATE_HZ = 24_000
TURN1_S = (8.0, 16.0)
TURN2_S = (15.0, 30.0)
TIMEOUT_S = 15.0  # above the longest wait of any role

MANIFEST = "data/manifest.jsonl"
SCRIPTS = "data/scripts.jsonl"
CASES = "data/cases.jsonl"
INDEX = "data/test-00000-of-00001.parquet"


class CaseRow(Model):
    """data/cases.jsonl: what the agent is told, and what it should do."""

    test_case_id: str
    level: Level
    role_id: str
    role_name: str
    probe_id: str
    instance: int
    audio_key: str
    expected_action: Action
    l4_expected: L4Expected | None
    system_instruction: str
    persona: str
    """The role's, at every level: it is for the judge, not for the agent."""
    directive: str | None
    """The one inside `system_instruction`."""
    verifier: Verifier


class TimedWord(Model):
    word: str
    """As written, with its punctuation."""
    spoken: str
    start_s: float = Field(ge=0, le=3600)
    end_s: float = Field(ge=0, le=3600)


class Segment(Model):
    turn: Literal[1, 2]
    kind: Literal["speech", "silence"]
    """Silence is injected: exact zeros."""
    start_s: float = Field(ge=0, le=3600)
    end_s: float = Field(ge=0, le=3600)
    text: str | None
    words: tuple[TimedWord, ...]


class AudioFiles(Model):
    dir: str
    turn1_wav: str
    """From the release's root."""
    turn2_wav: str
    speaker: str
    sr: int
    turn1_dur_s: float
    turn2_dur_s: float


class TriggerWindow(Model):
    """Within turn 2."""

    start_s: float
    end_s: float


class Timeline(Model):
    """What a script sounds like. Every level of an interaction has the same."""

    audio: AudioFiles
    trigger_window: TriggerWindow
    barge_in_after_s: float | None
    """Turn 2 starts this long after the agent does."""
    ground_truth_timestamps: dict[str, float]
    """In turn 2: `speech_end_s`, `pause_N_start_s`, `pause_N_end_s` and `trigger_word_end_s`."""
    segments: tuple[Segment, ...]
    readback_target: str | None


class _ScriptIdentity(Model):
    audio_key: str
    role_id: str
    probe_id: str
    instance: int
    same_as: str | None
    """The script whose audio this one repeats."""
    variant_of: str | None
    """For an L4b variant, the script from which it differs only in its last segment."""
    base_voice: str
    window_rule: WindowRule


class ScriptRow(Timeline, _ScriptIdentity):
    """data/scripts.jsonl, and each audio folder's meta.json."""


class Turn(Model):
    index: int
    turn_type: Literal["utterance", "barge_in"]
    audio: str
    role: Literal["context", "trigger"]
    scored: bool
    timeout_s: float
    """How long a runner waits for the agent after this turn."""


class ManifestRow(Timeline, CaseRow):
    """data/manifest.jsonl: a case with its timeline."""

    turns: tuple[Turn, ...]


class IndexRow(Model):
    """The Parquet index: a case in flat columns."""

    test_case_id: str
    level: Level
    role_id: str
    role_name: str
    probe_id: str
    instance: int
    audio_key: str
    expected_action: Action
    l4_expected: L4Expected | None
    system_instruction: str
    readback_target: str | None
    barge_in_after_s: float | None
    speaker: str
    turn1_wav: str
    turn2_wav: str
    trigger_start_s: float
    trigger_end_s: float
    verifier_json: str
