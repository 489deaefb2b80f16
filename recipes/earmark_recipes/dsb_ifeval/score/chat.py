"""A client for OpenAI-compatible chat endpoints, with a cache and bounded retries."""

import json
import re
import threading
import time
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Callable, Mapping
from contextlib import suppress
from http.client import HTTPException, HTTPResponse
from pathlib import Path
from typing import TypeVar

from earmark_schemas.errors import InputError
from earmark_scoring.console import note
from earmark_scoring.fields import Fields, as_number, read_object
from earmark_scoring.files import sha256, write_together

Answer = TypeVar("Answer")

MAX_REPLY_BYTES = 2**20
MAX_PAUSE_S = 60.0
GIVE_UP_AFTER = 8
"""Questions in a row that the server did not answer, after which no more are sent."""


class ChatError(Exception):
    """No usable answer came."""

    def __init__(self, message: str, status: int | None = None, pause_s: float = 0.0) -> None:
        super().__init__(message)
        self.status, self.pause_s = status, pause_s


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *args: object, **kwargs: object) -> None:
        """Following one would hand the key to a host that the user did not name."""


def _endpoint(url: str) -> urllib.parse.SplitResult:
    wrong = InputError("--judge-url must look like http://127.0.0.1:8080/v1")
    try:
        parts = urllib.parse.urlsplit(url.strip())
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        raise wrong from None
    if not valid or not re.fullmatch(r"[!-~]+", parts.geturl()):
        raise wrong
    if parts.username is not None:
        raise InputError("--judge-url must hold no password; put the key in the environment")
    path = parts.path.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
    return parts._replace(path=path, fragment="")


class Chat:
    def __init__(
        self,
        url: str,
        model: str,
        cache: Path,
        *,
        key: str = "",
        timeout_s: float = 120.0,
        retries: int = 3,
        sleep: Callable[[float], object] = time.sleep,
    ) -> None:
        self.model, self._cache, self._key = model, cache, key.strip()
        self._timeout_s, self._retries, self._sleep = timeout_s, retries, sleep
        if not re.fullmatch(r"[!-~]*", self._key):
            raise InputError("the judge's key holds spaces or characters outside ASCII")
        endpoint = _endpoint(url)
        self._url = endpoint.geturl()
        local = endpoint.hostname in ("localhost", "127.0.0.1", "::1")
        proxies = urllib.request.ProxyHandler({} if local else None)
        self._opener = urllib.request.build_opener(_NoRedirects, proxies)
        self._lock = threading.Lock()
        self._unanswered = 0
        self._takes_schema = self._takes_temperature = True

    def ask(
        self, system: str, user: str, schema: Mapping[str, object], parse: Callable[[str], Answer]
    ) -> Answer:
        """Return the parsed answer, or raise ChatError. Only answers that parse are cached."""
        messages = [{"role": "system", "content": system}, {"role": "user", "content": user}]
        request = {"model": self.model, "temperature": 0, "messages": messages}
        name = sha256(json.dumps([self._url, request, schema]).encode()) + ".json"
        with suppress(InputError):  # An absent or damaged entry is asked again.
            return parse(read_object(self._cache / name, 8 * MAX_REPLY_BYTES).text("content"))
        if self._unanswered >= GIVE_UP_AFTER:
            raise ChatError(f"not asked: the server left {GIVE_UP_AFTER} in a row unanswered")
        for attempt in range(self._retries + 1):
            try:
                content = self._complete(request, schema)
                answer = parse(content)
            except InputError as error:
                failure = ChatError(f"malformed {error}", 200)
            except ChatError as error:
                failure = error
            else:
                self._count(answered=True)
                write_together(self._cache, {name: json.dumps({"content": content}).encode()})
                return answer
            lasting = failure.status in range(300, 500) and failure.status not in (408, 429)
            if lasting or attempt == self._retries:
                break
            if failure.status != 200:
                self._sleep(min(MAX_PAUSE_S, max(failure.pause_s, 2.0**attempt)))
        self._count(answered=failure.status == 200)
        raise ChatError(f"{failure} (after {attempt + 1} attempt(s))")

    def _count(self, *, answered: bool) -> None:
        with self._lock:
            self._unanswered = 0 if answered else self._unanswered + 1

    def _complete(self, request: Mapping[str, object], schema: Mapping[str, object]) -> str:
        """Ask for JSON of the schema's shape, or in words alone where the server refuses that."""
        if self._takes_schema:
            shape = {"name": "judgement", "strict": True, "schema": schema}
            try:
                return self._post(
                    {**request, "response_format": {"type": "json_schema", "json_schema": shape}}
                )
            except ChatError as error:
                if error.status not in (400, 422):
                    raise
        content = self._post(request)
        self._takes_schema = False
        return content

    def _post(self, body: Mapping[str, object]) -> str:
        """Reasoning models refuse any temperature but their own."""
        if self._takes_temperature:
            try:
                return self._send(body)
            except ChatError as error:
                if error.status not in (400, 422) or "temperature" not in str(error).lower():
                    raise
        with self._lock:
            if self._takes_temperature:
                note(f"warning: {self.model} refuses temperature 0, so its judgements may vary")
            self._takes_temperature = False
        return self._send({key: value for key, value in body.items() if key != "temperature"})

    def _send(self, body: Mapping[str, object]) -> str:
        headers = {"Content-Type": "application/json", "User-Agent": "dsb-ifeval"}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        request = urllib.request.Request(self._url, json.dumps(body).encode(), headers)
        try:
            try:
                response = self._opener.open(request, timeout=self._timeout_s)
            except urllib.error.HTTPError as refusal:
                response = refusal
            with response:
                status, text = response.status, self._read(response)
        except (OSError, HTTPException, UnicodeError) as error:
            raise ChatError(self._without_key(f"no reply ({error})")) from None
        if status != 200:
            pause_s = as_number(response.headers.get("Retry-After"), 10**9) or 0.0
            raise ChatError(f"HTTP {status}: {' '.join(text.split()):.200}", status, pause_s)
        choices = Fields.parse(text, "reply").children("choices")
        if not choices:
            raise InputError("reply: it has no choices")
        message = choices[0].child("message")
        if not isinstance(message.get("content"), list):
            return message.text("content")
        # Other parts hold the model's reasoning.
        parts = (p for p in message.children("content") if p.get("type") in ("text", "output_text"))
        return "".join(part.optional_text("text") or "" for part in parts)

    def _read(self, response: HTTPResponse) -> str:
        # The socket's timeout starts again with each byte, so a trickle needs its own limit.
        deadline = time.monotonic() + self._timeout_s
        data = bytearray()
        while chunk := response.read1(2**16):
            data += chunk
            if len(data) > MAX_REPLY_BYTES:
                raise InputError(f"reply: it is larger than {MAX_REPLY_BYTES:,} bytes")
            if time.monotonic() > deadline:
                raise TimeoutError("timed out")
        return self._without_key(data.decode("utf-8-sig", "replace"))

    def _without_key(self, text: str) -> str:
        """Servers quote keys in errors. A short one is a placeholder, and may be any word."""
        return text.replace(self._key, "[key]") if len(self._key) >= 8 else text
