"""Run a job's stages one step at a time. The engine knows no stage by name."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Generic

from autofix.contracts.errors import AutofixError, Exit, InputError, Stopped
from autofix.contracts.tasks import Answer
from autofix.host import stop
from autofix.jobs import events as ev
from autofix.jobs.events import Event, Key
from autofix.jobs.record import Job
from autofix.jobs.stages import Ask, Block, Context, Done, NeedsApproval, Redo, StageOutcome, StagePlan
from autofix.jobs.state import State


@dataclass(frozen=True)
class Engine(Generic[Context]):
    job: Job
    plan: Callable[[State], StagePlan[Context]]
    context: Callable[[State, Key], Context]
    deadline: Callable[[State], datetime | None]

    def advance(self) -> Key | None:
        """Run up to the next finished stage, task, approval or halt. Returns the step that it stopped at, if any."""
        with self.job.stepping():
            while key := self._next_step(state := self.job.state()):
                took_answer = state.steps[key].answer is not None
                outcome = self._run(state, key)
                self.job.append(*self._events_for(outcome, key))
                # Taking in an answer, or going back, only leads up to the stage that the caller waits for.
                if not isinstance(outcome, Redo) and not (took_answer and isinstance(outcome, Done)):
                    self._next_step(self.job.state())
                    return key
            return None

    def retry(self, stage: str | None = None) -> Key:
        """Lift the halt, and go back to the safe stage or to a named one that skips nothing."""
        with self.job.stepping():
            state = self.job.state()
            plan = self.plan(state)
            key = self._retry_key(state, plan, stage)
            step = state.steps[key]
            reopened = ev.Reopened(keys=plan.with_dependents(key), feedback=step.feedback)
            self.job.append(*([reopened] if step.done or step.answer or step.task else []), ev.Resumed())
            return key

    def _retry_key(self, state: State, plan: StagePlan[Context], stage: str | None) -> Key:
        if state.cancelled or state.ended or (state.halt and not state.halt.retry):
            raise InputError("not_retryable", f"Job {self.job.id} has ended. Start a new one with `autofix fix`.")
        if not state.halt and not state.interrupted and not state.running:
            raise InputError("not_blocked", f"Job {self.job.id} is not blocked. `autofix status` says what it needs.")
        if stage is None:
            unfinished = (key for key in plan.stages if not state.steps[key].done)
            return (state.halt and state.halt.retry) or next(unfinished, list(plan.stages)[-1])
        reachable = [key for key in plan.stages if all(state.steps[need].done for need in plan.needs[key])]
        if named := [key for key in reachable if key.stage == stage]:
            return named[0]
        known = any(key.stage == stage for key in plan.stages)
        problem = f"Starting at {stage} would skip a gate" if known else f"This job has no stage {stage!r}"
        choices = ", ".join(dict.fromkeys(key.stage for key in reachable))
        raise InputError("unsafe_retry", f"{problem}. Leave out --stage, or choose from: {choices}.")

    def _next_step(self, state: State) -> Key | None:
        """Return the first step that is ready. If there is none, record that the job has ended or run out of time."""
        if state.cancelled or state.halt or state.ended:
            return None
        plan = self.plan(state)
        unfinished = [key for key in plan.stages if not state.steps[key].done]
        not_waiting = (key for key in unfinished if not state.steps[key].is_waiting)
        ready = [key for key in not_waiting if all(state.steps[need].done for need in plan.needs[key])]
        if not unfinished:
            self.job.append(ev.Ended())
        elif (late := ready or [task.key for task in state.open_tasks]) and self._is_late(state):
            self.job.append(*self._events_for(self._out_of_time(), late[0]))
            return None
        return ready[0] if ready else None

    def _run(self, state: State, key: Key) -> StageOutcome:
        self.job.append(ev.StepBegan(key=key))
        try:
            with stop.when(self.job.is_cancelled), stop.when(partial(_has_passed, self.deadline(state))):
                return self.plan(state).stages[key].run(self.context(state, key))
        except AutofixError as error:
            return Block(error.reason_code, error.message, error.exit_code)
        except (Stopped, KeyboardInterrupt) as interruption:
            if isinstance(interruption, Stopped) and self._is_late(state):
                return self._out_of_time()
            self.job.append(ev.Interrupted())
            raise

    def _is_late(self, state: State) -> bool:
        return _has_passed(self.deadline(state))

    def _out_of_time(self) -> Block:
        message = f"The job ran out of time. `autofix resume --job {self.job.id}` continues; --timeout allows more."
        return Block("timeout", message, Exit.ENVIRONMENT)

    def _events_for(self, outcome: StageOutcome, key: Key) -> list[Event]:
        state = self.job.state()
        match outcome:
            case Done(output, gates):
                return [ev.StepDone(key=key, output=output and output.model_dump(mode="json"), gates=tuple(gates))]
            case Ask(kind=kind):
                identity = {"task_id": f"{state.tasks_issued + 1}-{kind}", "nonce": secrets.token_hex(16)}
                return [ev.TaskIssued(key=key, **identity, **vars(outcome))]
            case NeedsApproval():
                return [ev.ApprovalAsked(key=key, **vars(outcome))]
            case Block():
                return [ev.Halted(key=key, retry=key, **vars(outcome))]
            case Redo():
                return self._going_back(outcome, key, state)

    def _going_back(self, redo: Redo, key: Key, state: State) -> list[Event]:
        keys = self.plan(state).with_dependents(redo.target)
        counts = redo.attempts is not None
        reopened = ev.Reopened(keys=keys, feedback=redo.feedback, counts=counts, by=key, gates=tuple(redo.gates))
        if redo.attempts is None or state.steps[redo.target].failed_attempts + 1 < redo.attempts:
            return [reopened]
        message = f"Every attempt failed ({redo.attempts} allowed). The last one:\n\n{redo.feedback}"
        spent = ev.Halted(
            key=key, reason_code="attempts_spent", message=message, exit_code=Exit.REJECTED, retry=redo.target
        )
        return [reopened, spent]


def answer_task(job: Job, task_id: str, answer: Answer, *, was_launched: bool = False) -> None:
    def accept(state: State) -> list[Event]:
        if state.cancelled or all(task.task_id != task_id for task in state.open_tasks):
            raise InputError("stale_result", f"Task {task_id} is not open. Run `autofix next --job {job.id}`.")
        return [ev.TaskAnswered(task_id=task_id, answer=answer, was_launched=was_launched)]

    job.decide(accept)


def cancel(job: Job, reason: str | None) -> None:
    """Cancel the job without waiting for a lock. A running step or agent notices within a moment and stops."""

    def end(state: State) -> list[Event]:
        if state.ended:
            raise InputError("already_ended", f"Job {job.id} has ended, so there is nothing to cancel.")
        return [] if state.cancelled else [ev.Cancelled(reason=reason)]

    job.decide(end)


def _has_passed(deadline: datetime | None) -> bool:
    return deadline is not None and datetime.now(UTC) > deadline
