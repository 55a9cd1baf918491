"""The command `notes`."""

import shlex
import sys
import textwrap

from autofix.cli.context import CliContext, JobOption
from autofix.host.text import counted
from autofix.learning import lessons
from autofix.learning.lessons import Lesson
from autofix.report.terminal import BOLD, DIM, painted
from autofix.runtime.context import JobContext
from autofix.runtime.knowledge import FOLDER


def notes(cli: CliContext, job_id: JobOption = None) -> None:
    """Read the notes that a finished job proposes. At a terminal, keep some for later jobs."""
    context = cli.open_job(job_id)
    proposed = lessons.proposed(context)
    if cli.as_json:
        cli.emit({"jobId": context.job.id, "notes": proposed})
    elif not proposed:
        is_delivered = context.read_view().delivered
        print("The job proposes no more notes." if is_delivered else "A job proposes notes once it has delivered.")
    elif not cli.at_terminal:
        print(*map(_shown, proposed), sep="\n\n")
        print(f"\nKeeping a note needs a person: run `{cli.command('notes', context.job)}` at a terminal.")
    else:
        _choose(cli, context, proposed)


def _choose(cli: CliContext, context: JobContext, proposed: list[Lesson]) -> None:
    chosen = []
    for lesson in proposed:
        print(f"\n{_shown(lesson)}\n", file=sys.stderr)
        if cli.confirm("Keep it?"):
            chosen.append(lesson)
    if not chosen:
        print("No note was kept.")
    elif (delivery := lessons.keep(context, chosen).delivery) and delivery.branch:
        fetch = () if context.source.checkout else ("pull", str(context.store.path))
        command = shlex.join(["git", *(fetch or ["merge"]), delivery.branch])
        print(painted(f"Kept {counted(len(chosen), 'note')} on {delivery.branch}. Jobs read them after: {command}"))
    else:
        print(f"Kept {counted(len(chosen), 'note')} in {FOLDER}.")


def _shown(lesson: Lesson) -> str:
    place = painted(f"({lesson.kind}; tags: {', '.join(lesson.tags)})", DIM)
    return f"{painted(lesson.title, BOLD)}  {place}\n{painted(textwrap.indent(lesson.text, '  '))}"
