"""Turn the run of a linter, type checker or build into a report, alike for every ecosystem."""

import posixpath
import re
from collections.abc import Iterable

from autofix.checkout import SandboxedCheckout
from autofix.contracts.runs import CheckReport, Finding
from autofix.host.process import ProcessResult
from autofix.host.text import plain, telling_lines

_CANNOT_EXECUTE = (126, 127)
_RUNS_OTHERS = re.compile(r"g?make|just|task|(ba|da|z)?sh|.*\.sh|npm|pnpm|yarn|turbo|nx|lerna|concurrently")
_STOPPED_EARLY = re.compile(
    r"^Traceback \(most recent call last\)|^ +at .*node:internal|^panic: |errors prevented further checking", re.M
)


def runs_other_commands(program: str) -> bool:
    return bool(_RUNS_OTHERS.fullmatch(posixpath.basename(program)))


def report_of(
    checkout: SandboxedCheckout, name: str, program: str, done: ProcessResult, findings: Iterable[Finding]
) -> CheckReport:
    """Make the report. A run that found something may still have stopped before it had looked at everything."""
    if done.timed_out:
        return CheckReport(name=name, problem=f"It ran out of time after {done.seconds:.0f} s.")
    located = tuple(finding for finding in findings if finding.file)
    if done.ok:
        return CheckReport(name=name, findings=located)
    output = checkout.portable(telling_lines(done.output)) or f"It exited {done.exit_code} and printed nothing."
    if done.exit_code in _CANNOT_EXECUTE or (located and _STOPPED_EARLY.search(plain(done.output))):
        return CheckReport(name=name, findings=located, problem=output)
    if not located:
        return CheckReport(name=name, findings=(Finding(code="failed", message=f"It fails:\n{output}"),))
    problem = "It fails, which may keep its later commands from running." if runs_other_commands(program) else None
    return CheckReport(name=name, findings=located, problem=problem)
