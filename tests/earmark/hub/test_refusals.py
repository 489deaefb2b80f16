"""What must not reach main, and what the user is told."""

import socket

import pytest
from huggingface_hub import constants

import earmark
from earmark.cli import main
from earmark.hub import candidate, trees
from earmark_audit import snapshot
from earmark_schemas.errors import EarmarkError, InputError
from tests.earmark.hub.folders import REPO, already_there, contents, made_up, once
from tests.earmark.hub.messages import RefusedError, Reply
from tests.earmark.hub.routes import NARROW_TOKEN, READ_TOKEN, WRITE_TOKEN


@pytest.fixture
def dataset(hub, old):
    return already_there(hub, contents(old))


def refused(release, message, **options):
    with pytest.raises(EarmarkError, match=message) as refusal:
        earmark.publish(release, REPO, **options)
    assert refusal.value.exit_status == 1
    return str(refusal.value)


def spoil(path):
    path.write_bytes(path.read_bytes().swapcase())


def doing(action, *arguments):
    """As a `before` must, it returns nothing."""
    return lambda: action(*arguments) and None


@pytest.mark.parametrize("route", ["whoami", "preupload", "put"])
@pytest.mark.parametrize("path", ["audio/0.wav", "labels/3.json", "audio/steady.wav"])
def test_a_file_changed_during_the_upload(hub, dataset, old, new, either_way, route, path):
    audited = contents(new)
    hub.before = once(route, lambda: spoil(new / path))
    refused(new, "changed since the audit began")
    assert dataset.files() == contents(old)
    assert set(hub.received) <= set(audited.values())


def test_a_file_removed_during_the_upload(hub, dataset, old, new):
    hub.before = once("whoami", (new / "audio/1.wav").unlink)
    refused(new, "1.wav: changed since the audit began")
    assert dataset.files() == contents(old)


def test_a_release_exchanged_just_after_its_audit(hub, new, monkeypatch):
    def audit_then_rebuild(root, *_):
        report = snapshot.verify(root)
        made_up(root, 2, exceptions=["not audited"])
        return report

    monkeypatch.setattr(candidate, "audit_release", audit_then_rebuild)
    refused(new, "changed since the audit began")
    assert hub.calls == []


def test_a_change_while_the_commit_is_sent_does_not_get_in(hub, dataset, new):
    audited = contents(new)
    hub.before = once("card", lambda: spoil(new / "labels/3.json"))
    earmark.publish(new, REPO)
    assert dataset.files() == audited


@pytest.mark.parametrize(
    ("either_way", "route"),
    [("one commit", route) for route in ("refs", "put", "commit")]
    + [("pull request", route) for route in ("refs", "discuss", "commit", "status")],
    indirect=["either_way"],
)
def test_a_main_that_someone_else_moved(hub, dataset, old, new, either_way, route):
    theirs = {"leaderboard.csv": b"1"}
    hub.before = once(route, doing(dataset.push, theirs))
    refused(new, "someone else moved main")
    assert dataset.files() == contents(old) | theirs
    earmark.publish(new, REPO)
    assert dataset.files() == contents(new) | theirs
    assert [pull.status for pull in dataset.pull_requests.values()] in ([], ["closed", "merged"])


@pytest.mark.parametrize("route", ["commit", "status"])
def test_a_draft_that_someone_else_added_to(hub, dataset, old, new, small_batches, route):
    hub.before = once(route, doing(dataset.push, {"unaudited.py": b"1"}, "refs/pr/1"))
    refused(new, "pull request #1 .* close it")
    assert dataset.files() == contents(old)


def test_a_draft_that_someone_closed(hub, dataset, old, new, small_batches):
    hub.before = once("commit", lambda: setattr(dataset.pull_requests[1], "status", "closed"))
    refused(new, "#1 was closed")
    assert dataset.files() == contents(old)


def test_a_main_spoilt_at_the_merge_is_neither_tagged_nor_proved(hub, dataset, new, small_batches):
    hub.before = once("merge", doing(dataset.push, {"audio/steady.wav": b"other"}))
    refused(new, r"now differs from it \(audio/steady.wav\)")
    assert dataset.refs["main"] not in dataset.tags.values()
    assert not (new.parent / "reports").exists()


def test_a_gitignore_that_would_drop_files(hub, dataset, old, new, either_way):
    dataset.push({".gitignore": b"*.wav\n"})
    refused(new, r"\.gitignore .* \(audio/0.wav")
    assert dataset.files() == contents(old) | {".gitignore": b"*.wav\n"}


def test_a_card_that_the_hub_rejects(hub, dataset, old, new):
    (new / "README.md").write_text("---\n[\n---\n")
    earmark.seal(new)
    refused(new, "the header is not YAML")
    assert dataset.files() == contents(old)


def test_a_tag_that_marks_another_release(hub, dataset, new):
    dataset.tags["v1"] = dataset.refs["main"]
    refused(new, "the tag v1 .* marks other files", tag="v1")
    assert hub.writes == []


def test_a_tag_that_is_taken_during_the_upload(hub, dataset, new):
    hub.before = once("commit", lambda: dataset.tags.update(v1=dataset.refs["main"]))
    refused(new, "the tag v1 .* marks other files", tag="v1")


@pytest.mark.parametrize("holds", ["another recipe", "loose files", "a table named manifest"])
def test_a_repository_that_holds_something_else(hub, new, tmp_path, holds):
    files = {
        "another recipe": contents(made_up(tmp_path / "other", 1, recipe="dsb-ifeval")),
        "loose files": {"thesis.txt": b"mine"},
        "a table named manifest": {"manifest.jsonl": b'{"audio": "a.wav"}\n', "a.wav": b"mine"},
    }[holds]
    dataset = already_there(hub, files)
    refused(new, "pass --overwrite")
    assert hub.writes == []
    published = earmark.publish(new, REPO, overwrite=True)
    assert dataset.files() == contents(new) | {path: files[path] for path in published.kept}
    assert dataset.files(published.replaced_tag) == files


def test_what_the_hub_could_not_store(hub, dataset, new, monkeypatch):
    dataset.push({"notes/2.txt/theirs": b"1"})
    refused(new, "notes/2.txt would be both a file and a folder")
    (new / "notes/.cache").write_text("1")
    earmark.seal(new)
    refused(new, "rename notes/.cache")
    monkeypatch.setattr(trees, "MAX_ENTRIES_A_FOLDER", 3)
    refused(new, "spread them over subfolders")
    assert hub.writes == []


@pytest.mark.parametrize(
    ("terms", "joined", "message"),
    [
        ([None], "unknown", "no licence is declared for corpus-0"),
        (["mit", "ldc-agreement"], "other", r"\(corpus-1: ldc-agreement\)"),
        (["cc-by-nd-4.0"], "cc-by-4.0", "corpus-0: cc-by-nd-4.0"),
        (["cc-by-nc-4.0", "cc-by-sa-4.0"], "other", "as one work"),
    ],
)
def test_input_that_may_not_be_redistributed(hub, dataset, new, terms, joined, message):
    inputs = [
        {"role": f"corpus-{number}", "blake3": "0" * 64, "items": 1, "license": term}
        for number, term in enumerate(terms)
    ]
    made_up(new, 2, inputs=inputs, license=joined)
    assert "leave out --public" in refused(new, message, public=True)
    dataset.private = False
    assert f"{REPO} is public" in refused(new, message)
    assert hub.writes == []
    dataset.private = True
    assert not earmark.publish(new, REPO).public


def test_a_folder_whose_card_declares_no_licence(hub, new):
    (new / "provenance.json").unlink()
    (new / "README.md").write_text("No header here.")
    earmark.seal(new)
    refused(new, "README.md declares no licence", public=True)
    assert hub.calls == []


@pytest.mark.parametrize(
    ("token", "message"),
    [
        ("", "there is no Hub token"),
        (READ_TOKEN, "token is read-only"),
        (NARROW_TOKEN, "permission is lacking"),
        ("hf_revoked", "does not accept the token"),
        ("hf_pasted\u200b", "characters that no token has"),
    ],
)
def test_a_token_that_cannot_write(hub, dataset, old, new, monkeypatch, token, message):
    monkeypatch.setenv("HF_TOKEN", token)
    text = refused(new, message)
    assert "hf auth login" in text
    assert not token or token not in text
    assert (dataset.files(), dataset.tags) == (contents(old), {})


def test_a_reply_that_quotes_the_token(hub, new):
    hub.before = once("create", lambda: RefusedError(400, f"bad: Bearer {WRITE_TOKEN}").reply)
    assert WRITE_TOKEN not in refused(new, "bad: Bearer <token>")


def test_an_endpoint_that_is_no_hub(hub, new):
    hub.before = lambda call: Reply(b"<h1>Sign in to this network</h1>")
    refused(new, "check HF_ENDPOINT")


def test_offline_mode(hub, new, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    refused(new, "unset HF_HUB_OFFLINE")


def test_an_unreachable_hub(new, monkeypatch, capsys):
    with socket.socket() as unserved:
        unserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unserved.getsockname()[1]}"
        monkeypatch.setenv("HF_ENDPOINT", url)
        monkeypatch.setattr(constants, "ENDPOINT", url)
        with pytest.raises(SystemExit) as stop:
            main(["publish", str(new), REPO])
    last_line = capsys.readouterr().err.splitlines()[-1]
    assert stop.value.code == 1
    assert f"no answer from {url}" in last_line
    assert "check the network" in last_line


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"repo_id": "bench"}, "NAMESPACE/NAME"),
        ({"repo_id": "lab/a--b"}, "does not allow this name"),
        ({"repo_id": "lab/bench@dev"}, "leave out @dev"),
        ({"tag": "main"}, "--tag"),
        ({"tag": "v1..2"}, "--tag"),
        ({"tag": ""}, "--tag"),
        ({"reports": "new/reports"}, "inside the release"),
        ({"reports": "old/README.md/reports"}, "cannot take the upload proof"),
        ({"release": "absent"}, "no such folder"),
        ({"release": "new/audio"}, "earmark seal"),
    ],
)
def test_a_wrong_call(hub, old, new, tmp_path, monkeypatch, change, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        earmark.publish(**{"release": new, "repo_id": REPO} | change)
    assert hub.calls == []


def test_a_users_file_in_the_place_of_the_proof_is_kept(hub, new):
    proof = earmark.publish(new, REPO).proof
    proof.write_text("my notes")
    with pytest.raises(InputError, match="left alone"):
        earmark.publish(new, REPO)
    assert proof.read_text() == "my notes"
