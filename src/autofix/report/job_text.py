"""Render a job for the terminal: its status, its log, and how a run of it ended."""

import re

from autofix.contracts.actions import Blocked, Completed, JobState, Status
from autofix.contracts.gates import Verdict
from autofix.contracts.runs import RUN_BY
from autofix.host.text import some
from autofix.jobs.spec import Toolchain
from autofix.lab.run_notes import unfinished_log
from autofix.report.activities import activity
from autofix.report.history import LogLine
from autofix.report.job_view import REPORT, TOOLCHAIN, JobView
from autofix.report.terminal import BOLD, DIM, GREEN, RED, YELLOW, coloured_patch, fact_table, gate_table, painted

MOST_DIFF_LINES = 80
_FILE_HEADER = re.compile(r"(?m)^diff --git .*\n(?:(?:index|new file mode) .*\n)+--- .*\n\+\+\+ b/")
_VERDICT_COLOURS = {Verdict.PROVEN: GREEN, Verdict.TESTED: GREEN, Verdict.REJECTED: RED}


def status_text(view: JobView, status: Status, next_command: str | None) -> str:
    facts = {
        "Job": status.job_id + (f", round {status.round}" if status.round > 1 else ""),
        "Source": status.source,
        "State": _state(view, status),
        "Now": "\n".join(status.running),
        "Verdict": status.verdict and status.verdict.replace("_", " "),
        "Branch": status.branch,
        "PR": status.pull_request_url,
        "Cost": status.usage.input_tokens and status.usage.described,
        "Blocked": view.why_blocked,
        "Log": not status.running and status.unfinished_log,
        "Next": next_command,
    }
    return f"{painted(status.title, BOLD)}\n{fact_table(facts)}\n{gate_table(view.gates, status.not_checked)}"


def list_line(job: Status) -> str:
    state = job.verdict if job.verdict and job.state is JobState.ENDED else job.state
    word = job.stage if job.stage in ("cancelled", "interrupted") else state.replace("_", " ")
    return f"{job.job_id}  {job.flow:<9} {word:<13} {job.title[:70]}"


def log_text(line: LogLine) -> str:
    return f"{line.at.astimezone():%H:%M:%S}  " + line.text.replace("\n", "\n" + " " * 12)


def patch_preview(patch: str, diff_command: str) -> str:
    """Return the start of a patch, with one line in place of each file's header."""
    lines = _FILE_HEADER.sub("diff ", patch).splitlines(True)
    shown, more = coloured_patch("".join(lines[:MOST_DIFF_LINES])), len(lines[MOST_DIFF_LINES:])
    return shown + (painted(f"\n... {more:,} more lines: {diff_command}", DIM) if more else "")


def verdict_text(view: JobView) -> str:
    """Return the gates and then the verdict, so that the verdict is what stays on the screen."""
    if not (verdict := view.verdict):
        return _gates(view)
    headline = painted(verdict.replace("_", " ").upper(), BOLD, _VERDICT_COLOURS.get(verdict, YELLOW))
    return f"{_gates(view)}\n\n{headline}  {verdict.meaning}"


def delivery_text(view: JobView, action: Completed) -> str:
    """Return where a finished job put its change, its report and its proof."""
    project = toolchain.project if (toolchain := view.state.note(TOOLCHAIN, Toolchain)) else {}
    facts = {
        "Tests": RUN_BY in project and f"{project.get('runner', project['framework'])} ({project[RUN_BY]})",
        "Branch": action.branch and f"{action.branch} ({(action.final_commit or '')[:10]})",
        "Written to": None if action.branch else action.delivery_path,
        "Backup": action.backup_path,
        "PR": action.pull_request_url,
        "Not pushed": view.spec.publish and action.branch and view.publication and view.publication.message,
        "Cost": view.spec.agent and view.state.usage.described,
        "Report": action.report_path,
        "Proof": action.proof_path,
    }
    return fact_table(facts)


def blocked_text(view: JobView, action: Blocked, branch: str | None) -> str:
    """Return the gates and why the job stopped. `branch` is given if the change was delivered before that."""
    is_shown = any(gate.message == action.message for gate in view.gates)
    message = "The gates above say why." if is_shown else view.why_blocked or action.message
    usage = view.state.usage
    cost = (usage.input_tokens or usage.cost_usd) and usage.described
    facts = fact_table(
        {"Cost": cost, "Report": view.job.folder / REPORT, "Log": unfinished_log(view.job.folder), "Branch": branch}
    )
    return f"{_gates(view)}\n\n{painted('BLOCKED', BOLD, YELLOW)}  {painted(message)}\n\n{facts}"


def approval_text(view: JobView) -> str:
    """Return all that the job asks a person to approve, with its patch in colour."""
    approval = view.state.approval
    if approval and approval.parts:
        return coloured_patch(approval.parts.patch) + painted(approval.parts.text_after_patch)
    return painted(approval.summary if approval else "")


def _gates(view: JobView) -> str:
    files = some(map(str, view.left_out()), 10)
    left_out = f"\n{painted('Left out of the change:', YELLOW)} {painted(files)}\n" if files else ""
    return left_out + gate_table(view.gates, view.not_checked)


def _state(view: JobView, status: Status) -> str:
    state = view.state
    if status.state is JobState.ENDED or status.stage == "interrupted":
        return status.stage.capitalize()
    if state.halt:
        return f"Blocked while {activity(state.halt.key.stage)}"
    if state.approval:
        return f"Waiting for your approval ({state.approval.gate})"
    if status.state is JobState.RUNNING and (state.running or state.open_tasks):
        doing = activity((state.running or state.open_tasks[0].key).stage)
        return doing[0].upper() + doing[1:]
    if state.open_tasks:
        return f"Waiting for an agent to finish {activity(state.open_tasks[0].key.stage)}"
    progress = f"after {activity(status.stage)}" if state.position else "before its first step"
    return f"{'Running' if status.state is JobState.RUNNING else 'Paused'}, {progress}"
