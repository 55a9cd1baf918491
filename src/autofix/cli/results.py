"""`diff`, `apply` and `report`."""

import sys
from typing import Annotated

from typer import Option

from autofix.cli.call import Call, JobOption
from autofix.cli.marks import coloured_patch
from autofix.contracts.progress import Progress
from autofix.flows import changes
from autofix.flows.bench import Bench
from autofix.flows.reports import write_reports
from autofix.flows.standing import PROOF, REPORT
from autofix.host.text import some


def diff(
    call: Call,
    job_id: JobOption = None,
    attempt: Annotated[int | None, Option(metavar="N", help="An earlier attempt; `autofix log` numbers them.")] = None,
) -> None:
    """Show a job's change. Piped, it is a patch for `git apply`."""
    bench = Bench(call.home, call.job(job_id), Progress())
    base, tree = bench.now.spec.origin.base, changes.tree_of_attempt(bench, attempt)
    for_a_person = sys.stdout.isatty() and not call.as_json
    patch = bench.store.patch(base, tree, binary=not for_a_person)
    if call.as_json:
        facts = {"jobId": bench.job.id, "base": base, "tree": tree, "attempts": len(bench.attempts())}
        call.emit({**facts, "diff": patch.decode(errors="replace")})
    elif not patch:
        call.warn("The job has no change yet.")
    elif for_a_person:
        print(coloured_patch(patch.decode(errors="replace")))
    else:
        sys.stdout.buffer.write(patch)


def apply(call: Call, job_id: JobOption = None) -> None:
    """Bring a delivered fix into your checkout, uncommitted."""
    bench = Bench(call.home, call.job(job_id), Progress())
    paths = changes.apply(bench)
    text = f"Changed {some(paths, 10)}." if paths else "Your files already have the fix."
    call.answer({"jobId": bench.job.id, "applied": bool(paths), "files": paths}, text)


def report(call: Call, job_id: JobOption = None) -> None:
    """Show a job's report."""
    job = call.job(job_id)
    write_reports(Bench(call.home, job, Progress()))
    paths = {"reportPath": str(job.folder / REPORT), "proofPath": str(job.folder / PROOF)}
    call.answer({"jobId": job.id, **paths}, (job.folder / REPORT).read_text(encoding="utf-8"))
