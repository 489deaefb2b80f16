import importlib.util
import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

from tests.recipes.dish_bench.score.fabricated import build, gold_answers, query
from tests.support import ROOT, edit_jsonl

SAMPLES = np.arange(64000, dtype=np.int16).reshape(16000, 4)


def load(root):
    spec = importlib.util.spec_from_file_location("dish_reader", root / "load_sample.py")
    reader = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(reader)
    return reader


@pytest.fixture
def root(small, tmp_path):
    root = shutil.copytree(small, tmp_path / "release")
    shutil.copy(ROOT / "recipes/earmark_recipes/dish_bench/build/load_sample.py", root)
    (root / "public/audio/test").mkdir(parents=True)
    soundfile.write(root / "public/audio/test/s0_R01.wav", SAMPLES, 16000)
    return root


def test_every_question_of_both_parts_is_found(root):
    reader = load(root)
    for name, gold in gold_answers(root).items():
        assert reader.get_model_input(str(root), name)["prompt"] == f"Answer {name}"
        assert reader.get_gold(root, name) == gold
    with pytest.raises(KeyError, match="'q0' is no sample_id"):
        reader.get_gold(root, "q0")


def test_other_splits_are_found(tmp_path, root):
    other = build(tmp_path / "other", [query("RANGE", 5)], "train")
    assert load(root).get_gold(other, "q0_R01") == 5


def test_model_input_needs_no_private_file_and_passes_on_no_stray_field(root):
    shutil.rmtree(root / "private")
    edit_jsonl(root / "public/test/inputs.jsonl", lambda rows: rows[0].update(answer=1))
    item = load(root).get_model_input(root, "q0_R01")
    assert item["query"] == {"source_count": 1}
    assert not {"answer", "target_group_id", "query_group_id"} & set(item)


def test_audio_is_the_half_open_window(root):
    reader = load(root)
    slot = reader.get_model_input(root, "q0_R01")["audio"][0]
    samples, rate_hz = reader.read_audio(slot | {"time_window_samples": [100, 101]})
    assert rate_hz == 16000
    np.testing.assert_array_equal(samples * 32768, SAMPLES[100:101])
    with pytest.raises(ValueError, match="is not within its 16000 samples"):
        reader.read_audio(slot | {"time_window_samples": [0, 16001]})


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"version https://git-lfs.github.com", "git lfs pull"), (b"RIFF", "not readable audio")],
)
def test_unreadable_audio_is_named(root, content, message):
    (root / "public/audio/test/s0_R01.wav").write_bytes(content)
    reader = load(root)
    with pytest.raises(ValueError, match=message):
        reader.read_audio(reader.get_model_input(root, "q0_R01")["audio"][0])


@pytest.mark.parametrize("path", ["../x.wav", "/x.wav", "a/../../x.wav", "C:x.wav", "..\\x.wav", 7])
def test_paths_stay_inside_the_release(root, path):
    edit_jsonl(
        root / "public/test/inputs.jsonl", lambda rows: rows[0]["audio"][0].update(path=path)
    )
    with pytest.raises(ValueError, match="leaves the release"):
        load(root).get_model_input(root, "q0_R01")


def test_a_hub_cache_of_links_works(root, tmp_path):
    snapshot = tmp_path / "snapshot"
    shutil.copytree(root, snapshot, copy_function=lambda old, new: Path(new).symlink_to(old))
    reader = load(snapshot)
    slot = reader.get_model_input(snapshot, "q0_R01")["audio"][0]
    assert reader.read_audio(slot)[0].shape == (16000, 4)


def test_a_table_is_scanned_once_and_again_when_it_changes(root):
    reader = load(root)
    for name in gold_answers(root):
        reader.get_gold(root, name)
    assert reader._offsets.cache_info().misses == 4  # inputs and gold, of both parts
    changed = {"answer": [[1, 2]], "sample_id": "q0_R01"}
    (root / "private/test/gold.jsonl").write_text("\r\n" + json.dumps(changed) + "\r\n")
    assert reader.get_gold(root, "q0_R01") == [[1, 2]]


def test_loading_leaves_nothing_in_the_release(root, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    monkeypatch.setattr(sys, "pycache_prefix", None)
    before = sorted(root.rglob("*"))
    load(root).get_model_input(root, "q0_R01")
    assert sorted(root.rglob("*")) == before
