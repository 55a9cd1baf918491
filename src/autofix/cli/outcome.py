"""Run a job as far as it goes, and tell a person where it got to and what to type next."""

import re
import shlex
import sys

from autofix import autopilot
from autofix.cli.context import CliContext
from autofix.cli.progress import showing_progress
from autofix.contracts.actions import Action, Advanced, AgentRequired, ApprovalRequired, Blocked, Completed
from autofix.contracts.errors import Exit, Stopped
from autofix.contracts.gates import Verdict
from autofix.contracts.progress import Progress
from autofix.contracts.sources import SourceKind
from autofix.flows import publishing
from autofix.flows.verify import verification
from autofix.host.text import some
from autofix.jobs.record import Job
from autofix.learning import lessons
from autofix.report.job_view import REPORT, JobView
from autofix.report.terminal import BOLD, CYAN, DIM, VERDICT_COLOURS, YELLOW, coloured_patch, gate_table, painted
from autofix.runtime import control
from autofix.runtime.context import JobContext
from autofix.runtime.report_files import latest_tree, shown_patch
from autofix.runtime.run_loop import drive

MOST_DIFF_LINES = 80


def run_job(cli: CliContext, job: Job) -> Exit:
    spec = JobView.of(job).spec
    needs_the_terminal = spec.agent is not None and spec.agent.needs_the_terminal
    try:
        with showing_progress(live=not needs_the_terminal, gates=not spec.existing) as progress:
            context = JobContext(cli.home, job, progress)
            action = drive(context)
    except (KeyboardInterrupt, Stopped):
        message = f"Interrupted. Nothing is lost: `{cli.command('resume', job)}` goes on."
        stage = JobView.of(job).stage
        stopped = Blocked(
            job_id=job.id, stage=stage, reason_code="interrupted", message=message, recoverable=True, retry_stage=None
        )
        cli.emit(stopped) if cli.as_json else print(f"\n{message}", file=sys.stderr)
        return Exit.INTERRUPTED
    if spec.flow == autopilot.FLOW and isinstance(action, ApprovalRequired | Blocked) and sys.stderr.isatty():
        print("\a", end="", file=sys.stderr, flush=True)  # its user has long turned to something else
    if isinstance(action, ApprovalRequired) and action.gate == publishing.GATE and cli.at_terminal:
        print(f"\n{coloured_approval(JobView.of(job))}", file=sys.stderr)
        if cli.confirm("Publish?"):
            control.approve(context, action.fingerprint)
            return run_job(cli, job)
    if cli.as_json and spec.existing and isinstance(action, Completed):
        cli.emit(verification(context))
    else:
        show(cli, job, action)
    return Exit.OK if isinstance(action, AgentRequired) else context.read_view().exit_code


def coloured_approval(view: JobView) -> str:
    """Return all that the job asks a person to approve, with its patch in colour."""
    approval = view.state.approval
    if approval and approval.parts:
        return coloured_patch(approval.parts.patch) + painted(approval.parts.text_after_patch)
    return painted(approval.summary if approval else "")


def _effects(view: JobView, action: ApprovalRequired) -> str:
    approval = view.state.approval
    return approval.parts.effects if approval and approval.parts else action.summary


def show(cli: CliContext, job: Job, action: Action) -> None:
    match action:
        case _ if cli.as_json:
            cli.emit(action)
        case Advanced():
            print(f"{action.stage}: done")
            _next_steps({cli.command("next", job): "go on"})
        case AgentRequired():
            print(painted(f"A {action.stage} task waits in {action.task_file}"))
            hand_in = cli.command("agent-complete", job, "--stage", action.stage, "--result-file", "FILE")
            _next_steps({hand_in: "when it is done"})
        case Blocked():
            _blocked(cli, JobView.of(job), action)
        case ApprovalRequired(gate=publishing.GATE):
            _change(cli, JobView.of(job))
            effects = _effects(JobView.of(job), action)
            print(f"\n{painted('Waiting for your approval to', BOLD, YELLOW)}\n{painted(effects)}")
            _next_steps(
                {cli.command("publish", job): "read it all and approve", **_stay(cli, job), **_revise(cli, job)}
            )
        case ApprovalRequired(gate=autopilot.DESIGN_GATE | autopilot.REFREEZE_GATE | autopilot.ACCEPT_GATE):
            _autopilot_waits(cli, JobView.of(job), action)
        case ApprovalRequired():
            _change(cli, JobView.of(job))
            print(f"\n{painted('Waiting for you', BOLD, YELLOW)}\n{painted(action.summary)}")
            _next_steps({cli.command("approve", job): "read it and approve", **_revise(cli, job)})
        case Completed():
            _completed(cli, JobView.of(job), action)


def _autopilot_waits(cli: CliContext, view: JobView, action: ApprovalRequired) -> None:
    if action.gate == autopilot.ACCEPT_GATE:
        _change(cli, view)
    else:
        print(f"\n{coloured_approval(view)}")
    print(f"\n{painted('Waiting for you', BOLD, YELLOW)} at {action.gate}")
    if action.gate == autopilot.ACCEPT_GATE:
        print(painted(_effects(view, action)))
    print(f"{painted('State     ', DIM)} {painted(str(view.job.folder / autopilot.STATE_FILE))}")
    _next_steps({cli.command("approve", view.job): "approve", **_revise(cli, view.job)})


def _completed(cli: CliContext, view: JobView, action: Completed) -> None:
    _change(cli, view)
    facts = {
        "Branch": action.branch and f"{action.branch} ({(action.final_commit or '')[:10]})",
        "Written to": None if action.branch else action.delivery_path,
        "Backup": action.backup_path,
        "PR": action.pull_request_url,
        "Not pushed": view.spec.publish and action.branch and view.publication and view.publication.message,
        "Cost": view.spec.agent and view.state.usage.described,
        "Report": action.report_path,
        "Proof": action.proof_path,
    }
    print()
    for name, fact in facts.items():
        if fact:
            print(f"{painted(f'{name:<10}', DIM)} {painted(str(fact))}")
    job, steps = view.job, {}
    if action.verdict is Verdict.INCONCLUSIVE:
        return
    if view.open_points and action.verdict is Verdict.NEEDS_REVIEW:
        steps[cli.command("approve", job)] = "accept the points marked ?"
    if action.pull_request_url:
        steps[cli.command("ci", job, "--wait")] = "see what CI says"
    elif action.branch and view.spec.origin.kind is SourceKind.REMOTE:
        steps[shlex.join(["git", "fetch", str(action.delivery_path), action.branch])] = "bring the fix into a clone"
    elif action.branch:
        steps[cli.command("apply", job)] = "bring the fix into your checkout"
    if lessons.proposed(JobContext(cli.home, job, Progress())):
        steps[cli.command("notes", job)] = "keep what was learned"
    _next_steps(steps | ({} if view.spec.existing else _revise(cli, job)))


def _change(cli: CliContext, view: JobView) -> None:
    """The diff, then the gates and the verdict, so that the verdict is what stays on the screen."""
    context = JobContext(cli.home, view.job, Progress())
    if not view.spec.existing and (patch := shown_patch(context, view, latest_tree(context, view))):
        lines = re.sub(
            r"(?m)^diff --git .*\n(?:(?:index|new file mode) .*\n)+--- .*\n\+\+\+ b/", "diff ", patch
        ).splitlines(True)
        print(f"\n{coloured_patch(''.join(lines[:MOST_DIFF_LINES]))}")
        if len(lines) > MOST_DIFF_LINES:
            print(painted(f"... {len(lines) - MOST_DIFF_LINES:,} more lines: {cli.command('diff', view.job)}", DIM))
    _left_out(view)
    print(gate_table(view.gates, view.not_checked))
    if verdict := view.verdict:
        print(f"\n{painted(verdict.replace('_', ' ').upper(), BOLD, VERDICT_COLOURS[verdict])}  {verdict.meaning}")


def _left_out(view: JobView) -> None:
    if files := view.left_out():
        print(f"\n{painted('Left out  ', YELLOW)} {painted(some(map(str, files), 10))}")


def _blocked(cli: CliContext, view: JobView, action: Blocked) -> None:
    job = view.job
    if action.reason_code in ("busy", "cancelled"):
        print(painted(action.message))
        return
    _left_out(view)
    print(gate_table(view.gates, view.not_checked))
    shown = any(gate.message == action.message for gate in view.gates)
    message = "See above." if shown else view.why_blocked or action.message
    print(f"\n{painted('BLOCKED', BOLD, YELLOW)}  {painted(message)}")
    if view.state.usage.input_tokens or view.state.usage.cost_usd:
        print(f"\n{painted('Cost      ', DIM)} {view.state.usage.described}")
    print(f"\n{painted('Report    ', DIM)} {painted(str(job.folder / REPORT))}")
    if action.reason_code == "attempts_spent":
        context = JobContext(cli.home, job, Progress())
        has_change = context.store.changes(view.spec.origin.base, latest_tree(context, view))
        steps = {cli.command("diff", job): "see the last attempt"} if has_change else {}
        _next_steps(steps | {cli.command("retry", job): "allow more attempts"} | _revise(cli, job))
    elif action.stage == publishing.STAGE and view.delivered:
        print(f"{painted('Branch    ', DIM)} {painted(str(view.delivered.branch))}")
        _next_steps({cli.command("publish", job): "when that is mended", **_stay(cli, job)})
    elif action.recoverable and job.id not in action.message:
        _next_steps({cli.command("retry", job): "when that is mended"})


def _stay(cli: CliContext, job: Job) -> dict[str, str]:
    return {cli.command("resume", job, "--no-publish"): "keep the fix on its branch"}


def _revise(cli: CliContext, job: Job) -> dict[str, str]:
    return {cli.command("revise", job, "--feedback", "TEXT"): "ask for a change"}


def _next_steps(steps: dict[str, str]) -> None:
    if steps:
        print()
    width = max(map(len, steps), default=0)
    for command, purpose in steps.items():
        print(f"{painted(command.ljust(width), CYAN)}  {painted(f'# {purpose}', DIM)}")
