"""The category `mesh`, in one small release that also has measured responses."""

import json
import shutil
from collections import Counter

import numpy as np
import pytest
import soundfile

from benchmarks.faults.rir_bench_hard import Tables, plant
from earmark_builders.rooms.furnished import furnished_room
from earmark_builders.rooms.stored import mesh_text
from earmark_recipes.rir_bench_hard.build.meshes import plan_meshes
from earmark_recipes.rir_bench_hard.check import clips, responses
from tests.recipes.rir_bench_hard.test_noise_floor import response
from tests.recipes.rir_bench_hard.test_recipe import settings_for
from tests.support import codes_after_sealing, edit_json


@pytest.fixture(scope="module")
def furnished(built, builds_folder):
    if not (folder := builds_folder / "rir-recordings").exists():
        folder.mkdir()
        soundfile.write(folder / "near.wav", response(0.5, 80, 2), 16000)
        soundfile.write(folder / "near_again.wav", response(0.5, 80, 2) // 2, 16000)  # only a note
        soundfile.write(folder / "fast.wav", response(0.5, 80, 2, seed=1), 32000)
    keys = {"rir-bench-hard.rooms": "furnished", "rir-bench-hard.measured": folder}
    return built("rir-bench-hard", keys)


def test_further_rows_get_clips_and_change_no_other(furnished, built):
    tables, plain = Tables(furnished), Tables(built("rir-bench-hard"))
    assert plain.rows.items() <= tables.rows.items()
    assert plain.labels.items() <= tables.labels.items()  # an id is a digest of the clip
    assert tables.rows.keys() - tables.labels.keys() == {"measured_fast"}
    meshes = [row for row in tables.rows.values() if row.category == "mesh"]
    assert Counter(row.split for row in meshes) == {"train": 2, "validation": 1, "test": 1}
    assert len({row.room_id for row in meshes}) == 4


def room_file(root, name):
    return root / "rooms" / Tables(root).rows["mesh_0000"].room_id / name


def moved(**columns):
    def change(row, samples):
        return {name: move(getattr(row, name)) for name, move in columns.items()} | {
            "audio": samples
        }

    return lambda root: plant("mesh_0000", change, root)


def faint_room(root):
    def change(row, samples):
        tail = np.abs(samples).argmax() + 24
        samples[tail:] = samples[tail:] / 5
        return {"audio": samples}

    plant("mesh_0000", change, root)


def echo(root):
    """It comes with a faint path of the mesh, which must not be given the credit for it."""

    def change(row, samples):
        at = np.abs(samples).argmax()
        samples[at + 500 : at + 504] = 0.9 * samples[at - 2 : at + 2]
        return {"audio": samples}

    plant("mesh_0000", change, root)


def softer_material(root):
    def change(record):
        next(iter(record["materials"].values()))["absorption"][0] += 0.001

    edit_json(room_file(root, "materials.json"), change)


DAMAGES = {
    "source in the floor": ("label.sight", moved(source_z_m=lambda z: -z)),
    "another distance": ("signal.distance", moved(source_z_m=lambda z: z + 0.4)),
    "faint reflections": ("signal.room", faint_room),
    "a lone echo": ("signal.room", echo),
    "another size": ("schema.asset", moved(room_x_m=lambda x: x + 0.1)),
    "another material": ("label.material", softer_material),
}


@pytest.mark.parametrize("name", DAMAGES)
def test_damage_is_found(furnished, tmp_path, monkeypatch, name):
    monkeypatch.setattr(responses, "_measure", lambda _: None)  # for speed
    monkeypatch.setattr(clips, "track", lambda *_: ())
    code, damage = DAMAGES[name]
    damage(release := shutil.copytree(furnished, tmp_path / "release"))
    assert codes_after_sealing(release) - {"signal.duplicate"} == {code}


def test_one_mesh_under_two_names_stays_in_one_split(tmp_path):
    room = furnished_room(1)
    lines = [json.dumps([m.name, *m.absorption])[1:-1] for m in room.mesh.materials]
    header = "material,125,250,500,1000,2000,4000,8000"
    (tmp_path / "absorption.csv").write_text("\n".join([header, *lines]))
    (tmp_path / "room.yaml").write_text("up: z")
    for name in ("a.obj", "b.obj"):
        (tmp_path / name).write_text(f"# {name}\n{mesh_text(room, '+Z')}")
    (tmp_path / "c.stl").touch()
    tasks = list(plan_meshes(settings_for(options={"rooms": tmp_path}), left_out := Counter()))
    assert [task.origin.is_first for task in tasks] == [True, False, True, False]
    assert ({task.split for task in tasks}, left_out) == ({"test"}, {"left_out.rooms": 1})
