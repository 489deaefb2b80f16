import json
import os
import time
from base64 import b64encode
from queue import SimpleQueue

import numpy as np
import pytest
import soundfile

from earmark_recipes.dsb_ifeval import live, moshi, realtime
from earmark_scoring.running.systems import Spec
from tests.recipes.dsb_ifeval.live.servers import RATE, WORDS, Manner
from tests.recipes.dsb_ifeval.score import tiny


def on(*kinds):
    return pytest.mark.parametrize("bench", kinds, indirect=True)


def channels(bench):
    (path,) = bench.output.glob("runs/*.wav")
    samples, rate = soundfile.read(path)
    assert rate == RATE
    return samples.T


def edges_s(samples):
    """The start and end of each stretch of sound."""
    loud = np.flatnonzero(np.abs(samples) > 0.1)
    breaks = np.flatnonzero(np.diff(loud) > 0.01 * RATE)
    return np.stack([loud[np.r_[0, breaks + 1]], loud[np.r_[breaks, -1]]], axis=1) / RATE


def assert_on_time(found_s, due_s):
    """A frame late at most; this Realtime server also acts only between frames."""
    assert 0 <= found_s - due_s <= 0.042


@on("realtime", "moshi")
@pytest.mark.parametrize(("wait_s", "passes"), [(0.73, True), (0.81, False)])
def test_a_turn_is_recorded_when_it_was_taken(bench, wait_s, passes):
    bench.server.manner = Manner(wait_s=wait_s)
    assert not bench.run("TAKE_TURN").missing
    assert bench.results()["TAKE_TURN"]["passed"] is passes  # the limit is 0.8 s
    user, agent = map(edges_s, channels(bench))
    for turn in 0, 1:
        assert_on_time(agent[turn, 0], user[turn, 1] + wait_s)
        assert agent[turn, 1] - agent[turn, 0] == pytest.approx(0.2, abs=0.01)


@on("realtime", "beta", "moshi")
@pytest.mark.parametrize(("yield_s", "passes"), [(0.53, True), (0.61, False)])
def test_a_reply_ends_when_the_server_yields(bench, yield_s, passes):
    bench.server.manner = Manner(length_s=5, yield_s=yield_s)
    bench.run("YIELD")
    assert bench.results()["YIELD"]["passed"] is passes  # the limit is 0.6 s
    user, agent = map(edges_s, channels(bench))
    assert_on_time(agent[0, 1], user[1, 0] + yield_s)
    if bench.kind == "realtime":
        ((item, end_ms),) = bench.server.conversations[0].truncations
        assert item == "item_1"
        assert end_ms / 1000 == pytest.approx(agent[0, 1] - agent[0, 0], abs=0.002)
        # Half of the first reply was played, and 0.8 s of the second.
        assert bench.record()["transcript"] == "one two three four five one two"


@on("realtime")
def test_a_session_that_is_not_to_be_interrupted_plays_on(bench):
    bench.server.manner = Manner(length_s=3.5)
    detection = {"turn_detection": {"interrupt_response": False}}
    bench.run("CONTINUE", params={"audio": {"input": detection, "output": {"voice": "marin"}}})
    assert bench.results()["CONTINUE"]["passed"]
    (talk,) = bench.server.conversations
    assert not talk.truncations
    assert talk.session["audio"]["output"] == {"voice": "marin", "format": realtime.PCM}


@on("realtime")
def test_a_cancelled_response_falls_silent(bench):
    bench.server.manner = Manner(length_s=1)
    cancelled = {"id": "response_1", "status": "cancelled"}
    bench.server.faults = [{"type": "response.done", "response": cancelled}]
    bench.run("LISTEN")
    assert edges_s(channels(bench)[1])[0, 1] == pytest.approx(1.54, abs=0.002)
    assert bench.server.conversations[0].truncations[0] == ("item_1", 220)


@on("realtime")
def test_speech_that_was_on_its_way_at_an_interruption_is_not_played(bench):
    late = {"response_id": "late", "item_id": "a", "delta": b64encode(b"\0\x40" * RATE).decode()}
    events = [
        {"type": "response.created", "response": {"id": "late"}},
        {"type": "input_audio_buffer.speech_started"},
        {"type": "response.output_audio.delta", **late},
    ]
    bench.server.faults = [events]
    bench.run("LISTEN", retries=0)
    assert channels(bench)[1].max() == pytest.approx(0.2, abs=0.01)  # its own tone, and no more


@on("realtime", "beta")
@pytest.mark.parametrize(("level", "instruction"), [("L0", ""), ("L2", tiny.PERSONA)])
def test_realtime_gets_the_instruction_and_the_recorded_voice(bench, level, instruction):
    bench.server.manner = Manner(words=tiny.TARGET)
    bench.run("READBACK", level=level, url=bench.server.url.replace("ws", "http"))
    assert bench.results()["READBACK"]["passed"]
    (talk,) = bench.server.conversations
    assert talk.session["instructions"] == instruction
    assert np.array_equal(np.concatenate(talk.user), channels(bench)[0])
    assert bench.server.query() == {"model": "a-model"}
    key = os.environ["OPENAI_API_KEY"]
    assert bench.server.requests[0].headers["Authorization"] == f"Bearer {key}"


@on("realtime")
def test_speech_without_a_transcript_is_not_taken_for_no_words(bench):
    bench.server.manner = Manner(words=None)
    bench.run("LISTEN")
    assert bench.record()["transcript"] is None


@on("moshi")
def test_moshi_gets_no_instruction_and_no_key_and_the_run_says_so(bench, capsys):
    bench.run("LISTEN")
    assert "none is sent" in capsys.readouterr().err
    assert json.loads((bench.output / "run.json").read_text())["system"]["instructed"] is False
    assert bench.server.query() == {}
    assert "Authorization" not in bench.server.requests[0].headers
    assert bench.record()["transcript"] == f"{WORDS} {WORDS}"
    (talk,) = bench.server.conversations
    assert talk.stream[28:36] == b"OpusHead"
    heard, spoken = edges_s(np.concatenate(talk.user)), edges_s(channels(bench)[0])
    np.testing.assert_allclose(heard, spoken, atol=0.012)


@on("moshi")
def test_the_instruction_can_go_in_the_query_and_cases_take_turns(bench, capsys):
    params = {"text_prompt": "{instruction}", "voice_prompt": "a&b.pt", "seed": 1}
    score = bench.run("LISTEN", "TAKE_TURN", level="L3", params=params, concurrency=4, retries=0)
    assert not score.missing
    assert "none is sent" not in capsys.readouterr().err
    instruction = f"{tiny.PERSONA}\n\n{tiny.DIRECTIVE}"
    assert bench.server.query() == {
        "text_prompt": instruction,
        "voice_prompt": "a&b.pt",
        "seed": "1",
    }


@on("moshi")
def test_a_hiccup_does_not_delay_what_follows(bench):
    bench.server.hiccup = 0.2, 0.7
    bench.run("TAKE_TURN")
    user, agent = map(edges_s, channels(bench))
    assert_on_time(agent[0, 0], user[0, 1] + 0.3)


@on("realtime", "moshi")
def test_on_the_real_clock_audio_goes_no_faster_than_it_is_spoken(bench, monkeypatch):
    real = {"monotonic": time.monotonic, "sleep": time.sleep, "SimpleQueue": SimpleQueue}
    for name, value in (real | {"MAX_LAG_S": 60}).items():
        monkeypatch.setattr(live, name, value)
    agents = moshi.moshi_agents if bench.kind == "moshi" else realtime.realtime_agents
    agent = agents(Spec(bench.root, "a-model", url=bench.server.url))[0]()
    agent.start("", RATE)
    began = time.monotonic()
    for _ in range(15):
        assert not agent.step(np.zeros(480, np.float32)).round(2).any()
    assert time.monotonic() - began > 0.2
    assert agent.finish() == ""
    agent.close()
