"""What every ecosystem must do, shown against its real runner.

    class TestGo(Contract):
        specimen = Specimen(...)

A member gets one lab and six runs. Its own tests can join the class and use the `lab` and `suite` fixtures.
"""

from dataclasses import dataclass, field

import pytest

from autofix.config.settings import Settings
from autofix.contracts.roles import Role
from autofix.contracts.runs import FailureKind, Outcome, TestRef
from autofix.ecosystems.base import TestRequest
from tests.support.labs import open_lab, tree_with
from tests.support.repos import Repo, content_of
from tests.support.tools import need


@dataclass(frozen=True)
class Variant:
    """Files written over the specimen's, and the test that they are about."""

    files: dict
    test: TestRef


@dataclass(frozen=True, kw_only=True)
class Specimen:
    name: str
    """The ecosystem that must be detected."""
    files: dict
    """A small project that holds the five kinds of test below."""
    passing: TestRef
    assertion: TestRef
    assertion_text: str
    """Text that first occurs, in the test's file, on the line of the failing assertion."""
    project_exception: TestRef
    skipped: TestRef
    duplicates: tuple[TestRef, TestRef]
    """Two tests of one name, the first passing and the second failing. The same ref twice, if they share it."""
    fix: dict
    """A change to project code only, after which `assertion` passes."""
    unloadable: Variant
    """A test file with an import, syntax or compile error."""
    crash: Variant
    """A test that ends its process, with exit code 0 if it can."""
    hang: Variant
    roles: dict[str, Role]
    settings: Settings = field(default_factory=Settings)
    needs: tuple[str, ...] = ()
    """Programs without which the member is skipped."""
    test_seconds: float = 2
    run_seconds: float = 120
    """The limits for `hang`. A runner with no limit for one test waits out `run_seconds`."""
    exceptions: dict[str, str] = field(default_factory=dict)
    """The contract's tests that the runner cannot pass, by name, each with the reason."""


def results_of(report, ref):
    return [result for result in report.results if result.ref == ref]


def result_of(report, ref):
    found = results_of(report, ref)
    assert len(found) == 1, f"{ref} in {[(result.ref, result.outcome) for result in report.results]}: {report.problem}"
    return found[0]


def kind_of(report, ref):
    result = result_of(report, ref)
    assert result.outcome is Outcome.FAILED, result
    return result.failure.kind


class Contract:
    specimen: Specimen

    @pytest.fixture(autouse=True)
    def _listed_exception(self, request):
        assert all(hasattr(Contract, name) for name in self.specimen.exceptions)
        if reason := self.specimen.exceptions.get(request.node.name):
            request.applymarker(pytest.mark.xfail(reason=reason, strict=True, raises=AssertionError))

    @pytest.fixture(scope="class")
    @classmethod
    def lab(cls, tmp_path_factory):
        for program in cls.specimen.needs:
            need(program)
        repo = Repo(tmp_path_factory.mktemp("specimen"), cls.specimen.files)
        return open_lab(repo.path, cls.specimen.settings)

    @pytest.fixture(scope="class")
    @classmethod
    def suite(cls, lab):
        return lab.test(lab.base.id)

    @pytest.fixture(scope="class")
    @classmethod
    def fixed(cls, lab, suite):
        """After `suite`, so that whatever that run cached is there to be mistaken for this tree's."""
        return lab.test(tree_with(lab, cls.specimen.fix), [cls.specimen.assertion])

    @pytest.fixture(scope="class")
    @classmethod
    def crashed(cls, lab, fixed):
        crash = cls.specimen.crash
        return lab.test(tree_with(lab, crash.files), [crash.test, cls.specimen.passing, cls.specimen.assertion])

    @pytest.fixture(scope="class")
    @classmethod
    def hung(cls, lab):
        specimen = cls.specimen
        request = TestRequest((specimen.hang.test,), specimen.run_seconds, specimen.test_seconds)
        return lab.execute(
            tree_with(lab, specimen.hang.files), lambda checkout: lab.project.run_tests(checkout, request)
        )[0]

    def test_the_project_is_detected(self, lab):
        assert lab.project.name == self.specimen.name
        assert lab.project.describe()
        assert lab.pool.environment().test_command

    def test_roles(self, lab):
        assert {Role.SOURCE, Role.TEST} <= set(self.specimen.roles.values())
        assert {path: lab.project.role(path) for path in self.specimen.roles} == self.specimen.roles

    def test_failures_do_not_stop_the_suite(self, suite):
        assert suite.problem is None

    def test_a_run_rewrites_no_tracked_file(self, suite):
        assert suite.execution.rewritten == ()

    def test_a_pass(self, suite):
        result = result_of(suite, self.specimen.passing)
        assert (result.outcome, result.failure) == (Outcome.PASSED, None)

    def test_a_skip(self, suite):
        assert result_of(suite, self.specimen.skipped).outcome is Outcome.SKIPPED

    def test_an_assertion(self, suite):
        assert kind_of(suite, self.specimen.assertion) is FailureKind.ASSERTION

    def test_an_assertion_names_its_line(self, suite):
        ref = self.specimen.assertion
        before, found, _ = content_of(self.specimen.files[ref.file]).decode().partition(self.specimen.assertion_text)
        assert found
        failure = result_of(suite, ref).failure
        assert (failure.file, failure.line) == (ref.file, before.count("\n") + 1)

    def test_an_exception_in_project_code(self, suite):
        assert kind_of(suite, self.specimen.project_exception) is FailureKind.EXCEPTION

    def test_messages_hold_no_path_of_the_copy(self, suite, tmp_path_factory):
        messages = [result.failure.message for result in suite.having(Outcome.FAILED)]
        assert messages
        assert all(message and str(tmp_path_factory.getbasetemp()) not in message for message in messages)

    def test_duplicate_names_stay_apart(self, suite):
        first, second = self.specimen.duplicates
        outcomes = [result.outcome for ref in dict.fromkeys((first, second)) for result in results_of(suite, ref)]
        assert outcomes == [Outcome.PASSED, Outcome.FAILED]
        assert len({result.id for result in suite.results}) == len(suite.results)

    def test_a_switched_tree_is_what_runs(self, suite, fixed):
        result = result_of(fixed, self.specimen.assertion)
        assert result.outcome is Outcome.PASSED
        assert result.id == result_of(suite, self.specimen.assertion).id

    def test_a_selection_runs_less(self, suite, fixed):
        assert fixed.problem is None
        assert 0 < len(fixed.results) < len(suite.results)

    def test_a_filter_that_matches_nothing_reports_nothing_for_it(self, lab):
        unknown = TestRef(file=self.specimen.passing.file, function=f"{self.specimen.passing.function}Not")
        gone = TestRef(file=f"gone/{self.specimen.passing.file}")
        report = lab.test(lab.base.id, [unknown, gone])
        assert not [result for result in report.results if result.ref == unknown or result.file == gone.file]

    def test_a_file_that_cannot_load(self, lab):
        unloadable = self.specimen.unloadable
        report = lab.test(tree_with(lab, unloadable.files), [unloadable.test])
        results = [result for result in report.results if result.file == unloadable.test.file]
        assert results, report
        assert {result.failure and result.failure.kind for result in results} == {FailureKind.LOAD}

    def test_a_crash_is_never_a_pass(self, crashed):
        outcomes = {result.outcome for result in results_of(crashed, self.specimen.crash.test)}
        assert outcomes == {Outcome.FAILED} or (not outcomes and crashed.problem)

    def test_a_crash_names_its_test(self, crashed):
        assert kind_of(crashed, self.specimen.crash.test) is FailureKind.CRASH

    def test_a_crash_hides_no_test_in_silence(self, crashed):
        """This tree also goes back to the unfixed code, so a build of the fix must not linger."""
        passing, failing = (results_of(crashed, ref) for ref in (self.specimen.passing, self.specimen.assertion))
        assert (passing and failing) or crashed.problem
        assert all(result.outcome is Outcome.FAILED for result in failing)

    def test_a_hang_is_never_a_pass(self, hung):
        outcomes = {result.outcome for result in results_of(hung, self.specimen.hang.test)}
        assert outcomes == {Outcome.FAILED} or (not outcomes and hung.problem)

    @pytest.mark.slow
    def test_a_hang_can_be_left_out(self, lab):
        specimen = self.specimen
        if specimen.name not in ("node", "go", "rust"):
            pytest.skip("pytest has a test of its own, and the other runners run such a test again")
        request = TestRequest(None, specimen.run_seconds, 30, skip=(specimen.hang.test,))
        tree = tree_with(lab, specimen.hang.files)
        report, _ = lab.execute(tree, lambda checkout: lab.project.run_tests(checkout, request))
        assert (report.problem, report.timed_out) == (None, [])
        assert result_of(report, specimen.passing).outcome is Outcome.PASSED

    def test_a_hang_names_its_test(self, hung):
        assert kind_of(hung, self.specimen.hang.test) is FailureKind.TIMEOUT
