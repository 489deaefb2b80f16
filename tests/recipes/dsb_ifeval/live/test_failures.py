import pytest
import soundfile

from earmark_schemas.errors import EarmarkError, InputError
from tests.recipes.dsb_ifeval.live.servers import WORDS

BOTH = pytest.mark.parametrize("bench", ["realtime", "moshi"], indirect=True)
REALTIME = pytest.mark.parametrize("bench", ["realtime"], indirect=True)
PART = {"type": "response.output_audio.delta", "item_id": "a", "response_id": "b"}
FAILED = {"id": "b", "status": "failed", "status_details": {"error": {"code": "too_busy"}}}
SHARED = [
    (429, "answered 429"),
    (500, "answered 500"),
    ("mute", "within"),
    ("drop", "connection was lost"),
    ("close", "connection was lost"),
    ("<html>", "<html>"),
]
FAULTS = {
    "realtime": [
        *SHARED,
        ("stall", "no session.updated"),
        ("[]", "no Realtime event"),
        (b"\xff\xfe\xfd", "no Realtime event"),
        (PART, "no Realtime event"),
        (PART | {"delta": "not base64!"}, "no Realtime event"),
        (
            {"type": "error", "error": {"type": "server_error", "message": "oh"}},
            "server_error (oh)",
        ),
        ({"type": "response.done", "response": FAILED}, "too_busy"),
    ],
    "moshi": [
        *SHARED,
        ("stall", "behind"),
        (b"\1" + b"nonsense" * 9, "no Ogg Opus"),
        (b"\5out of memory", "out of memory"),
    ],
}


@BOTH
def test_after_each_fault_the_case_is_played_again_whole(bench, pauses):
    faults, messages = zip(*FAULTS[bench.kind], strict=True)
    bench.server.faults = list(faults)
    assert not bench.run("TAKE_TURN", retries=len(faults)).missing
    (reply,) = bench.replies()
    for message, error in zip(messages, reply["earlier_errors"], strict=True):
        assert message in error
    assert pauses[0] == 7
    assert bench.results()["TAKE_TURN"]["passed"]
    assert bench.record()["transcript"] == f"{WORDS} {WORDS}"


@BOTH
def test_a_failed_case_leaves_no_record_and_only_it_is_played_next_time(bench):
    bench.server.faults = [None, "stall"]
    assert bench.run("TAKE_TURN", "LISTEN", retries=0).missing
    kept = {path: path.read_bytes() for path in bench.output.glob("runs/*")}
    assert len(kept) == 2  # the sound and the record of one case
    assert not bench.run().missing
    assert not bench.run().missing
    assert len(bench.server.requests) == 3
    assert kept == {path: path.read_bytes() for path in kept}


@REALTIME
def test_a_busy_machine_voids_the_case_and_nothing_sounds_before_it_came(bench):
    bench.clock.late = {10: 0.07, 64: 0.05}  # the second delays a reply from 1.3 s to 1.35 s
    bench.run("TAKE_TURN")
    assert ["60 ms late" in error for error in bench.replies()[0]["earlier_errors"]] == [True]
    samples, rate = soundfile.read(next(bench.output.glob("runs/*.wav")))
    assert samples[:, 1].nonzero()[0][0] / rate == pytest.approx(1.36, abs=0.001)


@pytest.mark.parametrize(
    ("bench", "message"),
    [
        ("realtime", {"type": "something.new"}),
        ("realtime", {"type": "error", "error": {"event_id": "truncate-1", "message": "cannot"}}),
        ("moshi", b"\4{}"),
    ],
    indirect=["bench"],
)
def test_a_harmless_message_costs_no_case(bench, message):
    bench.server.faults = [message]
    assert not bench.run("LISTEN", retries=0).missing


@BOTH
@pytest.mark.parametrize("status", [401, 404, 307])
def test_a_refusal_or_a_redirect_stops_the_run(bench, status):
    bench.server.faults = [status]
    with pytest.raises(InputError, match=f"answered {status}") as caught:
        bench.run("LISTEN")
    assert "sk-test" not in str(caught.value)
    assert len(bench.server.requests) == 1


@REALTIME
@pytest.mark.parametrize(
    ("kind", "remedy"), [("invalid_request_error", "--param"), ("insufficient_quota", "add credit")]
)
def test_a_refused_session_stops_the_run(bench, kind, remedy):
    bench.server.refusal = {"type": kind, "message": "no such voice"}
    with pytest.raises(EarmarkError, match=f"no such voice.*{remedy}"):
        bench.run("LISTEN")
    assert len(bench.server.requests) == 1


@REALTIME
@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"instructions": "Be good."}, "cannot set"),
        ({"output_audio_format": "g711_ulaw"}, "cannot set"),
        ({"audio": {"output": {"format": {"type": "audio/pcmu"}}}}, "cannot set"),
        ({"audio": {"input": {"turn_detection": None}}}, "never speak"),
    ],
)
def test_a_session_that_would_spoil_the_record_is_refused(bench, params, message):
    with pytest.raises(InputError, match=message):
        bench.run("LISTEN", params=params)


@BOTH
def test_there_is_no_default_host(bench, monkeypatch):
    if bench.kind == "moshi":
        monkeypatch.setenv("OPENAI_BASE_URL", bench.server.url)
    with pytest.raises(InputError, match="with --url"):
        bench.run("LISTEN", url=None)
    assert not bench.server.requests
