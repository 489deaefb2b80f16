"""Which rooms a config gets, the user's meshes, and what the audit holds a mesh's scenes to."""

from dataclasses import replace

import numpy as np
import pytest

import earmark
from earmark_audit.auditor import read_provenance
from earmark_audit.contents import Snapshot
from earmark_builders.spine.configuration import resolve_config
from earmark_manifests.tree import list_files
from earmark_recipes.dish_bench.build.plan import plan_from
from earmark_recipes.dish_bench.check import answers, casting
from earmark_recipes.dish_bench.check.rooms import read_room
from earmark_recipes.dish_bench.check.world import check_scenes
from earmark_recipes.dish_bench.schema import Settings, rows
from earmark_schemas.acoustics import AcousticsOptions
from earmark_schemas.errors import InputError
from earmark_schemas.findings import Report
from tests.recipes.dish_bench.cases import BASE, NAME, settings, silent_pool, world_of
from tests.recipes.dish_bench.test_mixes import audit, errors
from tests.support import edit_json, edit_jsonl, read_jsonl

SIDES = ("1 3 4 2", "5 6 8 7", "1 2 6 5", "3 7 8 4", "1 5 7 3", "2 4 8 6")


def write_box(file, size_m=(7, 6, 3), absorption=0.3):
    corners = (" ".join(map(str, np.multiply(bits, size_m))) for bits in np.ndindex(2, 2, 2))
    lines = [*(f"v {corner}" for corner in corners), "usemtl plain", *(f"f {s}" for s in SIDES)]
    file.write_text("\n".join(lines))
    bands = "material,125,250,500,1000,2000,4000,8000"
    file.with_suffix(".csv").write_text(f"{bands}\nplain{f',{absorption}' * 7}\n")
    file.with_suffix(".yaml").write_text("up: z\n")


@pytest.mark.parametrize(
    ("keys", "rooms"),
    [
        ({}, "furnished"),
        ({"dish-bench.parent": "old"}, "shoebox"),
        ({"acoustics.engine": "pyroomacoustics"}, "shoebox"),
        ({"dish-bench.parent": "old", "dish-bench.rooms": "Furnished"}, "furnished"),
    ],
)
def test_the_default_rooms(keys, rooms):
    assert resolve_config(keys).select(Settings).room_source == rooms


def test_the_reference_engine_takes_no_mesh():
    acoustics = AcousticsOptions(engine="pyroomacoustics")
    chosen = settings(rooms="furnished", scenes=5).model_copy(update={"acoustics": acoustics})
    with pytest.raises(InputError, match="takes only shoeboxes"):
        plan_from(chosen, silent_pool(40))


def test_the_users_meshes_go_to_one_split_each_and_a_copy_to_none(tmp_path):
    write_box(tmp_path / "a.obj")
    write_box(tmp_path / "copy.obj")
    chosen, pool = settings(rooms=str(tmp_path), scenes=10, train_scenes=5), silent_pool(90, 8)
    with pytest.raises(InputError, match="has 1 different rooms, and each of the 2 splits"):
        plan_from(chosen, pool)
    write_box(tmp_path / "b.obj", (8, 5, 3))
    plan = plan_from(chosen, pool)
    assert (
        len({(task.split, task.scene.room_id) for task in plan.items}) == plan.counts["rooms"] == 2
    )
    assert plan.build["rooms.left_out"] == 1


@pytest.mark.parametrize(
    ("box", "words"),
    [(((2, 2, 2.4), 0.3), "the room cell has no space"), (((20, 15, 9), 0.02), "reverberates for")],
)
def test_a_room_that_cannot_serve_is_refused(tmp_path, box, words):
    write_box(tmp_path / "cell.obj", *box)
    with pytest.raises(InputError, match=words):
        plan_from(settings(rooms=str(tmp_path), scenes=5), silent_pool(40))


@pytest.mark.slow
def test_a_church_in_loud_recorded_noise(built, real_data):
    keys = {
        "dish-bench.scenes": 5,
        "dish-bench.rooms": str(real_data / "mesh/ctk-church"),
        "dish-bench.noise": str(real_data / "sounds"),
        "dish-bench.snr_db": [-5, 0],
    }
    root = built(NAME, BASE | keys)
    report = earmark.audit(root, strict=True)
    assert report.ok
    responses = report["label.sight"].examined
    assert report["signal.room"].examined == responses + keys["dish-bench.scenes"] > 15
    for row in read_jsonl(root / "private/test/conditions.jsonl"):
        assert 0.8 < row["t60_s"] < 2
        assert -5.1 < row["snr_db"] < 0.1
    assert read_provenance(root).license == "unknown"


def test_the_prompt_lists_the_furniture(built):
    root = built(NAME, BASE)
    prompt = read_jsonl(root / "public/test/prompts.jsonl")[0]["prompt"]
    for item in stored_room(root).semantics.furniture:
        assert "{} ({:.1f}, {:.1f}, {:.1f}) to".format(item.label, *item.min_m) in prompt


def stored_room(root):
    report = Report(root)
    report.declare(["schema.asset", "label.material"])
    return read_room(Snapshot(report, dict.fromkeys(list_files(root))), "test_room_0001")


def test_a_talker_inside_a_shelf(copy_of):
    root = copy_of(NAME, BASE)
    shelf = next(item for item in stored_room(root).semantics.objects if item.label == "shelf")
    inside = (np.add(shelf.min_m, shelf.max_m) / 2).tolist()
    edit_jsonl(
        root / "private/test/sources.jsonl", lambda r: r[0]["humans"][0].update(position_m=inside)
    )
    assert {f.code for f in errors(audit(root))} == {"label.sight"}


def test_an_empty_region_beyond_the_walls(built):
    world = replace(world_of(["a"], positions=[(3, 1.5, 3)]), room=stored_room(built(NAME, BASE)))
    region = rows.Region(min_m=(-1.2, 1, 2), max_m=(0, 2, 3))
    assert "plainly empty" in answers._by_region(world, region, 0.2).fault


def test_what_the_drawn_scenes_promise_together(copy_of):
    root = copy_of(NAME, BASE)
    played = [
        entry for s in read_jsonl(root / "public/test/scenes.jsonl") for entry in s["playback"]
    ]

    def damage(rows):
        first, second = next(row["humans"] for row in rows if len(row["humans"]) == 2)
        second["person"] = first["person"]
        rows[0]["humans"][0]["utterances"][0]["text"] = played[-1]["text"]

    edit_jsonl(root / "private/test/sources.jsonl", damage)
    edit_json(root / "provenance.json", lambda p: p["config"][NAME].update(rooms="shoebox"))
    report = audit(root, [check_scenes, casting.check_casting])
    assert (report["label.scene"].faults, report["leak.answer"].faults) == (15 + 1, 1)
