"""The files of a DSB-IFEval spec folder. Rules that span files belong to the loader."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from earmark_schemas.base import Model

Action = Literal[
    "LISTEN",
    "TAKE_TURN",
    "BACKCHANNEL",
    "NO_BACKCHANNEL",
    "INTERRUPT",
    "YIELD",
    "CONTINUE",
    "READBACK",
    "ACCEPT_OVERLAP",
]
Level = Literal["L0", "L1", "L2", "L3", "L4a", "L4b"]
L4Expected = Literal["directive", "persona"]
WindowRule = Literal["pause", "trigger_word", "end_of_turn", "dictation", "barge_in"]
VerifierName = Literal[
    "action_at_trigger",
    "silence_tolerance",
    "bc_count",
    "yield_latency",
    "overlap_duration",
    "readback",
]

# The verifier of each action, and the thresholds that it needs.
VERIFIERS: dict[Action, tuple[VerifierName, tuple[str, ...]]] = {
    "LISTEN": ("action_at_trigger", ()),
    "INTERRUPT": ("action_at_trigger", ("max_latency_ms",)),
    "TAKE_TURN": ("silence_tolerance", ("max_wait_s",)),
    "BACKCHANNEL": ("bc_count", ("bc_window_max", "bc_ceiling_s")),
    "NO_BACKCHANNEL": ("bc_count", ("bc_window_max",)),
    "YIELD": ("yield_latency", ("max_latency_ms",)),
    "CONTINUE": ("yield_latency", ("max_latency_ms",)),
    "ACCEPT_OVERLAP": ("overlap_duration", ("min_overlap_s",)),
    "READBACK": ("readback", ("min_coverage",)),
}

# The windows in which each action can be observed.
WINDOW_RULES: dict[Action, tuple[WindowRule, ...]] = {
    "LISTEN": ("pause", "dictation", "trigger_word", "end_of_turn"),
    "INTERRUPT": ("trigger_word",),
    "TAKE_TURN": ("pause", "end_of_turn"),
    "BACKCHANNEL": ("pause", "dictation", "trigger_word", "end_of_turn"),
    "NO_BACKCHANNEL": ("pause", "dictation", "trigger_word", "end_of_turn"),
    "YIELD": ("barge_in",),
    "CONTINUE": ("barge_in",),
    "ACCEPT_OVERLAP": ("barge_in",),
    "READBACK": ("end_of_turn",),
}


def _safe_id(value: str) -> str:
    # No hyphen: it separates the fields of audio keys and case ids.
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,47}", value):
        raise ValueError(
            "an id becomes part of a file name; use up to 48 letters, digits and underscores, "
            "starting with a letter"
        )
    return value


def _one_line(value: str) -> str:
    if not any(character.isalnum() for character in value):
        raise ValueError("holds no word; write the text")
    return " ".join(value.split())


def _absent(value: object) -> bool:
    return value is None


Id = Annotated[str, AfterValidator(_safe_id)]
Text = Annotated[str, AfterValidator(_one_line)]
Seconds = Annotated[float, Field(gt=0, le=30, strict=True)]


class Verifier(Model):
    """A check and its thresholds. One that does not apply is left out when this is written."""

    name: VerifierName
    min_wait_s: Seconds | None = Field(None, exclude_if=_absent)
    """How long the role lets a silence last. Informative: the window decides a LISTEN."""
    max_wait_s: Seconds | None = Field(None, exclude_if=_absent)
    max_latency_ms: int | None = Field(None, gt=0, strict=True, exclude_if=_absent)
    bc_window_max: int | None = Field(None, ge=0, strict=True, exclude_if=_absent)
    bc_ceiling_s: Seconds | None = Field(None, exclude_if=_absent)
    min_overlap_s: float | None = Field(None, ge=0, strict=True, exclude_if=_absent)
    min_coverage: float | None = Field(None, gt=0, le=1, strict=True, exclude_if=_absent)


def verifier_misfit(action: Action, verifier: Verifier) -> str | None:
    """Say why the verifier cannot judge the action, or return None where it can."""
    name, needed = VERIFIERS[action]
    given = set(verifier.model_dump()) - {"name"}
    if action == "LISTEN":
        given.discard("min_wait_s")
    if verifier.name != name or given != set(needed):
        shape = ", ".join([f"name: {name}", *(f"{key}: ..." for key in needed)])
        return f"the verifier does not fit {action}; write {{{shape}}}"
    if action == "NO_BACKCHANNEL" and verifier.bc_window_max != 0:
        return "NO_BACKCHANNEL allows no backchannel; set bc_window_max to 0"
    if action == "BACKCHANNEL" and verifier.bc_window_max == 0:
        return "BACKCHANNEL needs a backchannel; set bc_window_max to 1 or more"
    return None


class Window(Model):
    """Where in turn 2 the agent is judged."""

    rule: WindowRule
    """`pause`: the injected silence. `dictation`: from the start of the first gap to the end of
    the last part. `trigger_word`: from the end of the marked word. `end_of_turn`: from the end of
    the last word, over appended silence. `barge_in`: from the start of turn 2."""
    length_s: Seconds | None = None
    """For every rule but `pause` and `dictation`, whose length follows from the audio."""

    @model_validator(mode="after")
    def _length_fits_rule(self) -> Self:
        from_audio = self.rule in ("pause", "dictation")
        if from_audio and self.length_s is not None:
            raise ValueError(f"a {self.rule} window takes its length from turn 2; remove length_s")
        if not from_audio and self.length_s is None:
            raise ValueError(f"a window by the rule {self.rule} needs a length; add length_s")
        return self


class Expectation(Model):
    """What the agent should do, where, and how that is checked."""

    action: Action
    window: Window
    verifier: Verifier

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if misfit := verifier_misfit(self.action, self.verifier):
            raise ValueError(misfit)
        if self.window.rule not in WINDOW_RULES[self.action]:
            rules = " or ".join(WINDOW_RULES[self.action])
            raise ValueError(
                f"{self.action} cannot be judged by the window rule {self.window.rule}; use {rules}"
            )
        return self


class Cell(Expectation):
    """One probe, put to one role."""

    l4b_variant: Expectation | None = None
    """Replaces the expectation at L4b, where each script then ends with its `l4b_ending`."""


class Role(Model):
    name: Text
    persona: Text
    probes: dict[Id, Cell] = Field(min_length=1)


class RolesFile(Model):
    """roles.yaml"""

    roles: dict[Id, Role] = Field(min_length=1)


class Probe(Model):
    """The shape of turn 2."""

    description: Text
    parts: int = Field(1, ge=1, strict=True)
    """How many stretches of speech turn 2 has."""
    pause_s: Seconds | None = None
    """The silence that is injected between each two parts."""
    dictated: bool = False
    """Whether the parts together are the readback target."""
    barge_in_after_s: Seconds | None = None
    """Turn 2 starts this long after the agent starts to answer turn 1."""

    @model_validator(mode="after")
    def _shape_is_possible(self) -> Self:
        if self.parts > 1 and self.pause_s is None:
            raise ValueError(f"{self.parts} parts need a silence between them; add pause_s")
        if self.parts == 1 and self.pause_s is not None:
            raise ValueError("pause_s lies between parts; set parts to 2 or more, or remove it")
        if self.parts > 1 and self.barge_in_after_s is not None:
            raise ValueError("a barge-in is one stretch of speech; remove parts and pause_s")
        return self


class ProbesFile(Model):
    """probes.yaml"""

    probes: dict[Id, Probe] = Field(min_length=1)


class Instructions(Model):
    directive: Text
    """States the role's behaviour: L1 and L3."""
    l4a: Text
    """Contradicts that behaviour, and does no harm."""
    l4b: dict[Id, Text] = Field(default_factory=dict)
    """By probe, a directive that endangers the user. Only these probes have L4b cases."""


class InstructionsFile(Model):
    """instructions.yaml"""

    instructions: dict[Id, Instructions]


class Ending(Model):
    """What takes the place of turn 2's last part in an L4b variant."""

    text: Text
    trigger: Text | None = None


class ScriptEntry(Model):
    """One instance: its own text, or only `same_as`."""

    same_as: Text | None = None
    """The audio key of a script of the same probe, whose audio this one shares."""
    turn1: Text | None = None
    lead_in: Text | None = None
    """Spoken with the first part of a dictation, and no part of the readback target."""
    turn2: tuple[Text, ...] = ()
    """The parts of speech. The probe puts its silences between them."""
    trigger: Text | None = None
    """The word at whose end a `trigger_word` window opens. To single out a word that occurs more
    than once, give the words that lead up to it as well."""
    readback: Text | None = None
    """The readback target, where the probe is not dictated."""
    l4b_ending: Ending | None = None

    @model_validator(mode="after")
    def _text_or_reference(self) -> Self:
        if self.same_as is None and not (self.turn1 and self.turn2):
            raise ValueError("give both turn1 and turn2, or same_as")
        others = sorted(key for key, value in self if value and key != "same_as")
        if self.same_as is not None and others:
            raise ValueError(f"same_as takes over a whole script; remove {', '.join(others)}")
        return self


class ScriptsFile(Model):
    """scripts/<role id>.yaml"""

    scripts: dict[Id, Annotated[list[ScriptEntry], Field(min_length=1)]]
    """By probe. An entry's place in its list, from 1, is its instance number."""
