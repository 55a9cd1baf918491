"""The commands `status`, `list` and `log`, which only read a job's record."""

import math
import sys
import time
from typing import Annotated

from typer import Option

from autofix.cli import answer_cache
from autofix.cli.context import CliContext, JobOption, is_of_this_folder, json_of
from autofix.contracts.actions import JobState, Status
from autofix.report.history import log_lines
from autofix.report.job_text import list_line, log_text, status_text
from autofix.report.job_view import JobView, readable_jobs


def status(cli: CliContext, job_id: JobOption = None) -> None:
    """Show what a job is doing, its gates so far, and what to run next."""
    job = cli.job(job_id)
    before, view = answer_cache.stamp(job.folder), JobView.of(job)
    facts = view.status()
    if cli.as_json:
        until = time.time() + 1 if job.is_active() else math.inf  # runs move on
        answer_cache.keep(job.folder, "status", before, json_of(facts), until)
        cli.emit(facts)
        return
    command = _next_command(view, facts)
    print(status_text(view, facts, command and cli.command(command, job)))


def list_jobs(
    cli: CliContext,
    limit: Annotated[int, Option(metavar="N", min=1, help="How many to show, newest first.")] = 50,
    everywhere: Annotated[bool, Option("--all", help="At a terminal, also show other repositories' jobs.")] = False,
) -> None:
    """List the jobs. At a terminal, those of this repository."""
    only_here = sys.stdout.isatty() and not (everywhere or cli.as_json)
    jobs: list[Status] = []
    has_others = False
    for view in readable_jobs(cli.home, cli.warn):
        if only_here and not is_of_this_folder(view):
            has_others = True
            continue
        jobs.append(view.status())
        if len(jobs) == limit:
            break
    lines = [*map(list_line, jobs)] or [f"No jobs {'here ' if has_others else ''}yet. Start one with `autofix fix`."]
    lines += ["`autofix list --all` also shows the jobs from elsewhere."] if has_others else []
    cli.answer({"jobs": jobs}, "\n".join(lines))


def log(cli: CliContext, job_id: JobOption = None) -> None:
    """Show everything that has happened in a job, in order."""
    job = cli.job(job_id)
    entries = list(log_lines(job.events()))
    lines = [*map(log_text, entries), f"\nThe output of every run is in {job.folder / 'logs'}"]
    cli.answer({"jobId": job.id, "events": entries}, "\n".join(lines))


def _next_command(view: JobView, facts: Status) -> str | None:
    if facts.state is JobState.BLOCKED:
        return None if facts.block_reason == "needs_info" else "retry"  # a question says how to answer it
    if view.state.approval or (view.state.ended and view.open_points):
        return "approve"
    if facts.state is JobState.WAITING:
        return "resume" if view.spec.agent else "next"
    return None
