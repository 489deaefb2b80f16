"""Prints the time, memory and disk of each stage of a finished build, as a Markdown table.

With --against, it also compares with a build of a tenth of the size, and fails if a stage's time
or a job's memory grows past the bounds below.
"""

import argparse
import sys
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from earmark_builders.spine.usage import SUFFIX, Usage
from earmark_manifests.tables import read_model
from earmark_schemas.recipe import registry

STAGES = ("prepare", "plan", "render", "package", "audit", "extend", "release")
MAX_MEMORY_GROWTH = 2.0
MAX_TIME_GROWTH = 15.0  # ten, and room for a shared host's changes of speed


class Stage(NamedTuple):
    jobs: int
    cpu_s: float
    longest_s: float
    peak_mb: float
    written_mb: float


def read_stages(out: Path) -> dict[tuple[str, str], Stage]:
    jobs: dict[tuple[str, str], list[Usage]] = defaultdict(list)
    for recipe in registry().recipes:
        for file in (out / "work" / recipe).rglob(f"*{SUFFIX}"):
            jobs[recipe, file.name.removesuffix(SUFFIX)].append(read_model(file, Usage))
    if not jobs:
        sys.exit(f"{out}: holds no finished job; name a build's output folder")
    return {
        (recipe, stage): Stage(
            len(used),
            sum(job.cpu_s for job in used),
            max(job.wall_s for job in used),
            max(job.peak_mb for job in used),
            sum(job.written_mb for job in used),
        )
        for recipe in registry().recipes
        for stage in STAGES
        if (used := jobs.get((recipe, stage)))
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the build's output folder")
    parser.add_argument("--against", type=Path, help="that of a build of benchmarks/tenth.yaml")
    options = parser.parse_args()
    stages = read_stages(options.out)
    tenth = read_stages(options.against) if options.against else {}
    if tenth and tenth.keys() != stages.keys():
        sys.exit("the two builds did not run the same stages; build both into empty folders")

    columns = ["Jobs", "CPU, s", "Longest job, s", "Memory, MB", "Written, MB"]
    columns += ["CPU growth", "Memory growth"] * bool(tenth)
    print(f"| Recipe | Stage | {' | '.join(columns)} |\n|---|---|{'---:|' * len(columns)}")
    previous, misses = None, []
    for (recipe, name), stage in stages.items():
        cells = [f"`{recipe}`" * (recipe != previous), name, *(f"{x:,.0f}" for x in stage)]
        if small := tenth.get((recipe, name)):
            time, memory = stage.cpu_s / small.cpu_s, stage.peak_mb / small.peak_mb
            cells += [f"{time:.1f}", f"{memory:.2f}"]
            if time > MAX_TIME_GROWTH or memory >= MAX_MEMORY_GROWTH:
                misses.append(f"{recipe} {name}")
        print(f"| {' | '.join(cells)} |")
        previous = recipe
    if misses:
        print(f"Grows too fast: {', '.join(misses)}", file=sys.stderr)
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
