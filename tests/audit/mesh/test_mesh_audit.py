import json
import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

from earmark_audit.mesh import paths
from earmark_audit.mesh.decay import Late
from earmark_audit.mesh.plan import draw_room
from earmark_audit.mesh.pool import Pool
from earmark_audit.mesh.responses import faults
from earmark_builders.acoustics.mesh import Material, MeshRoom
from earmark_builders.rooms.furnished import furnished_room
from earmark_builders.rooms.stored import write_room
from earmark_builders.rooms.survey import room_of
from tests.audit.mesh import scenes

ROOM = furnished_room(0)


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    return scenes.stored(tmp_path_factory.mktemp("room"), ROOM)


@pytest.fixture(scope="module")
def good():
    return scenes.scene(ROOM, 1) + scenes.scene(ROOM, 2)


@pytest.fixture(scope="module")
def box(tmp_path_factory):
    room = room_of(MeshRoom.box((6, 5, 4), Material("even", (0.1,), (1.0,)))).at_origin()
    root = tmp_path_factory.mktemp("box")
    found = scenes.stored(root, room)
    assert not codes_of(scenes.read(root)[1])
    return found


def codes(room, case, **changes):
    return [code for code, _ in faults(room=room, **case | changes)]


def codes_of(report):
    return [finding.code for check in report.checks.values() for finding in check.findings]


def pooled(room, cases):
    pool = Pool()
    each = [text for case in cases for _, text in faults(room=room, pool=pool, **case)]
    return each, [text for _, text in pool.faults(room)]


def test_good_responses_pass(stored, good):
    assert pooled(stored, good) == ([], [])


@pytest.mark.parametrize("rate_hz", [8000, 22050, 48000])
def test_one_channel_of_unknown_gain_in_whole_numbers(stored, rate_hz):
    (case,) = scenes.scene(ROOM, 3, 1, 1, rate_hz, ambisonic=False)
    pcm = (case["response"] * 20_000).round()
    assert codes(stored, case, response=pcm, gain=None, step=1) == []
    late = np.roll(pcm, rate_hz // 4000)
    assert codes(stored, case, response=late, gain=None, step=1) == ["signal.distance"]


def test_faults_of_the_direct_path(stored, good):
    case, response = good[0], good[0]["response"]
    away = np.subtract(case["source_m"], case["receiver_m"])
    moved = case["source_m"] + 0.02 * away / np.linalg.norm(away)
    assert codes(stored, case, source_m=moved) == ["signal.distance"]
    assert codes(stored, case, response=response * 1.1) == ["signal.distance"]
    assert codes(stored, case, response=response * 0)[0] == "signal.distance"
    for gains in ([1, -1, 1, 1], [1, 1, -1, 1], [1, *[math.sqrt(3)] * 3]):
        assert codes(stored, case, response=response * np.c_[gains]) == ["signal.direction"]
    turned = np.add(case["front"], np.cross((0, 0.035, 0), case["front"]))  # by 2°
    assert codes(stored, case, front=turned) == ["signal.direction"]


def test_places_that_cannot_be(stored, good):
    shelf = next(item for item in stored.semantics.objects if item.label == "shelf")
    for place in (np.add(shelf.min_m, shelf.max_m) / 2, (-1, 1, 1), good[0]["receiver_m"]):
        assert codes(stored, good[0], source_m=place) == ["label.sight"]
    corners = np.array(stored.semantics.outline_m)
    ends = [(x, 2.5, z) for x, z in corners + (corners.mean(axis=0) - corners) * 0.05]
    a, b = next((a, b) for a in ends for b in ends if not stored.in_sight(a, b))
    assert not ROOM.in_sight(ROOM.from_y_up(a), ROOM.from_y_up(b))
    assert codes(stored, good[0], source_m=a, receiver_m=b) == ["label.sight"]


def test_another_room_with_the_same_direct_paths(stored):
    """Three responses together show it. Scattered sound may hide it in any one of them."""
    wider = scenes.widened(ROOM, 0.3)
    found = [pooled(stored, scenes.scene(ROOM, seed, 1, 3, built=wider)) for seed in (1, 2, 3)]
    assert all("are not as the mesh gives them" in together[0] for _, together in found)
    assert any("other first reflections" in text for each, _ in found for text in each)


@pytest.mark.parametrize(("lag", "share"), [(25, 1.5), (250, 0.9), (900, 0.5), (4000, 0.1)])
def test_an_echo_that_the_mesh_lacks(stored, good, lag, share):
    case = min(good, key=lambda case: math.dist(case["source_m"], case["receiver_m"]))
    response, at = case["response"].copy(), int(abs(case["response"][0]).argmax())
    response[:, at + lag] += share * response[:, at] * (1, -1, -1, -1)
    found = pooled(stored, [case | {"response": response}])[0]
    assert any(f"strong arrival over {(at + lag) * 343 / 16000:.2f} m" in text for text in found)


def test_a_changed_material(stored):
    floor = next(item.materials[0] for item in ROOM.objects if item.label == "floor")
    name = "concrete_floor" if "carpet" in floor else "carpet_hairy"
    built = scenes.with_material(ROOM, "floor", name)
    cases = [case for seed in (1, 2, 3) for case in scenes.scene(ROOM, seed, built=built)]
    assert any(f"from {floor} are not as that material" in t for t in pooled(stored, cases)[1])


def test_a_decay_is_judged_only_in_the_bands_where_enough_rays_carry_it():
    def pool(clumping_db):
        late = Late(None, None, None, np.array([-9.0, -8, 0]), np.array(clumping_db))
        return Pool(late=[late] * 16)

    sure, unsure = pool([26, 26, 26]), pool([28, 26, 26])
    assert (sure.has_uncertain_band, unsure.has_uncertain_band) == (False, True)
    assert "fall by 29 dB" in max(sure._decays())[1]
    excess, text = max(unsure._decays())
    assert excess > 1
    assert "fall by 28 dB" in text


def test_a_wrong_tail(stored, good):
    assert "reverberates +" in pooled(stored, [scenes.stretched(good[0], ROOM, 2)])[0][0]
    assert (
        "responses fall by" in pooled(stored, [scenes.stretched(c, ROOM, 1.3) for c in good])[1][0]
    )
    response = good[0]["response"]
    assert codes(stored, good[0], response=response * (np.arange(response.shape[1]) < 2000)) == [
        "signal.room"
    ]
    assert codes(stored, good[0], response=response[:, :1500]) == ["signal.room"]


def test_a_diffuse_room_decays_as_eyring_says(box):
    times_s = np.array([0.1, 0.6])
    energy = box.decay.expected(np.array([2.0, 2, 2]), np.array([4.0, 1, 3]), times_s)
    t60_s = 0.161 * 120 / (-148 * math.log(0.9))
    due = 4 * math.pi * 343 / 120 * 1e-6 ** (times_s / t60_s)
    assert abs(10 * np.log10(energy / due)).max() < 1.5


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 1000))
def test_a_box_has_allen_and_berkley_s_first_images(box, seed):
    size = np.array(box.semantics.size_m)
    source, receiver = np.random.default_rng(seed).uniform(0.3, size - 0.3, (2, 3))
    found = paths.find_paths(box.surfaces, source, receiver, 30, paths.QUICK)
    due = [
        np.where(np.arange(3) == k, 2 * end * size - source, source)
        for k in range(3)
        for end in (0, 1)
    ]
    first = found.images[found.sure_face >= 0] + receiver
    assert sorted(first.round(6).tolist()) == sorted(np.round(due, 6).tolist())


def test_air_and_clearance_agree_with_the_builder(stored):
    for point in np.random.default_rng(0).uniform(0, ROOM.size_m, (40, 3)):
        assert stored.in_air(ROOM.to_y_up(point)) == ROOM.in_air(point)
        assert stored.clearance_m(ROOM.to_y_up(point)) == pytest.approx(
            ROOM.clearance_m(point), abs=1e-5
        )


def in_json(change):
    def edit(text):
        record = json.loads(text)
        change(record)
        return json.dumps(record)

    return edit


def first_material(record):
    return next(iter(record["materials"].values()))


@pytest.mark.parametrize(
    ("name", "edit", "message"),
    [
        ("semantics.json", in_json(lambda r: r["objects"][-1].update(min_m=[0, 0, 0])), "its box"),
        ("semantics.json", in_json(lambda r: r["objects"][-1].update(label="piano")), "labelled"),
        ("semantics.json", in_json(lambda r: r["objects"][0].update(materials=["a"])), "other mat"),
        ("semantics.json", in_json(lambda r: r["objects"].pop()), "which semantics.json lacks"),
        ("semantics.json", in_json(lambda r: r.update(volume_m3=1.2 * r["volume_m3"])), "of air"),
        ("semantics.json", in_json(lambda r: r.update(floor_m=0.3)), "no floor at"),
        ("semantics.json", in_json(lambda r: r.update(size_m=[5, 3, 5])), "does not span"),
        ("semantics.json", in_json(lambda r: r.update(shape="joined")), "shape is not"),
        ("semantics.json", in_json(lambda r: r.update(room_id="b")), "does not name a"),
        ("semantics.json", in_json(lambda r: r["outline_m"][0].__setitem__(0, 1)), "outline"),
        ("materials.json", in_json(lambda r: first_material(r)["scattering"].pop()), "octaves"),
        (
            "materials.json",
            in_json(lambda r: first_material(r).update(absorption=[0.5] * 7)),
            "that its name stands for",
        ),
        ("mesh.obj", lambda text: "mtllib other.mtl\n" + text, "line 1: is not a vertex"),
        ("mesh.obj", lambda text: "v nan 0 0\n" + text, "line 1: is not a vertex"),
        ("mesh.obj", lambda text: text + "f 1 2 99999\n", "is not a vertex"),
        ("mesh.obj", lambda text: text[: text.index("\nf ")], "has no triangle"),
    ],
)
def test_files_that_disagree(tmp_path, name, edit, message):
    write_room(tmp_path / "room", ROOM, "a")
    file = tmp_path / "room" / name
    file.write_text(edit(file.read_text()))
    report = scenes.read(tmp_path)[1]
    (finding,) = [finding for check in report.checks.values() for finding in check.findings]
    assert message in finding.message
    assert finding.code == ("label.material" if "stands for" in message else "schema.asset")


def test_an_open_mesh(tmp_path):
    room = scenes.without(ROOM, "ceiling")
    labels = {name: label for name, label in ROOM.labels.items() if label != "ceiling"}
    assert next(iter(ROOM.labels)) == "ceiling"
    write_room(tmp_path / "room", replace(room, labels=labels, object_of=room.object_of - 1), "a")
    found, report = scenes.read(tmp_path)
    assert found is None
    assert "of rays escape" in report["schema.asset"].findings[0].message


def test_the_plan_shows_each_piece_where_it_stands(stored):
    axes = Figure().add_subplot()
    outline = draw_room(axes, stored.semantics)
    assert len(outline.get_xy()) == 7
    drawn = {patch.get_gid(): patch.get_xy() for patch in axes.patches[1:]}
    assert drawn == {item.name: item.min_m[::2] for item in stored.semantics.furniture}
