"""`verify` on checksum lists that others wrote."""

import hashlib
import json
import shutil
import subprocess
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

import earmark
from earmark_manifests.listings import read_listing
from tests.support import codes

FILES = {"audio/é b.wav": bytes(300), "notes.txt": b"text"}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "audio").mkdir()
    for path, data in FILES.items():
        (tmp_path / path).write_bytes(data)
    return tmp_path


def sha256(path):
    return hashlib.sha256(FILES[path]).hexdigest()


def manifest(row):
    text = "".join(json.dumps(row(path)) + "\n" for path in FILES)
    return lambda root: (root / "manifest.jsonl").write_text(text)


def sums(line, start="", encoding="utf-8"):
    text = start + "".join(line(path) for path in FILES)
    return lambda root: (root / "SHA256SUMS").write_bytes(text.encode(encoding))


LISTS = {
    "path, bytes": manifest(lambda p: {"path": p, "sha256": sha256(p), "bytes": len(FILES[p])}),
    "file, size": manifest(lambda p: {"file": p, "sha256": sha256(p), "size": len(FILES[p])}),
    "no size": manifest(lambda p: {"relative_path": f"./{p}", "SHA256": sha256(p).upper()}),
    "text mode": sums(lambda p: f"{sha256(p)}  ./{p}\n", "# made by hand\n\n"),
    "Windows": sums(lambda p: f"{sha256(p).upper()} *{p}\r\n", encoding="utf-8-sig"),
    "PowerShell": sums(lambda p: f"{sha256(p)}  {p}\r\n", encoding="utf-16"),
    "BSD": sums(lambda p: f"SHA256 ({p}) = {sha256(p)}\n"),
}


@pytest.mark.parametrize("form", LISTS)
def test_each_form_confirms_a_folder_and_finds_one_wrong_bit(folder, form):
    LISTS[form](folder)
    report = earmark.verify(folder, strict=True)
    assert (report.ok, report["bytes.changed"].examined) == (True, 2)
    (folder / "notes.txt").write_bytes(b"texu")
    assert [(f.code, f.path) for f in earmark.verify(folder).findings] == [
        ("bytes.changed", "notes.txt")
    ]


@pytest.mark.skipif(not shutil.which("sha256sum"), reason="needs coreutils")
@pytest.mark.parametrize("flag", ["--text", "--binary", "--tag"])
def test_what_sha256sum_prints_is_read(folder, flag):
    printed = subprocess.check_output(["sha256sum", flag, *FILES], cwd=folder)
    (folder / "SHA256SUMS").write_bytes(printed)
    assert earmark.verify(folder, strict=True).ok


def test_quick_does_not_pass_a_list_without_sizes_as_checked(folder):
    LISTS["BSD"](folder)
    assert earmark.verify(folder, quick=True)["bytes.changed"].status == "skipped"


@pytest.mark.parametrize(
    ("name", "said"),
    [(unicodedata.normalize("NFD", "é b.wav"), "Unicode form"), ("É B.wav", "letter case")],
)
def test_a_respelt_name_is_one_finding_that_says_so(folder, name, said):
    earmark.seal(folder)
    (folder / "audio/é b.wav").rename(folder / "audio" / name)
    for partial in (False, True):
        [finding] = earmark.verify(folder, partial=partial).findings
        assert said in finding.message


@pytest.mark.parametrize("path", ["../notes.txt", "/notes.txt", "C:\\notes.txt", "..\\notes.txt"])
def test_no_list_leads_out_of_the_folder(folder, path):
    (folder / "audio/SHA256SUMS").write_text(f"{sha256('notes.txt')}  {path}\n")
    report = earmark.verify(folder / "audio")
    assert "schema.manifest" in codes(report)
    assert report["bytes.changed"].examined == 0


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("SHA256SUMS", "\nd41d8cd98f00b204e9800998ecf8427e  a", "SHA256SUMS:2: expected a SHA-256"),
        ("SHA256SUMS", "# nothing", "lists no file"),
        ("manifest.jsonl", '{"audio": "a.wav", "text": "hello"}', "verify --repo"),
        ("manifest.jsonl", '{"path": "a", "sha256": "0", "size": -1}', "not a number of bytes"),
        ("other.txt", "", "has no manifest.jsonl or SHA256SUMS"),
    ],
)
def test_an_unusable_list_is_named(folder, name, text, said):
    (folder / name).write_text(text)
    with pytest.raises(earmark.InputError, match=said):
        earmark.verify(folder)


@given(
    st.sampled_from(["SHA256SUMS", "manifest.jsonl"]),
    st.lists(
        st.sampled_from(["0" * 64, " ", "*", "\\", "\n", "SHA256 (", ") = ", "a", "{}", "[]"])
    ),
)
def test_any_text_gives_rows_with_digests_or_a_message(tmp_path_factory, name, pieces):
    file = tmp_path_factory.getbasetemp() / "list"
    file.write_text("".join(pieces))
    try:
        outcome = {row.sha256 for row in read_listing(file, name).rows}
    except earmark.InputError as error:
        outcome = str(error)
    assert outcome == {"0" * 64} or outcome.startswith(str(file))
