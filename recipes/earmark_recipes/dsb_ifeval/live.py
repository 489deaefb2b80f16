"""What the adapters for live services share: a WebSocket, and a conversation on the wall clock.

The user's audio is sent when a microphone would have it, and the service's audio is played from
the first frame after it arrives. So a record holds what a caller at this machine would have heard.
"""

import threading
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, suppress
from queue import Empty, SimpleQueue
from time import monotonic, sleep

from earmark_schemas.errors import InputError
from earmark_scoring.running.chat import retry_after_s
from earmark_scoring.running.folder import without_keys
from earmark_scoring.running.questions import NoReplyError

from .score.audio import Samples

RATE = 24_000
MAX_MESSAGE_BYTES = 16 * 2**20
MAX_LAG_S = 0.06
"""A frame that is sent later than this would make the service look slow, so the case is void."""
OPEN_S, CLOSE_S = 60.0, 1.0

Received = bytes | str


def excerpt(said: object) -> str:
    """Return the start of what a server said, on one line and without keys."""
    text = said.decode(errors="replace") if isinstance(said, bytes | bytearray) else str(said)
    return " ".join(without_keys(text).split())[:300]


class LiveAgent(ABC):
    """A streaming agent that holds one conversation with a service. Close it afterwards.

    It raises `NoReplyError` where a record would tell of the connection rather than the model.
    """

    sample_rate = RATE
    frame_s = 0.02
    ACCESS_REMEDY = "check who may use the server"

    def __init__(self, url: str, timeout_s: float) -> None:
        self._url, self._open_s = url, min(timeout_s, OPEN_S)
        self._resources = ExitStack()
        self._inbox: SimpleQueue[tuple[float, Received | Exception]] = SimpleQueue()
        self._early: deque[tuple[float, Received | Exception]] = deque()
        self._began = 0.0
        self._now = 0
        """Samples since the conversation began."""

    @abstractmethod
    def _connect(self, instruction: str) -> Callable[[], Received]:
        """Open the socket in `_resources`, and return the call that waits for a message."""

    @abstractmethod
    def _greet(self, instruction: str) -> None:
        """Return when the service is ready to listen."""

    @abstractmethod
    def _take(self, message: Received) -> None:
        """Act on one message of the service."""

    @abstractmethod
    def _send_audio(self, frame: Samples) -> None:
        """Pass on one frame of the user's voice."""

    @abstractmethod
    def _play(self, length: int) -> Samples:
        """Take the next samples from what has arrived, with silence for what has not."""

    @abstractmethod
    def _transcript(self) -> str | None:
        """Make sure that the service was there to the end, and return what it said."""

    def start(self, instruction: str, sample_rate: int) -> None:
        """Connect. The conversation's clock starts when the service is ready."""
        from websockets.exceptions import WebSocketException

        try:
            receive = self._connect(instruction)
        except (OSError, EOFError, ValueError, WebSocketException) as error:
            raise self._refusal(error) from None
        threading.Thread(target=self._listen, args=(receive,), daemon=True).start()
        self._greet(instruction)
        self._began = monotonic()

    def step(self, frame: Samples) -> Samples:
        """Wait until the frame has been spoken, send it, and return the next frame of the reply."""
        self._now += len(frame)
        due = self._began + self._now / RATE
        sleep(max(0.0, due - monotonic()))
        while not self._inbox.empty():
            self._early.append(self._inbox.get())
        # If this step is late, what came after its time must not sound before it came.
        while self._early and self._early[0][0] <= due:
            self._deliver(self._early.popleft()[1])
        self._send_audio(frame)
        if monotonic() - due > MAX_LAG_S:
            raise NoReplyError(
                f"the user's audio left over {MAX_LAG_S * 1000:g} ms late; "
                "lower --concurrency, or use a less busy machine or network"
            )
        return self._play(len(frame))

    def finish(self) -> str | None:
        """Return what the service said."""
        return self._transcript()

    def close(self) -> None:
        """Hang up."""
        self._resources.close()

    def _listen(self, receive: Callable[[], Received]) -> None:
        try:
            while True:
                message = receive()
                self._inbox.put((monotonic(), message))
        except Exception as error:  # raised again in the conversation's thread
            self._inbox.put((monotonic(), error))

    def _deliver(self, message: Received | Exception) -> None:
        if isinstance(message, Exception):
            raise NoReplyError(f"the connection was lost ({excerpt(message)})")
        self._take(message)

    def _await(self, done: Callable[[], bool], what: str, limit_s: float) -> None:
        deadline = monotonic() + limit_s
        while self._early:
            self._deliver(self._early.popleft()[1])
        while not done() and (left_s := deadline - monotonic()) > 0:
            try:
                self._deliver(self._inbox.get(timeout=left_s)[1])
            except Empty:
                break
        if not done():
            raise NoReplyError(f"no {what} within {limit_s:g} s")

    @staticmethod
    def _send(send: Callable[[], object]) -> None:
        from websockets.exceptions import ConnectionClosed

        # The listener reports a closed socket too, and after the message that says why.
        with suppress(ConnectionClosed):
            send()

    def _refusal(self, error: Exception) -> Exception:
        from websockets.exceptions import InvalidStatus

        answer = error if isinstance(error, InvalidStatus) else error.__cause__
        if not isinstance(answer, InvalidStatus):
            return NoReplyError(f"no connection to {self._url} ({excerpt(error)})")
        response = answer.response
        status = response.status_code
        said = f"the endpoint answered {status} ({excerpt(response.body)})"
        if status in (408, 409, 429) or status >= 500:
            headers = {name.lower(): value for name, value in response.headers.raw_items()}
            return NoReplyError(said, wait_s=retry_after_s(headers))
        remedy = self.ACCESS_REMEDY if status in (401, 403) else "check --url and --system"
        return InputError(f"{said}; {remedy}")
