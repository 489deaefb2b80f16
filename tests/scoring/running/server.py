"""A chat endpoint on loopback. It checks each request against the client library's own types."""

import base64
import io
import json
import threading
from collections.abc import Iterator
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import soundfile
from openai.types.chat import ChatCompletion
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from PIL import Image
from pydantic import TypeAdapter


@cache
def _adapter():
    return TypeAdapter(CompletionCreateParamsNonStreaming)


def _consumed(value):
    """Pydantic checks an iterable only as it is read."""
    if isinstance(value, dict):
        return {key: _consumed(each) for key, each in value.items()}
    return [_consumed(each) for each in value] if isinstance(value, list | Iterator) else value


def check_request(request):
    """Pydantic drops keys that the types lack, so equality also shows that there are none."""
    assert _consumed(_adapter().validate_python(request)) == request
    for part in parts(request, "input_audio"):
        assert part["format"] == "wav"
        assert soundfile.info(io.BytesIO(base64.b64decode(part["data"], validate=True))).frames
    for part in parts(request, "image_url"):
        assert Image.open(io.BytesIO(image_bytes(part))).format == "PNG"


def parts(request, kind):
    contents = [m["content"] for m in request["messages"] if isinstance(m["content"], list)]
    return [part[kind] for content in contents for part in content if part["type"] == kind]


def image_bytes(part):
    head, _, data = part["url"].partition(",")
    assert head == "data:image/png;base64"
    return base64.b64decode(data, validate=True)


def sounds(request):
    files = (io.BytesIO(base64.b64decode(p["data"])) for p in parts(request, "input_audio"))
    return [soundfile.read(file, dtype="float32", always_2d=True)[0] for file in files]


def completion(content, finish_reason="stop", **more):
    message = {"role": "assistant", "content": content, **more}
    body = {"id": "c", "object": "chat.completion", "created": 0, "model": "m"}
    body["choices"] = [{"index": 0, "finish_reason": finish_reason, "message": message}]
    if not isinstance(content, list):  # some servers send parts, though the types have none
        ChatCompletion.model_validate(body)
    return body


class Endpoint:
    """`respond(request)` gives text, a body, (status, body, headers), or one of the faults."""

    DROP, STALL, TRICKLE, CUT = (object() for _ in range(4))

    def __init__(self, respond):
        self.respond, self.requests, self.keys, self.faults = respond, [], [], []
        self._closing = threading.Event()
        endpoint = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                try:
                    endpoint._serve(self)
                except ConnectionError:
                    pass
                except Exception as error:
                    endpoint.faults.append(error)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self):
        _adapter()
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()
        assert not self.faults

    def _serve(self, handler):
        request = json.loads(handler.rfile.read(int(handler.headers["Content-Length"])))
        assert handler.path == "/v1/chat/completions"
        check_request(request)
        self.requests.append(request)
        self.keys.append(handler.headers["Authorization"])
        given = self.respond(request)
        if given is self.STALL:
            self._closing.wait()
        if given in (self.DROP, self.STALL):
            return
        if given in (self.TRICKLE, self.CUT):
            handler.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: 1000000\r\n\r\n{")
            while given is self.TRICKLE and not self._closing.wait(0.02):
                handler.wfile.write(b" ")
            return
        given = completion(given) if isinstance(given, str) else given
        status, body, headers = given if isinstance(given, tuple) else (200, given, {})
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        handler.send_response(status)
        usual = {"Content-Type": "application/json", "Content-Length": str(len(data))}
        for name, value in (usual | headers).items():
            handler.send_header(name, value)
        handler.end_headers()
        handler.wfile.write(data)
