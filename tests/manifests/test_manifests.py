import codecs
import hashlib
import json
import tracemalloc
from functools import partial

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from earmark_manifests import pins, tree
from earmark_manifests.files import replacing
from earmark_manifests.hashing import digest_file
from earmark_manifests.readers import read_json_lines, read_lines, read_text
from earmark_manifests.tables import (
    ROW_GROUP,
    csv_cell,
    read_rows,
    stream_rows,
    write_jsonl,
    write_parquet,
)
from earmark_manifests.tree import path_fault
from earmark_manifests.wav import quantise, read_audio, write_wav
from earmark_schemas.errors import GateError, InputError
from earmark_schemas.provenance import ManifestRow


def test_digests_match_published_vectors_and_hashlib(tmp_path):
    (tmp_path / "empty").touch()
    assert digest_file(tmp_path / "empty").blake3.startswith("af1349b9f5f9a1a6a0404dea36dcc949")
    data = np.random.default_rng(0).bytes(3_000_000)
    (tmp_path / "data").write_bytes(data)
    assert digest_file(tmp_path / "data", sha256=True).sha256 == hashlib.sha256(data).hexdigest()


def test_a_wav_is_its_samples_and_a_fixed_header(tmp_path):
    pcm = np.random.default_rng(0).integers(-32768, 32768, (500, 4), dtype=np.int16)
    write_wav(tmp_path / "a.wav", pcm, 16000)
    assert (tmp_path / "a.wav").stat().st_size == 44 + pcm.nbytes
    assert np.array_equal(soundfile.read(tmp_path / "a.wav", dtype="int16")[0], pcm)


def test_quantising_rounds_and_refuses_what_would_be_stored_wrongly():
    assert list(quantise(np.array([-1.0, 0.6 / 32768, -0.6 / 32768]))) == [-32768, 1, -1]
    for samples, message in (([1.0], "clip"), ([np.nan], "not finite")):
        with pytest.raises(GateError, match=message):
            quantise(np.array(samples))


def test_an_extensible_wav_is_read(real_data):
    path = real_data / "foa/castanets_az60_el60.wav"
    assert soundfile.info(path).format == "WAVEX"
    assert (read_audio(path).channels, read_audio(path).rate_hz) == (4, 48000)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    def fail_halfway():
        with replacing(tmp_path / "a") as scratch:
            scratch.write_text("half")
            raise OSError("disk full")

    (tmp_path / "a").write_text("whole")
    with pytest.raises(OSError, match="disk full"):
        fail_halfway()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["whole"]


@given(st.lists(st.sampled_from(["a", "b.c", "..", ".", "", "C:", "\\", "\n"]), min_size=1))
def test_an_accepted_path_stays_inside_its_folder(tmp_path_factory, parts):
    root, path = tmp_path_factory.getbasetemp().resolve(), "/".join(parts)
    assert path_fault(path) or root in (root / path).resolve().parents


@pytest.mark.parametrize(
    "odd", ["", "..", "a/../b", "/a", "a/", "C:/a", "a\\b", "a\nb", *sorted(tree._LITTER_NAMES)]
)
def test_one_odd_path_among_many_is_not_plain(odd):
    assert path_fault(odd) or tree.is_litter(odd)
    assert tree.are_plain(usual := ["a/b.c", "d\u00e9j\u00e0 vu"])
    assert not any(tree.are_plain([*usual[:at], odd, *usual[at:]]) for at in range(3))


@given(
    st.lists(st.dictionaries(st.text(), st.text() | st.integers())),
    st.sampled_from(["\n", "\r\n\r\n"]),
)
def test_json_lines_come_back_as_written(tmp_path_factory, rows, line_end):
    path = tmp_path_factory.getbasetemp() / "rows.jsonl"
    text = line_end.join(json.dumps(row, ensure_ascii=False) for row in rows)
    path.write_bytes(text.encode("utf-8-sig"))
    assert [row for _, row in read_json_lines(path)] == rows


@given(
    st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\0\r\n\ufeff"))),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
)
def test_lines_keep_their_text_and_number(tmp_path_factory, lines, line_end, encoding):
    path = tmp_path_factory.getbasetemp() / "lines.txt"
    path.write_bytes(line_end.join(lines).encode(encoding))
    assert read_text(path, 10**6) == "\n".join(lines)
    assert list(read_lines(path, 10**6)) == [(n, t) for n, t in enumerate(lines, 1) if t.strip()]


@given(st.integers(0, 9000), st.sampled_from([b"", codecs.BOM_UTF8]), st.booleans())
def test_a_byte_that_is_not_utf8_is_named_by_its_line(tmp_path_factory, before, mark, is_last):
    path = tmp_path_factory.getbasetemp() / "latin.txt"
    path.write_bytes(mark + "é€\n".encode() * before + b"\xe9" + b"\nmore\n" * (not is_last))
    for read in (read_text, lambda *call: list(read_lines(*call))):
        with pytest.raises(InputError, match=f":{before + 1}: is not UTF-8"):
            read(path, 10**6)


@pytest.mark.parametrize(
    ("name", "write"),
    [("a.jsonl", write_jsonl), ("a.parquet", partial(write_parquet, model=ManifestRow))],
)
def test_a_table_passes_through_without_being_held(tmp_path, name, write):
    def rows(count):
        digests = {"sha256": "0" * 64, "blake3": "1" * 64}
        return (ManifestRow(path=f"{n:0400}", bytes=n, **digests) for n in range(count))

    write(tmp_path / name, rows(1))  # loads the libraries
    tracemalloc.start()
    try:
        write(tmp_path / name, rows(ROW_GROUP + 7))
        pairs = zip(stream_rows(tmp_path / name, ManifestRow), rows(ROW_GROUP + 7), strict=True)
        assert all(got == written for got, written in pairs)
        assert tracemalloc.get_traced_memory()[1] < 1e6  # the rows are 5.6 MB of text
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"path": ', ":2: is not valid JSON"),
        ('{"path": "a", "path": "b"}', ":2: .*same key twice"),
        ('{"path": "a", "bytes": "1"}', ":2: bytes: Input should be a valid integer"),
        pytest.param("[" * 100_000, ":2: is nested too deeply", id="deep"),
    ],
)
def test_a_faulty_row_is_named_by_its_line(tmp_path, line, message):
    (tmp_path / "rows.jsonl").write_text(f"\n{line}\n")
    with pytest.raises(InputError, match=message):
        read_rows(tmp_path / "rows.jsonl", ManifestRow)


def test_text_is_never_a_spreadsheet_formula():
    assert list(map(csv_cell, ["=1+1", "plain", -1.5, None])) == ["'=1+1", "plain", "-1.5", ""]


def test_a_code_digest_follows_imports_and_nothing_else(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    folder = tmp_path / "stages"
    folder.mkdir()
    for name, text in {
        "a": "def f():\n from . import b",
        "b": "import stages.c",
        "c": "",
    }.items():
        (folder / f"{name}.py").write_text(text)
    before = pins.code_digest("stages.a")
    (folder / "unrelated.py").write_text("x = 1")
    assert pins.code_digest("stages.a") == before
    (folder / "c.py").write_text("x = 1")
    assert pins.code_digest("stages.a") != before


def test_a_users_input_is_known_by_what_its_linked_folders_hold(tmp_path):
    (root := tmp_path / "input").mkdir()
    (linked := tmp_path / "elsewhere").mkdir()
    (linked / "a.wav").write_text("one")
    for link, target in (root / "more", linked), (linked / "back", root), (root / "up", tmp_path):
        link.symlink_to(target)
    assert tree.list_files(root) == ["more", "up"]
    assert tree.list_files(root, follow_links=True) == ["more/a.wav", "more/back", "up"]
    before = tree.digest_tree(root, follow_links=True)
    (linked / "a.wav").write_text("two")
    assert tree.digest_tree(root, follow_links=True) != before
