"""One reply in each wire format that models are asked in.

A dialect takes the request's body, a text or None, tool calls by id, and how many input tokens were cached. It gives an
object, or the parts of a stream.
"""

import json
from uuid import uuid4

INPUT_TOKENS, OUTPUT_TOKENS = 1000, 100
_TOTAL_TOKENS = INPUT_TOKENS + OUTPUT_TOKENS


def for_path(path):
    endings = {"/completions": _chat, "/responses": _responses, "/messages": _messages, "GenerateContent": _gemini}
    return next((dialect for ending, dialect in endings.items() if path.split("?")[0].endswith(ending)), None)


def _event(kind, **fields):
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n"


def _data(fields):
    return f"data: {json.dumps(fields)}\n\n"


def _function(call):
    arguments = call.arguments if isinstance(call.arguments, str) else json.dumps(call.arguments)
    return {"name": call.name, "arguments": arguments}


def _chat(request, text, calls, cached):
    tool_calls = [
        {"index": index, "id": key, "type": "function", "function": _function(call)}
        for index, (key, call) in enumerate(calls.items())
    ]
    message = {"role": "assistant", "content": text} | ({"tool_calls": tool_calls} if calls else {})
    usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS, "total_tokens": _TOTAL_TOKENS}
    usage["prompt_tokens_details"] = {"cached_tokens": cached}
    head = {"id": f"chat_{uuid4().hex}", "created": 1_790_000_000, "model": request["model"]}
    ending = {"index": 0, "finish_reason": "tool_calls" if calls else "stop"}
    if not request.get("stream"):
        return head | {"object": "chat.completion", "choices": [ending | {"message": message}], "usage": usage}
    head["object"] = "chat.completion.chunk"
    return [
        _data(head | {"choices": [{"index": 0, "delta": message}]}),
        _data(head | {"choices": [ending | {"delta": {}}], "usage": usage}),
        "data: [DONE]\n\n",
    ]


def _responses(request, text, calls, cached):
    items = [
        {"type": "function_call", "call_id": key, "namespace": call.namespace, **_function(call)}
        for key, call in calls.items()
    ]
    said = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS, "total_tokens": _TOTAL_TOKENS}
    usage["input_tokens_details"] = {"cached_tokens": cached}
    response = {"id": f"resp_{uuid4().hex}"}
    if not request.get("stream"):
        head = {"object": "response", "created_at": 1_790_000_000, "model": request["model"], "status": "completed"}
        return response | head | {"output": items or [said], "usage": usage}
    return [
        _event("response.created", response=response),
        *(_event("response.output_item.done", item=item) for item in items or [said]),
        _event("response.completed", response=response | {"usage": usage}),
    ]


def _messages(request, text, calls, cached):
    uses = [{"type": "tool_use", "id": key, "name": call.name, "input": call.arguments} for key, call in calls.items()]
    blocks = uses or [{"type": "text", "text": text}]
    head = {"id": f"msg_{uuid4().hex}", "type": "message", "role": "assistant", "model": request["model"]}
    ending = {"stop_reason": "tool_use" if calls else "end_turn"}
    usage = {"input_tokens": INPUT_TOKENS - cached, "cache_read_input_tokens": cached, "output_tokens": OUTPUT_TOKENS}
    if not request.get("stream"):
        return head | ending | {"content": blocks, "usage": usage}
    opening = head | {"content": [], "stop_reason": None, "usage": usage | {"output_tokens": 1}}
    events = [_event("message_start", message=opening)]
    for index, block in enumerate(blocks):
        if calls:
            empty, delta = {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        else:
            empty, delta = {"text": ""}, {"type": "text_delta", "text": text}
        events += [
            _event("content_block_start", index=index, content_block=block | empty),
            _event("content_block_delta", index=index, delta=delta),
            _event("content_block_stop", index=index),
        ]
    closing = _event("message_delta", delta=ending, usage={"output_tokens": OUTPUT_TOKENS})
    return [*events, closing, _event("message_stop")]


def _gemini(request, text, calls, cached):
    parts = [{"functionCall": {"name": call.name, "args": call.arguments}} for call in calls.values()]
    candidate = {"content": {"role": "model", "parts": parts or [{"text": text}]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS, "totalTokenCount": _TOTAL_TOKENS}
    usage["cachedContentTokenCount"] = cached
    return [_data({"candidates": [candidate], "usageMetadata": usage})]
