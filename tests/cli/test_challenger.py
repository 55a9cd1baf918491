import os
from dataclasses import dataclass, field

import pytest

from autofix.cli.challenger import choose_challenger
from autofix.cli.context import CliContext
from autofix.cli.options import AgentOptions


@dataclass
class Terminal(CliContext):
    answer_given: bool = True
    questions: list = field(default_factory=list)
    at_terminal = True

    def confirm(self, question):
        self.questions.append(question)
        return self.answer_given


@pytest.fixture
def installed_agent(own_environment, tmp_path, monkeypatch):
    program = tmp_path / "programs" / "aider"
    program.parent.mkdir()
    program.write_text("#!/bin/sh\necho aider 0.86.1\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")


@pytest.mark.parametrize("answer", [True, False])
def test_a_terminal_asks_once_and_remembers(installed_agent, answer):
    cli = Terminal(answer_given=answer)

    chosen = [choose_challenger(cli, AgentOptions()) for _ in range(2)]

    assert ([choice is not None for choice in chosen], len(cli.questions)) == ([answer, answer], 1)
    assert cli.load_config().agent.challenge


def test_nothing_is_spent_unasked_without_a_terminal(installed_agent, home):
    assert (choose_challenger(CliContext(), AgentOptions()), home.config_file.exists()) == (None, False)


@pytest.mark.parametrize(
    ("config", "options", "is_chosen"),
    [
        ("agent: aider", {}, True),
        ("agent: aider", {"challenge": False}, False),
        ("agent: {name: aider, challenge: false}", {}, False),
        ("agent: aider\nchallenge_on_verify: false", {}, False),
        ("agent: aider\nchallenge_on_verify: false", {"challenge": True}, True),
        ("agent: {command: [no-such-program]}", {}, False),
    ],
)
def test_the_configured_agent_is_used_unless_switched_off(installed_agent, home, config, options, is_chosen):
    home.config_file.parent.mkdir(parents=True, exist_ok=True)
    home.config_file.write_text(config)
    cli = Terminal()

    assert (choose_challenger(cli, AgentOptions(**options)) is not None, cli.questions) == (is_chosen, [])
