"""An endpoint that misbehaves in every way, and keys that must not be written."""

import json
import threading
import time
from collections import Counter
from email.utils import formatdate

import numpy as np
import pytest

import earmark
from earmark_scoring.running import chat
from tests.scoring.running.server import Endpoint, check_request, completion, parts, sounds
from tests.support import read_jsonl

ANSWER = '{"t60_measured": 1.5}'
KEY = "sk-test/0123456789abcdef"


def run(release, endpoint, folder, **options):
    return earmark.run(release, "chat:m", folder, url=endpoint.url, **options)


def in_turn(*responses):
    queue = iter(responses)
    return Endpoint(lambda request: next(queue, ANSWER))


def heard(request):
    return sounds(request)[0].tobytes()


def written(folder):
    return "".join(path.read_text() for path in folder.iterdir())


@pytest.mark.parametrize(
    "part",
    [
        {"type": "input_audio", "input_audio": {"data": "", "format": "flac"}},
        {"type": "audio_url", "audio_url": {"url": ""}},
        {"type": "text", "text": "", "name": "a.wav"},
    ],
)
def test_the_server_notices_a_request_outside_the_spec(part):
    with pytest.raises((ValueError, AssertionError)):
        check_request({"model": "m", "messages": [{"role": "user", "content": [part]}]})


def test_every_fault_is_tried_again_with_growing_pauses(rirs, tmp_path, pauses):
    nonsense = [b"<html>", b"\xff", b"[" * 100_000, {"choices": []}, {"choices": [{"message": 3}]}]
    nonsense += [{"choices": [{"message": {"content": 7}}]}, {"choices": [{"message": {}}]}]
    faults = [Endpoint.DROP, Endpoint.CUT, (500, {}, {}), (429, {}, {}), *nonsense]
    with in_turn(*faults) as endpoint:
        score = run(rirs, endpoint, tmp_path, limit=1, concurrency=1, retries=len(faults))
    first = read_jsonl(tmp_path / "replies.jsonl")[0]
    assert (score.missing, first["text"], first["finish_reason"]) == (0, ANSWER, "stop")
    assert first["attempts"] == len(first["earlier_errors"]) + 1 == len(faults) + 1
    assert first["response"] == completion(ANSWER)
    least = np.array([1, 2, 4, 8, 16, 32, 60, 60, 60, 60, 60])
    assert np.all((least <= pauses) & (pauses <= least * 1.25))


@pytest.mark.parametrize("fault", [Endpoint.STALL, Endpoint.TRICKLE], ids=["stall", "trickle"])
def test_a_stalled_reply_times_out(fault, rirs, tmp_path):
    with Endpoint(lambda _: fault) as endpoint, pytest.raises(earmark.EarmarkError) as raised:
        run(rirs, endpoint, tmp_path, limit=1, timeout_s=0.1, retries=0)
    assert "no reply within 0.1 s" in str(raised.value)


def test_retry_after_is_obeyed_unless_it_is_too_long(rirs, tmp_path, pauses):
    waits = ["17", formatdate(time.time() + 500, usegmt=True), "86400"]
    busy = [(429, {}, {"Retry-After": wait}) for wait in waits]
    with in_turn(*busy) as endpoint, pytest.raises(earmark.EarmarkError, match="wait of 86,400 s"):
        run(rirs, endpoint, tmp_path, concurrency=1)
    assert pauses == [17, pytest.approx(450, abs=50)]


def test_with_workers_and_faults_no_reply_is_lost_or_asked_twice(rirs, tmp_path):
    tries, answered, together = Counter(), Counter(), threading.Barrier(4, timeout=60)
    faults = [Endpoint.DROP, (429, {}, {}), (503, b"busy", {}), b"{"]

    def respond(request):
        if len(endpoint.requests) <= 4:
            together.wait()
        audio = heard(request)
        tries[audio] += 1
        if tries[audio] <= len(faults):
            return faults[tries[audio] - 1]
        answered[audio] += 1
        return json.dumps({"t60_measured": len(audio)})

    with Endpoint(respond) as endpoint:
        score = run(rirs, endpoint, tmp_path, limit=6)
        assert run(rirs, endpoint, tmp_path, limit=6).metrics == score.metrics
    assert list(answered.values()) == [1] * len(score.items)
    assert len(endpoint.requests) == 5 * len(score.items)
    for row in read_jsonl(tmp_path / "replies.jsonl"):
        [file] = rirs.rglob(f"{row['id']}.wav")
        assert json.loads(row["text"])["t60_measured"] == (file.stat().st_size - 44) * 2


@pytest.mark.parametrize(("status", "attempts"), [(500, 3), (400, 1)])
def test_an_item_that_keeps_failing_is_missing_until_the_next_run(status, attempts, rirs, tmp_path):
    def respond(request):
        return (status, {}, {}) if heard(request) == heard(endpoint.requests[0]) else ANSWER

    with Endpoint(respond) as endpoint:
        score = run(rirs, endpoint, tmp_path, limit=3, retries=2)
        assert (score.missing, len(endpoint.requests)) == (1, len(score.items) - 1 + attempts)
        with pytest.raises(earmark.EarmarkError, match="--strict"):
            run(rirs, endpoint, tmp_path, limit=3, retries=0, strict=True)
        endpoint.respond, endpoint.requests = lambda _: ANSWER, []
        assert run(rirs, endpoint, tmp_path, limit=3).missing == 0
    assert len(endpoint.requests) == 1


@pytest.mark.parametrize(
    ("status", "error", "remedy"),
    [
        (401, {"message": f"Incorrect key {KEY}"}, "check $OPENAI_API_KEY"),
        (404, {"message": "The model `m` does not exist."}, "check the model's name"),
        (400, {"message": "Invalid model name passed in"}, "check the model's name"),
        (307, {}, "and the URL"),
        (429, {"code": "insufficient_quota"}, "add credit"),
    ],
)
def test_what_cannot_get_better_stops_at_once(status, error, remedy, rirs, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with in_turn((status, {"error": error}, {"Location": "/elsewhere"})) as endpoint:
        with pytest.raises(earmark.EarmarkError) as raised:
            run(rirs, endpoint, tmp_path, concurrency=1)
        assert remedy in str(raised.value)
        assert KEY not in str(raised.value)
        assert len(endpoint.requests) == 1
        assert not earmark.run(rirs, "chat:right", tmp_path, url=endpoint.url, limit=1).missing


def test_the_key_is_sent_and_never_written(rirs, tmp_path, monkeypatch, capsys):
    escaped = json.dumps(KEY).replace("/", r"\/").encode()
    echoes = [(500, b"x" * 290 + KEY.encode(), {}), escaped, completion(ANSWER) | {"id": KEY}]
    monkeypatch.setenv("A_PASSWORD", "12345678")
    echoes[-1]["created"] = 1712345678
    with in_turn(*echoes) as endpoint:
        monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}\n")
        monkeypatch.setenv("OPENAI_BASE_URL", endpoint.url)
        earmark.run(rirs, "chat:m", tmp_path, limit=1, concurrency=1, params={"user": KEY})
    assert set(endpoint.keys) == {f"Bearer {KEY}"}
    text = written(tmp_path) + "".join(capsys.readouterr())
    assert "[key]" in text
    assert KEY[:7] not in text


@pytest.mark.parametrize(
    ("url", "message"),
    [
        (None, "name the endpoint with --url"),
        ("http://me:hunter2@127.0.0.1/v1", "no password"),
        ("http://127.0.0.1/v1?key=hunter2", "no password or query"),
        ("127.0.0.1/hunter2", "must be a URL"),
        ("http://127.0.0.1:hunter2/v1", "must be a URL"),
    ],
)
def test_there_is_no_default_host_and_no_key_in_a_url(url, message):
    with pytest.raises(earmark.InputError, match=message) as raised:
        chat.endpoint_url(url)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("content", "reason", "text"),
    [
        (None, "stop", None),
        ("", "stop", ""),
        ("", "length", None),
        ("[1,", "length", "[1,"),
        ([{"type": "thinking"}, *({"type": "text", "text": t} for t in "ab")], "stop", "ab"),
    ],
)
def test_content_may_be_null_or_parts(content, reason, text):
    reply = chat.read_reply(json.dumps(completion(content, reason)).encode())
    assert (reply.text, reply.finish_reason) == (text, reason)


def test_no_text_is_kept_as_a_reply_and_is_never_the_empty_answer(built, tmp_path, capsys):
    options = {"tasks": "C1_SETLOC", "limit": 1, "concurrency": 1}
    with in_turn(completion(None, "length")) as endpoint:
        scores = [run(built("dish-bench"), endpoint, tmp_path, **options) for _ in range(2)]
    assert [score.missing for score in scores] == [1, 1]
    assert read_jsonl(tmp_path / "predictions.jsonl")[0]["raw_text"] is None
    assert len(endpoint.requests) == len(scores[0].items)
    assert capsys.readouterr().err.count("1 item(s) have a reply that was cut off") == 2


def test_channels_go_as_stored_or_apart_and_the_run_says_which(built, tmp_path):
    sent = {}
    for channels in "stored", "split":
        options = {"tasks": "C1_SETLOC", "limit": 1, "concurrency": 1, "channels": channels}
        with in_turn() as endpoint:
            run(built("dish-bench"), endpoint, tmp_path / channels, **options)
        sent[channels] = endpoint.requests[-1]
        record = json.loads((tmp_path / channels / "run.json").read_text())
        assert record["system"]["channels"] == channels
    whole, apart = sounds(sent["stored"]), sounds(sent["split"])
    assert [{s.shape[1] for s in each} for each in (whole, apart)] == [{4}, {1}]
    assert np.array_equal(np.hstack(whole), np.hstack(apart))
    assert parts(sent["split"], "text")[3] == "Channel 4 of 4:"
