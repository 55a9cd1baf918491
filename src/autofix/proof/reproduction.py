"""Find a change's regression tests by running them. Runs are remembered, so any gate may ask again."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from autofix.contracts.roles import Role
from autofix.contracts.runs import FailureKind, Outcome, TestRef, TestResult, TestRun
from autofix.proof.base_suite import base_run
from autofix.proof.case import Case
from autofix.proof.chance import mark_flaky, repeated_runs, sounds_intermittent
from autofix.proof.compare import by_function, new_failures

SHOWS_A_BUG = (FailureKind.ASSERTION, FailureKind.PROJECT_EXCEPTION)
# A bug that shows less often than this could not be told from chance in the runs that `green` has.
_MOST_MISSES = 10


@dataclass
class Reproduction:
    tests: list[TestResult] = field(default_factory=list)
    """The regression tests, as they failed the second time. Empty if there are none."""
    by_missing_name: bool = False
    """The tests fail only because they use something that the change adds."""
    flaky: list[TestResult] = field(default_factory=list)
    """These failed once and not again."""
    invalid: list[TestResult] = field(default_factory=list)
    """These newly fail, but in a way that shows no bug."""
    runs: list[TestRun] = field(default_factory=list)

    @property
    def refs(self) -> list[TestRef]:
        return list(dict.fromkeys(test.ref for test in self.tests))


def reproduce(case: Case) -> Reproduction:
    found = Reproduction()
    if case.untestable:
        return found
    if case.is_feature and case.frozen:
        case = replace(case, tree=case.frozen)
    failures: list[TestResult] = []
    for selection in _searches(case):
        found.runs.append(case.lab.test(case.tests_only, selection))
        failures = new_failures(base_run(case.lab), found.runs[-1])
        if _red(case, failures):
            break
    if found.runs and not failures and sounds_intermittent(case.issue) and (files := _changed_test_files(case)):
        failures = _next_failures(case, files, found)
    found.invalid = [failure for failure in failures if not _red(case, [failure])]
    if fresh := _red(case, failures):
        found.tests = _red(case, _fail_again(case, fresh, found))
        found.flaky = [] if found.tests else fresh
    if not found.tests and (old := _old_failures_showing_the_bug(case)):
        found.tests = _still_fail(case, old, found)
    if not found.tests and (named := [failure for failure in failures if _lacks_what_is_added(case, failure)]):
        found.tests, found.by_missing_name = _fail_again(case, named, found), True
    return found


def _searches(case: Case) -> list[list[TestRef] | None]:
    """Return ever wider selections of tests, since a changed mixin, helper or hook acts in other files."""
    lab = case.lab
    changes = lab.store.changes(lab.base.id, case.tests_only)
    selection = _changed_test_files(case)
    files = [ref.file for ref in selection]
    searches: list[list[TestRef] | None] = [selection] if selection else []
    if any(lab.project.role(change.path) is not Role.TEST for change in changes):
        return [*searches, None]
    users = lab.store.mentioning(case.tests_only, {PurePosixPath(path).stem for path in files}) if files else []
    if any(path not in files and lab.project.role(path) in (Role.TEST, Role.SUPPORT) for path in users):
        return [*searches, None]
    return searches


def _changed_test_files(case: Case) -> list[TestRef]:
    return [TestRef(file=change.path) for change in case.changed(Role.TEST) if change.after]


def _fail_again(case: Case, failures: list[TestResult], found: Reproduction) -> list[TestResult]:
    # Run them alone, as `green` does: a test that fails only beside others would pass there without any fix.
    return _next_failures(case, set(by_function(failures)), found)


def _next_failures(case: Case, refs: Collection[TestRef], found: Reproduction) -> list[TestResult]:
    """Run these tests without the fix until some fail. If that takes several runs, `green` must measure the rates."""
    for misses, [run] in enumerate(repeated_runs(case.lab, [case.tests_only], lambda: refs)):
        found.runs.append(run)
        failures = new_failures(base_run(case.lab), run)
        if failures := [test for test in failures if test.ref in refs or TestRef(file=test.file) in refs]:
            if misses:
                mark_flaky(case.lab, by_function(failures))
            return failures
        if misses >= _MOST_MISSES or run.problem or case.device_tests:
            break
    return []


def _old_failures_showing_the_bug(case: Case) -> list[TestResult]:
    failures = _of_kind(base_run(case.lab).having(Outcome.FAILED), *SHOWS_A_BUG)
    if case.must_have_test or case.named_tests:
        return [failure for failure in failures if any(_is_named(failure, name) for name in case.named_tests)]
    if not failures:
        return []
    passes = {result.id for result in case.lab.test(case.tree, by_function(failures)).having(Outcome.PASSED)}
    return [failure for failure in failures if failure.id in passes]


def _still_fail(case: Case, failures: list[TestResult], found: Reproduction) -> list[TestResult]:
    """Return the old failures that remain with the change's tests applied, since editing a test can make it pass."""
    # Three times, not two: nobody chose these tests, and a flaky one must not pass for a reproduction.
    for repeat in range(3):
        if failures:
            found.runs.append(case.lab.test(case.tests_only, by_function(failures), repeat=repeat))
            ids = {failure.id for failure in failures}
            failures = [result for result in _of_kind(found.runs[-1].results, *SHOWS_A_BUG) if result.id in ids]
    return failures


def _is_named(test: TestResult, name: str) -> bool:
    # Among several projects an id starts with its project's folder, which the runner's own users leave out.
    is_own_id = test.id.endswith((f"/{name}", f": {name}"))
    return is_own_id or name in (test.id, test.function, f"{test.file}::{test.function}")


def _lacks_what_is_added(case: Case, test: TestResult) -> bool:
    if not test.failure:
        return False
    if test.failure.kind is not FailureKind.MISSING_NAME:
        dependencies = case.lab.project.dependencies
        is_load = test.failure.kind in (FailureKind.LOAD, FailureKind.FIXTURE)
        return is_load and dependencies(case.lab.base) != dependencies(case.lab.tree(case.tree))
    if case.unrepaired:
        return True
    words = re.findall(r"\w+", PurePosixPath(test.failure.missing_name or "").name)
    added = (text for change in case.changed(Role.SOURCE) for text in (change.path, *case.added_lines(change).values()))
    return any(not words or re.search(rf"\b{words[-1]}\b", text) for text in added)


def _red(case: Case, failures: Iterable[TestResult]) -> list[TestResult]:
    """Return the failures that reproduce a bug or a missing feature. `green` shows that a missing name gets added."""

    def lacks_a_name(test: TestResult) -> bool:
        return _kind(test) is FailureKind.MISSING_NAME or bool(test.failure and test.failure.missing_name)

    return [test for test in failures if _kind(test) in SHOWS_A_BUG or (case.is_feature and lacks_a_name(test))]


def _of_kind(results: Iterable[TestResult], *kinds: FailureKind) -> list[TestResult]:
    return [result for result in results if _kind(result) in kinds]


def _kind(result: TestResult) -> FailureKind | None:
    return result.failure.kind if result.failure else None
