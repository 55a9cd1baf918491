import shutil
import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from autofix.contracts.errors import AutofixError, EnvironmentFault, InputError
from autofix.contracts.tasks import Answer, AnswerStatus
from autofix.jobs import events as ev
from autofix.jobs.engine import Engine, answer_task, cancel
from autofix.jobs.record import Job
from autofix.jobs.stages import Ask, Done, NeedsApproval, Redo, Stage, StagePlan

STAGES = ("write", "first_gate", "second_gate", "approval", "deliver")


class Killed(BaseException):
    pass


def new_job(folder):
    job = Job(Path(folder))
    job.begin(ev.Started(spec={}))
    return job


class AnyCommands(RuleBasedStateMachine):
    """Whatever is typed, and wherever a step dies, only a change that both gates passed is delivered."""

    def __init__(self):
        super().__init__()
        self.folder = tempfile.mkdtemp()
        self.job = new_job(self.folder)
        self.version, self.passed, self.delivered, self.luck = 0, set(), [], "pass"
        stages = [Stage(name, getattr(self, name, self.gate)) for name in STAGES]
        self.engine = Engine(
            self.job, lambda state: StagePlan(state.round, stages), lambda state, key: (state, key), lambda _: None
        )

    def teardown(self):
        shutil.rmtree(self.folder)

    def write(self, context):
        state, key = context
        if not state.steps[key].answer:
            return Ask("write", "Write it.")
        self.version += 1
        return Done()

    def gate(self, context):
        _, key = context
        if self.luck == "kill":
            raise Killed
        if self.luck == "fault":
            raise EnvironmentFault("broken", "It broke.")
        if self.luck == "fail":
            return Redo(key._replace(stage="write"), "No.", attempts=2)
        self.passed.add((self.version, key.stage))
        return Done()

    def approval(self, context):
        mark = str(self.version)
        return Done() if mark in context[0].approved else NeedsApproval("person", "Look.", mark)

    def deliver(self, context):
        self.delivered.append((self.version, dict(context[0].approved)))
        return Done()

    @rule(luck=st.sampled_from(["pass", "pass", "pass", "fail", "fault", "kill"]), times=st.integers(1, 4))
    def next(self, luck, times):
        self.luck = luck
        for _ in range(times):
            for task in self.job.state().open_tasks[: not self.job.is_cancelled()]:
                answer_task(self.job, task.task_id, Answer(status=AnswerStatus.DONE, summary=""))
            with suppress(Killed):
                self.engine.advance()

    @rule(stage=st.sampled_from([None, *STAGES]))
    def retry(self, stage):
        with suppress(InputError):
            self.engine.retry(stage)

    @rule(event=st.sampled_from([ev.Resumed, ev.Interrupted, ev.RoundOpened]))
    def steer(self, event):
        if event is not ev.RoundOpened or self.job.state().ended:
            self.job.append(event())

    @rule(age=st.integers(0, 1))
    def approve(self, age):
        self.job.append(ev.Approved(gate="person", fingerprint=str(self.version - age)))

    @rule(really=st.integers(0, 9))
    def cancel(self, really):
        with suppress(AutofixError):
            if really == 9:
                cancel(self.job, None)

    @invariant()
    def no_gate_was_skipped(self):
        for version, approved in self.delivered:
            assert {(version, "first_gate"), (version, "second_gate")} <= self.passed
            assert str(version) in approved

    @invariant()
    def an_ended_job_has_delivered_its_last_change(self):
        assert not self.job.state().ended or self.delivered[-1][0] == self.version


TestAnyCommands = AnyCommands.TestCase
TestAnyCommands.settings = settings(max_examples=40, stateful_step_count=20, deadline=None, database=None)


def test_a_job_reads_the_same_after_it_is_moved(tmp_path):
    (tmp_path / "here").mkdir()
    job = new_job(tmp_path / "here")
    job.append(ev.FeedbackGiven(text="Shorter."))
    events = job.events()

    assert Job((tmp_path / "here").rename(tmp_path / "there")).events() == events


def test_a_newer_format_is_refused(tmp_path):
    new_job(tmp_path)
    with closing(sqlite3.connect(tmp_path / "events.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")

    with pytest.raises(InputError, match="Upgrade autofix"):
        Job(tmp_path).state()
