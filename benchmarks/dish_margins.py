"""How near do good responses in DiSH-Bench's furnished rooms come to the audit's limits?

    python -m benchmarks.dish_margins [SCENES [SEED]]

Plans scenes from a pool without audio, and renders and rounds their responses as a build does.
"""

import sys
import tempfile
from collections import defaultdict
from itertools import groupby
from pathlib import Path

import numpy as np

from earmark_audit.mesh.pool import Pool
from earmark_audit.mesh.responses import compare
from earmark_builders.rooms.furnished import furnished_room
from earmark_manifests.wav import FULL_SCALE
from earmark_recipes.dish_bench.build import render
from earmark_recipes.dish_bench.build.plan import plan_from
from earmark_recipes.dish_bench.check import geometry, listening
from earmark_recipes.dish_bench.schema import layout
from tests.audit.mesh.scenes import stored
from tests.recipes.dish_bench.cases import settings, silent_pool

EXCESSES = ("distance", "direction", "reflection", "joint", "stray", "echo", "late")
STEP = 1 / (layout.RESPONSE_AT_1_M * FULL_SCALE)


def measured(task, mesh, room, pool, acoustics):
    """Yield each measure of a scene, as a share of its limit."""
    places = {human.source_id: human.position_m for human in task.sources.humans}
    places |= {robot.robot_id: robot.position_m for robot in task.scene.robots}
    for name in sorted({sound.source_id for sound in task.sounds}):
        robots = [robot for robot in task.scene.robots if robot.robot_id != name]
        heard = render._responses(task, name, places[name], robots, acoustics, mesh)
        for robot, response in zip(robots, heard, strict=True):
            pose, rounded = geometry.poses(robot)[0], render._stored(response).T * STEP
            ends = places[name], pose.position_m, pose.front
            match = compare(rounded, layout.RATE_HZ, room, *ends, step=STEP)
            pool.early.append(match.early)
            pool.late.append(match.late)
            yield from ((e, np.max(getattr(match, f"{e}_excess"), initial=0)) for e in EXCESSES)
            if name == task.sounds[0].source_id:
                head = response[:, : layout.HEAD_SAMPLES].T
                samples, degrees, gain = listening._arrival(head, pose.local(places[name]))
                yield "head's delay", abs(samples) / listening.MAX_ARRIVAL_MISS_SAMPLES
                yield "head's direction", degrees / listening.MAX_ARRIVAL_MISS_DEG
                yield "head's gain", abs(gain - 1) / listening.MAX_GAIN_MISS


def main(scenes=2000, seed=0):
    chosen = settings("demo", rooms="furnished", scenes=scenes, scenes_per_room=10)
    plan = plan_from(chosen.model_copy(update={"seed": seed}), silent_pool(200))
    shares = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        for ref, tasks in groupby(plan.items, lambda task: task.room):
            mesh, pool = furnished_room(ref.seed), Pool()
            room = stored(Path(folder), mesh)
            for task in tasks:
                before = len(pool.early)
                for name, share in measured(task, mesh, room, pool, chosen.acoustics):
                    shares[name].append((share, task.id))
                share, _ = Pool(pool.early[before:]).moved_object(room)
                shares["a scene's object"].append((share, task.id))
            for name, worst in zip(("object", "material", "decay"), pool.worst(room), strict=True):
                shares[f"pooled {name}"].append((worst[0], ref.room_id))
    for name, found in shares.items():
        values = sorted(share for share, _ in found)
        usual = " ".join(f"{value:.2f}" for value in np.percentile(values, [50, 90, 99]))
        top = " ".join(f"{value:.2f}" for value in values[-5:])
        print(f"{name}, of {len(values):,}: 50, 90, 99 % {usual}; worst {top} ({max(found)[1]})")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
