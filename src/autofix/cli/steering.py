"""`resume`, `retry`, `revise`, `approve` and `cancel`."""

import sys
from dataclasses import dataclass, replace
from typing import Annotated

from typer import Argument, Option

from autofix.cli.call import Call, JobOption
from autofix.cli.marks import coloured_patch, gate_line
from autofix.cli.options import AgentOptions, DeviceOptions, LimitOptions, NoPublish, Requirements, Yes
from autofix.cli.outcome import coloured_offer, run_job
from autofix.config.settings import AgentChoice
from autofix.contracts.errors import Exit, NeedsPerson
from autofix.contracts.progress import Progress
from autofix.flows import autopilot, publishing, steering
from autofix.flows.bench import Bench
from autofix.flows.reports import latest_tree, shown_patch
from autofix.flows.standing import REVIEW_GATE
from autofix.flows.steering import Amendment


@dataclass
class JobOptions:
    job_id: JobOption = None

    def bench(self, call: Call) -> Bench:
        return Bench(call.home, call.job(self.job_id), Progress())


def resume(
    call: Call,
    limits: LimitOptions,
    agent: AgentOptions,
    job: JobOptions,
    from_ci: Annotated[bool, Option("--from-ci", help="Mend what failed in the pull request's CI.")] = False,
    from_review: Annotated[bool, Option("--from-review", help="Act on its unresolved review comments.")] = False,
    no_publish: NoPublish = False,
    yes: Yes = False,
    more: Requirements = None,
) -> int:
    """Go on with a job that was interrupted or blocked, perhaps with another agent or budget."""
    bench = job.bench(call)
    amendment = replace(_amendment(bench, limits, agent, more), no_publish=no_publish, yes=yes)
    if from_ci or from_review:
        steering.resume_from_forge(bench, amendment, ci=from_ci, review=from_review)
    else:
        steering.resume(bench, amendment)
    return _go_on(call, bench)


def retry(
    call: Call,
    limits: LimitOptions,
    agent: AgentOptions,
    device: DeviceOptions,
    job: JobOptions,
    stage: Annotated[str | None, Option(metavar="NAME", help="An earlier stage to go back to.")] = None,
    more: Requirements = None,
) -> int:
    """Run the stage at which a job is blocked again, with fresh attempts."""
    bench = job.bench(call)
    steering.retry(bench, stage, replace(_amendment(bench, limits, agent, more), device=device.wish))
    return _go_on(call, bench)


def revise(
    call: Call, job: JobOptions, feedback: Annotated[str, Option(metavar="TEXT", help="What should change.")]
) -> int:
    """Ask for a change. It is queued while the job runs, and opens a new round after delivery."""
    bench = job.bench(call)
    steering.revise(bench, feedback)
    if bench.job.is_active():
        call.answer(bench.now.status(), "The feedback is queued. The agent gets it before anything is delivered.")
        return Exit.OK
    return _go_on(call, bench)


def approve(
    call: Call,
    job: JobOptions,
    points: Annotated[
        list[str] | None, Argument(help="The gates whose review points you accept. All by default.")
    ] = None,
    feedback: Annotated[
        str | None, Option(metavar="TEXT", help="A remark to keep. On a design, the agents get it.")
    ] = None,
    fingerprint: Annotated[
        str | None, Option(metavar="HASH", help="Of the design that the user approved, when an agent passes that on.")
    ] = None,
) -> int:
    """Accept a job's review points, or grant the approval that it waits for."""
    bench = job.bench(call)
    now = bench.now
    design = now.state.approval if now.state.approval and now.state.approval.gate == autopilot.DESIGN_GATE else None
    if mark := fingerprint or (design and not call.at_terminal and design.fingerprint):
        steering.relay_approval(bench, mark, feedback)
        return _go_on(call, bench)
    if now.state.approval and now.state.approval.gate == publishing.GATE and not points:
        _ask_a_person(call, bench, coloured_offer(now.state.approval.summary), "Publish?")
        steering.approve(bench, now.state.approval.fingerprint, feedback)
        return run_job(call, bench.job)
    if (approval := now.state.approval) and approval.gate != REVIEW_GATE and not points:
        _ask_a_person(call, bench, coloured_offer(approval.summary), "Approve?")
        steering.approve(bench, approval.fingerprint, feedback)
        return _go_on(call, bench)
    chosen = steering.points_named(now, points or ())
    patch = coloured_patch(shown_patch(bench, now, latest_tree(bench, now)))
    names = ", ".join(gate.name for gate in chosen.values())
    _ask_a_person(call, bench, "\n".join([patch, "", *map(gate_line, chosen.values()), ""]), f"Accept {names}?")
    steering.accept_points(bench, chosen, feedback)
    if approval:
        return _go_on(call, bench)
    call.answer(bench.now.status(), f"Accepted: {names}. The report and the proof say so.")
    return Exit.OK


def cancel(
    call: Call, job: JobOptions, reason: Annotated[str | None, Option(metavar="TEXT", help="For the record.")] = None
) -> None:
    """Stop a job for good. Its attempts stay readable."""
    bench = job.bench(call)
    steering.cancel(bench, reason)
    call.answer(bench.now.status(), f"Job {bench.job.id} is cancelled.")


def _amendment(bench: Bench, limits: LimitOptions, agent: AgentOptions, more: list[str] | None) -> Amendment:
    choice = agent.over(bench.now.spec.agent or AgentChoice()) if agent.are_given else None
    return Amendment(choice, limits.limits, more or ())


def _go_on(call: Call, bench: Bench) -> int:
    """A job that is driven from outside goes on with its agent's `next`."""
    now = bench.now
    if now.spec.agent or now.spec.existing:
        return run_job(call, bench.job)
    call.answer(now.status(), f"Go on with `{call.command('next', bench.job)}`.")
    return Exit.OK


def _ask_a_person(call: Call, bench: Bench, shown: str, question: str) -> None:
    if not call.at_terminal:
        command = call.command("approve", bench.job)
        raise NeedsPerson("person_required", f"This approval needs a person. Run `{command}` at a terminal.")
    print(shown, file=sys.stderr)
    if not call.confirm(question):
        raise NeedsPerson("not_approved", "Not approved. The job stays as it is.")
