import os

import pytest

from autofix.agents import open_agent
from autofix.config.settings import AgentChoice
from autofix.contracts.errors import EnvironmentFault
from tests.support.assignments import Desk


@pytest.fixture
def answer_to(tmp_path, monkeypatch):
    keyboard, terminal = os.openpty()
    with open(terminal) as stdin:  # noqa: PTH123 (a descriptor)
        monkeypatch.setattr("sys.stdin", stdin)

        def answer_to(typed, **options):
            os.write(keyboard, typed.encode())
            return open_agent(AgentChoice(name="human")).work(Desk(tmp_path).assign(**options))

        yield answer_to
    os.close(keyboard)


def test_enter_means_done_and_the_task_is_shown_inert(answer_to, capsys, tmp_path):
    assert answer_to("\n", issue="It is \x1b[2Jwrong.").status == "done"
    shown = capsys.readouterr().err
    assert "It is \\x1b[2Jwrong." in shown
    assert str(tmp_path / "workspace") in shown


def test_a_typo_is_asked_again(answer_to):
    answer = answer_to("gaveup\nGave-up: too hard\n")
    assert (answer.status, answer.summary) == ("gave_up", "too hard")


@pytest.mark.parametrize(("typed", "reason"), [("", "agent_timeout"), ("\x04", "no_answer")])
def test_silence_is_no_answer(answer_to, typed, reason):
    with pytest.raises(EnvironmentFault) as caught:
        answer_to(typed, seconds=0.1)
    assert caught.value.reason_code == reason
