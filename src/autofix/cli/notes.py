"""`notes`."""

import shlex
import sys
import textwrap

from autofix.cli.call import Call, JobOption
from autofix.cli.marks import BOLD, DIM, painted
from autofix.contracts.progress import Progress
from autofix.flows.bench import Bench
from autofix.flows.learning import lessons
from autofix.flows.learning.knowledge import FOLDER
from autofix.flows.learning.lessons import Lesson
from autofix.host.text import counted


def notes(call: Call, job_id: JobOption = None) -> None:
    """Read the notes that a finished job proposes. At a terminal, keep some for later jobs."""
    bench = Bench(call.home, call.job(job_id), Progress())
    proposed = lessons.proposed(bench)
    if call.as_json:
        call.emit({"jobId": bench.job.id, "notes": proposed})
    elif not proposed:
        print(
            "The job proposes no more notes." if bench.now.delivered else "A job proposes notes once it has delivered."
        )
    elif not call.at_terminal:
        print(*map(_shown, proposed), sep="\n\n")
        print(f"\nKeeping a note needs a person: run `{call.command('notes', bench.job)}` at a terminal.")
    else:
        _choose(call, bench, proposed)


def _choose(call: Call, bench: Bench, proposed: list[Lesson]) -> None:
    chosen = []
    for lesson in proposed:
        print(f"\n{_shown(lesson)}\n", file=sys.stderr)
        if call.confirm("Keep it?"):
            chosen.append(lesson)
    if not chosen:
        print("No note was kept.")
    elif (delivery := lessons.keep(bench, chosen).delivery) and delivery.branch:
        fetch = () if bench.source.checkout else ("pull", str(bench.store.path))
        command = shlex.join(["git", *(fetch or ["merge"]), delivery.branch])
        print(painted(f"Kept {counted(len(chosen), 'note')} on {delivery.branch}. Jobs read them after: {command}"))
    else:
        print(f"Kept {counted(len(chosen), 'note')} in {FOLDER}.")


def _shown(lesson: Lesson) -> str:
    place = painted(f"({lesson.kind}; tags: {', '.join(lesson.tags)})", DIM)
    return f"{painted(lesson.title, BOLD)}  {place}\n{painted(textwrap.indent(lesson.text, '  '))}"
