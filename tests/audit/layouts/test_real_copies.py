"""Each layout, written from real recordings, gives back what the originals say."""

import pyarrow.parquet as pq
import pytest

from earmark_audit.layouts import LAYOUTS, read_dataset
from earmark_manifests.tree import fingerprint
from tests.audit.layouts import writers


def stored_bytes(root, source):
    if source.cell:
        column, group, row = source.cell
        return (
            pq.ParquetFile(root / source.path).read_row_group(group)[column][row]["bytes"].as_py()
        )
    start, size = source.byte_range
    return (root / source.path).read_bytes()[start : start + size]


def test_every_layout_has_a_writer():
    assert set(writers.WRITERS) == set(LAYOUTS)


@pytest.mark.parametrize(("layout", "originals"), writers.COPIES)
def test_a_copy_is_understood_with_no_option(layout, originals, real_data, tmp_path):
    items = originals(real_data)
    if layout in ("common-voice", "vctk"):  # encoding takes time
        items = items[::5]
    expected = writers.WRITERS[layout](tmp_path, items)
    before = fingerprint(tmp_path)
    dataset = read_dataset(tmp_path)
    assert dataset.layout == layout
    assert writers.said(dataset.clips) == writers.said(expected)
    assert (dataset.problems, dataset.unchecked, dataset.unlisted) == ([], [], [])
    assert len(dataset.sources) == len(expected)
    assert fingerprint(tmp_path) == before
    files = {item.file.name: item for item in items}
    for clip in dataset.clips:
        if clip.source.member:
            original = files[clip.source.member].file
            assert stored_bytes(tmp_path, clip.source) == original.read_bytes()
        if layout in ("nemo", "lhotse"):
            original = files[clip.source.path.split("/")[-1]]
            assert (clip.duration_s, clip.end_s) == (original.info.duration, None)


@pytest.mark.parametrize("below", ["", "test-other", "test-other/367", "test-other/367/130732"])
def test_librispeech_is_read_from_any_of_its_folders(real_data, below):
    dataset = read_dataset(real_data / "librispeech" / below)
    truth = {item.id: (item.text, item.speaker) for item in writers.speech(real_data)}
    assert dataset.splits == ["test-other"]
    assert len(dataset.clips) == len(list((real_data / "librispeech" / below).rglob("*.flac")))
    assert all(truth[clip.id] == (clip.text, clip.speaker) for clip in dataset.clips)


def test_esc10_as_it_is_shipped(real_data):
    dataset = read_dataset(real_data / "esc10", keys=["src_file"])
    assert dataset.columns == {"audio": "file_name", "label": "category", "split": "fold"}
    assert dataset.splits == ["1", "2", "4", "5"]
    assert all(clip.keys == {"src_file": clip.id.split("-")[1]} for clip in dataset.clips)


@pytest.mark.parametrize(
    ("case", "count"), [("common-voice", 9), ("digits-in-gold", 9), ("empty-clip", 11)]
)
def test_the_reported_corpora(real_data, case, count):
    dataset = read_dataset(real_data.parent / f"cases/corpus-{case}/corpus")
    assert (len(dataset.clips), dataset.problems) == (count, [])
    assert all(clip.text and clip.speaker for clip in dataset.clips)
