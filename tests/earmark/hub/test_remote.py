"""`verify` on what the Hub holds, and on what was downloaded from it."""

import shlex
from pathlib import Path

import pytest
from huggingface_hub import snapshot_download

import earmark
from earmark_manifests.hashing import sha256_file
from earmark_schemas.errors import InputError
from tests.earmark.hub.folders import REPO, already_there, contents
from tests.earmark.hub.store import pointer
from tests.support import codes, run

ADDRESS = f"hf://datasets/{REPO}"
ODD = "audio/-take [1].wav"


@pytest.fixture
def dataset(hub, old):
    (old / ODD).write_text("a name that reads as a pattern")
    earmark.seal(old)
    return already_there(hub, contents(old))


def download(local_dir=None, **options):
    return Path(snapshot_download(REPO, repo_type="dataset", local_dir=local_dir, **options))


def mend(hub, report):
    (command,) = [note for note in report.notes if note.startswith("hf ")]
    hub.calls.clear()
    result = run(*shlex.split(command), env=hub.environment)
    assert result.returncode == 0, result.stderr
    return {call.parts["file"] for call in hub.calls if call.route == "resolve"}


def test_a_repository_is_verified_without_its_large_files(hub, dataset):
    report = earmark.verify(ADDRESS, strict=True)
    assert (report.ok, report.subject) == (True, f"{ADDRESS}@{dataset.refs['main']}")
    assert report["bytes.changed"].examined == len(dataset.files()) - 1
    fetched = {call.parts["file"] for call in hub.calls if call.route == "resolve"}
    assert fetched == {path for path in dataset.files() if not path.endswith(".wav")}
    assert hub.writes == []


@pytest.mark.parametrize(
    ("path", "content", "code", "quick_sees_it"),
    [
        ("audio/0.wav", b"clip 0 of version X", "bytes.changed", False),
        ("labels/3.json", b"clip 3 of version X", "bytes.changed", False),
        ("audio/0.wav", b"clip", "bytes.changed", True),
        ("labels/3.json", pointer("0" * 64, 19), "bytes.lfs_pointer", True),
        ("audio/0.wav", None, "bytes.missing", True),
    ],
)
def test_damage_on_the_hub(hub, dataset, path, content, code, quick_sees_it):
    dataset.tags["v1"] = dataset.refs["main"]
    dataset.push({path: content})
    assert [(f.code, f.path) for f in earmark.verify(ADDRESS).findings] == [(code, path)]
    assert earmark.verify(ADDRESS, quick=True).ok != quick_sees_it
    assert earmark.verify(ADDRESS, partial=True).ok == (content is None)
    assert earmark.verify(f"{ADDRESS}@v1").ok


def test_an_extra_file_on_the_hub_only_warns(dataset):
    dataset.push({"leaderboard.csv": b"1"})
    report = earmark.verify(ADDRESS)
    assert (report.ok, codes(report)) == (True, {"bytes.extra"})
    assert not earmark.verify(ADDRESS, strict=True).ok


def test_a_public_repository_with_sha256sums_needs_no_token(hub, old, monkeypatch):
    monkeypatch.delenv("HF_TOKEN")
    sums = f"{sha256_file(old / 'audio/0.wav')}  ./a.wav\n{'0' * 64}  ../outside\n".encode()
    files = {"SHA256SUMS": sums, "a.wav": (old / "audio/0.wav").read_bytes()}
    dataset = already_there(hub, files, private=False)
    report = earmark.verify(ADDRESS)
    assert (codes(report), report["bytes.changed"].examined) == ({"schema.manifest"}, 1)
    dataset.private = True
    with pytest.raises(InputError, match="hf auth login"):
        earmark.verify(ADDRESS)


def test_what_cannot_be_verified_says_why(dataset):
    with pytest.raises(InputError, match="no dataset lab/absent"):
        earmark.verify("hf://datasets/lab/absent")
    with pytest.raises(InputError, match="no branch, tag or commit 'v9'"):
        earmark.verify(f"{ADDRESS}@v9")
    dataset.push({"manifest.jsonl": b"{"})
    with pytest.raises(InputError, match=rf"{ADDRESS}@\w+/manifest.jsonl:1: is not valid JSON"):
        earmark.verify(ADDRESS)
    dataset.push({"manifest.jsonl": None})
    with pytest.raises(InputError, match=f"--repo {REPO}"):
        earmark.verify(ADDRESS)


@pytest.mark.parametrize(("place", "several"), [("cache", 0), ("cache", 1), ("local_dir", 1)])
def test_the_printed_command_mends_a_download(hub, dataset, tmp_path, place, several):
    root = download(tmp_path / "my copy" if place == "local_dir" else None)
    options = {"repo": REPO} if place == "local_dir" else {}
    assert earmark.verify(root, strict=True).ok
    damaged = {ODD}
    (root / ODD).write_bytes((root / ODD).read_bytes().swapcase())
    if several:
        (root / "audio/0.wav").unlink()
        (root / "audio/1.wav").resolve().unlink()  # in the cache, this leaves a dangling link
        (root / "README.md").unlink()
        (root / "README.md").write_text("edited")
        damaged |= {"audio/0.wav", "audio/1.wav", "README.md"}
    dataset.push(dict.fromkeys(damaged, b"main has moved on"))
    hub.calls.clear()
    report = earmark.verify(root, **options)
    assert ({finding.path for finding in report.findings}, hub.calls) == (damaged, [])
    assert mend(hub, report) == damaged
    assert earmark.verify(root, strict=True).ok


def test_a_file_that_never_arrived_comes_from_the_manifests_commit(hub, dataset, tmp_path):
    root = download(tmp_path / "copy", ignore_patterns=["audio/0.wav"])
    dataset.push({"audio/0.wav": b"main has moved on"})
    assert mend(hub, earmark.verify(root, repo=REPO)) == {"audio/0.wav"}
    assert earmark.verify(root).ok


@pytest.mark.parametrize("manifest", [None, b'{"audio": "a.wav", "text": "no checksum"}\n'])
def test_without_a_manifest_the_hubs_hashes_stand_in(dataset, tmp_path, manifest):
    downloaded = dataset.push({"manifest.jsonl": manifest})
    root = download(tmp_path / "copy")
    dataset.push({"README.md": b"main has moved on"})
    assert earmark.verify(root, repo=REPO, strict=True).ok
    assert not earmark.verify(root, repo=f"{REPO}@main").ok
    for path in ("audio/0.wav", "labels/3.json"):
        (root / path).write_bytes((root / path).read_bytes().swapcase())
    report = earmark.verify(root, repo=REPO)
    assert [finding.path for finding in report.findings] == ["audio/0.wav", "labels/3.json"]
    assert f"{REPO} --repo-type=dataset --revision={downloaded}" in report.notes[-1]
