"""`seal` keeps a dataset's own files, and does not vouch against the dataset's own checksums."""

import hashlib
import json
import shutil
import subprocess

import pytest
from blake3 import blake3

import earmark
from earmark_manifests.listings import is_checksum_list
from earmark_manifests.manifest import is_manifest, manifest_path
from earmark_schemas.errors import GateError

FILES = {"a.wav": b"first", "sub/b 100%25.wav": b"second"}
DAMAGED = "sub/b 100%25.wav"
TABLE = json.dumps({"audio_filepath": "a.wav", "duration": 1.0, "text": "hello"}) + "\n"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "set/sub").mkdir(parents=True)
    for path, data in FILES.items():
        (tmp_path / "set" / path).write_bytes(data)
    return tmp_path / "set"


def sums(start):
    return "".join(f"{start(data).hexdigest()}  {path}\n" for path, data in FILES.items())


def assert_damage_is_found(root, path=DAMAGED, **options):
    assert earmark.verify(root, **options).ok
    earmark.seal(root, **options)
    assert earmark.verify(root, strict=True, **options).ok
    manifest_path(root).unlink()
    (root / path).write_bytes(b"secone")
    errors = [f for f in earmark.verify(root, **options).findings if f.severity == "error"]
    assert [(f.code, f.path) for f in errors] == [("bytes.changed", path)]
    with pytest.raises(GateError, match=f"{path}: has other bytes"):
        earmark.seal(root, **options)
    assert not manifest_path(root).exists()


@pytest.mark.parametrize("content", [TABLE, "", "not JSON\n"])
def test_a_datasets_own_manifest_is_kept_and_covered(folder, content):
    (folder / "manifest.jsonl").write_text(content)
    digest = earmark.seal(folder)
    assert earmark.seal(folder) == digest
    assert (folder / "manifest.jsonl").read_text() == content
    assert earmark.verify(folder, strict=True).ok
    for recognises in (is_manifest, is_checksum_list):
        assert recognises(folder / "earmark-manifest.jsonl")
        assert not recognises(folder / "manifest.jsonl")
    (folder / "manifest.jsonl").write_text(TABLE * 2)
    assert [f.path for f in earmark.verify(folder).findings] == ["manifest.jsonl"]


def test_a_stale_or_cut_manifest_is_replaced_but_not_one_that_was_added_to(folder):
    earmark.seal(folder)
    manifest = folder / "manifest.jsonl"
    (folder / "a.wav").write_bytes(b"new")
    manifest.write_text(manifest.read_text()[:-20])
    earmark.seal(folder)
    assert (manifest_path(folder), earmark.verify(folder).ok) == (manifest, True)
    manifest.write_text(edited := manifest.read_text() + TABLE)
    with pytest.raises(earmark.InputError, match="rows that Earmark did not write"):
        earmark.seal(folder)
    assert manifest.read_text() == edited


def test_the_spare_name_is_not_taken_from_the_user_either(folder):
    (folder / "earmark-manifest.jsonl").write_text(TABLE)
    with pytest.raises(earmark.InputError, match="left alone"):
        earmark.seal(folder)


@pytest.mark.parametrize("flag", ["--text", "--binary", "--tag"])
@pytest.mark.parametrize(
    ("tool", "name"),
    [
        ("md5sum", "MD5SUMS"),
        ("md5sum", "md5sum.txt"),
        ("md5sum", "checksums.md5"),
        ("sha1sum", "SHA1SUMS"),
        ("sha256sum", "SHA256SUMS"),
        ("sha256sum", "audio.sha256"),
        ("sha256sum", "sub/checksums.txt"),
        ("sha512sum", "SHA512SUMS"),
    ],
)
def test_what_the_tools_print(folder, tool, name, flag):
    if not shutil.which(tool):
        pytest.skip("needs coreutils")
    paths = [f"./{path}" for path in FILES]
    (folder / name).write_bytes(subprocess.check_output([tool, flag, *paths], cwd=folder))
    assert_damage_is_found(folder)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("B3SUMS", sums(blake3)),
        ("sub/MD5SUMS", f"{hashlib.md5(b'second').hexdigest()}  b 100%25.wav\n"),
        (f"{DAMAGED}.md5", hashlib.md5(b"second").hexdigest()),
        ("manifest-md5.txt", sums(hashlib.md5).replace("%", "%25")),
    ],
)
def test_other_lists(folder, name, content):
    (folder / name).write_text(content)
    assert_damage_is_found(folder)


@pytest.mark.parametrize("start", [hashlib.sha256, blake3])
@pytest.mark.parametrize("place", ["hashes.lst", "../hashes.lst"])
def test_a_list_under_any_name(folder, place, start):
    (folder / place).write_text(sums(start))
    assert_damage_is_found(folder, checksums=folder / place)


def test_a_bag(folder):
    bagit = pytest.importorskip("bagit")
    bagit.make_bag(str(folder))
    assert earmark.verify(folder, strict=True).ok
    earmark.seal(folder)
    bagit.Bag(str(folder)).validate()
    assert_damage_is_found(folder, f"data/{DAMAGED}")


def test_one_list_that_agrees_does_not_outvote_one_that_does_not(folder):
    earmark.seal(folder)
    (folder / "SHA256SUMS").write_text(sums(hashlib.sha256))
    (folder / "MD5SUMS").write_text(f"{'0' * 32}  a.wav\n")
    [finding] = [f for f in earmark.verify(folder).findings if f.severity == "error"]
    assert (finding.path, "MD5SUMS" in finding.message) == ("a.wav", True)
    with pytest.raises(GateError, match="MD5SUMS"):
        earmark.seal(folder)


def test_no_other_list_adds_to_a_manifest_or_stands_in_for_it(folder):
    earmark.seal(folder)
    (folder / "c.py").touch()
    (folder / "SHA256SUMS").write_text(f"{hashlib.sha256().hexdigest()}  c.py\n")
    (folder / "a.wav").write_bytes(b"firsu")
    for options in ({}, {"checksums": folder / "SHA256SUMS"}):
        found = {(f.code, f.path) for f in earmark.verify(folder, **options).findings}
        assert found == {("bytes.extra", "c.py"), ("bytes.changed", "a.wav")}


def test_a_missing_file_is_damage_but_an_unpacked_archive_is_not(folder):
    (folder / "MD5SUMS").write_text(f"{'0' * 32}  set.tar.gz\n")
    earmark.seal(folder)
    assert earmark.verify(folder, strict=True).ok
    (folder / "MD5SUMS").write_text(f"{'0' * 32}  c.wav\n")
    with pytest.raises(GateError, match=r"c\.wav: is missing"):
        earmark.seal(folder)
