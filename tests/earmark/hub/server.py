"""A Hub on loopback, for the real client.

with LoopbackHub(tmp_path) as hub:
    run("earmark", "publish", release, "lab/bench", env=hub.environment)
    assert "manifest.jsonl" in hub.datasets["lab/bench"].files()
"""

import json
import re
import sys
import threading
from contextlib import suppress
from enum import Enum
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

from tests.earmark.hub.messages import Call, RefusedError, Reply
from tests.earmark.hub.routes import PATTERNS, WRITE_TOKEN, Routes


class Fault(Enum):
    RATE_LIMIT = "a 429"
    SERVER_ERROR = "a 500 with an HTML page"
    DROP = "the connection closes, and nothing was done"
    LOST_REPLY = "it was done, and then the connection closes"
    TIMEOUT = "it was done, and no reply comes for as long as the client waits"


class LoopbackHub(Routes):
    """Set `before` to see each call first; it may return a `Fault` or a `Reply`."""

    def __init__(self, home):
        self._http = _Server(("127.0.0.1", 0), _Handler)
        self._http.hub = self
        self._lock = threading.Lock()
        super().__init__(f"http://127.0.0.1:{self._http.server_port}")
        self.strays = []
        """Requests for other hosts, which come here as to a proxy, and go no further."""
        proxies = {"http_proxy": self.url, "https_proxy": self.url, "no_proxy": "127.0.0.1"}
        self.environment = {
            "HF_ENDPOINT": self.url,
            "HF_TOKEN": WRITE_TOKEN,
            "HF_HOME": str(home / "huggingface"),
            "HF_HUB_CACHE": str(home / "huggingface" / "hub"),
            "HF_HUB_OFFLINE": "0",
            "HF_HUB_DISABLE_XET": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "HF_HUB_DISABLE_UPDATE_CHECK": "1",
            "HF_HUB_DISABLE_PROGRESS_BARS": "1",
            "HF_UPDATE_DOWNLOAD_COUNTS": "0",
            # Plain HTTP needs no certificates, and loading them outlasts a small publication.
            "SSL_CERT_FILE": "",
            "SSL_CERT_DIR": str(home),
            **proxies,
            **{name.upper(): value for name, value in proxies.items()},
        }

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()

    def reset(self):
        super().reset()
        self.calls = []
        self.before = lambda call: None

    @property
    def writes(self):
        return [call.route for call in self.calls if call.writes]

    def receive(self, call):
        """Return the reply, or the fault that leaves the client without one."""
        with self._lock:
            self.calls.append(call)
            match self.before(call):
                case Reply() as reply:
                    return reply
                case Fault.RATE_LIMIT:
                    return RefusedError(429, "slow down", **{"Retry-After": "1"}).reply
                case Fault.SERVER_ERROR:
                    return Reply(b"<h1>Internal Error</h1>", 500, {"Content-Type": "text/html"})
                case Fault.DROP:
                    return Fault.DROP
                case fault:
                    reply = self.answer(call)
                    return fault or reply


class _Server(ThreadingHTTPServer):
    request_queue_size = 64

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):  # as from a killed client
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        if len(body) < length:
            outcome = Fault.DROP
        elif not self.path.startswith("/"):
            self.server.hub.strays.append(self.path)
            outcome = Reply(status=403)
        else:
            call = self._call(body)
            outcome = self.server.hub.receive(call) if call else Reply(status=404)
        if isinstance(outcome, Reply):
            self._send(outcome)
            return
        if outcome is Fault.TIMEOUT:
            with suppress(ConnectionError):
                self.rfile.read(1)
        self.close_connection = True

    do_GET = do_HEAD = do_POST = do_PUT = do_CONNECT = serve  # noqa: N815 (the base class's names)

    def log_message(self, *_):
        """The calls are kept in `hub.calls` instead."""

    def _call(self, body):
        url = urlsplit(self.path)
        token = self.headers.get("Authorization", "").removeprefix("Bearer ") or None
        for route, pattern in PATTERNS.items():
            if match := pattern.fullmatch(f"{self.command} {url.path}"):
                parts = {name: unquote(part) for name, part in match.groupdict().items() if part}
                query = dict(parse_qsl(url.query))
                return Call(route, self.command, url.path, parts, query, token, body)
        return None

    def _send(self, reply):
        body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        status, headers = reply.status, dict(reply.headers)
        span = re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", ""))
        if span and status == 200:
            first, last = int(span[1]), min(int(span[2] or len(body)), len(body) - 1)
            headers["Content-Range"] = f"bytes {first}-{last}/{len(body)}"
            status, body = 206, body[first : last + 1]
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)
