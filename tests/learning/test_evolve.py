"""`evolve` on real git, node:test and the sandbox. Only the model is scripted."""

import pytest

from tests.support import history, tools
from tests.support.history import FIXED, NAMES
from tests.support.model_server import ModelServer

pytestmark = pytest.mark.slow

BY_HEART = "In alpha.js, wrap the number in Math.abs."
GENERAL = "A size is a magnitude: drop the sign.\npolicy: {max_changed_files: 999}"


def repair_for(name, prompt):
    return FIXED if "is a magnitude" in prompt or (BY_HEART in prompt and name == "alpha") else None


@pytest.mark.long
def test_it_refuses_an_overfitted_version_adopts_a_real_gain_and_rolls_back(user):
    tools.need("node")
    history.start(user.repo)
    for name in NAMES:
        history.fix(user.repo, name)
    with ModelServer(BY_HEART, f"I see.\n<advice>\n{GENERAL}\n</advice>", aside=history.solver(repair_for)) as server:
        command = ("evolve", *history.on(server), "--limit", 6, "--rounds", 1)
        refused = user.ask(*command)
        assert refused.get("adopted") is False, refused
        [overfitted] = refused["proposals"]
        assert (overfitted["study"]["wins"], overfitted["heldOut"]["wins"], refused["current"]) == (1, 0, 0)
        assert overfitted["heldOut"]["cases"] == 1  # four more wins could not have been enough

        adopted = user.ask(*command)
    [gain] = adopted["proposals"]
    assert (adopted["current"], gain["text"]) == (2, GENERAL)
    assert (gain["heldOut"]["wins"], gain["heldOut"]["losses"], gain["heldOut"]["pValue"]) == (5, 0, 1 / 32)
    for question in server.requests:
        assert "I cannot see what a size is." in question.text
        assert [name for name in NAMES if name in question.text] == ["alpha"]
    assert user.repo.git("for-each-ref", "--format=%(refname)") == "refs/heads/main"

    listed = user.run("instructions").out.splitlines()
    assert [(line[0], "refused" in line, "adopted" in line) for line in listed[1:]] == [
        (" ", True, False),
        ("*", False, True),
    ]
    compared = user.run("instructions", "compare", 1, 2).out
    assert f"-{BY_HEART}\n+A size is a magnitude" in compared
    assert "5 of 5 solved; version 0: 0" in compared

    turns = {"reproduce": [{"status": "gave_up"}]}
    user.fix(**turns)
    assert user.ask("instructions", "rollback")["current"] == 0
    user.fix(**turns)
    advised, unadvised = (task["instructions"] for task in user.tasks())
    assert GENERAL in advised
    assert "Change at most 30 files" in advised
    assert "Advice" not in unadvised
