"""Fit a long conversation into a model's context."""

import json
from collections.abc import Sequence

from pydantic_ai.messages import ModelMessage, ModelRequest, ModelResponse, ToolCallPart, ToolReturnPart
from pydantic_ai.tools import ToolDefinition

from autofix.host.text import shorten

_CHARACTERS_A_TOKEN = 3  # code is denser than prose
_OLD_OUTPUT = 300
# Cutting many messages at once leaves the start of the prompt alone for a while, so the provider's cache stays warm.
_BLOCK = 12


def tokens_in(messages: Sequence[ModelMessage]) -> int:
    """Estimate the number of tokens, erring on the high side."""
    parts = (part for message in messages for part in message.parts)
    texts = (part.args if isinstance(part, ToolCallPart) else getattr(part, "content", "") for part in parts)
    return sum(len(str(text)) // _CHARACTERS_A_TOKEN + 1 for text in texts)


def tokens_in_tools(tools: Sequence[ToolDefinition]) -> int:
    described = [(tool.name, tool.description, tool.parameters_json_schema) for tool in tools]
    return len(json.dumps(described)) // _CHARACTERS_A_TOKEN


def fit(messages: Sequence[ModelMessage], task_prompt: int, tokens: int) -> list[ModelMessage]:
    """Abridge old tool output and, if that is too little, drop old turns, and at last cut the newest output.

    The message at index `task_prompt` and the model's last message always stay whole.
    """
    turns = [index for index, message in enumerate(messages) if isinstance(message, ModelResponse)]
    last = max(turns[-1] if turns else 0, task_prompt)
    abridged = [_abridged(message, _OLD_OUTPUT) for message in messages[:last]]
    for cut in [*range(0, last, _BLOCK), last]:
        kept = [*abridged[:cut], *messages[cut:]]
        if tokens_in(kept) <= tokens:
            return kept
    # Cut only where a turn starts, since a tool's result is refused without its call.
    whole = kept
    for cut in [*(turn for turn in turns[:: _BLOCK // 2] if turn < last), last]:
        if cut >= task_prompt:
            kept = [whole[task_prompt], *whole[max(cut, task_prompt + 1) :]]
            if tokens_in(kept) <= tokens:
                return kept
    whole, characters = kept, tokens * _CHARACTERS_A_TOKEN
    while tokens_in(kept) > tokens and characters > _OLD_OUTPUT:
        characters = max(characters * 3 // 4, _OLD_OUTPUT)
        kept = [_abridged(message, characters) for message in whole]
    return kept


def joined(messages: Sequence[ModelMessage]) -> list[ModelMessage]:
    """Make one request of each run of requests, as providers want all results of a turn in one message."""
    result: list[ModelMessage] = []
    for message in messages:
        if isinstance(message, ModelRequest) and result and isinstance(result[-1], ModelRequest):
            result[-1] = ModelRequest([*result[-1].parts, *message.parts])
        else:
            result.append(message)
    return result


def unanswered_calls(messages: Sequence[ModelMessage]) -> list[ToolCallPart]:
    """Return the calls of the last turn that have no result, because the process died."""
    answered: set[str] = set()
    for message in reversed(messages):
        if isinstance(message, ModelResponse):
            return [call for call in message.tool_calls if call.tool_call_id not in answered]
        answered.update(part.tool_call_id for part in message.parts if isinstance(part, ToolReturnPart))
    return []


def _abridged(message: ModelMessage, characters: int) -> ModelMessage:
    if isinstance(message, ModelResponse):
        return message
    parts = list(message.parts)
    for index, part in enumerate(parts):
        if isinstance(part, ToolReturnPart):
            output = shorten(str(part.content), characters)
            parts[index] = ToolReturnPart(part.tool_name, output, part.tool_call_id, timestamp=part.timestamp)
    return ModelRequest(parts)
