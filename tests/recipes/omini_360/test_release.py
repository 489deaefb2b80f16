import json
from collections import Counter, defaultdict
from itertools import combinations

import numpy as np
import pytest
import soundfile

from earmark_audit.contracts import load_contract
from earmark_builders.spine.configuration import resolve_config
from earmark_manifests.manifest import manifest_digest
from earmark_recipes.omini_360.build import panoramas
from earmark_recipes.omini_360.build.prepare import write_records
from earmark_recipes.omini_360.check.looking import Picture, Square
from earmark_recipes.omini_360.schema import layout
from earmark_recipes.omini_360.score.geometry import Pose
from earmark_schemas.errors import InputError
from tests.recipes.omini_360.making import RECIPE, TINY, build_here
from tests.support import read_jsonl


def test_the_full_preset_has_the_published_counts(full_scenes, tmp_path):
    write_records([scene for scene in full_scenes if scene.split == "test"], tmp_path)
    files = (layout.STATIC_PUBLIC, layout.SOUND_PUBLIC)
    rows = [row for name in files for row in read_jsonl(tmp_path / name.format(split="test"))]
    counts = Counter(f"episodes.test.{row.get('task') or row['task_type']}" for row in rows)
    assert counts == load_contract("published", RECIPE).counts
    assert len({row["id"] for row in rows}) == 7404


def test_only_one_thing_fits_an_instruction_or_a_submission(full_scenes):
    for scene in full_scenes:
        for first, second in combinations(scene.things, 2):
            assert scene.sounds or (first.shape, first.colour) != (second.shape, second.colour)
            assert not first.extent.accepts(Pose(second.yaw_deg, second.pitch_deg))
    extents = [thing.extent for scene in full_scenes for thing in scene.things]
    assert any(left < 180 < right for (left, right), _ in extents)
    assert any(left > right for (left, right), _ in extents)


@pytest.mark.parametrize(("pitch", "half_deg"), [(0, 9), (55, 9), (-55, 11)])
def test_the_auditor_names_every_drawing(tmp_path, pitch, half_deg):
    things = [
        panoramas.Thing(shape, colour, (180 + 51 * n) % 360, pitch, half_deg)
        for n, (shape, colour) in enumerate(
            zip(panoramas.SHAPES, [*panoramas.COLOURS] * 2, strict=False)
        )
    ]
    landscape = panoramas.Landscape.draw(np.random.default_rng(0))
    (tmp_path / "p.png").write_bytes(panoramas.paint(things, landscape))
    picture = Picture(tmp_path / "p.png")
    for thing in things:
        square = Square(thing.yaw_deg, pitch, half_deg)
        assert picture.recognise(square) == f"{thing.colour} {thing.shape}"
        assert picture.recognise(Square(thing.yaw_deg, 29, 9)) is None
        assert square.width_deg == pytest.approx(thing.extent.width, abs=1)


def test_no_shortcut_beats_chance_in_the_auxiliary_data(built):
    root, hits = built(RECIPE), defaultdict(list)
    for row in read_jsonl(root / layout.AUX_TABLES["train"]):
        samples, rate = soundfile.read(root / row["audio_path"])
        cuts = [
            samples[round(e["onset_s"] * rate) :][: round(e["duration_s"] * rate)] ** 2
            for e in row["events"]
        ]
        choices = {
            "index": 0,
            "side": np.argmax([cut[:, 1].sum() / cut.sum() for cut in cuts]),
            "level": np.argmax([cut.mean() for cut in cuts]),
            "energy": np.argmax([cut.sum() for cut in cuts]),
        } | {candidate["noun"]: n for n, candidate in enumerate(row["candidates"])}
        for rule, choice in choices.items():
            hits[rule, row["query"]].append(choice == row["target_index"])
    assert len(hits) == (4 + 6) * 4
    assert {np.mean(outcomes) for outcomes in hits.values()} == {0.5}


def test_every_config_of_the_card_loads(built, tmp_path):
    from datasets import get_dataset_config_names, load_dataset

    root = built(RECIPE)
    names = [name for name in get_dataset_config_names(str(root)) if "media" not in name]
    loaded = {name: load_dataset(str(root), name, cache_dir=str(tmp_path)) for name in names}
    assert sorted(loaded) == ["auxiliary", "episodes", "policy", "public"]
    assert loaded["policy"]["train"].to_list() == read_jsonl(root / layout.POLICY_TABLES["train"])
    assert loaded["episodes"]["test"].to_list() == read_jsonl(root / layout.EPISODES["test"])
    assert json.loads((root / "summary.json").read_text())["counts"]["aux.train.clips"] == 100


@pytest.mark.slow
def test_bytes_follow_the_seed_and_not_the_shards_or_folder(tiny, low_minimum, tmp_path):
    digest = manifest_digest(tiny)
    assert manifest_digest(build_here(tmp_path / "a b", TINY, shard_size=7)) == digest
    other = build_here(tmp_path / "other", TINY, seed=1)
    assert read_jsonl(other / layout.PUBLIC_TEST) != read_jsonl(tiny / layout.PUBLIC_TEST)


def test_a_procedural_release_is_a_source_tree_that_gives_the_same_rows(tiny, sources, tmp_path):
    again = build_here(tmp_path / "out", {"sources": sources, "redistribute": True})
    for path in (layout.POLICY_AUDIT, layout.AUX_AUDIT.format(split="train"), layout.ASSETS):
        assert (again / path).read_bytes() == (tiny / path).read_bytes()


def test_a_procedural_tree_with_too_few_clips_is_refused_at_once():
    with pytest.raises(InputError, match=r"train\.clips must be at least 100"):
        resolve_config({"omini-360.train.clips": 99})
