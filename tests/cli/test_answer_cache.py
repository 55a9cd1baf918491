import json
import shutil
from pathlib import Path

from autofix.cli.answer_cache import recall
from autofix.jobs.catalog import find_job
from tests.support.jobs import ISSUE


def test_an_answer_is_repeated_only_while_it_holds(user, home):
    job = user.ask("start", ISSUE)["jobId"]
    status, step = (["status", "--job", job, "--json"], ["next", "--json", "--job", job])
    assert recall(status) is None

    first = user.run(*status).json
    assert json.loads(recall(status)) == first
    with find_job(home, job).driving():
        assert recall(status) is None

    while user.run(*step).json["kind"] == "advanced":
        assert (recall(step), recall(status)) == (None, None)
    waiting = user.run(*step).json
    assert json.loads(recall(step)) == waiting
    assert recall([*step, "--help"]) is None
    assert "Waiting for an agent to finish writing a test" in user.run("status", "--job", job).out  # never cached
    shutil.rmtree(Path(waiting["taskFile"]).parent.with_name("tree"))
    assert recall(step) is None
