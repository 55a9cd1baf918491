"""The choice among installed agents, which are stand-ins here: each answers only for its version and login."""

import os

import pytest

from autofix.agents import open_agent
from autofix.config.settings import AgentChoice
from autofix.contracts.errors import InputError


@pytest.fixture
def install(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    def install(name, *, logged_in=True, version="1.2.3"):
        (tmp_path / name).write_text(f'#!/bin/sh\n[ "$1" = --version ] && echo {version} || exit {int(not logged_in)}')
        (tmp_path / name).chmod(0o755)

    return install


def picked(**choice):
    return open_agent(AgentChoice(**choice)).describe()


def test_a_login_decides_and_the_reason_is_told(install):
    install("codex", logged_in=False)
    assert picked() == "Codex 1.2.3 (picked because it is installed, though it reports no login)"
    install("claude")
    assert picked() == "Claude Code 1.2.3 (picked because it is installed and logged in; Codex is not logged in)"
    install("codex")
    assert picked().startswith("Codex")


def test_the_model_leads_to_an_agent_that_has_it(install):
    install("codex")
    install("claude")
    assert picked(model="sonnet").startswith("Claude Code 1.2.3, sonnet")
    assert picked(model="qwen", base_url="http://127.0.0.1:1/v1") == "builtin qwen (picked because its model is set)"


def test_another_program_of_the_same_name_is_no_agent(install):
    install("copilot", version="copilot version: v1.34.1")
    with pytest.raises(InputError, match="--agent human") as caught:
        picked()
    assert caught.value.reason_code == "no_agent"


@pytest.mark.parametrize(
    ("choice", "reason"),
    [
        ({"name": "claude"}, "agent_not_installed"),
        ({"name": "acp"}, "no_agent_command"),
        ({"name": "codex", "interactive": True}, "no_terminal"),
        ({"command": ("true",), "interactive": True}, "not_interactive"),
        ({"name": "human"}, "no_terminal"),
    ],
)
def test_a_choice_that_cannot_work_is_refused_at_once(install, choice, reason):
    install("codex")
    with pytest.raises(InputError) as caught:
        picked(**choice)
    assert caught.value.reason_code == reason


def test_the_listing_names_what_auto_picks(install, user):
    install("codex", logged_in=False)
    install("claude")
    listing = user.ask("agents")
    found = {agent["name"]: agent["loggedIn"] for agent in listing["agents"] if agent["installed"]}
    assert (found, listing["auto"]) == ({"codex": False, "claude": True}, "claude")
    shown = user.run("agents").out
    assert "Codex 1.2.3, not logged in. Run `codex login`." in shown
    assert "not installed: npm install -g @google/gemini-cli" in shown
