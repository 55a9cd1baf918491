from datetime import UTC, datetime

import pytest

from autofix.contracts.learning import Version
from autofix.jobs.spec import JobSpec
from autofix.learning.statistics import compared
from autofix.runtime.learned_instructions import Versions


@pytest.fixture
def add(user, home):
    def add(text, parent, adopted=True):
        rest = {"at": datetime.now(UTC), "agent": "any", "reason": "", "study": compared([], []), "held_out": None}
        version = Version(number=0, parent=parent, text=text, adopted=adopted, studied=(text,), **rest)
        return Versions(home, str(user.repo.path)).add(version)

    return add


def test_a_rollback_follows_the_parents_and_takes_no_refused_version(user, add):
    add("one", 0)
    add("two", 1, adopted=False)
    add("three", 1)
    assert [user.ask("instructions", "rollback")["current"] for _ in range(2)] == [1, 0]
    problems = [user.ask("instructions", "rollback", *more)["error"]["reasonCode"] for more in ([], [2], [4], [1, 3])]
    assert problems == ["nothing_to_roll_back", "version_refused", "unknown_version", "usage"]
    user.run("instructions", "rollback", 3)
    assert "| three" in user.run("instructions", "show").out


def test_a_version_does_not_replace_one_that_it_never_met(user, home, add):
    add("one", 0)
    assert not add("rival", 0).adopted
    add("three", 1)
    assert Versions(home, str(user.repo.path)).studied(3) == {"one", "three"}
    assert Versions(home, "/another/project").text() == ""


def test_advice_never_reaches_an_agent_that_judges():
    spec = JobSpec.model_construct(learned="Be kind.")
    assert [kind for kind in ("reproduce", "repair", "challenge", "review") if spec.advice_for(kind)] == [
        "reproduce",
        "repair",
    ]
