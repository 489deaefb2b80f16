"""`moshi:NAME`: a server that speaks Moshi's protocol (rust/protocol.md in kyutai-labs/moshi)."""

import json
import socket
from collections.abc import Callable, Mapping
from urllib.parse import quote, urlencode, urlsplit

import numpy as np

from earmark_schemas.errors import InputError
from earmark_scoring.console import note
from earmark_scoring.running.chat import endpoint_url
from earmark_scoring.running.questions import NoReplyError
from earmark_scoring.running.systems import Spec

from .live import CLOSE_S, MAX_MESSAGE_BYTES, RATE, LiveAgent, Received, excerpt
from .score.audio import Samples, fit

HANDSHAKE, AUDIO, TEXT, ERROR = b"\0", b"\1", b"\2", b"\5"
PATH, INSTRUCTION = "/api/chat", "{instruction}"
MAX_DRIFT_S = 1.0
"""Moshi answers each frame with one, silent or not. A server further off is not keeping time."""
QUIET_PEAK = 0.003


def moshi_agents(spec: Spec) -> tuple[Callable[[], LiveAgent], dict[str, object]]:
    """Return what makes an agent for each conversation, and the system's identity."""
    if not (spec.url or "").strip():  # OpenAI's variable names another service
        raise InputError("name the Moshi server with --url, such as ws://127.0.0.1:8998")
    url = endpoint_url(spec.url, ("ws", "wss")).removesuffix(PATH) + PATH
    query = {k: v if isinstance(v, str) else json.dumps(v) for k, v in spec.params.items()}
    instructed = any(INSTRUCTION in value for value in query.values())
    if not instructed:
        note(
            "warning: Moshi's protocol has no instruction, so none is sent and the levels cannot "
            f"differ; for PersonaPlex, give --param 'text_prompt={INSTRUCTION}'"
        )
    identity = {"moshi": spec.target, "url": url, "params": spec.params, "instructed": instructed}
    return lambda: MoshiAgent(url, query, spec.timeout_s), identity


class MoshiAgent(LiveAgent):
    """Streams Ogg Opus both ways, and collects the text tokens."""

    def __init__(self, url: str, query: Mapping[str, str], timeout_s: float) -> None:
        import sphn

        super().__init__(url, timeout_s)
        self._query = query
        self._encoder, self._decoder = sphn.OpusStreamWriter(RATE), sphn.OpusStreamReader(RATE)
        self._is_ready = False
        self._unplayed: Samples = np.zeros(0, np.float32)
        self._received = 0
        self._text = bytearray()

    def _connect(self, instruction: str) -> Callable[[], Received]:
        from websockets.sync.client import connect

        query = {key: value.replace(INSTRUCTION, instruction) for key, value in self._query.items()}
        url = f"{self._url}?{urlencode(query, quote_via=quote)}" if query else self._url
        parts = urlsplit(url)
        address = parts.hostname, parts.port or (443 if parts.scheme == "wss" else 80)
        # Given a socket, the library follows no redirect to a host that nobody named.
        tcp = self._resources.enter_context(socket.create_connection(address, self._open_s))
        tcp.settimeout(None)
        opening = connect(
            url,
            sock=tcp,
            compression=None,
            max_size=MAX_MESSAGE_BYTES,
            open_timeout=self._open_s,
            close_timeout=CLOSE_S,
            ping_interval=None,  # a server that is loading its prompt answers none
        )
        self._socket = self._resources.enter_context(opening)
        return self._socket.recv

    def _greet(self, instruction: str) -> None:
        self._await(lambda: self._is_ready, "handshake", self._open_s)

    def _send_audio(self, frame: Samples) -> None:
        if pages := self._encoder.append_pcm(frame):
            self._send(lambda: self._socket.send(AUDIO + pages))

    def _take(self, message: Received) -> None:
        if isinstance(message, str):
            raise NoReplyError(f"the server sent no Moshi message: {excerpt(message)}")
        # The protocol has messages of other kinds discarded.
        kind, payload = message[:1], message[1:]
        if kind == HANDSHAKE:
            self._is_ready = True
        elif kind == AUDIO:
            self._queue(payload)
        elif kind == TEXT:
            self._text += payload
        elif kind == ERROR:
            raise NoReplyError(f"the server reported an error ({excerpt(payload)})")

    def _queue(self, pages: bytes) -> None:
        try:
            samples = np.asarray(self._decoder.append_bytes(pages), np.float32)
        except ValueError as error:
            raise NoReplyError(f"the server's audio is no Ogg Opus ({excerpt(error)})") from None
        self._received += len(samples)
        # Silence is shortened by the backlog, or one late message would delay all that follows.
        if np.abs(samples).max(initial=0) < QUIET_PEAK:
            samples = samples[len(self._unplayed) :]
        self._unplayed = np.concatenate([self._unplayed, np.clip(samples, -1, 1)])

    def _play(self, length: int) -> Samples:
        if abs(drift := self._received - self._now) > MAX_DRIFT_S * RATE:
            how = "ahead of" if drift > 0 else "behind"
            raise NoReplyError(
                f"the server's audio is over {MAX_DRIFT_S:g} s {how} the user's; "
                "it must run in real time"
            )
        frame, self._unplayed = self._unplayed[:length], self._unplayed[length:]
        return fit(frame, length)

    def _transcript(self) -> str:
        return " ".join(self._text.decode(errors="replace").split())
