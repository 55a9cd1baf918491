"""A scripted model on loopback. It speaks OpenAI's chat completions and Anthropic's messages over real HTTP."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

INPUT_TOKENS, OUTPUT_TOKENS = 1000, 100


@dataclass
class Call:
    name: str
    arguments: dict | str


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
    """Each request takes the next reply: a text, a Call, a list of Calls, a Refusal or SILENCE."""

    def __init__(self, *replies):
        self.replies = list(replies)
        self.requests = []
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


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        script = self.server.script
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        script.requests.append(Request(self.path, {k.lower(): v for k, v in self.headers.items()}, body))
        reply = script.replies.pop(0) if script.replies else Refusal(400, "The script has run out.")
        if reply is SILENCE:
            script.closed.wait()
        elif isinstance(reply, Refusal):
            error = {"type": reply.code or "error", "code": reply.code, "message": reply.message}
            self._send(reply.status, {"type": "error", "error": error}, reply.headers)
        else:
            text = reply if isinstance(reply, str) else None
            calls = [] if text is not None else reply if isinstance(reply, list) else [reply]
            numbered = {f"call_{len(script.requests)}_{index}": each for index, each in enumerate(calls)}
            if not self.path.startswith("/v1/messages"):
                self._send(200, _openai(body["model"], text, numbered))
            elif body.get("stream"):
                self._send(200, _events(_anthropic(body["model"], text, numbered)))
            else:
                self._send(200, _anthropic(body["model"], text, numbered))

    def _send(self, status, content, headers=None):
        is_stream = isinstance(content, str)
        data = (content if is_stream else json.dumps(content)).encode()
        self.send_response(status)
        kind = "text/event-stream" if is_stream else "application/json"
        for name, value in {"Content-Type": kind, "Content-Length": len(data), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


def _openai(model, text, calls):
    def function(each):
        arguments = each.arguments if isinstance(each.arguments, str) else json.dumps(each.arguments)
        return {"name": each.name, "arguments": arguments}

    tool_calls = [{"id": key, "type": "function", "function": function(each)} for key, each in calls.items()]
    message = {"role": "assistant", "content": text, "tool_calls": tool_calls or None}
    usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
    return {
        "id": "completion",
        "object": "chat.completion",
        "created": 1_790_000_000,
        "model": model,
        "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}],
        "usage": usage | {"total_tokens": INPUT_TOKENS + OUTPUT_TOKENS},
    }


def _anthropic(model, text, calls):
    uses = [{"type": "tool_use", "id": key, "name": each.name, "input": each.arguments} for key, each in calls.items()]
    return {
        "id": "message",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": uses or [{"type": "text", "text": text}],
        "stop_reason": "tool_use" if calls else "end_turn",
        "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS},
    }


def _events(message):
    events = [{"type": "message_start", "message": message | {"content": [], "stop_reason": None}}]
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty, delta = {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        events += [
            {"type": "content_block_start", "index": index, "content_block": block | empty},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]
    end = {"type": "message_delta", "delta": {"stop_reason": message["stop_reason"]}, "usage": message["usage"]}
    events += [end, {"type": "message_stop"}]
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
