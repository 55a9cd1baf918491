"""Run a job as far as it goes, and tell a person where it got to and what to type next."""

import shlex
import sys
from pathlib import Path

from autofix import autopilot
from autofix.cli.context import CliContext
from autofix.cli.progress import PlainProgress, showing_progress
from autofix.cli.publish_prompt import ask_to_publish
from autofix.contracts.actions import Action, Advanced, AgentRequired, ApprovalRequired, Blocked, Completed
from autofix.contracts.errors import Exit, Stopped
from autofix.contracts.gates import Verdict
from autofix.contracts.publishing import PUBLISH_GATE
from autofix.contracts.sources import SourceKind
from autofix.flows import publishing
from autofix.flows.verify import verification
from autofix.jobs.flow import flow_named
from autofix.jobs.record import Job
from autofix.lab.run_notes import unfinished_log
from autofix.learning import lessons
from autofix.report import job_text
from autofix.report.activities import activity
from autofix.report.behaviour import behaviour
from autofix.report.behaviour_text import behaviour_text
from autofix.report.job_view import FINDINGS, WRITTEN_TEST, JobView
from autofix.report.terminal import BOLD, YELLOW, fact_table, next_steps, painted
from autofix.runtime.context import JobContext
from autofix.runtime.report_files import shown_patch, written_test
from autofix.runtime.run_loop import drive
from autofix.runtime.start import JobStarter

Steps = dict[str, str]  # commands to type next, each with its purpose


def job_starter(cli: CliContext) -> JobStarter:
    return JobStarter(cli.home, PlainProgress(), cli.confirm)


def run_job(cli: CliContext, job: Job) -> Exit:
    spec = JobView.of(job).spec
    needs_the_terminal = spec.agent is not None and spec.agent.needs_the_terminal
    try:
        with showing_progress(live=not needs_the_terminal, gates=not flow_named(spec.flow).only_checks) as progress:
            context = JobContext(cli.home, job, progress)
            action = drive(context)
    except (KeyboardInterrupt, Stopped):
        message = f"Interrupted. Nothing is lost. To continue, run `{cli.command('resume', job)}`."
        message += _where_the_log_is(job)
        stopped = JobView.of(job).paused("interrupted", message)
        cli.emit(stopped) if cli.as_json else print(f"\n{message}", file=sys.stderr)
        return Exit.INTERRUPTED
    if spec.flow == autopilot.FLOW and isinstance(action, ApprovalRequired | Blocked) and sys.stderr.isatty():
        print("\a", end="", file=sys.stderr, flush=True)  # rings the bell, because such a job runs for long
    is_offered = isinstance(action, ApprovalRequired) and action.gate == PUBLISH_GATE
    if is_offered and cli.at_terminal and ask_to_publish(cli, context):
        return run_job(cli, job)
    if cli.as_json and flow_named(spec.flow).only_checks and isinstance(action, Completed):
        cli.emit(verification(context))
    else:
        show(cli, job, action)
    return Exit.OK if isinstance(action, AgentRequired) else context.read_view().exit_code


def show(cli: CliContext, job: Job, action: Action) -> None:
    """Print what the job needs now, or how it ended."""
    if cli.as_json:
        cli.emit(action)
        return
    context = JobContext(cli.home, job)
    match action:
        case Advanced():
            print(f"Finished {activity(action.stage)}.")
            steps = {cli.command("next", job): "run the next stage"}
        case AgentRequired():
            print(painted(f"An agent has to do the {action.stage} task in {action.task_file}"))
            answer = ("--task", action.task.task_id, "--status", "done", "--summary", "TEXT")
            hand_in = cli.command("agent-complete", job, "--continue", *answer)
            steps = {hand_in: "hand in its result"}
        case Blocked(reason_code="busy" | "cancelled"):
            print(painted(action.message + (_where_the_log_is(job) if action.reason_code == "cancelled" else "")))
            return
        case Blocked():
            steps = _show_blocked(cli, context, action)
        case ApprovalRequired():
            steps = _show_approval(cli, context, action) | _revise(cli, job) | _prove(cli, context.read_view())
        case Completed():
            steps = _show_completed(cli, context, action)
    if isinstance(action, Completed | ApprovalRequired) and (proposal := context.read_view().proposal):
        print(next_steps({proposal.init_command: "keep the agent's commands in .autofix.yml"}))
    if steps:
        print(next_steps(steps))


def _where_the_log_is(job: Job) -> str:
    log = unfinished_log(job.folder)
    return f"\nThe output of the runs that were stopped is in {log}" if log else ""


def _show_approval(cli: CliContext, context: JobContext, action: ApprovalRequired) -> Steps:
    view, job = context.read_view(), context.job
    approval = view.state.approval
    effects = painted(approval.parts.effects if approval and approval.parts else action.summary)
    waiting = painted("Waiting for your approval", BOLD, YELLOW)
    if action.gate in (autopilot.DESIGN_GATE, autopilot.REFREEZE_GATE):
        print(f"\n{job_text.approval_text(view)}\n\n{waiting} ({action.gate})")
    else:
        _show_change(cli, context, view)
        print(f"\n{waiting} {'to' if action.gate == PUBLISH_GATE else f'({action.gate})'}\n{effects}")
    if action.gate == PUBLISH_GATE:
        return {cli.command("publish", job): "read it all and approve", **_keep_local(cli, job)}
    if view.spec.flow == autopilot.FLOW:
        print(fact_table({"History": job.folder / autopilot.STATE_FILE}))
    return {cli.command("approve", job): "read it and approve"}


def _show_completed(cli: CliContext, context: JobContext, action: Completed) -> Steps:
    view, job, steps = context.read_view(), context.job, Steps()
    _show_change(cli, context, view)
    print(f"\n{job_text.delivery_text(view, action)}")
    if action.verdict is Verdict.INCONCLUSIVE:
        return steps
    if view.open_points and action.verdict is Verdict.NEEDS_REVIEW:
        steps[cli.command("approve", job)] = "accept the points marked ?"
    if action.pull_request_url:
        steps[cli.command("ci", job, "--wait")] = "see what CI says"
    elif action.branch and view.spec.origin.kind is SourceKind.REMOTE:
        steps[shlex.join(["git", "fetch", str(action.delivery_path), action.branch])] = "bring the fix into a clone"
    elif action.branch:
        steps[cli.command("apply", job)] = "bring the fix into your checkout"
    if lessons.proposed(context):
        steps[cli.command("notes", job)] = "keep what was learned"
    if (test := job.folder / WRITTEN_TEST).exists():
        steps[shlex.join(["git", "apply", str(test)])] = "add the agent's test, on which the verdict rests"
    if (findings := job.folder / FINDINGS).exists():
        steps[shlex.join(["git", "apply", str(findings)])] = "add the second agent's failing tests to the fix"
    return (steps if view.flow.only_checks else steps | _revise(cli, job)) | _prove(cli, view)


def _show_change(cli: CliContext, context: JobContext, view: JobView) -> None:
    if seen := behaviour(view.gates, context.store):
        print(behaviour_text(seen))
    is_new_to_the_user = not view.flow.only_checks or written_test(context, view)
    if is_new_to_the_user and (patch := shown_patch(context, view, context.last_tree(view))):
        print(f"\n{job_text.patch_preview(patch, cli.command('diff', view.job))}")
    print(job_text.verdict_text(view))


def _show_blocked(cli: CliContext, context: JobContext, action: Blocked) -> Steps:
    view, job = context.read_view(), context.job
    unpublished = view.delivered if action.stage == publishing.STAGE else None
    print(job_text.blocked_text(view, action, unpublished.branch if unpublished else None))
    if action.reason_code == "attempts_spent":
        has_change = context.store.changes(view.spec.origin.base, context.last_tree(view))
        steps = {cli.command("diff", job): "see the last attempt"} if has_change else {}
        return steps | {cli.command("retry", job): "allow more attempts"} | _revise(cli, job)
    if unpublished:
        return {cli.command("publish", job): "try again, once you have fixed that", **_keep_local(cli, job)}
    if action.recoverable and job.id not in action.message:  # a message with the job's id has its own command
        return {cli.command("retry", job): "try again, once you have fixed that"}
    return {}


def _prove(cli: CliContext, view: JobView) -> Steps:
    """Return the command that would turn `tested` into `proven`."""
    if view.verdict is not Verdict.TESTED or view.flow.is_feature:
        return {}
    origin, given, delivered = view.spec.origin, view.spec.given_change, view.delivered
    head = delivered.commit if delivered else given and given.head
    if origin.kind is SourceKind.LOCAL_GIT and head:
        elsewhere = () if Path.cwd().is_relative_to(origin.location) else ("--source-path", origin.location)
        commits = () if given and given.is_uncommitted else ("--base", origin.base[:10], "--head", head[:10])
        change = [*commits, *elsewhere]
    elif url := view.pull.url if view.pull else given and view.spec.report and view.spec.report.url:
        change = [url]
    else:
        return {"autofix fix --challenge ISSUE": "a job is proven once a second agent has tried to break its fix"}
    home = ("--home", str(cli.home.root)) if cli.home_folder else ()
    command = shlex.join(["autofix", "verify", "--challenge", *change, *home])
    return {command: "make it proven: a second agent tries to break it"}


def _keep_local(cli: CliContext, job: Job) -> Steps:
    return {cli.command("resume", job, "--no-publish"): "keep the fix on its local branch"}


def _revise(cli: CliContext, job: Job) -> Steps:
    return {cli.command("revise", job, "--feedback", "TEXT"): "ask for a change"}
