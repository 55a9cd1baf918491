"""`status`, `list` and `log`. They read the record and nothing else."""

import itertools
from collections.abc import Iterator
from typing import Annotated

from typer import Option

from autofix.cli import answer_cache
from autofix.cli.context import CliContext, JobOption, json_of
from autofix.contracts.actions import JobState, Status
from autofix.contracts.errors import AutofixError
from autofix.jobs.catalog import all_jobs
from autofix.report.history import log_lines
from autofix.report.job_view import JobView
from autofix.report.terminal import BOLD, DIM, gate_table, painted


def status(cli: CliContext, job_id: JobOption = None) -> None:
    """Say where a job stands."""
    job = cli.job(job_id)
    before, view = answer_cache.stamp(job.folder), JobView.of(job)
    facts = view.status()
    if cli.as_json:
        answer_cache.keep(job.folder, "status", before, json_of(facts))
        cli.emit(facts)
        return
    print(painted(facts.title, BOLD))
    rows = {
        "Job": facts.job_id + (f", round {facts.round}" if facts.round > 1 else ""),
        "Source": facts.source,
        "State": f"{facts.state} at {facts.stage}" if facts.state is not JobState.ENDED else facts.stage,
        "Verdict": facts.verdict,
        "Branch": facts.branch,
        "PR": facts.pull_request_url,
        "Cost": facts.usage.input_tokens and facts.usage.described,
        "Blocked": view.why_blocked,
        "Next": (name := _next_command(view, facts)) and cli.command(name, view.job),
    }
    for name, value in rows.items():
        if value:
            print(f"{painted(f'{name:<8}', DIM)} {painted(str(value))}")
    print(gate_table(view.gates, facts.not_checked))


def list_jobs(
    cli: CliContext, limit: Annotated[int, Option(metavar="N", min=1, help="How many to show, newest first.")] = 50
) -> None:
    """List the jobs."""
    jobs = list(itertools.islice(_readable_jobs(cli), limit))
    lines = [f"{job.job_id}  {job.flow:<9} {_in_a_word(job):<13} {job.title[:70]}" for job in jobs]
    cli.answer({"jobs": jobs}, "\n".join(lines) or "No jobs yet. Start one with `autofix fix`.")


def log(cli: CliContext, job_id: JobOption = None) -> None:
    """Tell what has happened in a job."""
    job = cli.job(job_id)
    entries = list(log_lines(job.events()))
    lines = [f"{entry.at.astimezone():%H:%M:%S}  " + entry.text.replace("\n", "\n" + " " * 12) for entry in entries]
    lines.append(f"\nThe output of every run is in {job.folder / 'logs'}")
    cli.answer({"jobId": job.id, "events": entries}, "\n".join(lines))


def _readable_jobs(cli: CliContext) -> Iterator[Status]:
    for job in all_jobs(cli.home):
        try:
            yield JobView.of(job).status()
        except AutofixError as error:  # one damaged job must not hide the others
            cli.warn(error.message)


def _in_a_word(job: Status) -> str:
    if job.stage in ("cancelled", "interrupted"):
        return job.stage
    return job.verdict if job.verdict and job.state is JobState.ENDED else job.state


def _next_command(view: JobView, facts: Status) -> str | None:
    if facts.state is JobState.BLOCKED:
        return None if facts.block_reason == "needs_info" else "retry"  # a question says how to answer it
    if view.state.approval or (view.state.ended and view.open_points):
        return "approve"
    if facts.state is JobState.WAITING:
        return "resume" if view.spec.agent else "next"
    return None
