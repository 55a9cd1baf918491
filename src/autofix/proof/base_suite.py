"""Run the base's tests, all or those that a change touches, for the gates to compare with."""

from itertools import islice
from os.path import commonpath

from autofix.contracts.errors import EnvironmentFault
from autofix.contracts.roles import Role
from autofix.contracts.runs import FailureKind, Outcome, TestRef, TestReport, TestResult, TestRun
from autofix.host.text import telling_lines
from autofix.lab import grant_hints
from autofix.lab.lab import Lab
from autofix.proof.case import Case
from autofix.proof.compare import new_failures

_REMEDY = "\nAdd a missing package with --with, or name the right command in .autofix.yml; `autofix init` tries it."
NEVER_STARTED = (FailureKind.LOAD, FailureKind.FIXTURE, FailureKind.MISSING_NAME)


def base_run(lab: Lab) -> TestRun:
    """Run the whole suite on the base. Raise EnvironmentFault if it is too broken to compare anything with."""
    run = lab.test(lab.base.id)
    failures = run.having(Outcome.FAILED)
    started = run.having(Outcome.PASSED) or any(r.failure and r.failure.kind not in NEVER_STARTED for r in failures)
    if run.not_checked and failures and not any(it.function or not it.failure for it in run.results):
        # An exit code cannot tell a failing test from a suite that never started.
        detail = failures[0].failure.detail if failures[0].failure else ""
        run = run.model_copy(update={"problem": run.problem or f"{gist(failures[0])}\n{detail}"})
    if run.problem or (failures and not started):
        cause = run.problem or f"No test got as far as running. The first problem, in {gist(failures[0])}"
        if run.problem:
            cause += f"\nThe whole output is in {run.execution.log}, in the job's folder."
        remedy = grant_hints.of_tests(lab, failures, run.problem).hint(lab) or _REMEDY
        if for_submodule := grant_hints.for_submodule(lab, cause):
            remedy = f"\n{for_submodule}"
        raise EnvironmentFault(
            "baseline_broken",
            f"The base's own tests do not run, so nothing can be compared with them.\n{telling_lines(cause)}{remedy}",
        )
    return run


def runs_whole_on_base(case: Case) -> bool:
    """Say whether the job has the results of the base's whole suite, or needs them whatever the change does."""
    lab = case.lab
    if lab.whole_base_run() or lab.scope is not None or case.unrepaired or not case.changes:
        return True
    return case.uses_own_command


def touched_on_base(case: Case) -> TestRun:
    """Run on the base the test files that the change touches, or else one near them, to show that its tests run.

    If none passes, only the whole suite can tell whether the base is broken.
    """
    lab = case.lab
    if not runs_whole_on_base(case) and (files := touched_files(case) or _small_test_file(case)):
        run = lab.test(lab.base.id, files)
        if run.having(Outcome.PASSED) and not (run.problem or lab.whole_base_run()):
            return run
    return base_run(lab)


def altered_on_base(case: Case) -> TestRun:
    """Run on the base as few of the touched files' tests as will do: those that the change alters, or else one."""
    edits = case.test_file_edits
    if edits and not runs_whole_on_base(case):
        others = (TestRef(file=path, function=name) for path, edit in edits.items() for name in edit.unchanged)
        tests = case.narrowed(touched_files(case), with_added=False) or list(islice(others, 1))
        if tests and (run := case.lab.test(case.lab.base.id, tests)).having(Outcome.PASSED) and not run.problem:
            return run
    return touched_on_base(case)


def new_since_base(case: Case, run: TestReport) -> list[TestResult]:
    """Return the run's failures that the base does not have."""
    if not (failing := {test.file for test in run.having(Outcome.FAILED)}):
        return []
    if not failing <= {ref.file for ref in case.changed_test_files}:
        return new_failures(_unchanged_files_on_base(case, run), run)
    changed = set(case.narrowed(case.changed_test_files, with_added=True))
    are_changed = all(test.ref in changed for test in run.having(Outcome.FAILED))
    before = altered_on_base(case) if are_changed else touched_on_base(case)
    new = new_failures(before, run)
    if before == case.lab.whole_base_run() and {it.ref for it in new} & {it.ref for it in before.results}:
        # An old test may pass only in the whole suite, so the base has to run the same files apart from it.
        apart = new_failures(case.lab.test(case.lab.base.id, touched_files(case)), run)
        return [test for test in new if test in apart]
    return new


def _unchanged_files_on_base(case: Case, run: TestReport) -> TestRun:
    """Run on the base the users of the changed helpers if this run had no other tests, and else the whole suite."""
    users = case.users_of_changed_helpers
    if {test.file for test in run.results} <= {ref.file for ref in users} and not runs_whole_on_base(case):
        before = case.lab.test(case.lab.base.id, users)
        if before.having(Outcome.PASSED) and not before.problem:
            return before
    return base_run(case.lab)


def touched_files(case: Case) -> list[TestRef]:
    return [TestRef(file=it.path) for it in case.changed(Role.TEST) if it.before and it.path not in case.device_tests]


def _small_test_file(case: Case) -> list[TestRef]:
    base, near = case.lab.base, (case.changed(Role.TEST) or case.changes)[0].path
    tests = [path for path in base.entries if case.lab.project.role(path) is Role.TEST]
    sizes = dict(zip(tests, case.lab.store.sizes(base.entries[path].oid for path in tests), strict=True))
    tests.sort(key=lambda path: (not sizes[path], -len(commonpath([path, near])), sizes[path]))
    return [TestRef(file=path) for path in tests[:1]]


def gist(result: TestResult) -> str:
    return f"{result.id}: {result.failure.message}" if result.failure else f"{result.id}: {result.outcome}"
