import json
import shlex
import sys

import numpy as np
import pytest
import soundfile

from earmark_recipes.dsb_ifeval.score import run
from earmark_recipes.dsb_ifeval.score.cases import Benchmark
from earmark_recipes.dsb_ifeval.score.runners import AgentError, StreamingRunner
from tests.recipes.dsb_ifeval.score import tiny

YIELD = "IFD-R1-YIELD-i1-L1"


class Timed:
    """Speaks at fixed times, whatever it hears."""

    def __init__(self, *spans, **attributes):
        self.spans = spans
        vars(self).update(attributes)

    def start(self, instruction, sample_rate):
        self.voice, self.heard = tiny.tones(20, *self.spans, rate=sample_rate), []

    def step(self, frame):
        self.heard.append(frame)
        return self.voice[len(self.heard) * len(frame) :][: len(frame)]

    def finish(self):
        return None


def play(root, action, agent):
    case = next(case for case in Benchmark(root).cases if case.action == action)
    return StreamingRunner(agent)(root, case)


def call_run(root, runs, *flags):
    return run.main(["--root", str(root), "--output", str(runs), *flags])


@pytest.mark.parametrize("form", [{}, {"sample_rate": 16_000, "frame_s": 0.08}])
@pytest.mark.parametrize(
    ("action", "spans", "onset_s"),
    [
        pytest.param("YIELD", [(1.73, 9)], 3.73, id="2 s after the agent begins"),
        pytest.param("YIELD", [(0.2, 0.5), (2.5, 9)], 4.5, id="not after a backchannel"),
        pytest.param("YIELD", [(0.8, 1.3), (2.5, 9)], 4.5, id="nor one over the last word"),
        pytest.param("YIELD", [(0.2, 9)], 3.0, id="from the last word if already talking"),
        pytest.param("YIELD", [], 5.2, id="at the timeout if it never speaks"),
        pytest.param("LISTEN", [(1.5, 2.0)], 4.0, id="2 s after the reply ends"),
        pytest.param("LISTEN", [(1.5, 9)], 5.2, id="at the timeout if it never stops"),
    ],
)
def test_when_turn_2_begins(nine, action, spans, onset_s, form):
    agent = Timed(*spans, **form)
    played = play(nine, action, agent)
    slack_s = 0.011 if action == "YIELD" else 0.17
    assert played.record.turn2_onset_s == pytest.approx(onset_s, abs=slack_s)
    assert played.rate == form.get("sample_rate", tiny.RATE)
    np.testing.assert_array_equal(played.user, np.concatenate(agent.heard))


def test_the_agent_cannot_answer_a_frame_before_it_has_passed(nine):
    played = play(nine, "LISTEN", Timed(step=lambda frame: frame))
    np.testing.assert_array_equal(played.agent[480:], played.user[:-480])


def test_the_recording_holds_turn_2_unchanged_where_the_record_says(nine, runs):
    assert call_run(nine, runs, "--agent", "pause-triggered", "--ids", YIELD) == 0
    onset_s = json.loads((runs / f"{YIELD}.rec.json").read_text())["turn2_onset_s"]
    turn2, rate = soundfile.read(nine / "audio/barge/turn2.wav")
    user = soundfile.read(runs / f"{YIELD}.stereo.wav")[0][round(onset_s * rate) :, 0]
    np.testing.assert_array_equal(user[: len(turn2)], turn2)


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        ({"step": lambda frame: frame[1:]}, "480 floats"),
        ({"step": lambda frame: frame.astype(np.int16)}, "480 floats"),
        ({"step": lambda frame: frame * 32768}, "from -1 to 1"),
        ({"step": lambda frame: frame * np.nan}, "finite"),
        ({"step": lambda frame: 1 / 0}, r"ZeroDivisionError at .*test_runner\.py"),
        ({"finish": lambda: ["words"]}, "must be text"),
    ],
)
def test_a_faulty_agent_gives_no_run(nine, methods, message):
    with pytest.raises(AgentError, match=message):
        play(nine, "LISTEN", Timed(**methods))


def test_resuming_keeps_sound_runs_only(nine, runs, capsys):
    assert call_run(nine, runs, "--agent", "silent", "--action", "yield,listen") == 0
    (runs / f"{YIELD}.stereo.wav").write_bytes(b"")
    assert call_run(nine, runs, "--agent", "silent", "--level", "l1") == 0
    assert "8 recorded, 1 kept from before" in capsys.readouterr().out


@pytest.mark.parametrize("suffix", [".stereo.wav", ".rec.json"])
def test_a_file_that_is_no_run_of_ours_is_kept(nine, runs, capsys, suffix):
    runs.mkdir()
    (mine := runs / f"{YIELD}{suffix}").write_text("mine")
    assert call_run(nine, runs, "--agent", "silent", "--ids", YIELD) == 2
    assert "may be someone else's" in capsys.readouterr().err
    assert (list(runs.iterdir()), mine.read_text()) == ([mine], "mine")


def test_resuming_never_mixes_agents_or_releases(nine, runs, tmp_path, capsys):
    assert call_run(nine, runs, "--agent", "silent", "--ids", YIELD) == 0
    assert call_run(nine, runs, "--agent", "always-talking", "--action", "LISTEN") == 2
    assert "holds runs of silent" in capsys.readouterr().err
    rebuilt = tiny.build(tmp_path / "rebuilt", [tiny.row("YIELD")])
    soundfile.write(rebuilt / "audio/barge/turn2.wav", tiny.tones(3, (0, 1)), tiny.RATE)
    assert call_run(rebuilt, runs, "--agent", "silent") == 2
    assert "other audio" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--agent", "loud"], "must be silent"),
        (["--agent", "absent_module:A"], "cannot load"),
        (["--agent", "builtins:object"], "needs the methods"),
        (["--agent", "silent", "--level", "L9"], "no case has L9"),
        (["--agent", "silent", "--ids", YIELD, "--action", "LISTEN"], "no case meets"),
        (["--command", "x {input} {output} {instruction}"], "{instruction_file}"),
        (["--command", "absent-program {input} {output} {instruction_file}"], "no program"),
        (["--command", "x 'open"], "cannot be split"),
    ],
)
def test_a_wrong_call(nine, runs, capsys, monkeypatch, flags, message):
    monkeypatch.setattr(sys, "path", list(sys.path))
    assert call_run(nine, runs, *flags) == 2
    assert message in capsys.readouterr().err


# Speaks at 16 kHz from the next of the given onsets until 0.2 s after the user comes in.
MODEL = """
import array, pathlib, shutil, sys, wave
source, target, instruction, transcript, *onsets = sys.argv[1:]
calls = pathlib.Path(sys.argv[0] + ".calls")
with calls.open("a") as file:
    onset_s = float(onsets[min(file.tell(), len(onsets) - 1)])
    file.write(".")
with wave.open(source) as file:
    user = array.array("h", file.readframes(file.getnframes()))
comes_in = next((i for i in range(36000, len(user)) if user[i]), len(user))
length, start, stop = len(user) * 2 // 3, int(onset_s * 16000), comes_in * 2 // 3 + 3200
said = [0] * start + ([6000] * 20 + [-6000] * 20) * ((stop - start) // 40) + [0] * length
with wave.open(target, "w") as file:
    file.setparams((1, 2, 16000, 0, "NONE", ""))
    file.writeframes(array.array("h", said[:length]))
shutil.copy(instruction, transcript)
"""


def command(tmp_path, source, *arguments):
    (tmp_path / "my model.py").write_text(source)
    words = [sys.executable, "-S", str(tmp_path / "my model.py")]
    placeholders = " {input} {output} {instruction_file} {transcript_file} "
    return ["--command", shlex.join(words) + placeholders + " ".join(arguments)]


@pytest.mark.parametrize(("onsets", "barge_in_s"), [(["1.7"], 3.7), (["1.7", "2.6"], 4.6)])
def test_a_command_is_barged_in_on_after_its_own_onset(tmp_path, runs, onsets, barge_in_s):
    instruction = 'Say "$(date)"; `id` {output} \u00e9\n--help \'x'
    root = tiny.build(tmp_path / "release", [tiny.row("YIELD", system_instruction=instruction)])
    assert call_run(root, runs, *command(tmp_path, MODEL, *onsets)) == 0
    result = tiny.scored(root, runs, "--strict")[1][YIELD]
    assert result["window_s"][0] == pytest.approx(barge_in_s, abs=0.02)
    assert (result["passed"], result["measured"]) == (True, pytest.approx(0.2, abs=0.02))
    assert result["transcript"] == instruction


def test_a_command_is_called_once_where_nothing_depends_on_its_onset(nine, tmp_path, runs):
    assert call_run(nine, runs, "--action", "TAKE_TURN", *command(tmp_path, MODEL, "1.7")) == 0
    assert (tmp_path / "my model.py.calls").read_text() == "."
    assert tiny.scored(nine, runs)[1]["IFD-R1-TAKE_TURN-i1-L1"]["window_s"] == [6.2, 8.2]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (MODEL, "cannot be timed"),
        (MODEL.replace("said[:length]", "said[:8000]"), "must be time-synchronous"),
        ("raise SystemExit(3)", "status 3"),
        ("", "no such file"),
        ("import time; time.sleep(60)", "ran past its limit"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_failing_command_leaves_no_run(nine, tmp_path, runs, capsys, source, message):
    flags = command(tmp_path, source, "1.5", "2.5", "1.5", "2.5", "1.5")
    limit = ["--command-timeout", "1" if "sleep" in source else "600"]
    assert call_run(nine, runs, "--ids", YIELD, *flags, *limit) == 1
    assert message in capsys.readouterr().err
    assert not list(runs.iterdir())
