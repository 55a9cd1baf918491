"""The commands `diff`, `apply` and `report`."""

import sys
import webbrowser
from pathlib import Path
from typing import Annotated

from typer import Option

from autofix.cli.context import CliContext, JobOption
from autofix.cli.progress import PlainProgress
from autofix.host.text import some
from autofix.report.job_view import MARKDOWN, PROOF, REPORT
from autofix.report.terminal import coloured_patch
from autofix.runtime import changes
from autofix.runtime.context import JobContext
from autofix.runtime.report_files import write_reports


def diff(
    cli: CliContext,
    job_id: JobOption = None,
    attempt: Annotated[int | None, Option(metavar="N", help="Show this attempt, as numbered in `log`.")] = None,
) -> None:
    """Show a job's change. Piped, it is a patch for `git apply`."""
    context = cli.open_job(job_id)
    base, tree = context.read_view().spec.origin.base, changes.tree_of_attempt(context, attempt)
    for_a_person = sys.stdout.isatty() and not cli.as_json
    patch = context.store.patch(base, tree, binary=not for_a_person)
    if cli.as_json:
        facts = {"jobId": context.job.id, "base": base, "tree": tree, "attempts": len(context.attempts())}
        cli.emit({**facts, "diff": patch.decode(errors="replace")})
    elif not patch:
        cli.warn("That attempt changed nothing." if attempt else "The job has no change yet.")
    elif for_a_person:
        print(coloured_patch(patch.decode(errors="replace")))
    else:
        sys.stdout.buffer.write(patch)


def apply(cli: CliContext, job_id: JobOption = None) -> None:
    """Bring a delivered fix into your checkout, uncommitted."""
    context = cli.open_job(job_id)
    folder, paths = changes.apply(context, Path.cwd())
    text = f"Changed {some(paths, 10)} in {folder}." if paths else f"The files in {folder} already have the fix."
    cli.answer({"jobId": context.job.id, "applied": bool(paths), "files": paths, "folder": str(folder)}, text)


def report(
    cli: CliContext,
    job_id: JobOption = None,
    in_browser: Annotated[bool, Option("--open", help="Open the page in your browser.")] = False,
    as_markdown: Annotated[bool, Option("--markdown", help="Print the report as Markdown.")] = False,
) -> None:
    """Write a job's report, one HTML page, and say where it is."""
    job = cli.job(job_id)
    write_reports(JobContext(cli.home, job, PlainProgress()))
    page = job.folder / REPORT
    paths = {"reportPath": str(page), "markdownPath": str(job.folder / MARKDOWN), "proofPath": str(job.folder / PROOF)}
    text = (job.folder / MARKDOWN).read_text(encoding="utf-8") if as_markdown else str(page)
    cli.answer({"jobId": job.id, **paths}, text)
    if in_browser and not webbrowser.open(page.as_uri()):
        cli.warn("No browser was found. Open that file yourself, or set BROWSER.")
