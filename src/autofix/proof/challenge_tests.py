"""Run the tests of one challenge without the fix and with it, and sort them by what happened."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePosixPath

from autofix.contracts.challenge import ChallengeOutcome, ChallengeTest
from autofix.contracts.roles import Role
from autofix.contracts.runs import Outcome, TestRef, TestResult, TestRun
from autofix.host import stop
from autofix.host.scanner import register_secrets
from autofix.host.store import Entry
from autofix.proof.base_suite import NEVER_STARTED
from autofix.proof.case import Case, Challenge
from autofix.proof.environment_failures import lacking_environment
from autofix.proof.failed_statement import failed_statement
from autofix.proof.hangs import RunsWithoutFix

_UNDEFINED_VARIABLE = ("NameError", "ReferenceError")
_LONGEST_MESSAGE = 600


@dataclass(frozen=True)
class ChallengeTests:
    case: Case
    challenge: Challenge

    @cached_property
    def files(self) -> dict[str, Entry]:
        """Return the test files and helpers that the challenger wrote. Whatever else it changed is left out."""
        lab = self.case.lab
        changes = lab.store.changes(self.challenge.fix, self.challenge.tree)
        return {c.path: c.after for c in changes if c.after and lab.project.role(c.path) in (Role.TEST, Role.SUPPORT)}

    @cached_property
    def runs(self) -> list[TestRun]:
        """Return the runs without the fix and with it, or none if no test was handed in."""
        if not self._refs:
            return []
        lab, case = self.case.lab, self._with_tests
        return stop.in_parallel(lambda: RunsWithoutFix(case).test(self._refs), lambda: lab.test(case.tree, self._refs))

    def sorted(self) -> list[tuple[ChallengeTest, TestResult]]:
        """Return each of the challenger's tests, with its result on the fix, or else the failure that it last had."""
        tests = {test.id: (test, result) for test, result in self._on_this_fix()}
        for finding, failure in self._earlier_findings():
            now = _same_test(self.runs[1], failure)
            test = tests[now.id][0] if now and now.id in tests else None
            if not test or test.outcome is ChallengeOutcome.DOES_NOT_RUN:
                words = {"earlier_fix": finding.now, "now": test.now if test else in_words(None)}
                unsettled = finding.model_copy(update={"outcome": ChallengeOutcome.NO_LONGER_RUNS, **words})
                tests[finding.id] = unsettled, failure
        return list(tests.values())

    def _earlier_findings(self) -> Iterator[tuple[ChallengeTest, TestResult]]:
        """Yield what these tests caught on each fix before this one. The job remembers those runs."""
        since = self.case.challenges[self.case.challenges.index(self.challenge) :]
        for fix in (each.fix for each in since if each.fix != self.case.tree):
            earlier = ChallengeTests(replace(self.case, tree=fix), self.challenge)
            yield from ((test, result) for test, result in earlier._on_this_fix() if test.is_finding)

    def _on_this_fix(self) -> list[tuple[ChallengeTest, TestResult]]:
        if not self.runs:
            return []
        lab, (without_fix, with_fix) = self.case.lab, self.runs
        edited = [ref for ref in self._refs if ref.file in lab.tree(self.challenge.fix)]
        not_its_own = {test.id for test in lab.test(self.challenge.fix, edited).results} if edited else set()
        results = [test for test in with_fix.results if test.id not in not_its_own]
        failing = self._failing_for_good([test for test in results if test.outcome is Outcome.FAILED])
        on_earlier_fix = lab.test(lab.store.overlay(self.challenge.fix, self.files), self._refs)
        if any(test.failure for run in (without_fix, on_earlier_fix, with_fix) for test in run.results):
            register_secrets(lab.home, *map(lab.tree(self.challenge.tree).text, self.files))  # they will be quoted
        return [
            (self._sort(test, _same_test(without_fix, test), _same_test(on_earlier_fix, test), failing), test)
            for test in results
        ]

    def needed_by(self, tests: list[ChallengeTest]) -> dict[str, Entry]:
        """Return the files of these tests, and the other files that those name, such as helpers."""
        paths = {test.file for test in tests} & self.files.keys()
        code = " ".join(map(self.case.lab.tree(self.challenge.tree).text, paths))
        words = set(re.findall(r"[\w-]+", code))
        named = (path for path in self.files if PurePosixPath(path).name.partition(".")[0] in words)
        return {path: self.files[path] for path in (*paths, *named)}

    @cached_property
    def _refs(self) -> list[TestRef]:
        return [TestRef(file=path) for path in self.files if self.case.lab.project.role(path) is Role.TEST]

    @cached_property
    def _with_tests(self) -> Case:
        return replace(self.case, tree=self.case.lab.store.overlay(self.case.tree, self.files), must_have_test=False)

    def _failing_for_good(self, failures: list[TestResult]) -> set[str]:
        """Return the ids of those that fail a second time, and not for want of something on this machine."""
        if not failures:
            return set()
        again = self.case.lab.test(self._with_tests.tree, {test.ref for test in failures}, repeat=1)
        lacking = {test.ref for test in lacking_environment(self._with_tests, failures)}
        refs = {test.ref for test in again.having(Outcome.FAILED)} - lacking
        return {test.id for test in failures if test.ref in refs}

    def _sort(
        self, now: TestResult, before: TestResult | None, earlier: TestResult | None, failing: set[str]
    ) -> ChallengeTest:
        caught = earlier if earlier and earlier.failure and now.outcome is Outcome.PASSED else None
        if now.outcome is Outcome.PASSED:
            outcome = ChallengeOutcome.MENDED if caught else ChallengeOutcome.HOLDS
        elif now.id not in failing:
            outcome = ChallengeOutcome.DOES_NOT_RUN
        elif before and before.outcome is Outcome.PASSED:
            outcome = ChallengeOutcome.NEWLY_BROKEN
        else:
            outcome = ChallengeOutcome.DOES_NOT_RUN if self._is_own_slip(now, before) else ChallengeOutcome.STILL_BROKEN
        failed = next((test for test in (now, caught, before) if test and test.failure), now)
        is_flaky = outcome is ChallengeOutcome.DOES_NOT_RUN and now.failure and now.id not in failing
        return ChallengeTest(
            id=now.id,
            file=now.file,
            outcome=outcome,
            statement=failed_statement(self.case.lab.tree(self.challenge.tree), failed),
            before=in_words(before),
            earlier_fix=in_words(caught) if caught else "",
            now=f"fails by chance or for this machine's sake: {in_words(now)}" if is_flaky else in_words(now),
        )

    def _is_own_slip(self, now: TestResult, before: TestResult | None) -> bool:
        """Say whether the test fails for a mistake in itself, and so shows nothing about the project."""
        assert now.failure
        if now.failure.kind in NEVER_STARTED:
            return in_words(now) == in_words(before) or not self._fails_in_the_fix(now)
        return now.failure.message.startswith(_UNDEFINED_VARIABLE) and not self._fails_in_the_fix(now)

    def _fails_in_the_fix(self, test: TestResult) -> bool:
        detail = test.failure.detail if test.failure else ""
        return any(change.path in detail for change in self.case.changed(Role.SOURCE))


def in_words(test: TestResult | None) -> str:
    """Say in a line how a test ended."""
    if test and test.failure:
        lines = "\n".join(filter(None, map(str.strip, test.failure.message.splitlines())))
        return re.sub(r"(?<![.:])\n", "; ", lines).replace("\n", " ")[:_LONGEST_MESSAGE] or "fails"
    return "did not run" if not test else "passes" if test.outcome is Outcome.PASSED else "is skipped"


def _same_test(run: TestRun, test: TestResult) -> TestResult | None:
    """Find the test in another run. A file that did not load has one result, which stands for all its tests."""
    in_file = [other for other in run.results if other.file == test.file]
    alike = (other for other in in_file if None in (other.function, test.function))
    by_id = next((other for other in in_file if other.id == test.id), None)
    return by_id or min(alike, key=lambda other: other.outcome is not Outcome.PASSED, default=None)
