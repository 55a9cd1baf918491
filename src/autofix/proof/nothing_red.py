"""Find out what became of a change's tests when none of them failed without the fix."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from autofix.contracts.roles import Role
from autofix.contracts.runs import DESELECTED, Outcome, TestResult, TestRun
from autofix.host.text import some
from autofix.languages.assertions import find_tests
from autofix.languages.syntax import ParsedFile
from autofix.proof.base_suite import base_run
from autofix.proof.case import Case


@dataclass(frozen=True)
class TestOutcomes:
    """The outcomes, without the fix, of the tests that a change adds or edits."""

    passed: list[TestResult]
    skipped: list[TestResult]
    failing: list[TestResult]
    """These fail on the base too."""
    not_collected: list[str]
    """The changed test files of which the runner reported nothing."""

    def __str__(self) -> str:
        groups: defaultdict[str, list[str]] = defaultdict(list)
        groups["Passed"] = [test.id for test in self.passed]
        for test in self.skipped:
            reason = test.skip_reason or "the runner gave no reason"
            label = "Deselected by the runner's options" if reason == DESELECTED else f"Skipped ({reason})"
            groups[label].append(test.id)
        groups["Failed, as on the base"] = [test.id for test in self.failing]
        groups["Not collected by the runner"] = self.not_collected
        return "".join(f"\n{label}: {some(names)}" for label, names in groups.items() if names)


def outcomes_of_changed_tests(case: Case, runs: Sequence[TestRun]) -> TestOutcomes:
    files = [change.path for change in case.changed(Role.TEST) if change.after]
    on_base = {test.id: test.outcome for test in base_run(case.lab).results}
    results = list({test.id: test for run in runs for test in run.results}.values())
    trees = (case.lab.base, case.lab.tree(case.tests_only))
    versions = {
        path: [ParsedFile(path, tree.text(path)) for tree in trees] for path in files if ParsedFile.can_parse(path)
    }

    def is_changed(test: TestResult) -> bool:
        # The base's suite does not report what it deselects, so there only the text can tell.
        if test.id not in on_base and (test.skip_reason != DESELECTED or test.file not in case.lab.base):
            return True
        texts = [
            [it.text() for it in find_tests(source, test.function or "")] for source in versions.get(test.file, ())
        ]
        return bool(texts) and texts[0] != texts[1]

    if any(run.canary is Outcome.FAILED for run in runs) and all(test.file not in files for test in results):
        own, files = results, []  # one result stands for a whole command, and the canary has shown that it runs them
    elif not (own := list(filter(is_changed, results))):
        own = [test for test in results if test.file in files]
        own = [test for test in own if test.outcome is Outcome.PASSED] or own
    return TestOutcomes(
        passed=[test for test in own if test.outcome is Outcome.PASSED],
        skipped=[test for test in own if test.outcome is Outcome.SKIPPED],
        failing=[test for test in own if test.outcome is Outcome.FAILED],
        not_collected=[path for path in files if all(test.file != path for test in results)],
    )


def runtime_of(case: Case) -> str:
    """Return a line that names the runtime and the versions on which the tests ran."""
    versions = ", ".join(f"{name} {version}" for name, version in case.lab.pool.environment().versions.items())
    return f"\nThe tests ran on {versions}." if versions else ""
