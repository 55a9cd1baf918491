"""Turn the pytest plugin's events into a report."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ValidationError

from autofix.checkout import how_it_ended
from autofix.contracts.runs import DESELECTED, Failure, FailureKind, Outcome, TestRef, TestReport, TestResult
from autofix.ecosystems.kit.results import make_result, with_unique_ids
from autofix.ecosystems.python.failures import PytestClassifier, PythonError
from autofix.host.process import ProcessResult
from autofix.host.text import counted, telling_lines

_LINE_LIMIT = 1024 * 1024
_ORDERLY_EXITS = (0, 1, 5)  # passed, some failed, none collected


class PytestEvent(BaseModel, defer_build=True):
    event: str
    id: str = ""
    file: str | None = None
    function: str | None = None
    phase: str = "collect"
    outcome: Outcome = Outcome.SKIPPED
    error: PythonError | None = None
    detail: str = ""
    subtest: str = ""
    reason: str = ""
    count: int = 0
    status: int = 0
    foreign: dict[str, str] = {}


def read_events(path: Path) -> Iterator[PytestEvent]:
    """Yield the valid events. The tests could write to this file, and a kill may have cut its last line."""
    if path.is_symlink() or not path.is_file():
        return
    with path.open("rb") as stream:
        while line := stream.readline(_LINE_LIMIT):
            with suppress(ValidationError):
                yield PytestEvent.model_validate_json(line.replace(b"\\udc", b"\\u00"))  # undecodable bytes in a name


class PytestResults:
    def __init__(self, classifier: PytestClassifier, test_seconds: float) -> None:
        self._classifier = classifier
        self._overdue = Failure(kind=FailureKind.TIMEOUT, message=f"The test ran for more than {test_seconds:g} s.")
        self._results: list[TestResult] = []
        self._outstanding: int | None = None
        self._finish: PytestEvent | None = None
        self._running: PytestEvent | None = None
        self._phases: list[PytestEvent] = []

    def add(self, event: PytestEvent) -> None:
        match event.event:
            case "unloaded":
                self._record(event, self._failure(event) or event.outcome, event.reason)
            case "deselected":
                self._record(event, Outcome.SKIPPED, DESELECTED)
            case "collected":
                self._outstanding, self._finish = (self._outstanding or 0) + event.count, None
            case "loaded":
                self._running = None
            case "started" | "loading":
                self._running, self._phases = event, []
            case "phase" | "overdue":
                self._phases.append(event)
            case "ended" if self._running:
                self._end(self._running)
            case "finished":
                self._finish = event

    def report(self, done: ProcessResult, output: str, stuck: str) -> TestReport:
        """Build the report. `stuck` is the stack of a test that ignored its time limit."""
        problem = self._cut_short(done, output, stuck) or self._problem(done, output)
        return TestReport(results=with_unique_ids(self._results), problem=problem)

    def _end(self, test: PytestEvent) -> None:
        failures = list(filter(None, map(self._failure, self._phases)))
        further = tuple(later.message for later in failures[1:])
        failure = failures[0].model_copy(update={"further": further}) if failures else None
        if any(phase.event == "overdue" for phase in self._phases):
            failure = failure if failure and failure.kind is FailureKind.TIMEOUT else self._overdue
        passed = bool(self._phases) and all(phase.outcome is Outcome.PASSED for phase in self._phases)
        outcome = failure or (Outcome.PASSED if passed else Outcome.SKIPPED)
        self._record(test, outcome, next((phase.reason for phase in self._phases if phase.reason), ""))
        self._running, self._outstanding = None, (self._outstanding or 0) - 1

    def _failure(self, event: PytestEvent) -> Failure | None:
        if event.outcome is not Outcome.FAILED:
            return None
        return self._classifier.failure(event.phase, event.error, event.detail, event.subtest)

    def _record(self, test: PytestEvent, outcome: Outcome | Failure, reason: str = "") -> None:
        name = test.id or test.file or "."
        ref = TestRef(file=test.file or name.partition("::")[0], function=test.function)
        self._results.append(make_result(name, ref, outcome, reason or None))

    def _cut_short(self, done: ProcessResult, output: str, stuck: str) -> str | None:
        test = self._running
        if test is None:
            return None
        if stuck:
            kind, ending = FailureKind.TIMEOUT, "was stopped at the time limit for one test"
        elif done.timed_out:
            kind, ending = FailureKind.TIMEOUT, "ran out of time"
        else:
            kind, ending = FailureKind.CRASH, f"ended with exit code {done.exit_code}"
        where = "while it loaded this file" if test.event == "loading" else "in this test"
        failure = Failure(kind=kind, message=f"pytest {ending} {where}.", detail=stuck or telling_lines(output))
        self._record(test, failure)
        return f"pytest {ending} in {test.id}, so later tests did not run."

    def _problem(self, done: ProcessResult, output: str) -> str | None:
        finish = self._finish
        if finish and finish.foreign:
            name = min(finish.foreign)
            return (
                f"The tests imported an installed copy of {name}, not the one in this tree. "
                "Install the project as editable (`commands.python.setup` in .autofix.yml)."
            )
        if finish and finish.status in _ORDERLY_EXITS and self._outstanding == 0:
            return None
        ending = how_it_ended(done)
        if self._outstanding is None:
            return f"pytest {ending} before it had collected the tests.\n{telling_lines(output)}"
        left = f" with {counted(self._outstanding, 'test')} still to run" if self._outstanding > 0 else " abnormally"
        return f"pytest {ending}{left}.\n{telling_lines(output)}"
