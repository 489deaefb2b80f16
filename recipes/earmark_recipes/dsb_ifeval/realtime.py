"""`realtime:MODEL`: a service that speaks OpenAI's Realtime protocol, current or beta."""

import json
from base64 import b64decode, b64encode
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

import numpy as np

from earmark_schemas.errors import EarmarkError, InputError, printable
from earmark_scoring.console import note
from earmark_scoring.running.chat import KEY_VARIABLE, LOOPBACK, endpoint_key, endpoint_url
from earmark_scoring.running.questions import NoReplyError
from earmark_scoring.running.systems import Spec

from .live import CLOSE_S, MAX_MESSAGE_BYTES, RATE, LiveAgent, Received, excerpt
from .score.audio import MAX_RECORDING_S, Samples, fit

Fields = dict[str, Any]

PCM = {"type": "audio/pcm", "rate": RATE}
CURRENT: Fields = {
    "type": "realtime",
    "output_modalities": ["audio"],
    "audio": {"input": {"format": PCM}, "output": {"format": PCM}},
}
BETA: Fields = {
    "modalities": ["text", "audio"],
    "input_audio_format": "pcm16",
    "output_audio_format": "pcm16",
}
"""The session's fields that a record depends on, in each version of the protocol."""
SERVER_VAD = {"turn_detection": {"type": "server_vad"}}
ANSWER_S = 5.0
"""How long a live server may take to answer a ping, or an event that needs no model."""
_TRUNCATION = "truncate-"


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> Fields:
    """Lay nested fields over others.

    >>> merged({"audio": {"a": 1, "b": 2}}, {"audio": {"b": 3}})
    {'audio': {'a': 1, 'b': 3}}
    """
    result = dict(base)
    for key, value in changes.items():
        both = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        result[key] = merged(base[key], value) if both else value
    return result


def realtime_agents(spec: Spec) -> tuple[Callable[[], LiveAgent], dict[str, object]]:
    """Return what makes an agent for each conversation, and the system's identity."""
    import openai

    url = endpoint_url(spec.url, ("wss", "ws", "https", "http")).removesuffix("/realtime")
    url = "ws" + url.removeprefix("http") if url.startswith("http") else url
    for own in CURRENT, BETA:
        session = merged(own, spec.params)
        if merged(session, own) != session or spec.params.keys() & {"instructions", "model"}:
            raise InputError("--param cannot set the model, instructions, modalities or formats")
    client = openai.OpenAI(
        base_url="http" + url.removeprefix("ws"), websocket_base_url=url, api_key=endpoint_key()
    )
    # The client loads this on first use, which must not hold up a conversation under way.
    connect = client.realtime.connect
    identity = {"realtime": spec.target, "url": url, "params": spec.params}
    return lambda: RealtimeAgent(connect, url, spec), identity


@dataclass
class _Speech:
    """One spoken part of a response."""

    response_id: str
    pcm: bytearray = field(default_factory=bytearray)
    played: int = 0
    text: str | None = None

    @property
    def length(self) -> int:
        return len(self.pcm) // 2

    def words_played(self) -> list[str]:
        """The protocol gives words no times, so they are taken to be evenly spaced."""
        words = (self.text or "").split()
        return words[: round(len(words) * self.played / self.length)]


class RealtimeAgent(LiveAgent):
    """Streams the user's voice, and leaves it to the server when to speak and when to yield."""

    ACCESS_REMEDY = f"check ${KEY_VARIABLE}"

    def __init__(self, connect: Callable[..., Any], url: str, spec: Spec) -> None:
        super().__init__(url, spec.timeout_s)
        self._open, self._spec = connect, spec
        self._is_beta: bool | None = None
        self._unconfirmed = 0
        self._user_interrupts = True
        self._speech: dict[tuple[str, int], _Speech] = {}
        self._under_way: set[str] = set()
        self._interrupted: set[str] = set()

    def _connect(self, instruction: str) -> Callable[[], Received]:
        options = {
            "max_size": MAX_MESSAGE_BYTES,
            "compression": None,
            "open_timeout": self._open_s,
            "close_timeout": CLOSE_S,
            "ping_interval": ANSWER_S,
            "ping_timeout": ANSWER_S,
            "proxy": None if urlsplit(self._url).hostname in LOOPBACK else True,
        }
        opening = self._open(model=self._spec.target, websocket_connection_options=options)
        self._socket = self._resources.enter_context(opening)
        receive: Callable[[], bytes] = self._socket.recv_bytes
        return receive

    def _greet(self, instruction: str) -> None:
        self._await(lambda: self._is_beta is not None, "session.created", self._open_s)
        own = (
            BETA | SERVER_VAD
            if self._is_beta
            else merged(CURRENT, {"audio": {"input": SERVER_VAD}})
        )
        # An empty instruction is sent too: it clears the one that the service has by default.
        self._instruction = {"instructions": instruction}
        self._update(merged(own, self._spec.params) | self._instruction, self._open_s)

    def _update(self, session: Fields, limit_s: float) -> None:
        self._unconfirmed += 1
        self._emit(type="session.update", session=session)
        self._await(lambda: self._unconfirmed <= 0, "session.updated", limit_s)

    def _emit(self, **event: object) -> None:
        self._send(lambda: self._socket.send_raw(json.dumps(event)))

    def _send_audio(self, frame: Samples) -> None:
        pcm = np.clip(np.rint(frame * 32768), -32768, 32767).astype("<i2")
        self._emit(type="input_audio_buffer.append", audio=b64encode(pcm.tobytes()).decode())

    def _take(self, message: Received) -> None:
        try:
            self._handle(json.loads(message))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise NoReplyError(f"the server sent no Realtime event: {excerpt(message)}") from None

    def _handle(self, event: Fields) -> None:
        # The beta's names lack "output_".
        match event["type"].replace("response.output_audio", "response.audio"):
            case "session.created":
                self._is_beta = "type" not in event["session"]
            case "session.updated":
                self._confirm(event["session"])
            case "response.created":
                self._under_way.add(event["response"]["id"])
            case "response.audio.delta":
                self._part(event).pcm += b64decode(event["delta"], validate=True)
                if sum(part.length for part in self._speech.values()) > MAX_RECORDING_S * RATE:
                    raise NoReplyError(f"the server sent over {MAX_RECORDING_S:g} s of speech")
            case "response.audio_transcript.delta":
                part = self._part(event)
                part.text = (part.text or "") + event["delta"]
            case "response.audio_transcript.done":
                self._part(event).text = event["transcript"].strip()
            case "input_audio_buffer.speech_started" if self._user_interrupts:
                self._interrupt(self._under_way | {s.response_id for s in self._speech.values()})
            case "response.done":
                self._end(event["response"])
            case "error":
                self._fail(event["error"])

    def _confirm(self, session: Fields) -> None:
        self._unconfirmed -= 1
        heard = session if self._is_beta else (session.get("audio") or {}).get("input") or {}
        detection = heard.get("turn_detection", {})
        if detection is None or detection.get("create_response") is False:
            raise InputError(
                "the session would never speak by itself; "
                "it needs turn_detection, with create_response left on"
            )
        self._user_interrupts = detection.get("interrupt_response") is not False

    def _part(self, event: Fields) -> _Speech:
        key = event["item_id"], event.get("content_index", 0)
        return self._speech.setdefault(key, _Speech(event["response_id"]))

    def _end(self, response: Fields) -> None:
        if response.get("status") == "failed":
            self._fail((response.get("status_details") or {}).get("error") or {})
        if response.get("status") == "cancelled":
            self._interrupt({response["id"]})
        self._under_way.discard(response["id"])

    def _interrupt(self, responses: set[str]) -> None:
        """Play no more of these, and have the server forget what the user did not hear."""
        responses = responses - self._interrupted
        self._interrupted |= responses
        for (item_id, index), part in self._speech.items():
            unheard = part.played < part.length or part.response_id in self._under_way
            if part.response_id in responses and part.length and unheard:
                self._emit(
                    type="conversation.item.truncate",
                    event_id=f"{_TRUNCATION}{self._now}-{index}",
                    item_id=item_id,
                    content_index=index,
                    audio_end_ms=part.played * 1000 // RATE,
                )

    def _fail(self, error: Fields) -> None:
        code, kind = error.get("code"), error.get("type")
        said = f"the server reported {excerpt(code or kind)} ({excerpt(error.get('message'))})"
        if code == "conversation_already_has_active_response":
            return  # a session that the user cannot interrupt was spoken to
        if str(error.get("event_id")).startswith(_TRUNCATION):
            note(f"warning: the model may recall words never played: {printable(said)}")
            return
        if "insufficient_quota" in (code, kind):
            raise EarmarkError(f"{said}; add credit, and run the same command again")
        if kind == "invalid_request_error" and not self._now and code != "rate_limit_exceeded":
            raise InputError(f"{said}; check the model's name, --param and ${KEY_VARIABLE}")
        raise NoReplyError(said)

    def _play(self, length: int) -> Samples:
        pcm = bytearray()
        for part in self._speech.values():
            if part.response_id not in self._interrupted:
                count = min(length - len(pcm) // 2, part.length - part.played)
                pcm += part.pcm[2 * part.played : 2 * (part.played + count)]
                part.played += count
        return fit((np.frombuffer(pcm, "<i2") / 32768).astype(np.float32), length)

    def _transcript(self) -> str | None:
        # A stalled server would pass for a model that listens well. This changes nothing,
        # but is answered, and only after all the audio before it has been read.
        kind = {} if self._is_beta else {"type": "realtime"}
        self._update(kind | self._instruction, min(ANSWER_S, self._open_s))
        played = [part for part in self._speech.values() if part.played]
        if played and all(part.text is None for part in played):
            return None
        return " ".join(word for part in played for word in part.words_played())
