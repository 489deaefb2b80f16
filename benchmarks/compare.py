"""Times `earmark compare` on five full-size scores, beside a program that only parses them.

Run it as `python -m benchmarks.compare`.
"""

import json
import random
import sys
import tempfile
from pathlib import Path

from benchmarks.verify import BIN, best

SYSTEMS, QUESTIONS, SCENES, LIMIT_S = 5, 122_256, 1_800, 30
PARSE = "import json, sys\nfor f in sys.argv[1:]:\n for line in open(f): json.loads(line)"
# As in DiSH-Bench: a task's mean error, and the thresholds of its accuracies.
ANGLES, METRES = ("deg", (5, 10, 20, 30, 45)), ("m", (0.25, 0.5, 1, 1.5, 2))
TASKS = dict.fromkeys(("DOA", "TEXT_DOA"), ANGLES)
TASKS |= dict.fromkeys(("RANGE", "C1_SETLOC", "C3_TEXTLOC"), METRES)
TASKS |= dict.fromkeys(("DOA_ASR", "C2_REGION_ASR", "KW_ASR"), ("words", ()))


def write_score(folder: Path, seed: int) -> None:
    rng, tasks = random.Random(seed), list(TASKS)
    folder.mkdir()
    with (folder / "items.jsonl").open("w") as file:
        for n in range(QUESTIONS):
            task = tasks[n % len(tasks)]
            unit, limits = TASKS[task]
            if limits:
                error = rng.expovariate((1 + seed / 20) / limits[2])
                metrics = {f"mean_error_{unit}": [error, 1.0]}
                metrics |= {f"accuracy_{x}{unit}": [float(error <= x), 1.0] for x in limits}
            else:
                errors = float(rng.randrange(12 - seed))
                metrics = {"wer": [errors, 8.0 + n % 17], "false_empty_rate": [0.0, 1.0]}
            row = {
                "id": f"q_{n:016x}",
                "cluster": f"test_scene_{n * SCENES // QUESTIONS:05}",
                "status": "scored",
                "metrics": metrics | {"coverage": [1.0, 1.0]},
                "groups": [
                    task,
                    f"{task}/{'edge' if n % 3 else 'cloud'}",
                    f"{task}/receivers_{n % 5}",
                ],
            }
            file.write(json.dumps(row, separators=(",", ":")) + "\n")
    record = {"recipe": "dish-bench", "manifest_sha256": "0" * 64, "official": True}
    (folder / "score.json").write_text(json.dumps(record))


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, f"system_{seed}") for seed in range(SYSTEMS)]
        for seed, folder in enumerate(folders):
            write_score(folder, seed)
        costs = best(
            {
                "earmark compare": [
                    BIN / "earmark",
                    "compare",
                    *folders,
                    f"--output={scratch}/a.html",
                ],
                "json.loads alone": [
                    sys.executable,
                    "-c",
                    PARSE,
                    *(f / "items.jsonl" for f in folders),
                ],
            }
        )
    for name, cost in costs.items():
        print(f"{name:18}{cost.wall_s:6.1f} s{cost.peak_mb:7.0f} MB")
    ours, peer = (cost.wall_s for cost in costs.values())
    print(f"{SYSTEMS} systems of {QUESTIONS:,} questions: {ours / peer:.1f} times the parsing")
    return 0 if ours < LIMIT_S else 1


if __name__ == "__main__":
    sys.exit(main())
