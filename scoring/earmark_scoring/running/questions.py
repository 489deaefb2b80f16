"""What a system is given, and what it gives back. None of it has a place for an id or a path."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

import numpy as np
from blake3 import blake3
from numpy.typing import NDArray

if TYPE_CHECKING:
    from PIL.Image import Image


@dataclass(frozen=True, eq=False)
class Audio:
    """Sound without its file, and so without that file's name or tags. Equal if its content is."""

    samples: NDArray[np.float32]
    """Shape (frames, channels), full scale at 1."""
    rate_hz: int

    @cached_property
    def digest(self) -> str:
        """A name for the content, to cache by."""
        form = f"{self.rate_hz} {self.samples.shape}".encode()
        return blake3(form + self.samples.tobytes()).hexdigest()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Audio) and other.digest == self.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def wav(self) -> bytes:
        """Encode without loss: as PCM 16 if that is exact, and otherwise as floats."""
        import soundfile

        steps, file = self.samples * 32768, io.BytesIO()
        pcm = np.clip(steps, -32768, 32767).astype(np.int16)
        if np.array_equal(pcm, steps):
            soundfile.write(file, pcm, self.rate_hz, "PCM_16", format="WAV")
        else:
            soundfile.write(file, self.samples, self.rate_hz, "FLOAT", format="WAV")
        return file.getvalue()


Part: TypeAlias = "str | Audio | Image"


class Message(NamedTuple):
    """One turn of a chat."""

    role: Literal["system", "user", "assistant"]
    parts: Sequence[Part]


@dataclass(frozen=True)
class Question:
    """All that a system may see when it gives one reply.

    >>> question = Question.of("What is this?", Audio(np.zeros((8, 2), np.float32), 8000))
    >>> question.prompt, len(question.audio), question.images
    ('What is this?', 1, [])
    """

    messages: Sequence[Message]
    task: str = ""
    query: Mapping[str, Any] = field(default_factory=dict)
    """What the prompt asks, as data, for a system that reads no prose."""

    @classmethod
    def of(cls, *parts: Part, task: str = "", query: Mapping[str, Any] | None = None) -> "Question":
        """Return a question of one turn."""
        return cls([Message("user", parts)], task, query or {})

    @property
    def prompt(self) -> str:
        """The text of all turns, a line for each part."""
        return "\n".join(part for part in self._parts() if isinstance(part, str))

    @property
    def audio(self) -> list[Audio]:
        """The sounds, in the order in which the prompt counts them."""
        return [part for part in self._parts() if isinstance(part, Audio)]

    @property
    def images(self) -> list["Image"]:
        """The pictures, oldest first."""
        return [part for part in self._parts() if not isinstance(part, str | Audio)]

    def _parts(self) -> list[Part]:
        return [part for message in self.messages for part in message.parts]


def png(image: "Image") -> bytes:
    """Encode the pixels alone, without the notes that the picture's file had."""
    file = io.BytesIO()
    image.save(file, "PNG", compress_level=1, icc_profile=None, exif=None)
    return file.getvalue()


class Reply(NamedTuple):
    """A finished reply. It is kept, and never asked for again."""

    text: str | None
    """None if the system gave no text. That is not the empty answer, which can be right."""
    finish_reason: str | None = None
    speech: str | None = None
    """A spoken reply, as a WAV file in base64."""
    response: object = None
    """All else that an endpoint sent."""


class NoReplyError(Exception):
    """One attempt gave no reply. An `EarmarkError`, in contrast, stops the whole run."""

    def __init__(self, message: str, *, retry: bool = True, wait_s: float = 0.0) -> None:
        super().__init__(message)
        self.retry, self.wait_s = retry, wait_s
