"""An OpenAI-compatible chat endpoint, asked through the official client."""

import json
import os
import re
import time
from base64 import b64encode
from collections.abc import Iterator, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from earmark_schemas.errors import EarmarkError, InputError
from earmark_scoring.running.folder import without_keys
from earmark_scoring.running.questions import (
    Audio,
    Message,
    NoReplyError,
    Part,
    Question,
    Reply,
    png,
)
from earmark_scoring.running.systems import MAX_REPLY_BYTES, Spec, System

if TYPE_CHECKING:
    import openai

KEY_VARIABLE, URL_VARIABLE = "OPENAI_API_KEY", "OPENAI_BASE_URL"
LOOPBACK = ("localhost", "127.0.0.1", "::1")
_OWN_PARAMS = {"model", "messages", "stream", "n"}
_WRONG_MODEL = re.compile(
    r"(invalid|unknown|no such) model|model\b.{0,80}\bnot (found|exist)", re.I
)


def endpoint_url(given: str | None, schemes: tuple[str, ...] = ("http", "https")) -> str:
    """Return the URL that the user named. No message repeats it, since it may hold a key."""
    url = (given or os.environ.get(URL_VARIABLE, "")).strip()
    example = f"such as {schemes[0]}://127.0.0.1:8000/v1"
    if not url:
        raise InputError(f"name the endpoint with --url or ${URL_VARIABLE}, {example}")
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.username is not None or parts.query or parts.fragment:
            raise InputError(f"the URL must hold no password or query; use ${KEY_VARIABLE}")
        is_plain = re.fullmatch("[!-~]+", url)
        if parts.scheme in schemes and parts.hostname and parts.port != 0 and is_plain:
            return url.rstrip("/")
    raise InputError(f"the endpoint must be a URL, {example}")


def endpoint_key() -> str:
    """Return the key in the environment, or a stand-in for a server that needs none."""
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not re.fullmatch("[!-~]*", key):
        raise InputError(f"${KEY_VARIABLE} holds spaces or characters outside ASCII; set it again")
    return key or "none"


def chat_system(spec: Spec) -> System:
    """`chat:MODEL`."""
    import httpx2
    import openai

    url = endpoint_url(spec.url).removesuffix("/chat/completions")
    if own := sorted(_OWN_PARAMS & spec.params.keys()):
        raise InputError(f"--param cannot set {own[0]}")
    try:
        json.dumps(spec.params, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"--param must be JSON ({error})") from error
    # A redirect, or a proxy in front of loopback, would send the data to a host nobody named.
    transport = openai.DefaultHttpxClient(
        follow_redirects=False, trust_env=urlsplit(url).hostname not in LOOPBACK
    )
    client = openai.OpenAI(
        base_url=url,
        api_key=endpoint_key(),
        timeout=spec.timeout_s,
        max_retries=0,  # the run retries, and counts the attempts
        http_client=transport,
    )

    def ask(question: Question) -> Reply:
        messages = [_message(turn, spec.channels == "split") for turn in question.messages]
        deadline, body = time.monotonic() + spec.timeout_s, bytearray()
        try:
            with client.chat.completions.with_streaming_response.create(
                model=spec.target, messages=messages, extra_body=dict(spec.params)
            ) as response:
                # The client's timeout starts again with each byte, so a trickle needs its own.
                for chunk in response.iter_bytes():
                    body += chunk
                    if len(body) > MAX_REPLY_BYTES:
                        raise NoReplyError(f"the reply is over {MAX_REPLY_BYTES >> 20} MiB")
                    if time.monotonic() > deadline:
                        raise httpx2.ReadTimeout("")
        except openai.APIStatusError as error:
            raise _refusal(error) from None
        except (openai.APITimeoutError, httpx2.TimeoutException):
            raise NoReplyError(f"no reply within {spec.timeout_s:g} s") from None
        except (openai.APIError, httpx2.HTTPError) as error:
            raise NoReplyError(f"no reply from {url} ({error.__cause__ or error})") from None
        return read_reply(bytes(body))

    identity = {"chat": spec.target, "url": url, "channels": spec.channels, "params": spec.params}
    return System(ask, identity, is_endpoint=True)


def _message(message: Message, split: bool) -> Any:
    if message.role != "user":  # not every server takes parts in these
        return {"role": message.role, "content": Question([message]).prompt}
    return {"role": "user", "content": [each for p in message.parts for each in _parts(p, split)]}


def _parts(part: Part, split: bool) -> Iterator[dict[str, object]]:
    if isinstance(part, str):
        yield {"type": "text", "text": part}
    elif not isinstance(part, Audio):
        url = f"data:image/png;base64,{b64encode(png(part)).decode()}"
        yield {"type": "image_url", "image_url": {"url": url}}
    elif split and (count := part.samples.shape[1]) > 1:
        for index in range(count):
            yield from _parts(f"Channel {index + 1} of {count}:", split)
            yield from _parts(Audio(part.samples[:, [index]], part.rate_hz), split)
    else:
        data = b64encode(part.wav()).decode()
        yield {"type": "input_audio", "input_audio": {"data": data, "format": "wav"}}


def read_reply(body: bytes) -> Reply:
    """Read a completion. Its content may be text, a list of parts, or null.

    >>> read_reply(b'{"choices": [{"message": {"content": [{"type": "text", "text": "a"}]}}]}').text
    'a'
    """
    try:
        response = json.loads(body)
        choice = response["choices"][0]
        message, reason = choice["message"], choice.get("finish_reason")
        text, audio = message.get("content"), message.get("audio") or {}
        if isinstance(text, list):
            texts = [part["text"] for part in text if part["type"] in ("text", "output_text")]
            text = "".join(texts) if texts else None
        text, speech = audio.get("transcript") or text, audio.pop("data", None)
        if not all(isinstance(value, str | None) for value in (text, reason, speech)):
            raise TypeError
        if reason in ("error", "abort") or (text, reason, speech) == (None, None, None):
            raise ValueError
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        shown = _excerpt(body.decode(errors="replace"))
        raise NoReplyError(f"the reply is no chat completion: {shown}") from None
    if reason in ("length", "content_filter") and not (text or "").strip():
        text = None  # it never came to an answer
    return Reply(text, reason, speech, response)


def _excerpt(text: str) -> str:
    return " ".join(without_keys(text).split())[:300]


def _refusal(error: "openai.APIStatusError") -> Exception:
    status, text = error.status_code, _excerpt(error.response.text)
    said = f"the endpoint answered {status} ({text})"
    if status in (401, 403):
        return InputError(f"{said}; check ${KEY_VARIABLE}")
    if status < 400 or status in (404, 405) or (status == 400 and _WRONG_MODEL.search(text)):
        return InputError(f"{said}; check the model's name, and the URL, which often ends in /v1")
    if status == 402 or error.code == "insufficient_quota":
        return EarmarkError(f"{said}; add credit, and run the same command again")
    passing = status in (408, 409, 429) or status >= 500
    return NoReplyError(said, retry=passing, wait_s=retry_after_s(error.response.headers))


def retry_after_s(headers: Mapping[str, str]) -> float:
    """Return how long a server asks to be left alone. It may give seconds or a date.

    >>> retry_after_s({"retry-after": "7"}), retry_after_s({"retry-after": "soon"})
    (7.0, 0.0)
    """
    text = headers.get("retry-after", "")
    with suppress(ValueError):
        return max(0.0, float(text))
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(text).timestamp() - time.time())
    return 0.0
