"""What a test runner or a linter reported, in the same shape for every ecosystem."""

from enum import StrEnum
from functools import lru_cache

from autofix.contracts.model import Model

RUN_BY = "tests run by"
"""Under this name, the facts about a project say how autofix came by its test command. It is one of these three."""
KNOWN_RUNNER, OWN_COMMAND, PROPOSED = "a known runner", "the project's own command", "commands that an agent proposed"

DESELECTED = "deselected"
TYPE_TESTS = "(types)"
"""A file that only a type checker judges has one result, with this as its function."""


class Outcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"  # an expected failure counts as a skip


class FailureKind(StrEnum):
    """How a test failed. Any kind can reproduce a bug."""

    ASSERTION = "assertion"  # includes an expected exception that did not come
    EXCEPTION = "exception"  # includes the plain error that some assertion libraries throw
    MISSING_NAME = "missing_name"  # the test uses a name of the project that does not exist
    LOAD = "load"  # import, syntax or compile error
    FIXTURE = "fixture"
    TIMEOUT = "timeout"
    CRASH = "crash"  # the process died in this test
    # Only jobs stored by 0.1.0 have these two, in place of EXCEPTION.
    PROJECT_EXCEPTION = "project_exception"
    TEST_EXCEPTION = "test_exception"


class Failure(Model):
    kind: FailureKind
    message: str
    """A summary in a line or two, with no temporary paths or addresses."""
    detail: str = ""
    """The traceback, for a person or an agent."""
    file: str | None = None
    line: int | None = None
    """The statement in test code that failed."""
    further: tuple[str, ...] = ()
    """A summary of each later failure in the same test, such as a subtest's or a soft assertion's."""
    missing_name: str | None = None
    """The name that does not exist. It may be a missing module that is not known to be the project's."""


class TestRef(Model):
    """A test function with all its parameters, or with no `function` a whole file."""

    file: str
    """The path from the top of the tree, like every path here."""
    function: str | None = None


class TestResult(Model):
    id: str
    """The test's name as its runner spells it, made unique within a run."""
    file: str
    function: str | None
    """The test function's name, or None when the file itself failed to load."""
    outcome: Outcome
    failure: Failure | None = None
    skip_reason: str | None = None
    """Why it was skipped, if the runner says. "deselected" means that the runner's own options left it out."""

    @property
    def ref(self) -> TestRef:
        return _ref(self.file, self.function)


@lru_cache(4096)
def _ref(file: str, function: str | None) -> TestRef:
    return TestRef(file=file, function=function)


class Command(Model):
    argv: tuple[str, ...]
    exit_code: int
    seconds: float


class TestReport(Model):
    results: tuple[TestResult, ...]
    problem: str | None = None
    """Why the results are not complete: the runner did not start, crashed, timed out or stopped midway."""
    not_checked: tuple[str, ...] = ()
    """What these results cannot show, if they come from the project's own command and not from a known runner."""
    canary: Outcome | None = None
    """How that command ended when its test files were made to fail."""

    def having(self, outcome: Outcome) -> list[TestResult]:
        return [result for result in self.results if result.outcome is outcome]

    @property
    def timed_out(self) -> list[TestResult]:
        return [result for result in self.results if result.failure and result.failure.kind is FailureKind.TIMEOUT]


UNFORMATTED = "The file is not formatted."
"""This is the message of a formatter's finding."""


class Finding(Model):
    """One thing for a reader to look at."""

    code: str
    message: str
    file: str | None = None
    line: int | None = None

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line) if part)
        return f"{place}: {self.message}" if place else self.message


class CheckReport(Model):
    """The result of one linter, type checker or build. A failure that names no file is one finding."""

    name: str
    findings: tuple[Finding, ...] = ()
    problem: str | None = None
    """Why the tool could not run, or may have stopped before it had looked at everything."""
    left_out: str | None = None
    """Why autofix did not start it, as the end of a sentence."""
    doubt: str | None = None
    """Why a person should look at this result, as the end of a sentence about the check."""


class Execution(Model):
    """The record of the commands that autofix ran in a check copy for one purpose, such as a test run."""

    tree: str
    commands: tuple[Command, ...]
    log: str
    """The path of the output, relative to the job's folder."""
    log_sha256: str
    rewritten: tuple[str, ...] = ()
    """Files that existed before the run and that it changed or removed."""
    created: tuple[str, ...] = ()
    reused: bool = False
    """True only in a job stored by 0.1.0, which took the result on the base from an earlier job."""

    @property
    def seconds(self) -> float:
        return sum(command.seconds for command in self.commands)


class TestRun(TestReport):
    execution: Execution
    hanging: tuple[TestRef, ...] = ()
    """The tests that hang on the base. Only the base's first run of its suite has results for them."""


class CheckRun(Model):
    reports: tuple[CheckReport, ...]
    execution: Execution
