"""A scripted model on loopback. It speaks OpenAI's, Anthropic's and Google's formats over real HTTP."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from autofix.host.parsing import parse_object
from tests.support import model_dialects


@dataclass
class Call:
    name: str
    arguments: dict | str
    namespace: str | None = None


@dataclass
class Refusal:
    status: int
    message: str
    code: str | None = None
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    path: str
    headers: dict
    body: dict

    @property
    def text(self):
        return json.dumps(self.body, ensure_ascii=False)

    @property
    def results(self):
        """What the tools answered, in either format."""
        messages = self.body["messages"]
        blocks = [block for message in messages if isinstance(message["content"], list) for block in message["content"]]
        found = [each["content"] for each in messages + blocks if each.get("role", each.get("type")) in _RESULTS]
        return [each if isinstance(each, str) else each[0]["text"] for each in found]


_RESULTS = ("tool", "tool_result")
SILENCE = object()


def call(name, **arguments):
    return Call(name, arguments)


def finish(status="done", summary="Finished."):
    return call("finish", status=status, summary=summary)


class ModelServer:
    """Each request takes the next reply: a text, a Call, a list of Calls, a Refusal or SILENCE.

    A function in a reply's place makes one from the Request. `aside` may answer a request without taking a reply.
    """

    def __init__(self, *replies, aside=lambda request: None):
        self.aside = aside
        self.replies = list(replies)
        self.requests = []
        self.other_paths = []
        """What was asked for that is no model's address."""
        self.cached_tokens = 0
        self.reply_headers = {}
        self.closed = threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.script = self
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closed.set()
        self._http.shutdown()
        self._http.server_close()

    def other_answer(self, path, body):
        """The answer at an address that is no model's, or None if there is none."""
        self.other_paths.append(path)

    def reply_to(self, request):
        if reply := self.aside(request):
            return reply
        self.requests.append(request)
        reply = self.replies.pop(0) if self.replies else Refusal(400, "The script has run out.")
        return reply(request) if callable(reply) else reply


class OllamaServer(ModelServer):
    """As Ollama's `server/prompt.go`: it drops the oldest messages but the system's until the rest fit, in silence."""

    def __init__(self, context_tokens):
        super().__init__()
        self._context_tokens = context_tokens
        self._loaded = []

    def other_answer(self, path, body):
        if path == "/api/generate":
            self._loaded = [{"name": f"{body['model']}:latest", "context_length": self._context_tokens}]
        return {"/api/ps": {"models": self._loaded}, "/api/generate": {"done_reason": "load"}}.get(path)

    def reply_to(self, request):
        messages = request.body["messages"]
        while len(request.text) // 4 > self._context_tokens and len(messages) > 2:
            del messages[1]
        return super().reply_to(request)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._send_other({})

    def _send_other(self, body):
        if (answer := self.server.script.other_answer(self.path, body)) is None:
            self.send_error(404)
        else:
            self._send(200, answer)

    def do_POST(self):
        script = self.server.script
        content = self.rfile.read(int(self.headers["Content-Length"]))
        if not (dialect := model_dialects.for_path(self.path)):
            self._send_other(parse_object(content))
            return
        body = json.loads(content)
        reply = script.reply_to(Request(self.path, {k.lower(): v for k, v in self.headers.items()}, body))
        if reply is SILENCE:
            script.closed.wait()
        elif isinstance(reply, Refusal):
            error = {"type": reply.code or "error", "code": reply.code, "message": reply.message}
            self._send(reply.status, {"type": "error", "error": error}, reply.headers)
        else:
            text = reply if isinstance(reply, str) else None
            calls = [] if text is not None else reply if isinstance(reply, list) else [reply]
            numbered = {f"call_{len(script.requests)}_{index}": each for index, each in enumerate(calls)}
            self._send(200, dialect(body, text, numbered, script.cached_tokens), script.reply_headers)

    def _send(self, status, content, headers=None):
        is_stream = isinstance(content, list)
        data = ("".join(content) if is_stream else json.dumps(content)).encode()
        self.send_response(status)
        kind = "text/event-stream" if is_stream else "application/json"
        for name, value in {"Content-Type": kind, "Content-Length": len(data), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
