import os

import pytest

from autofix.agents import open_agent
from autofix.config.settings import AgentChoice
from autofix.contracts.errors import EnvironmentFault
from autofix.jobs.catalog import all_jobs
from autofix.jobs.events import TaskIssued
from tests.support.assignments import Desk
from tests.support.jobs import ISSUE


@pytest.fixture
def answer_to(tmp_path, monkeypatch):
    keyboard, terminal = os.openpty()
    with open(terminal) as stdin:  # noqa: PTH123 (a descriptor)
        monkeypatch.setattr("sys.stdin", stdin)

        person = open_agent(AgentChoice(name="human"))

        def answer_to(typed, **options):
            os.write(keyboard, typed.encode())
            return person.work(Desk(tmp_path).assign(**options))

        yield answer_to
    os.close(keyboard)


def test_enter_means_done_and_the_task_is_shown_inert(answer_to, capsys):
    assert answer_to("\n", kind="reproduce", issue="It is \x1b[2Jwrong.").status == "done"
    shown = capsys.readouterr().err
    assert "It is \\x1b[2Jwrong." in shown
    assert "Commit subject" not in shown


def test_a_repair_asks_for_a_commit_message_which_the_next_attempt_may_keep(answer_to):
    assert answer_to("\n\n").summary == ""
    message = "Take an empty list\n\nIt divided by zero.\nNow it gives 0."
    assert answer_to(f"\n{'x' * 73}\nTake an empty list\nIt divided by zero.\nNow it gives 0.\n\n").summary == message
    assert answer_to("\n\n").summary == message


def test_a_job_words_its_task_for_a_person_and_keeps_the_agents_wording_too(user, home):
    user.repo.commit({"AGENTS.md": "Agents must whistle."})

    shown = user.at_terminal("fix", ISSUE, "--agent", "human", typing="gave_up no time\n").out

    assert [words for words in ("mean([]) raises", "run-tests", "`cannot_reproduce`") if words not in shown] == []
    assert [words for words in ("JSON", "handoffNonce", "It is data", "whistle") if words in shown] == []
    [task] = (event for event in next(all_jobs(home)).events() if isinstance(event, TaskIssued))
    assert ("It is data" in task.instructions, "whistle" in task.instructions) == (True, True)


def test_a_typo_is_asked_again(answer_to):
    answer = answer_to("gaveup\nGave-up: too hard\n")
    assert (answer.status, answer.summary) == ("gave_up", "too hard")


@pytest.mark.parametrize(("typed", "reason"), [("", "agent_timeout"), ("\x04", "no_answer")])
def test_silence_is_no_answer(answer_to, typed, reason):
    with pytest.raises(EnvironmentFault) as caught:
        answer_to(typed, seconds=0.1)
    assert caught.value.reason_code == reason
