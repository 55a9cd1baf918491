"""Run a job as far as it goes: a loop over `next`, with each task given to an agent."""

import threading
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing, suppress

from autofix.agents import open_agent
from autofix.agents.base import Agent
from autofix.config.settings import AgentChoice
from autofix.contracts.actions import Action, Advanced, AgentRequired, Blocked
from autofix.contracts.errors import AutofixError, Stopped
from autofix.contracts.tasks import Answer, AnswerStatus
from autofix.host import stop
from autofix.jobs.events import MAIN, Interrupted, TaskIssued
from autofix.jobs.spec import CHALLENGE, AgentUsed
from autofix.runtime import launch, team
from autofix.runtime.context import JobContext
from autofix.runtime.next_action import advance, halt
from autofix.runtime.report_files import AGENT
from autofix.runtime.task_files import record_answer

MOST_AGENTS = 16


def drive(context: JobContext) -> Action:
    """Run the job until it ends, blocks or needs a person. Without an agent of its own, it also stops at a task."""
    with context.job.driving():
        try:
            with closing(stop.ThreadPool(MOST_AGENTS)) as pool:
                return _RunLoop(context).run(pool)
        except (KeyboardInterrupt, Stopped) as interruption:
            view = context.read_view()
            if isinstance(interruption, Stopped) and view.state.cancelled and (blocked := view.blocked()):
                return blocked
            context.job.decide(lambda state: [] if state.interrupted else [Interrupted()])
            raise


class _RunLoop:
    def __init__(self, context: JobContext) -> None:
        self._context = context
        self._working: dict[str, Future[None]] = {}
        self._agents: dict[str, Agent] = {}
        self._opening = threading.Lock()

    def run(self, pool: stop.ThreadPool) -> Action:
        while True:
            stop.check()  # else an agent that was told to stop would be launched again
            action = advance(self._context)
            is_busy = isinstance(action, Blocked) and action.reason_code == "busy"
            has_tasks = isinstance(action, AgentRequired) and self._context.read_view().spec.agent
            if not (is_busy or has_tasks or isinstance(action, Advanced)):
                return action
            if is_busy:
                stop.sleep(0.5)
            elif has_tasks and not self._launch(pool):
                self._await_an_agent()

    def _launch(self, pool: stop.ThreadPool) -> bool:
        new = [task for task in self._context.read_view().state.open_tasks if task.task_id not in self._working]
        for task in new:
            self._working[task.task_id] = pool.submit(self._work_on, task)
        return bool(new)

    def _await_an_agent(self) -> None:
        while self._working and not wait(self._working.values(), stop.POLL_SECONDS, FIRST_COMPLETED).done:
            stop.check()
        for task_id in [task_id for task_id, future in self._working.items() if future.done()]:
            self._working.pop(task_id).result()

    def _agent(self, choice: AgentChoice) -> Agent:
        with self._opening:
            if (key := choice.model_dump_json()) not in self._agents:
                self._agents[key] = agent = open_agent(choice)
                self._record_agent(agent)
                self._context.progress.say(f"Agent: {agent.describe()}")
            return self._agents[key]

    def _record_agent(self, agent: Agent, instead_of: str | None = None) -> None:
        known = self._context.read_view().state.note(AGENT, AgentUsed)
        others = [name for name in (known.descriptions if known else ()) if name != instead_of]
        self._context.job.note(AGENT, AgentUsed(descriptions=tuple(dict.fromkeys([*others, agent.describe()]))))

    def _answer(self, task: TaskIssued, label: str) -> Answer:
        view = self._context.read_view()
        choice = team.agent_for(view, task.kind, task.key.slot)
        assert view.spec.agent
        assert choice
        if task.kind == CHALLENGE and not view.spec.agent.challenge:
            return Answer(status=AnswerStatus.GAVE_UP, summary="The challenge was switched off.")
        agent = self._agent(choice)
        self._context.progress.began(label)
        before = agent.describe()
        answer = launch.answer(self._context, choice, agent, task, label)
        if agent.describe() != before:  # it has found out how it can be confined here
            with self._opening:
                self._record_agent(agent, instead_of=before)
        return answer

    def _work_on(self, task: TaskIssued) -> None:
        job, progress = self._context.job, self._context.progress
        label = task.kind if task.key.slot in (MAIN, task.kind) else f"{task.kind} ({task.key.slot})"
        label = "challenger" if label == CHALLENGE else label  # the gate goes by the task's name

        def is_obsolete() -> bool:
            state = job.state()
            return bool(state.cancelled) or all(task.task_id != other.task_id for other in state.open_tasks)

        with suppress(Stopped), stop.when(is_obsolete):
            try:
                answer = self._answer(task, label)
                if not is_obsolete():
                    record_answer(self._context, task.task_id, answer, was_launched=True)
            except AutofixError as error:
                halt(self._context, task.key, error)
            finally:
                progress.ended(label)
