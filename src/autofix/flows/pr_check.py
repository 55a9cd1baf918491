"""Run `verify` on the pull request of a CI job."""

from pathlib import Path

from autofix.config.settings import AgentChoice
from autofix.contracts.errors import EnvironmentFault, InputError
from autofix.forges.base import Pipeline, PipelinePull
from autofix.forges.http import ForgeError
from autofix.host import files
from autofix.host.git import Git
from autofix.host.text import telling_lines
from autofix.jobs.record import Job
from autofix.report.job_view import FINDINGS, PROOF, REPORT
from autofix.report.markdown import check_summary
from autofix.runtime.context import JobContext
from autofix.runtime.job_requests import ProjectOptions, VerifyRequest, read_report
from autofix.runtime.report_files import write_reports
from autofix.runtime.start import JobStarter
from autofix.sources import source_at
from autofix.sources.local_git import LocalGit

SUMMARY = "summary.md"


def start_check(
    starter: JobStarter, pipeline: Pipeline, options: ProjectOptions, challenger: AgentChoice | None
) -> Job:
    pull = pipeline.pull()
    source = None if options.repo_url else source_at(options.source_path or Path(), starter.home)
    if not isinstance(source, LocalGit):
        raise InputError("no_repository", "The job has no checkout of the repository. Check it out in a step before.")
    _complete_history(source.git, pull, pipeline)
    report = read_report(pull.description.strip() or None, None)
    return starter.verify(VerifyRequest(options, pull.base, pull.head, report, challenger=challenger))


def conclude(context: JobContext, pipeline: Pipeline, output: Path) -> None:
    data = write_reports(context)
    summary = check_summary(data)
    files.write_atomically(output / SUMMARY, summary)
    for name in (REPORT, PROOF, FINDINGS):
        if (file := context.job.folder / name).exists():
            files.write_atomically(output / name, file.read_bytes())
    folder = output.resolve()
    outputs = {"verdict": data.verdict, "report": str(folder / REPORT), "proof": str(folder / PROOF)}
    try:
        pipeline.announce(data.verdict, summary, outputs)
    except ForgeError as error:
        cause = "The token may not write checks, as from a fork." if error.status in (403, 404) else error.message
        context.progress.say(f"The verdict has no check of its own. {cause}")


def _complete_history(git: Git, pull: PipelinePull, pipeline: Pipeline) -> None:
    """Fetch the whole history. CI checks out one commit, and a partial history can give a wrong merge base."""
    is_shallow = git.text("rev-parse", "--is-shallow-repository") == "true"
    if not is_shallow and all(
        git.attempt("cat-file", "-e", "--", f"{r}^{{commit}}").ok for r in (pull.base, pull.head)
    ):
        return
    done = git.attempt("fetch", "--quiet", *(("--unshallow",) if is_shallow else ()), "--", "origin", *pull.refspecs)
    if not done.ok:
        remedy = f"Check out the whole history, with `{pipeline.full_history_setting}`."
        raise EnvironmentFault("fetch_failed", f"Cannot fetch the base:\n{telling_lines(done.output)}\n{remedy}")
