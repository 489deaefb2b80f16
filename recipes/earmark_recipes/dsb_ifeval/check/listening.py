"""The audio against its timeline: silence where it says so, and speech under every word."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from earmark_audit.release import Release
from earmark_manifests.hashing import digest_bytes
from earmark_manifests.progress import track
from earmark_manifests.wav import FULL_SCALE, Pcm, read_pcm
from earmark_recipes.dsb_ifeval.schema import Settings
from earmark_recipes.dsb_ifeval.schema.rows import (
    RATE_HZ,
    SCRIPTS,
    TURN1_S,
    TURN2_S,
    ScriptRow,
    Segment,
)
from earmark_schemas.errors import first_few
from earmark_schemas.findings import Report

FRAME = RATE_HZ // 100
MIN_SPEECH_DBFS = -45.0
MIN_WORD_DB = -25.0  # this and the next two are relative to the segment's mean level
QUIET_DB = -30.0
LOUD_DB = -10.0
MAX_QUIET_S = 1.0  # under the shortest injected pause
MAX_EDGE_QUIET_S = 0.15


def listen(
    release: Release, settings: Settings, scripts: Sequence[ScriptRow], report: Report
) -> None:
    sounds: dict[str, list[str]] = {}
    for script in track(scripts, "Listening", len(scripts)):
        audio = script.audio
        sounds[script.audio_key] = []
        turns = ((1, audio.turn1_wav, audio.turn1_dur_s), (2, audio.turn2_wav, audio.turn2_dur_s))
        for turn, path, duration_s in turns:
            with report["schema.audio"].reading(path):
                pcm = read_pcm(release.file(path), RATE_HZ, channels=1)[:, 0]
                report["schema.audio"].expect(audio.sr == RATE_HZ, path, f"`sr` is not {RATE_HZ}")
                _check_length(settings, script, turn, len(pcm), duration_s, report)
                for segment in script.segments:
                    if segment.turn == turn:
                        _check_segment(settings, pcm, segment, path, report)
                        if segment.kind == "speech":
                            sounds[script.audio_key].append(
                                digest_bytes(_cut(pcm, segment).tobytes())
                            )
    _check_sharing(scripts, sounds, report)


def _at(seconds: float) -> int:
    return round(seconds * RATE_HZ)


def _cut(pcm: Pcm, segment: Segment) -> Pcm:
    return pcm[_at(segment.start_s) : _at(segment.end_s)]


def _check_length(
    settings: Settings, script: ScriptRow, turn: int, samples: int, stated_s: float, report: Report
) -> None:
    check, length_s = report["signal.length"], samples / RATE_HZ
    path = script.audio.turn1_wav if turn == 1 else script.audio.turn2_wav
    message = f"lasts {length_s:.4f} s, but its timeline {stated_s:.4f} s"
    check.expect(abs(samples - stated_s * RATE_HZ) < 0.5, path, message)
    if settings.options.check_durations:
        second_s = (script.trigger_window.end_s, TURN2_S[0]) if script.barge_in_after_s else TURN2_S
        low_s, high_s = TURN1_S if turn == 1 else second_s
        message = f"lasts {length_s:.1f} s; expected {low_s:g} to {high_s:g} s"
        check.expect(low_s <= length_s <= high_s, path, message)


def _check_segment(
    settings: Settings, pcm: Pcm, segment: Segment, path: str, report: Report
) -> None:
    place = f"from {segment.start_s:.2f} to {segment.end_s:.2f} s"
    if segment.kind == "silence":
        sounding = np.count_nonzero(_cut(pcm, segment))
        message = f"the injected silence {place} has {sounding:,} samples that are not zero"
        report["signal.silence"].expect(not sounding, path, message)
    else:
        fault = _speech_fault(pcm, segment, settings.speech.limits.max_stray_s)
        report["signal.speech"].expect(not fault, path, f"the speech {place} {fault}")


def _speech_fault(pcm: Pcm, segment: Segment, max_stray_s: float) -> str | None:
    power = (_cut(pcm, segment) / FULL_SCALE) ** 2
    if len(power) < FRAME or power.mean() < 10 ** (MIN_SPEECH_DBFS / 10):
        return "is absent or too faint"
    power /= power.mean()
    origin = _at(segment.start_s)
    in_word = np.zeros(len(power), bool)
    faint = []
    for word in segment.words:
        span = slice(max(_at(word.start_s) - origin, 0), max(_at(word.end_s) - origin, 0))
        in_word[span] = True
        if not power[span].size or power[span].mean() < 10 ** (MIN_WORD_DB / 10):
            faint.append(f"{word.word!r} at {word.start_s:.2f} s")
    if faint:
        return f"has no sound under {first_few(faint)}"

    whole = len(power) // FRAME * FRAME
    frames = power[:whole].reshape(-1, FRAME).mean(axis=1)
    quiet = frames < 10 ** (QUIET_DB / 10)
    if (quiet_s := _longest_run_s(quiet)) > MAX_QUIET_S:
        return f"has {quiet_s:.2f} s of silence that the timeline does not have"
    # Windows open where speech ends, so a quiet margin would move them.
    if max(quiet.argmin(), quiet[::-1].argmin()) * FRAME / RATE_HZ > MAX_EDGE_QUIET_S:
        return "starts later, or ends sooner, than the timeline says"
    stray = (frames > 10 ** (LOUD_DB / 10)) & ~in_word[:whole].reshape(-1, FRAME).any(axis=1)
    if (stray_s := _longest_run_s(stray)) > max_stray_s:
        return f"has {stray_s:.2f} s of sound that belongs to no word"
    return None


def _longest_run_s(frames: NDArray[np.bool_]) -> float:
    edges = np.flatnonzero(np.diff(frames, prepend=False, append=False))
    return float((edges[1::2] - edges[::2]).max(initial=0) * FRAME / RATE_HZ)


def _check_sharing(
    scripts: Sequence[ScriptRow], sounds: dict[str, list[str]], report: Report
) -> None:
    """Scripts share speech where they say so, and nowhere else."""
    check = report["link.shared_audio"]
    owners: dict[str, set[str]] = defaultdict(set)
    speakers = {script.audio_key: script.audio.speaker for script in scripts}
    for script in scripts:
        key = script.audio_key
        origin = script.same_as or script.variant_of or key
        shared = slice(-1 if script.variant_of else None)
        same = sounds[key][shared] == sounds.get(origin, [])[shared]
        same &= speakers[key] == speakers.get(origin)
        check.expect(same, script.audio.dir, f"does not have the speech and speaker of {origin}")
        for digest in sounds[key]:
            owners[digest].add(origin)
    for keys in owners.values():
        check.expect(len(keys) == 1, SCRIPTS, f"{first_few(sorted(keys))} hold the same speech")
