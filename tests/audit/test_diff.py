import json
import shutil

import numpy as np
import pyarrow
import pyarrow.parquet
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import earmark
from earmark_audit.diff import compare_tables
from tests.support import run

ROWS = [{"scene_id": "s", "item_id": f"i{n}", "label": {"t60_s": n / 2}} for n in range(4)]


@pytest.fixture
def sides(tmp_path):
    for side in ("old", "new"):
        (tmp_path / side).mkdir()
        (tmp_path / side / "same.txt").write_text("same")
    return tmp_path / "old", tmp_path / "new"


def write_rows(file, rows, **options):
    if file.suffix == ".parquet":
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), file, **options)
    else:
        file.write_text("".join(json.dumps(row) + "\n" for row in rows))


def only_change(sides):
    [change] = earmark.diff(*sides).files
    return change


def test_the_command_lists_files_and_exits_as_diff_does(sides):
    old, new = sides
    assert run("earmark", "diff", old, new).stdout == "files: 1 unchanged\n"
    (old / "gone").touch()
    (new / "fresh").touch()
    done = run("earmark", "diff", old, new, "--json")
    listed = [(file["path"], file["status"]) for file in json.loads(done.stdout)["files"]]
    assert (done.returncode, listed) == (1, [("fresh", "added"), ("gone", "removed")])
    assert run("earmark", "diff", old, new / "nowhere").returncode == 2


@pytest.mark.parametrize("name", ["rows.jsonl", "rows.parquet"])
def test_rows_are_matched_by_the_column_that_names_them(sides, name):
    write_rows(sides[0] / name, ROWS[:3])
    write_rows(sides[1] / name, [ROWS[3], ROWS[2] | {"label": {"t60_s": 9.5}}, ROWS[1]])
    rows = only_change(sides).rows
    assert (rows.id_column, rows.added, rows.removed) == ("item_id", ["i3"], ["i0"])
    assert rows.changed == {"i2": {"label.t60_s": ("1.0", "9.5")}}
    assert "i2: label.t60_s 1.0 -> 9.5" in earmark.diff(*sides).as_text()


def test_equal_rows_are_told_from_equal_bytes(sides):
    write_rows(sides[0] / "t.parquet", ROWS, compression="zstd")
    write_rows(sides[1] / "t.parquet", ROWS, compression="none")
    assert only_change(sides).detail == "equal rows, other bytes"
    write_rows(sides[1] / "t.parquet", ROWS[::-1])
    assert only_change(sides).detail == "equal rows, in another order"


def test_a_table_that_a_spreadsheet_saved_again_has_equal_rows(sides):
    (sides[0] / "t.csv").write_bytes(b"id,text\na,one\n")
    (sides[1] / "t.csv").write_bytes(b'\xef\xbb\xbfid,text\r\n"a","one"\r\n\r\n')
    assert only_change(sides).detail == "equal rows, other bytes"


def test_an_unreadable_table_is_still_a_change(sides):
    write_rows(sides[0] / "t.parquet", ROWS)
    (sides[1] / "t.parquet").write_text("cut short")
    assert only_change(sides).detail.startswith("its rows cannot be compared")


@given(*[st.dictionaries(st.sampled_from("abcde"), st.sampled_from([0, 1, True, None, "1"]))] * 2)
def test_the_reported_changes_turn_the_old_table_into_the_new(tmp_path_factory, old, new):
    files = [tmp_path_factory.getbasetemp() / name for name in ("old.jsonl", "new.jsonl")]
    for file, table in zip(files, (old, new), strict=True):
        write_rows(file, [{"id": key, "value": value} for key, value in table.items()])
    changes = compare_tables(*files)
    patched = {key: json.dumps(old[key]) for key in old if key not in changes.removed}
    patched |= {key: fields["value"][1] for key, fields in changes.changed.items()}
    patched |= {key: json.dumps(new[key]) for key in changes.added}
    assert patched == {key: json.dumps(value) for key, value in new.items()}


def test_audio_differs_by_samples_and_decibels(sides):
    pcm = np.full(10_000, 100, np.int16)
    soundfile.write(sides[0] / "a.wav", pcm, 8000)
    pcm[4000] += 1
    soundfile.write(sides[1] / "a.wav", pcm, 8000)
    assert only_change(sides).detail == (
        "1 of 10,000 samples differ, by at most 1 in 16-bit steps, first at 0.5000 s; "
        "the difference is at -80.0 dB"
    )


def test_images_differ_by_pixels(sides):
    for side, red in zip(sides, (10, 13), strict=True):
        image = Image.new("RGB", (4, 2))
        image.putpixel((0, 0), (red, 0, 0))
        image.save(side / "view.png")
    assert only_change(sides).detail == "1 of 8 pixels differ, by at most 3 of 255"


def test_a_link_out_of_the_folder_is_not_read(sides, tmp_path):
    (tmp_path / "private.json").write_text('{"key": "hidden"}')
    (sides[0] / "a.json").write_text("{}")
    (sides[1] / "a.json").symlink_to(tmp_path / "private.json")
    assert only_change(sides).status == "unreadable"
    assert "hidden" not in earmark.diff(*sides).as_text()


def test_a_stale_manifest_hides_nothing(sides):
    earmark.seal(sides[0])
    shutil.copy(sides[0] / "manifest.jsonl", sides[1])
    (sides[1] / "same.txt").write_text("tame")
    assert only_change(sides).detail == "the same size, other bytes"
