"""What a release has stored opens whole in every later one. Never edit a `v*` folder: add the next beside it."""

import json
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from autofix.config.load import load
from autofix.config.settings import ProjectConfig, UserConfig
from autofix.jobs.catalog import all_jobs
from autofix.jobs.events import Resumed
from autofix.jobs.record import Job
from autofix.report.claims import self_contradiction
from autofix.report.job_view import JobView
from autofix.report.statement import read_statement
from tests.support.tools import need

pytestmark = pytest.mark.parametrize("stored", sorted(Path(__file__).parent.glob("v*")), ids=lambda path: path.name)


def lost(old, new, place=""):
    """The places of the old values that the new do not have. New keys are welcome."""
    if isinstance(old, dict) and isinstance(new, dict):
        return [each for key in old for each in lost(old[key], new.get(key, ...), f"{place}.{key}")]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [each for index, value in enumerate(old) for each in lost(value, new[index], f"{place}[{index}]")]
    return [] if old == new else [place]


@pytest.fixture
def job(stored, home):
    with tarfile.open(stored / "job.tar.gz") as archive:
        archive.extractall(home.jobs, filter="data")
    return next(all_jobs(home))


@pytest.mark.parametrize(("name", "model"), [("project.yml", ProjectConfig), ("user.yml", UserConfig)])
def test_a_config_keeps_every_value(stored, name, model):
    assert lost(YAML(typ="safe").load(stored / name), load(model, stored / name).model_dump(mode="json")) == []


def test_a_proof_keeps_every_value_and_its_digest(job):
    text, statement = (job.folder / "proof.json").read_text(), read_statement(job.folder / "proof.json")

    assert lost(json.loads(text), statement.model_dump(mode="json")) == []
    assert statement.sealed(None).predicate.seal == statement.predicate.seal
    assert (statement.proof.verdict, self_contradiction(statement)) == ("tested", None)


def test_a_record_keeps_every_value(job):
    with closing(sqlite3.connect(job.folder / "events.sqlite")) as database:
        bodies = [json.loads(body) for (body,) in database.execute("SELECT body FROM events ORDER BY number")]

    assert lost(bodies, [event.model_dump(mode="json") for event in job.events()]) == []
    of_other_flows = dict.fromkeys(("existing", "adopted", "knownFix"))
    assert lost(bodies[0]["spec"], of_other_flows | JobView.of(job).spec.model_dump(mode="json")) == []


def test_the_commands_say_of_a_job_what_they_said_then(stored, job, user):
    status, report = user.ask("status", "--job", job.id), job.folder / "report.html"

    # Release 0.1.0 called a pass `proven` that had no challenger.
    assert lost(json.loads((stored / "status.json").read_bytes()) | {"verdict": "tested"}, status) == []
    assert user.run("diff", "--job", job.id).out == (stored / "change.patch").read_text()
    assert "Mention it in the docs." in user.run("log", "--job", job.id).out
    assert (report.exists(), user.run("report", "--job", job.id, "--json").code) == (False, 0)
    assert status["finalCommit"][:10] in report.read_text()


@pytest.mark.slow
def test_a_job_that_was_left_at_its_last_task_can_be_finished(stored, job, user):
    """The record is cut off at that task, and pointed at a source that is made from the job's own base."""
    need("node")
    need("bwrap")
    repo = user.repo
    repo.git("fetch", str(job.folder / "git"), JobView.of(job).spec.origin.base)
    repo.git("reset", "--hard", "FETCH_HEAD")
    with closing(sqlite3.connect(job.folder / "events.sqlite")) as database, database:
        database.execute(
            "DELETE FROM events WHERE number > (SELECT max(number) FROM events WHERE type = 'task_issued')"
        )
        move = "UPDATE events SET body = json_set(body, '$.spec.origin.location', ?) WHERE type = 'started'"
        database.execute(move, (str(repo.path),))
    Job(job.folder).append(Resumed())  # its time limit ran out long ago

    task = json.loads(Path(user.ask("next", "--job", job.id)["taskFile"]).read_text())
    repo.git("apply", "--index", str(stored / "change.patch"))
    repo.git("checkout-index", "--all", "--force", f"--prefix={task['worktreePath']}/")
    expected = repo.git("write-tree")
    repo.git("reset", "--hard")
    result = {key: task[key] for key in ("jobId", "taskId", "handoffNonce")} | {"status": "done", "summary": "Done"}
    Path(task["expectedResultFile"]).write_text(json.dumps(result))
    assert user.run("agent-complete", "--job", job.id, "--result-file", task["expectedResultFile"]).code == 0
    while (action := user.ask("next", "--job", job.id))["kind"] == "advanced":
        pass

    assert (action["kind"], action.get("verdict")) == ("completed", "tested"), action
    assert repo.git("rev-parse", f"{action['branch']}^{{tree}}") == expected
