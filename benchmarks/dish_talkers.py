"""The CPU time of DiSH-Bench's checks of each talker, beside that of rendering the same scenes.

python -m benchmarks.dish_talkers RELEASE [ROOMS]. Exits 1 if the checks cost more.
"""

import sys
import tempfile
import time
from itertools import groupby, islice
from pathlib import Path

from benchmarks.faults.dish_bench import tasks_of
from earmark_audit.auditor import read_provenance
from earmark_audit.checker import Checker
from earmark_audit.contents import Snapshot
from earmark_manifests.files import copy_file
from earmark_manifests.manifest import read_manifest
from earmark_recipes.dish_bench.build import meshes, render
from earmark_recipes.dish_bench.check import mixes, talkers
from earmark_recipes.dish_bench.check.world import check_scenes
from earmark_recipes.dish_bench.schema import layout
from earmark_schemas.acoustics import AcousticsOptions
from earmark_schemas.findings import Report


def main(root, rooms=20):
    entries = {entry.path: entry for entry in read_manifest(root)}
    digests = {path: entry.sha256 for path, entry in entries.items()}
    snapshot = Snapshot(Report(root), digests, entries, read_provenance(root))
    Checker([check_scenes], lambda _: {}).run(snapshot)
    snapshot.report.declare(["link.mix"])
    scenes, costs = snapshot.once(mixes.read_mixes), []
    for room_id, own in islice(groupby(tasks_of(root), lambda t: t.scene.room_id), rooms + 1):
        tasks = list(own)
        with tempfile.TemporaryDirectory() as scratch:
            for path in {layout.clip(t.split, s.clip_blake3) for t in tasks for s in t.sounds}:
                copy_file(root / path, Path(scratch) / path)
            start = time.process_time()
            mesh = meshes.read_stored(root, room_id)
            for task in tasks:
                render.render_scene(task, AcousticsOptions(), Path(scratch), mesh)
            rendered = time.process_time()
        group = [scenes[task.id] for task in tasks]
        found = talkers.hear_together(snapshot, group, [None] * (len(group) + 1))
        costs.append((len(tasks), rendered - start, time.process_time() - rendered))
        assert not any(fault for verdicts in found for _, _, fault in verdicts)
    count, rendering_s, checking_s = map(sum, zip(*costs[1:], strict=True))  # the first compiles
    print(f"{count} scenes: rendering {rendering_s:.1f} s, checks {checking_s:.1f} s")
    print(f"The checks take {checking_s / rendering_s:.2f} times as long (target: 1 or less)")
    return int(checking_s > rendering_s)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), *map(int, sys.argv[2:])))
