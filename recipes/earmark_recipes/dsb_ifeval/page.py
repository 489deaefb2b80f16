"""DSB-IFEval: how long turns and windows are, and a few turns with the moment that is scored."""

from collections.abc import Sequence
from typing import get_args

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from earmark_audit.page import charts
from earmark_audit.page.parts import Gap, Item, Passage, Picture, attempt
from earmark_audit.page.sounds import playable, read_sound
from earmark_audit.page.verified import VerifiedRelease
from earmark_manifests.wav import Audio
from earmark_recipes.dsb_ifeval.schema.rows import CASES, SCRIPTS, CaseRow, ScriptRow, TimedWord
from earmark_recipes.dsb_ifeval.schema.spec import WindowRule
from earmark_schemas.errors import InputError

HEADLINE = {"cases": "cases", "interactions": "interactions", "roles": "roles"}

RULES: dict[WindowRule, str] = {
    "trigger_word": "a word to act on",
    "pause": "a pause in mid-turn",
    "barge_in": "the user barges in",
    "end_of_turn": "the turn ends",
    "dictation": "a dictation",
}
SCRIPTS_SHOWN = 3
CLOSE_UP_S = (-2.0, 2.0)
"""Around the window's opening."""


def distributions(release: VerifiedRelease) -> list[Picture | Gap]:
    """Chart the lengths of turns, and the starts and lengths of trigger windows."""
    scripts = release.rows(SCRIPTS, ScriptRow)
    by_rule = {
        rule: [script.trigger_window for script in scripts if script.window_rule == rule]
        for rule in get_args(WindowRule)
    }
    turns = {
        "turn 1": [script.audio.turn1_dur_s for script in scripts],
        "turn 2": [script.audio.turn2_dur_s for script in scripts],
    }
    starts = {rule: [w.start_s for w in windows] for rule, windows in by_rule.items()}
    lengths = {rule: [w.end_s - w.start_s for w in windows] for rule, windows in by_rule.items()}
    return [
        attempt(title, charts.histogram, series, title, quantity, "s", things)
        for series, title, quantity, things in [
            (turns, "Durations", "Length", "turns"),
            (starts, "When the trigger window opens", "Time in turn 2", "windows"),
            (lengths, "How long it stays open", "Length", "windows"),
        ]
    ]


def items(release: VerifiedRelease) -> list[Item | Gap]:
    """Take one script for each of the first window rules, in different roles where possible."""
    cases = {case.audio_key: case for case in release.rows(CASES, CaseRow) if case.level == "L1"}
    scripts = [script for script in release.rows(SCRIPTS, ScriptRow) if script.audio_key in cases]
    chosen: list[ScriptRow] = []
    for rule in RULES:
        roles = {script.role_id for script in chosen}
        fitting = [script for script in scripts if script.window_rule == rule]
        fitting.sort(key=lambda s: (s.audio.turn2_wav not in release.present, s.role_id in roles))
        chosen += fitting[:1]
    return [
        attempt(script.audio_key, _item, release, script, cases[script.audio_key])
        for script in chosen[:SCRIPTS_SHOWN]
    ]


def draw_timeline(figure: Figure, script: ScriptRow, audio: Audio) -> None:
    """The whole of turn 2, above a close-up with each word where it is spoken."""
    window, samples, rate_hz = script.trigger_window, audio.samples[:, 0], audio.rate_hz
    peak = float(np.abs(samples).max()) or 1.0
    duration_s = len(samples) / rate_hz
    if not 0 <= window.start_s < duration_s:
        raise InputError("the trigger window opens outside its audio", script.audio.turn2_wav)
    start_s = max(window.start_s + CLOSE_UP_S[0], 0)
    end_s = start_s + CLOSE_UP_S[1] - CLOSE_UP_S[0]

    whole = charts.add_axes(figure, "", "Turn 2", bottom=0.69, top=0.91)
    charts.draw_waveform(whole, samples, rate_hz, charts.BLUE)
    whole.set(xlim=(0, max(duration_s, window.end_s)), ylim=(-peak, peak))
    whole.plot([start_s, end_s], [-peak] * 2, color=charts.INK, lw=3.5, label="Close-up")
    close = charts.add_axes(figure, "Time in turn 2 (s)", "Close-up", bottom=0.12, top=0.59)
    excerpt = samples[round(start_s * rate_hz) : round(end_s * rate_hz)]
    charts.draw_waveform(close, excerpt, rate_hz, charts.BLUE, start_s)
    close.set(xlim=(start_s, end_s), ylim=(-2.5 * peak, peak))
    words = [word for part in script.segments if part.turn == 2 for word in part.words]
    _draw_words(close, [w for w in words if start_s <= w.start_s and w.end_s <= end_s], peak)
    for axes in (whole, close):
        span = axes.axvspan(window.start_s, window.end_s, color=charts.ORANGE, alpha=0.3, lw=0)
        span.set(label="Trigger window", zorder=0)
        axes.set_yticks([])
        axes.yaxis.set_label_coords(-0.02, 0.5)
        axes.spines["left"].set_visible(False)
        box = axes.get_position()
        axes.set_position((0.06, box.y0, 0.91, box.height))
    charts.legend_above(whole)


def _draw_words(axes: Axes, words: Sequence[TimedWord], peak: float) -> None:
    """On three lines in turn, since a word takes more room to write than to say."""
    for index, word in enumerate(words[:40]):
        level = -peak * (1.05 + 0.45 * (index % 3))
        axes.plot([word.start_s, word.end_s], [level] * 2, color="#aab2bf", solid_capstyle="butt")
        middle_s, text = (word.start_s + word.end_s) / 2, charts.short_label(word.word)
        axes.text(middle_s, level - 0.07 * peak, text, ha="center", va="top", fontsize=8.5)


def _item(release: VerifiedRelease, script: ScriptRow, case: CaseRow) -> Item:
    audio = read_sound(release.file(script.audio.turn2_wav), 1)
    window = f"{script.trigger_window.start_s:.2f} to {script.trigger_window.end_s:.2f} s"
    timeline = charts.chart(
        lambda figure: draw_timeline(figure, script, audio),
        "",
        f"The waveform of turn 2, with the trigger window from {window}, and the words around it.",
        "Each word stands under the time for which it is spoken.",
        (5.0, 3.9),
    )
    facts = [("Expected", case.expected_action), ("Window", window)]
    if script.barge_in_after_s is not None:
        facts.append(("Barges in after", f"{script.barge_in_after_s:g} s"))
    context = " ".join(part.text for part in script.segments if part.turn == 1 and part.text)
    return Item(
        f"{case.role_name[:1].upper()}{case.role_name[1:]}: {RULES[script.window_rule]}",
        case.test_case_id,
        [timeline],
        facts,
        playable(audio.samples, audio.rate_hz, "Turn 2, as the agent hears it."),
        [
            Passage("System instruction (L1)", [(case.system_instruction, False)]),
            Passage("Turn 1", [(context, False)]),
            Passage("Turn 2, with the window marked", transcript(script)),
        ],
    )


def transcript(script: ScriptRow) -> list[tuple[str, bool]]:
    """A word or a silence is marked if its middle lies in the window."""
    window = script.trigger_window
    spans: list[tuple[str, bool]] = []
    for part in (part for part in script.segments if part.turn == 2):
        silence = [(f"[{part.end_s - part.start_s:.1f} s of silence]", part.start_s, part.end_s)]
        words = [(word.word, word.start_s, word.end_s) for word in part.words]
        for text, start_s, end_s in silence if part.kind == "silence" else words:
            marked = window.start_s <= (start_s + end_s) / 2 <= window.end_s
            joined = f"{spans.pop()[0]} {text}" if spans and spans[-1][1] == marked else text
            spans.append((joined, marked))
    return spans
