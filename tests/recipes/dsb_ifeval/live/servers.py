"""Loopback Realtime and Moshi servers that speak at known times, and a clock in step with them."""

import json
import socket
import threading
import time
from base64 import b64decode, b64encode
from contextlib import suppress
from dataclasses import dataclass
from queue import SimpleQueue
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import sphn
from openai.types import realtime as current
from openai.types.beta import realtime as beta
from pydantic import BaseModel, TypeAdapter
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

RATE = 24_000
WORDS = "one two three four five six seven eight nine ten"
CLIENT_EVENTS = {
    False: TypeAdapter(current.RealtimeClientEvent),
    True: TypeAdapter(beta.RealtimeClientEvent),
}
SERVER_EVENTS = {
    False: TypeAdapter(current.RealtimeServerEvent),
    True: TypeAdapter(beta.RealtimeServerEvent),
}


def tone(start, length):
    return (0.2 * np.sin(2 * np.pi * 330 * (start + np.arange(length)) / RATE)).astype(np.float32)


def unknown_fields(model):
    """The package's types let any field through, which the service does not."""
    if not isinstance(model, BaseModel):
        return []
    return [*(model.model_extra or ()), *(n for _, value in model for n in unknown_fields(value))]


@dataclass
class Manner:
    """Speaks `wait_s` after the user's last sound, and stops `yield_s` after the user's first."""

    wait_s: float = 0.3
    length_s: float = 0.2
    yield_s: float = 0.1
    words: str | None = WORDS


class Conversation:
    def __init__(self, server, ws, fault):
        self.server, self.ws, self.fault, self.manner = server, ws, fault, server.manner
        self.user = []
        self.heard = self.settled = self.sent = 0
        self.speak_at = self.stop_at = None
        self.last_loud = -RATE
        self.stalled = False

    def send(self, message):
        if not self.stalled:
            self.sent += 1
            self.ws.send(message)

    def hear(self, samples):
        loud = self.heard + np.flatnonzero(np.abs(samples) > 0.1)
        self.user.append(samples)
        self.heard += len(samples)
        if len(loud):
            if loud[0] - self.last_loud > 0.1 * RATE:
                self.stop_at = loud[0] + round(self.manner.yield_s * RATE)
            self.last_loud = loud[-1]
            self.speak_at = loud[-1] + round(self.manner.wait_s * RATE)
        if self.fault and self.heard > 1.5 * RATE:
            fault, self.fault = self.fault, None
            if fault == "drop":
                self.ws.socket.shutdown(socket.SHUT_RDWR)
            elif fault == "close":
                self.ws.close()
            elif fault == "stall":
                self.stalled = True
            else:
                for one in fault if isinstance(fault, list) else [fault]:
                    self.send(json.dumps(one) if isinstance(one, dict) else one)

    def is_due(self, cue):
        due = getattr(self, cue) is not None and getattr(self, cue) <= self.heard
        if due:
            setattr(self, cue, None)
        return due


class Realtime(Conversation):
    PATH, BLOCK = "/v1/realtime", 480

    def emit(self, kind, **fields):
        if self.server.is_beta:
            kind = kind.replace("output_audio", "audio")
        event = {"type": kind, "event_id": f"event_{self.sent}", **fields}
        SERVER_EVENTS[self.server.is_beta].validate_python(event)
        self.send(json.dumps(event))

    def greet(self):
        self.session, self.replies, self.truncations = None, 0, []
        self.emit("session.created", session={} if self.server.is_beta else {"type": "realtime"})

    def take(self, message):
        assert isinstance(message, str)
        event = json.loads(message)
        assert not unknown_fields(CLIENT_EVENTS[self.server.is_beta].validate_python(event))
        if event["type"] == "session.update":
            if self.server.refusal:
                return self.emit("error", error=self.server.refusal)
            self.session = (self.session or {}) | event["session"]
            self.emit("session.updated", session=self.session)
        elif event["type"] == "conversation.item.truncate":
            assert event["audio_end_ms"] <= self.manner.length_s * 1000
            self.truncations.append((event["item_id"], event["audio_end_ms"]))
        else:
            assert event["type"] == "input_audio_buffer.append"
            assert self.session, "audio came before the instruction"
            self.hear(np.frombuffer(b64decode(event["audio"]), "<i2") / 32768)
            if self.is_due("stop_at"):
                self.emit("input_audio_buffer.speech_started", audio_start_ms=0, item_id="user")
            if self.is_due("speak_at"):
                self.reply()
        return None

    def reply(self):
        """All at once, in pieces that end inside a sample."""
        self.replies += 1
        response = {"id": f"response_{self.replies}"}
        part = {"response_id": response["id"], "item_id": f"item_{self.replies}"}
        part |= {"output_index": 0, "content_index": 0}
        self.emit("response.created", response=response)
        for word in (self.manner.words or "").split():
            self.emit("response.output_audio_transcript.delta", delta=f"{word} ", **part)
        pcm = (tone(0, round(self.manner.length_s * RATE)) * 32768).astype("<i2").tobytes()
        for start in range(0, len(pcm), 9001):
            delta = b64encode(pcm[start : start + 9001]).decode()
            self.emit("response.output_audio.delta", delta=delta, **part)
        self.emit("response.done", response=response | {"status": "completed"})


class Moshi(Conversation):
    PATH, BLOCK, FRAME = "/api/chat", 960, 1920

    def greet(self):
        self.reader, self.writer = sphn.OpusStreamReader(RATE), sphn.OpusStreamWriter(RATE)
        self.span, self.held, self.stream = (0, 0), [], b""
        self.send(b"\0")

    def take(self, message):
        assert isinstance(message, bytes)
        assert message.startswith(b"\1OggS")
        self.stream += message[1:]
        self.hear(self.reader.append_bytes(message[1:]))
        if self.heard % self.FRAME:
            return
        index = self.heard + np.arange(self.FRAME)
        if self.speak_at is not None and self.speak_at <= index[-1]:
            self.span = self.speak_at, self.speak_at + round(self.manner.length_s * RATE)
            self.speak_at = None
            for word in self.manner.words.split():
                self.send(b"\2 " + word[:2].encode())
                self.send(b"\2" + word[2:].encode())
        if self.stop_at is not None and self.stop_at > self.span[0]:
            self.span = self.span[0], min(self.span[1], self.stop_at)
        speaking = (index >= self.span[0]) & (index < self.span[1])
        self.held.append(b"\1" + self.writer.append_pcm(tone(self.heard, self.FRAME) * speaking))
        if not self.server.hiccup[0] < self.heard / RATE < self.server.hiccup[1]:
            while self.held:
                self.send(self.held.pop(0))


class Server:
    """Each connection takes the next of `faults`: a status, a word, or messages to send."""

    def __init__(self, protocol, is_beta=False):
        self.protocol, self.is_beta = protocol, is_beta
        self.manner, self.faults, self.refusal, self.hiccup = Manner(), [], None, (0, 0)
        self.requests, self.conversations, self.violations = [], [], []
        self.open = 0
        self._server = serve(self._handle, "127.0.0.1", 0, process_request=self._admit)
        self.host = f"ws://127.0.0.1:{self._server.socket.getsockname()[1]}"
        self.url = self.host + ("/v1" if protocol is Realtime else "")
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def stop(self):
        self._server.shutdown()

    def query(self, number=0):
        return dict(parse_qsl(urlsplit(self.requests[number].path).query, keep_blank_values=True))

    def _admit(self, ws, request):
        self.requests.append(request)
        ws.fault = self.faults.pop(0) if self.faults else None
        status = ws.fault if urlsplit(request.path).path == self.protocol.PATH else 404
        if not isinstance(status, int):
            return None
        response = ws.respond(status, f"no, {request.headers.get('Authorization')}")
        response.headers["Retry-After"] = "7"
        response.headers["Location"] = f"{self.host}/elsewhere"
        return response

    def _handle(self, ws):
        talk = self.protocol(self, ws, ws.fault)
        talk.stalled = ws.fault == "mute"
        self.conversations.append(talk)
        self.open += 1
        try:
            with suppress(ConnectionClosed):
                talk.greet()
                for message in ws:
                    talk.take(message)
                    talk.settled = talk.heard
        except Exception as error:
            self.violations.append(error)
        finally:
            self.open -= 1


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.0001)


class LockStep:
    """Time passes only in `sleep`, once each side has all that the other has sent."""

    def __init__(self, server):
        self.server, self.time, self.late = server, 0.0, {}

    def monotonic(self):
        return self.time

    def inbox(self):
        clock = self

        class Inbox(SimpleQueue):
            count, ended = 0, False

            def put(self, item):
                super().put(item)
                self.count += 1
                self.ended = isinstance(item[1], Exception)

            def get(self, timeout=None):
                """Only a server that means to say nothing is given up on."""
                talks = clock.server.conversations
                is_hopeless = talks and talks[-1].stalled and talks[-1].ws.state.name == "OPEN"
                return super().get(timeout=0.05 if is_hopeless else 60)

        self._inbox, self._frames = Inbox(), 0
        return self._inbox

    def sleep(self, seconds):
        talk, inbox = self.server.conversations[-1], self._inbox
        sent = self._frames * 480 // talk.BLOCK * talk.BLOCK
        until(lambda: inbox.ended or (talk.settled >= sent and inbox.count >= talk.sent))
        self.time += seconds + self.late.pop(self._frames, 0)
        self._frames += 1
