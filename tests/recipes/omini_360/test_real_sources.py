"""A user's tree, written by hand around a real panorama and real sounds."""

import hashlib
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
from PIL import Image

import earmark
from earmark_manifests.tree import fingerprint
from earmark_recipes.omini_360.schema import layout
from earmark_recipes.omini_360.score.geometry import Pose
from earmark_recipes.omini_360.score.messages import PolicyInput, build_messages
from earmark_recipes.omini_360.score.views import render_view
from earmark_schemas.errors import EarmarkError, InputError
from tests.recipes.omini_360.making import build_here, few_clips, write_real_tree
from tests.support import codes, read_jsonl

FEW = {"train": 3, "validation": 1, "test": 1}


@pytest.fixture(scope="module")
def real(real_data, tmp_path_factory):
    """The tree, and a release of it that has just the 100 and 16 clips that it must."""
    folder = tmp_path_factory.mktemp("real")
    tree = write_real_tree(folder / "my data", real_data, FEW | {"train": 101, "validation": 16})
    before = fingerprint(tree)
    release = build_here(folder / "out", {"sources": tree})
    assert fingerprint(tree) == before
    return tree, release


@pytest.fixture(scope="module")
def small(real_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    tree = write_real_tree(folder / "tree", real_data, FEW)
    with few_clips():
        return tree, build_here(folder / "out", {"sources": tree})


@pytest.mark.slow
def test_sources_and_their_place_stay_out_of_the_release(real):
    tree, release = real
    assert not (release / "sources").exists()
    assert not any(str(tree) in file.read_text() for file in release.rglob("*.json*"))
    assert json.loads((release / "provenance.json").read_text())["license"] == "unknown"


def test_the_bark_is_rejected_with_its_reason(real):
    bark, clip = read_jsonl(real[1] / layout.REJECTIONS)
    assert (bark["dry_audio"], bark["reason"]) == ("sources/media/dog-train.wav", "too_short")
    assert (clip["clip_id"], clip["reason"]) == ("train-100", "no_pair")


def test_a_trajectory_that_misses_is_dropped_and_one_that_hits_is_taught(real):
    stored = json.loads((real[1] / layout.POLICY_AUDIT).read_text())
    assert [entry["episode_id"] for entry in stored["dropped_trajectories"]] == ["hos-validation"]
    rows = read_jsonl(real[1] / layout.POLICY_TABLES["train"])
    assert [row["answers"] for row in rows if row["supervision_kind"] == "source"] == [
        ["<answer>rotate(-100,0)</answer>"],
        ["<answer>submit(350,0)</answer>"],
    ]


def test_99_usable_training_clips_are_refused(real_data, tmp_path):
    tree = write_real_tree(tmp_path / "tree", real_data, FEW | {"train": 100, "validation": 16})
    with pytest.raises(InputError, match=r"labels.jsonl:100: .* 99 usable clips") as caught:
        build_here(tmp_path / "out", {"sources": tree})
    assert "dog-train.wav is rejected as too_short" in str(caught.value)
    assert not (tmp_path / "out" / "releases").exists()


def test_without_sources_their_checks_are_skipped_with_a_reason(small, low_minimum):
    report = earmark.audit(small[1])
    skipped = {c.code: c.skip_reason for c in report.checks.values() if c.status == "skipped"}
    assert report.ok
    assert skipped.keys() == {
        "bytes.source",
        "label.source",
        "signal.identity",
        "signal.front_back",
        "split.content",
    }
    assert all("--sources" in reason for reason in skipped.values())


def test_a_changed_source_is_found_and_not_exported(small, low_minimum, tmp_path):
    tree = Path(shutil.copytree(small[0], tmp_path / "moved"))
    assert earmark.audit(small[1], strict=True, sources=tree).ok
    shutil.copyfile(tree / "media/train.jpg", tree / "media/validation.jpg")
    assert codes(earmark.audit(small[1], sources=tree)) == {"bytes.source"}
    with pytest.raises(EarmarkError, match=r"bytes\.source"):
        earmark.export(small[1], tmp_path / "export", sources=tree)
    assert [path.name for path in tmp_path.iterdir()] == ["moved"]


def test_redistribution_copies_the_media_but_no_absolute_path(small, low_minimum, tmp_path):
    options = {"sources": small[0], "redistribute": True, "sources_license": "cc-by-nc-3.0"}
    release = build_here(tmp_path / "out", options | {"audio_heard_at": "initial_pose"})
    references = [row["reference"] for row in read_jsonl(release / layout.PUBLIC_TEST)]
    assert {"yaw": 30, "pitch": 0} in references
    name = "media/dog-train.wav"
    assert (release / "sources" / name).read_bytes() == (small[0] / name).read_bytes()
    assert not any(str(small[0]) in file.read_text() for file in release.rglob("*.json*"))
    assert (earmark.export(release, tmp_path / "export") / layout.POLICY_AUDIT).is_file()


def paths_in(value):
    if isinstance(value, dict):
        yield from filter(None, map(value.get, ("panorama", "audio_path", "dry_audio")))
    for inner in value.values() if isinstance(value, dict) else value:
        if isinstance(inner, dict | list):
            yield from paths_in(inner)


def test_exported_paths_open_from_any_folder(small, low_minimum, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    out = earmark.export(small[1], Path("export"), sources=small[0])
    monkeypatch.chdir(tmp_path.parent)
    paths = {Path(path) for file in out.rglob("*.jsonl") for path in paths_in(read_jsonl(file))}
    assert {path.suffix for path in paths} == {".jpg", ".wav"}
    assert all(path.is_absolute() and path.read_bytes() for path in paths)
    for file in out.glob("workspace/*/data/*audit.json"):
        for name, digest in json.loads(file.read_text())["sha256"].items():
            assert hashlib.sha256((file.parent / name).read_bytes()).hexdigest() == digest
    row = read_jsonl(out / layout.POLICY_TABLES["train"])[0]
    assert build_messages(PolicyInput.from_row(row), view_px=32)[-1]["role"] == "user"


def test_export_refuses_what_it_cannot_do_whole(small, low_minimum, tmp_path):
    tree, release = small
    with pytest.raises(InputError, match="--sources"):
        earmark.export(release, tmp_path / "export")
    with pytest.raises(InputError, match="only read"):
        earmark.export(release, tree / "export", sources=tree)
    assert not list(tmp_path.iterdir())
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="already exists"):
        earmark.export(release, tmp_path, sources=tree)


def test_views_match_the_real_cube_faces(real_data):
    def small_grey(image):
        return np.asarray(image.convert("L").resize((64, 64), Image.Resampling.BOX)).ravel()

    folder = real_data / "panorama"
    names = ("front", "right", "back", "left")
    faces = [small_grey(Image.open(folder / f"cube_{name}.jpg")) for name in names]
    views = [
        small_grey(render_view(folder / "equirectangular.jpg", Pose(yaw, 0), 256, 90))
        for yaw in (0, 90, 180, 270)
    ]
    errors = np.array(
        [[np.abs(view / 255 - face / 255).mean() for face in faces] for view in views]
    )
    assert errors.diagonal().max() < 0.01
    assert errors[~np.eye(4, dtype=bool)].min() > 0.03


def test_what_no_model_can_hear_or_see_is_said_not_to_apply(small, low_minimum):
    report = earmark.audit(small[1], strict=True, sources=small[0])
    for code in ("signal.noun", "signal.episode", "signal.picture"):
        assert "not with their audio and pictures" in report.not_applicable[code]
        assert code not in report.checks
    assert report["signal.front_back"].status == "passed"


def test_a_rolled_panorama_in_another_split_stops_the_build(real_data, low_minimum, tmp_path):
    tree = write_real_tree(tmp_path / "tree", real_data, FEW)
    with Image.open(tree / "media/train.jpg") as image:
        Image.fromarray(np.roll(image, 50, axis=1)).save(tree / "media/validation.jpg")
    with pytest.raises(EarmarkError, match=r"train.jpg: .* same picture as .*validation.jpg"):
        build_here(tmp_path / "out", {"sources": tree})


def test_a_silent_recording_may_be_redistributed(real_data, low_minimum, tmp_path):
    tree = write_real_tree(tmp_path / "tree", real_data, FEW)
    soundfile.write(tree / "media/dog-train.wav", np.zeros(8000), 8000)
    options = {"sources": tree, "redistribute": True, "sources_license": "cc-by-nc-3.0"}
    release = build_here(tmp_path / "out", options)
    assert read_jsonl(release / layout.REJECTIONS)[0]["reason"] == "silent"
