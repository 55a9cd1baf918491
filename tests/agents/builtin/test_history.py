import pytest
from pydantic_ai.messages import ModelRequest, ModelResponse, ToolCallPart, ToolReturnPart

from autofix.agents.builtin.history import fit, tokens_in


def task(name, turns):
    messages = [ModelRequest.user_text_prompt(name)]
    for number in range(turns):
        messages.append(ModelResponse([ToolCallPart("read_file", {"path": "a"}, f"{name}{number}")]))
        messages.append(ModelRequest([ToolReturnPart("read_file", "x" * 3000, f"{name}{number}")]))
    return messages


@pytest.mark.parametrize("tokens", [100_000, 30_000, 6_000, 3_000, 1_100])
def test_what_is_kept_fits_and_is_still_a_conversation(tokens):
    earlier, current = task("earlier", 20), task("current", 30)
    kept = fit(earlier + current, len(earlier), tokens)
    assert tokens / 2 < tokens_in(kept) <= tokens
    assert current[0].parts in [message.parts for message in kept]
    assert kept[-2:] == current[-2:]
    parts = [part for message in kept for part in message.parts]
    calls, results = ([p.tool_call_id for p in parts if isinstance(p, kind)] for kind in (ToolCallPart, ToolReturnPart))
    assert calls == results
