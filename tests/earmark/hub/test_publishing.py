"""What publishing does to a repository, and what it reports."""

import os

import numpy as np
import pytest
import soundfile

import earmark
from earmark.hub import commits
from tests.earmark.hub.folders import REPO, already_there, contents, made_up


def test_only_the_previous_manifests_paths_are_deleted(hub, old, new, either_way):
    hub.limits.entries_a_page = 3
    dataset = already_there(hub, contents(old) | {"notes/theirs.txt": b"kept"})
    published = earmark.publish(new, REPO)
    assert dataset.files() == contents(new) | {"notes/theirs.txt": b"kept"}
    assert (published.added, published.deleted) == (("notes/2.txt",), ("notes/1.txt",))
    assert (published.kept, published.unchanged) == (("notes/theirs.txt",), 1)
    assert "keep notes/theirs.txt (no part of the release)" in published.as_text()
    assert dataset.files(published.replaced_tag) == contents(old) | {"notes/theirs.txt": b"kept"}
    assert bool(dataset.pull_requests) == (either_way == "pull request")


@pytest.mark.parametrize("exists", [False, True])
def test_a_dry_run_shows_the_changes_and_writes_nothing(hub, old, new, tmp_path, exists):
    if exists:
        already_there(hub, contents(old))
    on_disk = set(tmp_path.rglob("*"))
    shown = earmark.publish(new, REPO, dry_run=True)
    assert (hub.writes, set(tmp_path.rglob("*"))) == ([], on_disk)
    lines = shown.as_text().splitlines()
    assert "add notes/2.txt" in lines
    assert ({"delete notes/1.txt", "change audio/0.wav"} <= set(lines)) == exists
    done = earmark.publish(new, REPO)
    for name in ("added", "changed", "deleted", "tag", "replaced_tag", "created"):
        assert getattr(shown, name) == getattr(done, name)


def test_an_earlier_release_comes_back_under_its_own_tag(hub, old, new):
    first = earmark.publish(old, REPO)
    second = earmark.publish(new, REPO)
    earmark.publish(old, REPO)
    dataset = hub.datasets[REPO]
    assert dataset.files() == contents(old)
    assert dataset.tags == {first.tag: first.commit, second.tag: second.commit}


def test_a_file_edited_on_the_hub_is_put_right(hub, new):
    dataset = already_there(hub, contents(new) | {"README.md": b"edited in a browser"})
    assert earmark.publish(new, REPO).changed == ("README.md",)
    assert dataset.files() == contents(new)


def test_odd_names_empty_files_and_a_file_that_becomes_a_folder(hub, old, new, either_way):
    (old / "table").write_text("a file at first")
    (new / "table").mkdir()
    for name in ("table/é #1 [a]?%20.wav", "empty.wav", ".gitattributes"):
        (new / name).write_text("" if name == "empty.wav" else name)
    for release in (old, new):
        earmark.seal(release)
        earmark.publish(release, REPO)
    assert hub.datasets[REPO].files() == contents(new)
    assert earmark.verify(f"hf://datasets/{REPO}", strict=True).ok


def test_commits_stay_under_the_limit_on_inline_bytes(hub, new, monkeypatch):
    for number in range(4):
        (new / f"notes/long-{number}.txt").write_text(str(number) * 3000)
    earmark.seal(new)
    hub.limits.inline_bytes_a_commit = 7000
    monkeypatch.setattr(commits, "SMALL_BYTES_A_COMMIT", 7000)
    earmark.publish(new, REPO)
    assert hub.datasets[REPO].files() == contents(new)
    assert len(hub.datasets[REPO].history) == 2


def test_a_file_too_large_for_memory_goes_by_a_private_copy(hub, new, monkeypatch):
    (large := new / "audio/large.wav").write_bytes(os.urandom(50_000))
    earmark.seal(new)
    monkeypatch.setattr(commits, "BYTES_IN_MEMORY", 10_000)
    earmark.publish(new, REPO)
    assert hub.received.count(large.read_bytes()) == 1
    assert hub.datasets[REPO].files() == contents(new)


def test_public_does_not_open_an_existing_repository(hub, old, new):
    dataset = already_there(hub, contents(old))
    assert "applies to a new dataset only" in earmark.publish(new, REPO, public=True).as_text()
    assert dataset.private


def test_a_strangers_pull_request_with_our_title_is_left_alone(hub, old, new, small_batches):
    dataset = already_there(hub, contents(old))
    title = f"Publish rir-bench-hard {earmark.seal(new)[:12]} on {dataset.refs['main'][:12]}"
    dataset.open_pull_request(title, "stranger")
    earmark.publish(new, REPO)
    assert dataset.pull_requests[2].title == title
    assert [request.status for request in dataset.pull_requests.values()] == ["draft", "merged"]


def test_a_file_added_just_after_the_commit_is_no_failure(hub, old, new):
    dataset = already_there(hub, contents(old))

    def before(call):
        if hub.writes[-1:] == ["commit"] and call.route == "info":
            dataset.push({"leaderboard.csv": b"1"})

    hub.before = before
    published = earmark.publish(new, REPO)
    assert dataset.files(published.commit) == contents(new) | {"leaderboard.csv": b"1"}


def test_a_folder_without_provenance(hub, new, tmp_path):
    later = made_up(tmp_path / "later", 3)
    for folder in (new, later):
        (folder / "provenance.json").unlink()
        earmark.seal(folder)
    assert earmark.publish(new, REPO, public=True).proof.parent == tmp_path / "reports"
    assert not earmark.publish(new, REPO).added
    with pytest.raises(earmark.EarmarkError, match="--overwrite"):
        earmark.publish(later, REPO)
    earmark.publish(later, REPO, overwrite=True)
    assert hub.datasets[REPO].files() == contents(later)


def test_a_dataset_with_a_manifest_of_its_own(hub, tmp_path):
    root, contract = tmp_path / "corpus", tmp_path / "contract.yaml"
    root.mkdir()
    contract.write_text("tables: {clips: {path: manifest.jsonl, files: audio_filepath}}")
    for text in ("one", "two"):
        table = f'{{"audio_filepath": "{text}.wav", "text": "{text}"}}\n'
        (root / "manifest.jsonl").write_text(table)
        soundfile.write(root / f"{text}.wav", np.sin(np.arange(8000) / 3) / 2, 8000)
        earmark.seal(root)
        earmark.publish(root, REPO, contract=contract, overwrite=True)
        assert hub.datasets[REPO].files()["manifest.jsonl"] == table.encode()
        assert earmark.verify(f"hf://datasets/{REPO}", strict=True).ok
        (root / f"{text}.wav").unlink()
    assert "one.wav" not in hub.datasets[REPO].files()
