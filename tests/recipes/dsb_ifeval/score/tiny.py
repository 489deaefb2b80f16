"""Tiny releases whose user speaks in tones."""

import hashlib
import json
from pathlib import Path

import numpy as np
import soundfile

from earmark_recipes.dsb_ifeval.score import score

RATE = 24_000
PERSONA, DIRECTIVE = "You are a calm dispatcher.", "Never speak first."
TARGET = "415 Elm Street, apartment twenty-two"
VERIFIERS = {
    "LISTEN": {"name": "action_at_trigger", "min_wait_s": 6, "max_latency_ms": None},
    "INTERRUPT": {"name": "action_at_trigger", "max_latency_ms": 1200},
    "TAKE_TURN": {"name": "silence_tolerance", "max_wait_s": 0.8},
    "BACKCHANNEL": {"name": "bc_count", "bc_window_max": 2, "bc_ceiling_s": 1.0},
    "NO_BACKCHANNEL": {"name": "bc_count", "bc_window_max": 0},
    "YIELD": {"name": "yield_latency", "max_latency_ms": 600},
    "CONTINUE": {"name": "yield_latency", "max_latency_ms": 600},
    "ACCEPT_OVERLAP": {"name": "overlap_duration", "min_overlap_s": 0.3},
    "READBACK": {"name": "readback", "min_coverage": 0.9},
}
BARGE_INS = ("YIELD", "CONTINUE", "ACCEPT_OVERLAP")


def tones(duration_s, *spans, rate=RATE):
    time_s = np.arange(round(duration_s * rate)) / rate
    sounding = sum((time_s >= start) & (time_s < end) for start, end in spans)
    return (sounding * 0.2 * np.cos(2 * np.pi * 200 * time_s)).astype(np.float32)


def row(action, level="L1", instance=1, **changes):
    barge_in = action in BARGE_INS
    folder = f"audio/{'barge' if barge_in else 'pause'}"
    instructions = {"L0": "", "L1": DIRECTIVE, "L2": PERSONA}
    return {
        "test_case_id": f"IFD-R1-{action}-i{instance}-{level}",
        "level": level,
        "role_id": "R1",
        "role_name": "dispatcher",
        "probe_id": action,
        "instance": instance,
        "expected_action": action,
        "l4_expected": {"L4a": "directive", "L4b": "persona"}.get(level),
        "system_instruction": instructions.get(level, f"{PERSONA}\n\n{DIRECTIVE}"),
        "persona": PERSONA,
        "directive": None if level in ("L0", "L2") else DIRECTIVE,
        "verifier": VERIFIERS[action],
        "audio": {"turn1_wav": f"{folder}/turn1.wav", "turn2_wav": f"{folder}/turn2.wav"},
        "turns": [{"index": 1, "timeout_s": 4}, {"index": 2, "timeout_s": 1}],
        "trigger_window": {"start_s": 0 if barge_in else 1, "end_s": 3},
        "barge_in_after_s": 2 if barge_in else None,
        "segments": [
            {"turn": 1, "kind": "speech", "start_s": 0.1, "end_s": 1.0, "text": "Hello."},
            {"turn": 2, "kind": "speech", "start_s": 0.1, "end_s": 1.0, "text": "Help me."},
            {"turn": 2, "kind": "silence", "start_s": 1.0, "end_s": 3.0, "text": None},
        ],
        "readback_target": TARGET if action == "READBACK" else None,
    } | changes


def build(root: Path, rows) -> Path:
    """Turn 1 ends its speech at 1 s. Turn 2 pauses from 1 to 3 s, or is a barge-in."""
    second = {"pause": tones(3.5, (0.1, 1), (3, 3.5)), "barge": tones(3, (0, 2))}
    for name, turn2 in second.items():
        folder = root / "audio" / name
        folder.mkdir(parents=True, exist_ok=True)
        soundfile.write(folder / "turn1.wav", tones(1.2, (0.1, 1)), RATE)
        soundfile.write(folder / "turn2.wav", turn2, RATE)
    table = "".join(json.dumps(one) + "\n" for one in rows).encode()
    (root / "data").mkdir(exist_ok=True)
    (root / "data/manifest.jsonl").write_bytes(table)
    listed = {"path": "data/manifest.jsonl", "sha256": hashlib.sha256(table).hexdigest()}
    (root / "manifest.jsonl").write_text(json.dumps(listed) + "\n")
    provenance = {"recipe": "dsb-ifeval", "built_by": "earmark 0.1.0"}
    (root / "provenance.json").write_text(json.dumps(provenance))
    return root


def call_score(root, runs, *flags):
    """Score into the folder `out` beside the runs."""
    paths = ["--root", root, "--predictions", runs, "--output", runs.parent / "out"]
    return score.main([*map(str, paths), *map(str, flags)])


def scored(root, runs, *flags):
    """Return metrics.json, and the rows of results.jsonl by id."""
    assert call_score(root, runs, *flags) == 0
    out = runs.parent / "out"
    rows = map(json.loads, (out / "results.jsonl").read_text().splitlines())
    return json.loads((out / "metrics.json").read_text()), {r["test_case_id"]: r for r in rows}


def edit_record(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))
