"""Find a change's regression tests by running them. Runs are remembered, so any gate may ask again."""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import PurePosixPath

from autofix.contracts.errors import EnvironmentFault
from autofix.contracts.roles import Role
from autofix.contracts.runs import FailureKind, Outcome, TestRef, TestResult, TestRun
from autofix.host import stop
from autofix.proof.base_suite import base_run, new_since_base, runs_whole_on_base, touched_on_base
from autofix.proof.case import Case
from autofix.proof.chance import mark_flaky, repeat_runs, sounds_intermittent
from autofix.proof.compare import by_function
from autofix.proof.environment_failures import lacking_environment
from autofix.proof.hangs import RunsWithoutFix
from autofix.proof.missing_names import lacks_what_is_added
from autofix.proof.old_tests import with_unchanged_code

# A bug that shows less often than this could not be told from chance in the runs that `green` has.
_MOST_MISSES = 10


@dataclass
class Reproduction:
    without_fix: RunsWithoutFix
    tests: list[TestResult] = field(default_factory=list)
    """The tests that failed twice, however they failed. `green` shows whether the fix makes them pass."""
    by_missing_name: bool = False
    """The tests fail only because they use something that the change adds."""
    flaky: list[TestResult] = field(default_factory=list)
    """These failed once and not again."""
    invalid: list[TestResult] = field(default_factory=list)
    """These cannot start, whatever the fix."""
    cannot_run: list[TestResult] = field(default_factory=list)
    """These fail alike with the fix, for want of something in the environment."""
    runs: list[TestRun] = field(default_factory=list)

    @property
    def refs(self) -> list[TestRef]:
        return list(dict.fromkeys(test.ref for test in self.tests))


def reproduce(case: Case) -> Reproduction:
    if case.is_feature and case.frozen:
        case = replace(case, tree=case.frozen, unrepaired=True)
    found = Reproduction(RunsWithoutFix(case))
    if case.untestable:
        return found
    failures: list[TestResult] = []
    for selection in _searches(case, found):
        found.runs.append(found.without_fix.test(selection))
        failures = _new_failures(case, found.runs[-1])
        if _red(case, failures):
            break
    if found.runs and not failures and sounds_intermittent(case.issue) and (files := case.changed_test_files):
        failures = _next_failures(case, files, found)
    found.invalid = [test for test in failures if _is_invalid(case, test)]
    found.cannot_run = lacking_environment(case, failures)
    failures = [test for test in failures if test not in (*found.invalid, *found.cannot_run)]
    if fresh := _red(case, failures):
        own, old = _split_off_old_tests(case, fresh)
        found.tests = _red(case, _fail_again(case, own, found))
        if old and not found.tests:
            found.tests = _red(case, _fail_again(case, old, found))
        found.flaky = [] if found.tests else fresh
    if not found.tests and (known := _old_failures_showing_the_bug(case)):
        found.tests = _still_fail(case, known, found)
        found.by_missing_name = not _red(case, found.tests)
    if not found.tests and (named := [test for test in failures if test not in fresh]):
        found.tests, found.by_missing_name = _fail_again(case, named, found), True
    return found


def _searches(case: Case, found: Reproduction) -> Iterator[list[TestRef] | None]:
    """Yield ever wider selections of tests, since a changed mixin, helper or hook acts in other files."""
    lab = case.lab
    changes = lab.store.changes(lab.base.id, case.tests_only)
    selection = case.changed_test_files
    files = [ref.file for ref in selection]
    # What is frozen for an agent's repair must be all that shows the bug, and no fix exists yet to confirm it.
    may_find_part = not (case.unrepaired or case.frozen or case.is_feature)
    if case.test_file_edits and may_find_part:
        changed = case.narrowed(selection, with_added=True)
        if changed and _flip_by_themselves(case, found, changed):
            yield changed
    if selection:
        yield selection
    if may_find_part and case.users_of_changed_helpers and not runs_whole_on_base(case):
        yield case.users_of_changed_helpers

    def is_used() -> bool:
        users = lab.store.mentioning(case.tests_only, {PurePosixPath(path).stem for path in files})
        return any(path not in files and lab.project.role(path) in (Role.TEST, Role.SUPPORT) for path in users)

    # A file that holds no test may hold a case, which another file finds by listing the folder.
    is_case = any(not (run.results or run.problem) for run in found.runs)
    if is_case or any(lab.project.role(change.path) is not Role.TEST for change in changes) or is_used():
        yield None


def _flip_by_themselves(case: Case, found: Reproduction, tests: list[TestRef]) -> bool:
    """Tell whether some of these tests are red, and all of those green, without the other tests of their files."""
    run = found.without_fix.test(tests)
    red = {test.ref for test in _red(case, _new_failures(case, run))}
    if run.problem or run.timed_out or not red:
        return False
    with suppress(EnvironmentFault):  # it is for `green` to say that the change cannot be set up
        # `red` and `green` need these runs anyway.
        greens = (partial(case.lab.test, case.tree, red, repeat=repeat) for repeat in (1, 2))
        with_fix, *_ = stop.in_parallel(*greens, partial(found.without_fix.test, red, 1))
        return not (with_fix.problem or with_fix.having(Outcome.FAILED))
    return False


def _new_failures(case: Case, run: TestRun) -> list[TestResult]:
    """Return the run's new failures. A helper that does not load counts against the changed test files."""
    failures = []
    for test in new_since_base(case, run):
        is_helper = test.function is None and case.lab.project.role(test.file) in (Role.SUPPORT, Role.HARNESS)
        files = [ref.file for ref in case.changed_test_files] if is_helper and not case.uses_own_command else []
        failures += [test.model_copy(update={"id": file, "file": file}) for file in files] or [test]
    return failures


def _split_off_old_tests(case: Case, failures: list[TestResult]) -> tuple[list[TestResult], list[TestResult]]:
    """Set apart the unchanged tests that fail beside the change's own. They may be flaky, which `suite` measures."""
    if case.changed(Role.SUPPORT, Role.HARNESS):  # their data or their snapshots may be new
        return failures, []
    if old := with_unchanged_code(case, failures):
        passed = {test.id for test in touched_on_base(case).having(Outcome.PASSED)}
        old = [test for test in old if test.id in passed]
    own = [test for test in failures if test not in old]
    return (own, old) if own else (failures, [])


def _fail_again(case: Case, failures: list[TestResult], found: Reproduction) -> list[TestResult]:
    # Run them alone, as `green` does: a test that fails only beside others would pass there without any fix.
    lacking, refs = {test.id for test in found.cannot_run}, set(by_function(failures))
    alone = found.without_fix.test(refs, 1).results if refs else ()
    if refs.isdisjoint(it.ref for it in alone if it.outcome is not Outcome.SKIPPED):  # the runner cannot select them
        for ref in refs:
            case.lab.run_whole(ref.file)
    return [test for test in _next_failures(case, refs, found) if test.id not in lacking]


def _next_failures(case: Case, refs: Collection[TestRef], found: Reproduction) -> list[TestResult]:
    """Run these tests without the fix until some fail. If that takes several runs, `green` must measure the rates."""
    for misses, [run] in enumerate(repeat_runs(lambda repeat: found.without_fix.test(refs, repeat))):
        found.runs.append(run)
        failures = _new_failures(case, run)
        if failures := [test for test in failures if test.ref in refs or TestRef(file=test.file) in refs]:
            if misses:
                mark_flaky(case.lab, by_function(failures))
            return failures
        if misses >= _MOST_MISSES or run.problem or case.device_tests:
            break
    return []


def _old_failures_showing_the_bug(case: Case) -> list[TestResult]:
    failures = base_run(case.lab).having(Outcome.FAILED)
    if case.must_have_test or case.named_tests:
        return [failure for failure in failures if any(is_named(failure, name) for name in case.named_tests)]
    if not failures:
        return []
    with_fix = case.lab.test(case.tree, by_function(failures))
    passes = with_fix.having(Outcome.PASSED)
    mended_files = {test.file for test in passes} - {test.file for test in with_fix.having(Outcome.FAILED)}
    ids = {test.id for test in passes}
    return [test for test in failures if test.id in ids or (test.function is None and test.file in mended_files)]


def _still_fail(case: Case, failures: list[TestResult], found: Reproduction) -> list[TestResult]:
    """Return the old failures that remain with the change's tests applied, since editing a test can make it pass."""
    # Three times, not two: nobody chose these tests, and a flaky one must not pass for a reproduction.
    for repeat in range(3):
        if failures:
            found.runs.append(found.without_fix.test(by_function(failures), repeat))
            ids = {failure.id for failure in failures}
            failures = [result for result in found.runs[-1].having(Outcome.FAILED) if result.id in ids]
    return failures


def is_named(test: TestResult, name: str) -> bool:
    # Among several projects an id starts with its project's folder, which the runner's own users leave out.
    is_own_id = test.id.endswith((f"/{name}", f": {name}"))
    return is_own_id or name in (test.id, test.function, f"{test.file}::{test.function}")


def _red(case: Case, failures: Iterable[TestResult]) -> list[TestResult]:
    """Return the failures that need no review. A feature's tests are meant to use names that do not exist yet."""
    return [test for test in failures if case.is_feature or not lacks_what_is_added(case, test)]


def _is_invalid(case: Case, test: TestResult) -> bool:
    """Say whether the test's own file has a syntax error, or is a device test that was refused."""
    if not test.failure or test.failure.kind is not FailureKind.LOAD:
        return False
    own_syntax = rf"(Syntax|Indentation|Tab)Error: .*\({re.escape(test.file)}\)"
    is_test = case.lab.project.role(test.file) is Role.TEST
    return test.file in case.device_tests or bool(is_test and re.fullmatch(own_syntax, test.failure.message))
