"""Run on the base only the tests that the change's suite calls into question.

A part of the base's suite can clear a change, or show that a test steadily broke. Whatever else it shows may come from
running tests apart from the others, so then the base runs its whole suite.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import closing
from itertools import filterfalse

from autofix.contracts.errors import EnvironmentFault
from autofix.contracts.roles import Role
from autofix.contracts.runs import TYPE_TESTS, Execution, Outcome, TestRef, TestReport, TestResult, TestRun
from autofix.host import stop
from autofix.lab.lab import Lab
from autofix.languages.syntax import ParsedFile
from autofix.proof.base_suite import altered_on_base, base_run, runs_whole_on_base
from autofix.proof.case import Case
from autofix.proof.compare import changed_failures, lost_passes, new_failures
from autofix.proof.declared_tests import fixed_test_count
from autofix.proof.parsed_change import is_type_test
from autofix.proof.suite_runs import own_and_old_suite

Expected = Mapping[TestRef, int | None]
"""How many results the base has for each test function or file. None means that only a run can tell."""


class BaseAnswers(TestReport):
    """The base's results for every test that the change touches, or that fails, is skipped or is missing with it."""

    executions: tuple[Execution, ...]
    hanging: tuple[TestRef, ...] = ()
    is_whole_suite: bool = False


def ask_base(case: Case) -> BaseAnswers:
    """Raise EnvironmentFault if the base is too broken to compare anything with."""
    lab = case.lab
    if runs_whole_on_base(case) or not (lab.project.can_list_tests() or lab.project.name == "node"):
        return _whole(case)
    return lab.runs.get_or_run(BaseAnswers, ("base answers", lab.base.id, case.tree), lambda: _ask(case))


def _whole(case: Case) -> BaseAnswers:
    run = base_run(case.lab)
    return _joined([run]).model_copy(update={"hanging": run.hanging, "is_whole_suite": True})


def _ask(case: Case) -> BaseAnswers:
    lab, touched, by_file = case.lab, altered_on_base(case), not case.lab.project.can_list_tests()
    if runs_whole_on_base(case):
        return _whole(case)
    try:
        expected, earlier = _expected_beside_the_suite(case, touched)
    except EnvironmentFault:  # the change may be what cannot be set up, and `suite` will say so
        return _whole(case)
    own, old = own_and_old_suite(case)
    if expected is None or own.problem or old.problem or runs_whole_on_base(case):
        return _whole(case)
    doubts = _unlike(expected, own, by_file=by_file) | _unlike(expected, old, by_file=by_file)
    if by_file and any(ref.file in lab.base and ref not in expected for ref in doubts):
        return _whole(case)  # not only the files that are named as tests hold some, so any file may have lost its own
    if any(test.file not in lab.tree(case.tree) for test in own.having(Outcome.FAILED)):
        return _whole(case)  # a plugin's test of the whole project has no file by which to ask for it
    known = {test.file for test in touched.results} - case.test_file_edits.keys()
    known |= {ref.file for ref, count in expected.items() if count is None}
    doubts -= {test.ref for test in touched.results if test.function}
    refs = [it for it in doubts if it.file in lab.base and it.file not in known and (it in expected or not it.function)]
    runs = [touched, *earlier, *([lab.test(lab.base.id, refs)] if refs else [])]
    answers = _joined(runs)
    is_settled = not (any(run.problem for run in runs) or runs_whole_on_base(case)) and _settles(
        case, answers, own, old
    )
    return answers if is_settled else _whole(case)


def _expected_beside_the_suite(case: Case, touched: TestRun) -> tuple[Expected | None, list[TestRun]]:
    """Find what the base has. Also return the run of the files whose tests only a run can count, if there are any."""
    lab, known = case.lab, {test.file for test in touched.results}

    def find() -> tuple[Expected | None, list[TestRun]]:
        expected = _listed(lab) if lab.project.can_list_tests() else _spelled_out(lab)
        uncounted = [ref for ref, count in (expected or {}).items() if count is None and ref.file not in known]
        return expected, [lab.test(lab.base.id, uncounted)] if uncounted else []

    with closing(stop.ThreadPool(1)) as pool:
        expected = pool.submit(find)
        own_and_old_suite(case)
        return expected.result()


def _listed(lab: Lab) -> Expected | None:
    """Count the rows of each test function in the runner's own list."""
    listing = lab.list_tests(lab.base.id)
    return None if listing.problem else Counter(test.ref for test in listing.results)


def _spelled_out(lab: Lab) -> Expected:
    """For a runner that cannot list its tests, count those of each test file from its text."""
    files = [path for path in lab.base.entries if lab.project.role(path) is Role.TEST]
    sources = (ParsedFile(path, text) for path, text in lab.base.texts(filter(ParsedFile.can_parse, files)).items())
    counts = {source.path: fixed_test_count(source) for source in sources}
    refs = (TestRef(file=path) for path in files)
    return {ref: counts.get(ref.file) or (1 if is_type_test(ref) else None) for ref in refs}


def _unlike(expected: Expected, run: TestRun, *, by_file: bool) -> set[TestRef]:
    """Return the test functions, or the files, of which not just the expected number ran and passed."""
    results = filterfalse(_has_only_passed_a_type_check, run.results)
    outcomes = [(TestRef(file=test.file) if by_file else test.ref, test.outcome) for test in results]
    passes = Counter(ref for ref, outcome in outcomes if outcome is Outcome.PASSED)
    doubts = {ref for ref, outcome in outcomes if outcome is not Outcome.PASSED}
    return doubts | {ref for ref in (*expected, *passes) if passes[ref] != expected.get(ref)}


def _has_only_passed_a_type_check(test: TestResult) -> bool:
    """Tell whether this is the extra result of a file that has type assertions beside its counted tests."""
    is_extra = test.function == TYPE_TESTS and not is_type_test(TestRef(file=test.file))
    return is_extra and test.outcome is Outcome.PASSED


def _settles(case: Case, answers: BaseAnswers, own: TestRun, old: TestRun) -> bool:
    """Say whether the base's whole suite could add nothing to these answers."""
    touched = {change.path for change in case.changes}
    if changed_failures(answers, old) or lost_passes(answers, old):
        return False
    if any(test.file not in touched for test in lost_passes(answers, own)):
        return False
    passed = {test.ref for test in answers.having(Outcome.PASSED)}
    trees = ((case.tree, own), (case.with_old_tests, old))
    return all(
        _fail_alone(case, tree, (it for it in new_failures(answers, run) if it.ref in passed)) for tree, run in trees
    )


def _fail_alone(case: Case, tree: str, tests: Iterable[TestResult]) -> bool:
    refs = {test.ref for test in tests}
    return not refs or refs <= {test.ref for test in case.lab.test(tree, refs, repeat=1).having(Outcome.FAILED)}


def _joined(runs: list[TestRun]) -> BaseAnswers:
    return BaseAnswers(
        results=tuple({(test.file, test.id): test for run in runs for test in run.results}.values()),
        not_checked=runs[0].not_checked,
        executions=tuple(run.execution for run in runs),
    )
