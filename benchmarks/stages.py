"""Prints the time, memory and disk of each stage of a finished build, as a Markdown table."""

import argparse
from collections import defaultdict
from pathlib import Path

from builders.spine.usage import SUFFIX, Usage
from manifests.tables import read_model
from schemas.recipes import RECIPES

STAGES = ("prepare", "plan", "render", "package", "audit", "extend", "release")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the build's output folder")
    work = parser.parse_args().out / "work"
    print("| Recipe | Stage | Jobs | CPU, s | Longest job, s | Memory, MB | Written, MB |")
    print("|---|---|---:|---:|---:|---:|---:|")
    for recipe in RECIPES:
        jobs: dict[str, list[Usage]] = defaultdict(list)
        for file in (work / recipe).rglob(f"*{SUFFIX}"):
            jobs[file.name.removesuffix(SUFFIX)].append(read_model(file, Usage))
        for row, stage in enumerate(stage for stage in STAGES if stage in jobs):
            used = jobs[stage]
            figures = (
                len(used),
                sum(job.cpu_s for job in used),
                max(job.wall_s for job in used),
                max(job.peak_mb for job in used),
                sum(job.written_mb for job in used),
            )
            name = "" if row else f"`{recipe}`"
            print(f"| {name} | {stage} | {' | '.join(f'{x:,.0f}' for x in figures)} |")


if __name__ == "__main__":
    main()
