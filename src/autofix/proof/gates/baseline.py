"""Check that the base's tests run, and record which of those that it was asked about already fail."""

from collections.abc import Iterator

from autofix.contracts.gates import GateStatus
from autofix.contracts.runs import OWN_COMMAND, RUN_BY, Finding, Outcome
from autofix.host.text import counted
from autofix.lab import grant_hints
from autofix.proof.base_questions import BaseAnswers, ask_base
from autofix.proof.base_suite import gist
from autofix.proof.case import Case, Judgement, evidence


def judge(case: Case) -> Judgement:
    run = ask_base(case)
    failures = [test for test in run.having(Outcome.FAILED) if test.ref not in run.hanging]
    passed = f"{counted(len(run.having(Outcome.PASSED)), 'test')} passed on the base"
    message = f"{passed}; {len(failures):,} already failed" if failures else passed
    message += "" if run.is_whole_suite else "; the others were not in question"
    if (facts := case.lab.project.describe()).get(RUN_BY):
        message += f" (by {facts[RUN_BY]}, `{facts['runner']}`)"
    message += f"; {len(run.hanging):,} left out for hanging" if run.hanging else ""
    message += grant_hints.of_tests(case.lab, failures).hint(case.lab)
    notes = (Finding(code="already_fails", message=gist(result)) for result in failures)
    lacking = case.lab.pool.not_installed()
    without = [f"Tests that need {', '.join(lacking)}, which could not be installed."] if lacking else []
    if empty := case.lab.missing_submodules:
        remedy = "Run `git submodule update --init --recursive` in your checkout to include them."
        without.append(f"Tests that need a submodule which your checkout lacks: {', '.join(empty)}. {remedy}")
    found = evidence(notes=notes, not_checked=(*_hangs(run), *without, *run.not_checked), runs=run.executions)
    if case.lab.scope is not None:
        files = counted(len(case.lab.scope), "test file")
        message += f"; only the {files} that the change can reach count as the suite"
    elif not run.results:
        message = "The base has no tests"
    if case.lab.variant.cell not in (None, OWN_COMMAND) or case.lab.variant.as_of:
        message += f" (with {case.lab.variant})"
    return Judgement(GateStatus.PASSED, None, message, found, case.lab.base.id)


def _hangs(run: BaseAnswers) -> Iterator[str]:
    """Name the tests that were left out because they hang, and the files that were lost with them."""
    if hung := [test.id for test in run.results if test.ref in run.hanging]:
        yield (
            f"Tests that hang on the base are left out of the suite: {', '.join(hung)}. "
            "If they are only slow, set `limits.test_seconds` above its default."
        )
    ran = {test.file for test in run.results if test.ref not in run.hanging}
    if files := sorted({ref.file for ref in run.hanging} - ran):
        yield f"No other test ran in {', '.join(files)}."
