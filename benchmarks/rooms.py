"""The audit of meshes: its margins on good responses, and the share of faults that it catches.

python -m benchmarks.rooms [ROOMS [ROOMS WITH FAULTS]]. Its limits were chosen on other seeds.
"""

import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

from earmark_audit.mesh.pool import Pool
from earmark_audit.mesh.responses import compare, faults
from earmark_builders.rooms.furnished import furnished_room
from tests.audit.mesh import scenes

FIRST_SEED = 1000
SCENES = 4
EXCESSES = ("distance", "direction", "reflection", "joint", "stray", "echo", "late")


def cases(room, seed, count=SCENES, built=None):
    return [c for n in range(count) for c in scenes.scene(room, 100 * seed + n, built=built)]


def echoed(case, lag):
    response, at = case["response"].copy(), abs(case["response"][0]).argmax()
    response[:, at + lag :][:, :4] += 0.9 * response[:, at - 2 : at + 2]
    return {"response": response}


def planted(room, seed, good):
    def changed(change):
        return [case | change(case) for case in good[:9]]

    yield "source 10 cm higher", changed(lambda c: {"source_m": np.add(c["source_m"], (0, 0.1, 0))})
    yield "source 10 cm aside", changed(lambda c: {"source_m": np.add(c["source_m"], (0.1, 0, 0))})
    yield "Z flipped", changed(lambda c: {"response": c["response"] * [[1], [1], [-1], [1]]})
    for lag in (60, 250, 1000):
        yield f"an echo at 0.9 after {lag / 16:g} ms", changed(lambda c, lag=lag: echoed(c, lag))
    for factor in (1.3, 2):
        yield f"tail {factor} times as long", [scenes.stretched(c, room, factor) for c in good]
    floor = next(item.materials[0] for item in room.objects if item.label == "floor")
    other = "concrete_floor" if "carpet" in floor else "carpet_hairy"
    furniture = set(room.labels.values()) - {"floor", "ceiling", "wall", "partition"}
    for name, built in {
        "carpet for a hard floor, or the reverse": scenes.with_material(room, "floor", other),
        "walls and furniture up to 30 cm further out": scenes.widened(room, 0.3),
        "no furniture": scenes.without(room, *furniture),
        "no shelves": scenes.without(room, "shelf"),
    }.items():
        yield name, cases(room, seed, 2, built)


def main(rooms=200, with_faults=20):
    worst, caught, spent_s = defaultdict(list), defaultdict(list), defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(FIRST_SEED, FIRST_SEED + rooms):
            room = furnished_room(seed)
            good, start = cases(room, seed), time.process_time()
            stored = scenes.stored(Path(folder), room)
            assert stored.decay
            ready = time.process_time()
            matches = [compare(room=stored, **case) for case in good]
            spent_s["room"].append(ready - start)
            spent_s["response"].append((time.process_time() - ready) / len(good))
            for name in EXCESSES:
                worst[name] += [np.max(getattr(m, f"{name}_excess"), initial=0) for m in matches]
            pooled = Pool([m.early for m in matches], [m.late for m in matches]).worst(stored)
            for name, (excess, _) in zip(("object", "material", "decay"), pooled, strict=True):
                worst[f"pooled {name}"].append(excess)
            for at in range(0, len(matches), len(matches) // SCENES):
                scene = Pool([m.early for m in matches[at:][: len(matches) // SCENES]])
                worst["a scene's object"].append(scene.moved_object(stored)[0])
            for name, bad in planted(room, seed, good) if seed < FIRST_SEED + with_faults else ():
                pool = Pool()
                each = [bool([*faults(room=stored, pool=pool, **case)]) for case in bad[:18]]
                caught[name].append((np.mean(each), any(each) or any(pool.faults(stored))))
    print("CPU:", ", ".join(f"{np.median(s) * 1000:.0f} ms a {n}" for n, s in spent_s.items()))
    for name, values in worst.items():
        top = " ".join(f"{value:.2f}" for value in sorted(values)[-5:])
        print(f"{name}: the worst of {len(values):,} reach {top} of the limit")
    for name, shares in caught.items():
        responses, in_rooms = np.mean(shares, axis=0)
        print(f"{name}: {responses:.0%} of responses, {in_rooms:.0%} of {len(shares)} rooms")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
