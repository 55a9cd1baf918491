"""The commands `resume`, `retry`, `revise`, `approve` and `cancel`."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from autofix import autopilot
from autofix.cli.context import CliContext, JobOption
from autofix.cli.options import AgentOptions, DeviceOptions, LimitOptions, NoPublish, Requirements, Yes
from autofix.cli.publish_prompt import ask_to_publish
from autofix.cli.run_job import run_job
from autofix.config.settings import AgentChoice
from autofix.contracts.errors import Exit, NeedsPerson
from autofix.contracts.publishing import PUBLISH_GATE
from autofix.flows.publishing.follow_up import resume_from_forge
from autofix.report.job_text import approval_text
from autofix.report.job_view import REVIEW_GATE
from autofix.report.terminal import coloured_patch, gate_line
from autofix.runtime import control
from autofix.runtime.context import JobContext
from autofix.runtime.control import Amendment
from autofix.runtime.report_files import shown_patch


def resume(
    cli: CliContext,
    limits: LimitOptions,
    agent: AgentOptions,
    job_id: JobOption = None,
    from_ci: Annotated[bool, Option("--from-ci", help="Fix what failed in the pull request's CI.")] = False,
    from_review: Annotated[bool, Option("--from-review", help="Act on unresolved review comments.")] = False,
    no_publish: NoPublish = False,
    yes: Yes = False,
    requirements: Requirements = None,
) -> int:
    """Continue an interrupted or blocked job, optionally with another agent or budget."""
    context = cli.open_job(job_id)
    amendment = replace(_amendment(context, limits, agent, requirements), no_publish=no_publish, yes=yes)
    if from_ci or from_review:
        resume_from_forge(context, amendment, checks=from_ci, review=from_review)
    else:
        control.resume(context, amendment)
    return _continue_job(cli, context)


def retry(
    cli: CliContext,
    limits: LimitOptions,
    agent: AgentOptions,
    device: DeviceOptions,
    job_id: JobOption = None,
    stage: Annotated[str | None, Option(metavar="NAME", help="An earlier stage, as `log` names it.")] = None,
    requirements: Requirements = None,
    config: Annotated[Path | None, Option(metavar="FILE", help="From now on, use this as the .autofix.yml.")] = None,
) -> int:
    """Run a blocked job's last stage again, with a new set of attempts."""
    context = cli.open_job(job_id)
    amendment = replace(_amendment(context, limits, agent, requirements), device=device.device_request, config=config)
    control.retry(context, stage, amendment)
    return _continue_job(cli, context)


def revise(
    cli: CliContext,
    feedback: Annotated[str, Option(metavar="TEXT", help="What should change.")],
    job_id: JobOption = None,
) -> int:
    """Ask for a change. It is queued while the job runs, and opens a new round after delivery."""
    context = cli.open_job(job_id)
    control.revise(context, feedback)
    if context.job.is_active():
        cli.answer(context.read_view().status(), "The agent will get your feedback before anything is delivered.")
        return Exit.OK
    return _continue_job(cli, context)


def approve(
    cli: CliContext,
    job_id: JobOption = None,
    points: Annotated[list[str] | None, Argument(help="The gates to accept. By default, all marked ?.")] = None,
    feedback: Annotated[str | None, Option(metavar="TEXT", help="A remark. On a design, agents see it.")] = None,
    fingerprint: Annotated[
        str | None, Option(metavar="HASH", help="For agents: the hash of the design that the user approved.")
    ] = None,
) -> int:
    """Accept a job's review points, or grant the approval that it waits for."""
    context = cli.open_job(job_id)
    view = context.read_view()
    approval = view.state.approval
    design = approval if approval and approval.gate == autopilot.DESIGN_GATE else None
    if mark := fingerprint or (design and not cli.at_terminal and design.fingerprint):
        control.relay_approval(context, mark, feedback)
        return _continue_job(cli, context)
    if approval and approval.gate == PUBLISH_GATE and not points:
        _require_a_person(cli, context)
        _require_consent(ask_to_publish(cli, context, feedback))
        return run_job(cli, context.job)
    if approval and approval.gate != REVIEW_GATE and not points:
        _ask_a_person(cli, context, approval_text(view), "Approve?")
        control.approve(context, approval.fingerprint, feedback)
        return _continue_job(cli, context)
    chosen = control.points_named(view, points or ())
    patch = coloured_patch(shown_patch(context, view, context.last_tree(view)))
    names = ", ".join(gate.name for gate in chosen.values())
    _ask_a_person(cli, context, "\n".join([patch, "", *map(gate_line, chosen.values()), ""]), f"Accept {names}?")
    control.accept_points(context, chosen, feedback)
    if approval:
        return _continue_job(cli, context)
    cli.answer(context.read_view().status(), f"Accepted: {names}. The report and the proof say so.")
    return Exit.OK


def cancel(
    cli: CliContext,
    job_id: JobOption = None,
    reason: Annotated[str | None, Option(metavar="TEXT", help="A reason, which the log keeps.")] = None,
) -> None:
    """Stop a job for good. Its attempts stay readable."""
    context = cli.open_job(job_id)
    control.cancel(context, reason)
    cli.answer(context.read_view().status(), f"Job {context.job.id} is cancelled.")


def _amendment(
    context: JobContext, limits: LimitOptions, agent: AgentOptions, requirements: list[str] | None
) -> Amendment:
    choice = agent.over(context.read_view().spec.agent or AgentChoice()) if agent.are_given else None
    return Amendment(choice, limits.limits, requirements or ())


def _continue_job(cli: CliContext, context: JobContext) -> int:
    """Run the job on. If an outside agent runs it, only print the `next` command."""
    view = context.read_view()
    if view.spec.agent or view.flow.only_checks:
        return run_job(cli, context.job)
    cli.answer(view.status(), f"To continue, run `{cli.command('next', context.job)}`.")
    return Exit.OK


def _ask_a_person(cli: CliContext, context: JobContext, shown: str, question: str) -> None:
    _require_a_person(cli, context)
    print(shown, file=sys.stderr)
    _require_consent(cli.confirm(question))


def _require_a_person(cli: CliContext, context: JobContext) -> None:
    if not cli.at_terminal:
        command = cli.command("approve", context.job)
        raise NeedsPerson("person_required", f"This approval needs a person. Run `{command}` at a terminal.")


def _require_consent(is_given: bool) -> None:
    if not is_given:
        raise NeedsPerson("not_approved", "Not approved. The job stays as it is.")
