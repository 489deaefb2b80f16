"""The check as a plugin's checker runs it, and what a build's gate makes of its findings."""

import json
from types import SimpleNamespace

import pytest
import soundfile

from earmark.page.stored import recall_audit
from earmark.recipe import Snapshot, TimedWord, Utterance, check_words
from earmark_audit.words import Listener, ModelUnavailableError
from earmark_builders.spine.stages.audit import audit_and_seal
from earmark_manifests import weights
from earmark_manifests.manifest import REPORT, describe_files
from earmark_schemas.errors import GateError, InputError
from earmark_schemas.findings import Report

RIGHT = "You don't mean that you thought me so silly"
DOUBTFUL = RIGHT.replace("thought", "made")
WRONG = "Purple elephants rarely visit the northern library"


@pytest.fixture
def root(tmp_path, speech, listener):
    (tmp_path / "release").mkdir()
    soundfile.write(tmp_path / "release/a.wav", speech, 16000)
    return tmp_path / "release"


@pytest.fixture
def no_model(monkeypatch, tmp_path):
    """Returns the folders in which the model was sought."""
    asked = []

    def fetch(source, folder):
        asked.append(folder)
        raise ModelUnavailableError("no connection", tmp_path)

    monkeypatch.setattr(weights, "fetch", fetch)
    monkeypatch.setenv("EARMARK_CACHE_DIR", str(tmp_path / "empty"))
    monkeypatch.delenv("EARMARK_MODEL_DIR", raising=False)
    return asked


def gate(words, version=2, models=(), also_skip=None):
    def run(entries, report, inputs):
        built = SimpleNamespace(format_version=version, models=models)
        snapshot = Snapshot(report, {"a.wav": None}, {}, built, inputs)
        check_words(snapshot, [Utterance("a.wav", words, remedy="Drop it")])
        if also_skip:
            report.declared(also_skip).skip("it cannot run")

    return run


def audit(root, words, inputs=None, **how):
    report = Report(root, strict=True)
    gate(words, **how)([], report, inputs or {})
    return report


def build(root, words, **how):
    entries = describe_files(root, ["a.wav"])
    audit_and_seal(gate(words, **how), root, entries, root.parent / "x.audit.json", {})
    return (root / REPORT).read_bytes()


@pytest.mark.parametrize("version", [1, 2])
def test_only_a_clearly_wrong_clip_fails(root, version):
    right, doubtful, wrong = (audit(root, w, version=version) for w in (RIGHT, DOUBTFUL, WRONG))
    assert (right.ok, right.findings, doubtful.ok, wrong.ok) == (True, [], True, False)
    (doubt,), (error,) = doubtful.findings, wrong.findings
    assert (doubt.severity, error.severity) == ("note", "error")
    assert f"'made', {doubt.span_s[0]:.2f} s" in doubt.message
    assert error.message.endswith(". Drop it")


def test_a_word_at_another_time_is_named(root):
    words = [TimedWord(word, 0.0, 0.1) for word in RIGHT.split()]
    assert "not at 0.00-0.10 s" in audit(root, words).findings[0].message


def test_doubts_are_listed_beside_the_release_and_leave_its_bytes_alone(root):
    doubts = root.parent / "x.doubts.txt"
    stored = build(root, DOUBTFUL)
    assert "a.wav: in doubt: the audio departs from the transcript at 'made'" in doubts.read_text()
    assert build(root, RIGHT) == stored
    assert not doubts.exists()
    with pytest.raises(GateError, match="Drop it"):
        build(root, WRONG)


def test_a_users_file_is_not_replaced_by_the_doubts(root):
    (doubts := root.parent / "x.doubts.txt").write_text("mine")
    with pytest.raises(InputError, match="left alone"):
        build(root, RIGHT)
    assert doubts.read_text() == "mine"


def test_without_the_model_a_build_releases_marked_incomplete(root, no_model, capsys):
    stored = build(root, WRONG)
    assert (json.loads(stored)["ok"], json.loads(stored)["complete"]) == (True, False)
    assert b"EARMARK_MODEL_DIR=DIR" in stored
    assert str(root.parent).encode() not in stored
    assert "note: the audit is incomplete" in capsys.readouterr().err
    recalled = recall_audit(root)
    assert (recalled.ok, recalled.complete) == (True, False)
    with pytest.raises(GateError, match=r"skipped label\.other"):
        build(root, RIGHT, also_skip="label.other")


def test_without_the_model_strict_fails_except_in_format_1(root, no_model):
    assert not audit(root, RIGHT).ok
    old = audit(root, RIGHT, version=1)
    assert old.ok
    assert "could not be had" in old.not_applicable["signal.words"]


def test_the_builds_folder_of_models_serves_the_listener(root, no_model, tmp_path):
    (tmp_path / "models" / weights.WAV2VEC2.folder).mkdir(parents=True)
    audit(root, RIGHT, {weights.MODEL_DIR: tmp_path / "models"})
    assert no_model == [tmp_path / "models"]


def test_what_was_heard_before_needs_no_model(root, monkeypatch):
    audit(root, RIGHT)
    monkeypatch.delattr(Listener, "_load")
    assert not audit(root, WRONG).ok


def test_a_build_aligned_by_the_listeners_own_model_is_incomplete(root):
    aligner = SimpleNamespace(sha256=weights.WAV2VEC2.files["model.safetensors"])
    report = audit(root, RIGHT, models=[aligner])
    assert not report.complete
    assert "speech.aligner" in report["signal.words"].skip_reason
