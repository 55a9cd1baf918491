"""No sequence of commands takes the real `fix` plan past a gate. Gates, workspaces and reports are scripted."""

import random
from contextlib import suppress

import pytest

from autofix.contracts.errors import AutofixError
from autofix.contracts.gates import GateResult, GateStatus
from autofix.contracts.progress import Progress
from autofix.contracts.tasks import Answer, AnswerStatus
from autofix.flows import agent_task, delivery, gate_stage
from autofix.flows.publishing import requests
from autofix.host.store import FILE, Entry
from autofix.jobs.catalog import find_job
from autofix.jobs.engine import answer_task
from autofix.runtime import control, next_action, report_files, task_files
from autofix.runtime.context import JobContext
from autofix.runtime.control import Amendment
from tests.support.jobs import ISSUE

pytestmark = pytest.mark.slow
ON_THE_CHANGE = ("policy", "secrets", "red", "green", "suite", "checks", "integrity", "strength", "challenge")
ON_THE_CHANGE += ("device", "latest_base")
ANSWERS = (*[AnswerStatus.DONE] * 12, *AnswerStatus)


class Killed(BaseException):
    pass


class Chance:
    """Every tree that an agent hands in is a new one, and each run of the gates may go wrong."""

    def __init__(self, seed):
        self.dice = random.Random(seed)
        self.passed = set()

    def freeze(self, work):
        store = work.context.store
        return store.overlay(work.lab.base.id, {"stats.py": Entry(FILE, store.add_blob(self.dice.randbytes(8)))})

    def judged(self, work, case, names):
        if (luck := self.dice.random()) < 0.05:
            raise Killed
        statuses = dict.fromkeys(names, GateStatus.PASSED)
        if luck < 0.17:
            statuses[self.dice.choice(names)] = self.dice.choice([GateStatus.FAILED, GateStatus.ERROR])
        self.passed -= {(case.tree, name) for name in names}
        self.passed |= {(case.tree, name) for name in names if statuses[name] is GateStatus.PASSED}
        same = {"reason_code": None, "message": "", "tree": case.tree}
        return [GateResult(name=name, status=status, **same) for name, status in statuses.items()]

    def command(self, context):
        stages = [key.stage for key in next_action.engine(context).plan(context.job.state()).stages]
        commands = [
            *[lambda: next_action.advance(context)] * 8,
            *[lambda: self._answer(context)] * 4,
            *[lambda: control.retry(context, self.dice.choice([None, *stages]), Amendment())] * 3,
            lambda: control.resume(context, Amendment()),
            lambda: self.dice.random() < 0.3 and control.revise(context, "More."),
            lambda: requests.request(context, yes=True),
        ]
        with suppress(AutofixError, Killed):
            self.dice.choice(commands)()

    def _answer(self, context):
        for task in context.job.state().open_tasks:
            answer_task(context.job, task.task_id, Answer(status=self.dice.choice(ANSWERS), summary="Change it"))


def test_only_a_tree_that_passed_every_gate_is_delivered(user, home, monkeypatch):
    chance, delivered = Chance(seed=1), 0
    monkeypatch.setattr(agent_task, "snapshot", chance.freeze)
    monkeypatch.setattr(gate_stage, "run_job_gates", chance.judged)
    monkeypatch.setattr(JobContext, "ready_workspace", lambda *_: None)
    monkeypatch.setattr(task_files, "write_task_file", task_files._task_of)
    for module in (report_files, delivery):
        monkeypatch.setattr(module, "write_reports", lambda _: None)

    for _ in range(6):
        context = JobContext(home, find_job(home, user.ask("start", ISSUE)["jobId"]), Progress())
        for _ in range(100):
            chance.command(context)
        delivered += len(context.read_view().deliveries)

    trees = user.repo.git("log", "--format=%T", "--branches=autofix", "^main").split()
    assert len(trees) == delivered >= 4
    assert {(tree, gate) for tree in trees for gate in ON_THE_CHANGE} - chance.passed == set()
