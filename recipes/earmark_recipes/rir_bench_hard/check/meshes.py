"""Ties each response of the category `mesh` to its stored room."""

import math
from collections import defaultdict

import numpy as np

from earmark_audit.checker import check
from earmark_audit.checks import check_disjoint, check_orphans
from earmark_audit.contents import Snapshot
from earmark_manifests.hashing import digest_of
from earmark_manifests.progress import track
from earmark_manifests.wav import FULL_SCALE
from earmark_recipes.rir_bench_hard.check.tables import METADATA, geometry_of
from earmark_recipes.rir_bench_hard.schema import ROOM, Row
from earmark_schemas.rooms import MATERIALS_FILE, MESH_FILE, SEMANTICS_FILE


def _no_meshes(snapshot: Snapshot) -> str | None:
    has_rows = snapshot.built and any(row.category == "mesh" for row in snapshot.rows(METADATA))
    has_files = snapshot.built and snapshot.under("rooms/")
    return None if has_rows or has_files else "no room is a mesh"


@check(
    *("schema.asset", "label.material", "label.sight", "signal.distance", "signal.room"),
    needs=METADATA.fields("room_id", "category"),
    unless=_no_meshes,
)
def check_meshes(snapshot: Snapshot) -> None:
    """Its two ends see each other, and its direct sound, reflections and decay are the mesh's."""
    from earmark_audit.mesh.pool import Pool, uncertain_note
    from earmark_audit.mesh.responses import faults
    from earmark_audit.mesh.room import read_room

    report, by_room, shapes = snapshot.report, defaultdict[str, list[Row]](list), []
    for row in snapshot.rows(METADATA):
        if row.category == "mesh":
            by_room[row.room_id].append(row)
    uncertain, names = 0, (MESH_FILE, MATERIALS_FILE, SEMANTICS_FILE)
    due = {f"{ROOM.format(id=room_id)}/{name}" for room_id in by_room for name in names}
    check_orphans(snapshot, snapshot.under("rooms/"), due)
    for room_id, rows in track(by_room.items(), "Tracing", len(by_room)):
        folder, pool = ROOM.format(id=room_id), Pool()
        if not (room := read_room(snapshot, folder, room_id)):
            snapshot.unread.append(folder)
            continue
        corners = np.unique(room.surfaces.triangles.corners.reshape(-1, 3), axis=0)
        shapes += [(digest_of(corners.tolist()), row.split, row.id) for row in rows[:1]]
        for row in rows:
            ends = geometry_of(row)
            is_so = room.up == 2 and math.dist(ends.size_m, room.semantics.size_m) < 1e-5
            report["schema.asset"].expect(is_so, row.path, f"has another size than {folder}")
            if audio := snapshot.audio(row.path, 1, row.sample_rate_hz):
                heard = audio.samples.T, audio.rate_hz, room, ends.source_m, ends.receiver_m
                found = dict(faults(*heard, gain=None, step=1 / FULL_SCALE, pool=pool))
                for code in ("label.sight", "signal.distance", "signal.room"):
                    report[code].expect(code not in found, row.path, found.get(code, ""))
        for code, message in pool.faults(room):
            report[code].expect(False, folder, message)
        uncertain += pool.has_uncertain_band
    if uncertain:
        report.notes.append(uncertain_note(uncertain))
    check_disjoint(report["split.room"], METADATA.path, "mesh", shapes)
