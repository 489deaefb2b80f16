"""Callables and commands."""

import io
import json
import sys
import threading
from hashlib import sha256

import numpy as np
import psutil
import pytest
import soundfile
from PIL import Image

import earmark
from earmark_scoring.running.questions import Audio, NoReplyError, Question
from earmark_scoring.running.systems import Spec, command_system, open_system, python_system

AUDIO = Audio(np.array([[0.5, -1], [0.25, 0]], np.float32), 8000)
QUESTION = Question.of(
    AUDIO, "$(what) {audio}?", Image.new("RGB", (2, 2)), task="T", query={"a": 1}
)


@pytest.fixture
def opened(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    kinds, root = {"python": python_system, "command": command_system}, tmp_path / "release"
    yield lambda target, **options: open_system(Spec(root, target, **options), kinds, {"one": len})
    sys.modules.pop("my_model", None)


@pytest.mark.parametrize(("scale", "subtype"), [(1, "PCM_16"), (1 / 3, "FLOAT"), (4, "FLOAT")])
def test_audio_is_encoded_without_loss(scale, subtype):
    audio = Audio(AUDIO.samples * scale, 8000)
    with soundfile.SoundFile(io.BytesIO(audio.wav())) as file:
        assert (file.subtype, Audio(file.read(dtype="float32"), file.samplerate)) == (
            subtype,
            audio,
        )


@pytest.mark.parametrize("reference", ["my_model:answer", "./my_model.py:answer", "my_model:Model"])
def test_a_callable_is_found_in_the_current_folder(reference, opened, tmp_path):
    code = "answer = lambda question: question.audio[0].samples[0]\n"
    (tmp_path / "my_model.py").write_text(code + "class Model: __call__ = staticmethod(answer)\n")
    assert opened(reference).ask(QUESTION).text == "[0.5, -1.0]"


def test_the_identity_follows_the_named_module_and_not_the_class_of_its_object(opened, tmp_path):
    code = b"from functools import partial\nanswer = partial(max, key=len)\n"
    (tmp_path / "my_model.py").write_bytes(code)
    assert opened("my_model:answer").identity["source_sha256"] == sha256(code).hexdigest()


def test_no_code_is_loaded_from_a_release(opened, tmp_path, monkeypatch):
    (tmp_path / "release").mkdir()
    (tmp_path / "release/my_model.py").write_text("raise SystemExit('loaded')")
    monkeypatch.chdir(tmp_path / "release")
    before = list(sys.path)
    with pytest.raises(earmark.InputError, match="no code is loaded from a release"):
        opened("my_model:answer")
    opened("json:dumps")
    assert sys.path == before


@pytest.mark.parametrize(
    ("target", "options", "said"),
    [
        ("two", {}, r"command:... or a baseline \(one\)"),
        ("http://127.0.0.1/v1", {}, "must be module:name"),
        ("python a.py --at b:c", {}, "put command: before"),
        ("no_such_module:f", {}, "cannot load no_such_module:f: ModuleNotFoundError"),
        ("json.py:f", {}, "another module is called json"),
        ("math:pi", {}, "must be a function"),
        ("command:no-such-program", {}, "no program"),
        ("command:KEY=1 sh", {}, "export its variables"),
        ("command:sh 'a", {}, "cannot be split"),
        ("one", {"channels": "split"}, "are for endpoints"),
        (lambda question: "", {}, "give name="),
    ],
)
def test_a_wrong_system_is_explained(target, options, said, opened):
    with pytest.raises(earmark.InputError, match=said):
        opened(target, **options)


def test_a_callable_that_fails_hangs_or_returns_no_answer(opened):
    with pytest.raises(NoReplyError, match=r"ZeroDivisionError.*test_systems\.py:\d+"):
        opened(lambda _: 1 / 0, name="a").ask(QUESTION)
    with pytest.raises(NoReplyError, match=r"no reply within 0\.01 s"):
        opened(lambda _: threading.Event().wait(60), name="a", timeout_s=0.01).ask(QUESTION)
    with pytest.raises(earmark.InputError, match="return text"):
        opened(lambda question: question, name="a").ask(QUESTION)


def test_a_command_gets_the_question_as_json_and_files(opened, tmp_path):
    system = opened("""command:sh -c 'cp "$1" heard.wav; cat' --key=hunter2 {audio}""")
    given = json.loads(system.ask(QUESTION).text)
    assert (given["task"], given["prompt"], given["query"]) == ("T", "$(what) {audio}?", {"a": 1})
    names = [path.rpartition("/")[2] for path in given["audio"] + given["images"]]
    assert names == ["audio_1.wav", "image_1.png"]
    assert [part["type"] for part in given["messages"][0]["content"]] == ["audio", "text", "image"]
    assert (tmp_path / "heard.wav").read_bytes() == AUDIO.wav()
    assert "hunter2" not in str(system.identity)


def test_a_command_that_fails_or_hangs(opened):
    with pytest.raises(NoReplyError, match="status 3"):
        opened("command:sh -c 'echo half; exit 3'").ask(QUESTION)
    with pytest.raises(NoReplyError, match="no reply within"):
        opened("command:sleep 60", timeout_s=0.01).ask(QUESTION)
    assert "sleep" not in [child.name() for child in psutil.Process().children()]
