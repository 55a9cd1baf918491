import socket

import pytest

from autofix.agents import open_agent
from autofix.agents.builtin import complete
from autofix.config.settings import AgentChoice
from autofix.contracts.errors import EnvironmentFault, InputError
from tests.support.model_server import Refusal, call, finish

KEY = "made-up-key-for-this-test"


@pytest.mark.parametrize("model", ["openai:scripted", "anthropic:scripted"])
@pytest.mark.parametrize(
    ("refusal", "reason", "requests"),
    [
        (Refusal(401, f"Incorrect key {KEY}", "authentication_error"), "model_unauthorized", 1),
        (Refusal(429, "Slow down", "rate_limit_error"), "model_rate_limited", 4),
        (Refusal(429, "Slow down", "rate_limit_error", {"Retry-After": 3600}), "model_rate_limited", 1),
        (Refusal(503, "Down"), "model_unavailable", 4),
        (Refusal(404, "No such model", "not_found_error"), "model_failed", 1),
    ],
)
def test_a_failing_endpoint_is_one_fault(desk, server, scripted, monkeypatch, model, refusal, reason, requests):
    monkeypatch.setenv(f"{model.partition(':')[0].upper()}_API_KEY", KEY)
    with pytest.raises(EnvironmentFault) as caught:
        scripted(*[refusal] * 9, model=model).work(desk.assign())
    assert (caught.value.reason_code, len(server.requests)) == (reason, requests)
    assert refusal.message.replace(KEY, "[redacted]") in caught.value.message


def test_a_passing_failure_is_retried(desk, scripted):
    assert scripted(Refusal(429, "Slow down"), Refusal(500, "Oops"), finish()).work(desk.assign()).status == "done"


def test_a_dead_endpoint_is_named(monkeypatch):
    monkeypatch.setattr("autofix.agents.builtin.endpoint.RETRY_PAUSES", (0,))
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unanswered.getsockname()[1]}/v1"
        with pytest.raises(EnvironmentFault, match=f"{url}/? cannot be reached"):
            complete(AgentChoice(model="scripted", base_url=url), "Hello")


def test_a_local_model_keeps_its_name_and_gets_no_key(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    server.replies.append("Four.")
    assert complete(AgentChoice(model="mistral:7b", base_url=server.url), "Two and two?")[0] == "Four."
    [request] = server.requests
    assert request.body["model"] == "mistral:7b"
    assert "tools" not in request.body
    assert KEY not in str(request.headers)


@pytest.mark.parametrize(
    ("model", "variable", "path"),
    [
        # pydantic-ai's profiles/openai.py: Chat Completions refuses this family's tools while it reasons.
        ("openai:gpt-5.6", "OPENAI_API_KEY", "/v1/responses"),
        ("openai:gpt-5.2-codex", "OPENAI_API_KEY", "/v1/responses"),
        ("openai:gpt-4o", "OPENAI_API_KEY", "/v1/chat/completions"),
        ("deepseek:deepseek-v4-pro", "DEEPSEEK_API_KEY", "/v1/chat/completions"),
    ],
)
def test_a_provider_at_another_address_keeps_its_tools_and_key(
    desk, server, scripted, monkeypatch, model, variable, path
):
    """Source: how pydantic-ai 2.85 chooses a model's class, name and key, and a run with each of these names."""
    monkeypatch.setenv(variable, KEY)
    assert scripted(call("list_files"), finish(), model=model).work(desk.assign()).status == "done"
    last = server.requests[-1]
    assert (last.path, last.body["model"]) == (path, model.partition(":")[2])
    assert (last.headers["authorization"], "calc.py" in last.text) == (f"Bearer {KEY}", True)


@pytest.mark.parametrize(
    ("choice", "reason"),
    [
        ({}, "no_model"),
        ({"model": "gpt-4o"}, "unknown_model"),
        ({"model": "nobody:model"}, "unknown_model"),
        ({"model": "openai:gpt-4o"}, "no_api_key"),
        ({"model": "anthropic:claude-sonnet-4-5"}, "no_api_key"),
        ({"model": "cohere:command"}, "provider_not_installed"),
        ({"model": "cohere:command", "base_url": "http://127.0.0.1:1/v1"}, "provider_not_installed"),
        ({"model": "local", "base_url": "localhost:11434"}, "bad_base_url"),
    ],
)
def test_a_choice_that_cannot_work_is_refused_up_front(choice, reason):
    with pytest.raises(InputError) as caught:
        open_agent(AgentChoice(name="builtin", **choice))
    assert caught.value.reason_code == reason
