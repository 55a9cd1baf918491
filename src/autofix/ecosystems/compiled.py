"""What the Go, Rust and JUnit members share: their runners say little, so failures are read from text."""

import re
import shlex
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from autofix.checkout import SandboxedCheckout
from autofix.config.settings import Commands
from autofix.contracts.errors import InputError
from autofix.contracts.runs import CheckReport, Failure, FailureKind, Finding, Outcome, TestRef, TestResult
from autofix.ecosystems import reads
from autofix.ecosystems.base import TestRequest
from autofix.ecosystems.check_reports import report_of
from autofix.host.process import Completed
from autofix.host.text import plain, shorten, telling_lines
from autofix.host.tools import require_tool

# These runners cannot limit one test, only a process with many. This is `go test`'s own default for it.
BATCH_SECONDS = 600
NOT_CONFIGURED = "no `lint` command in .autofix.yml says how the project calls it"
_ADDRESS = re.compile(r"\b0x[0-9a-f]{6,}\b")
_LOCATED = re.compile(
    r"^(?:\[\w+\] |\w+: )?(?:file://)?(?P<path>[^\s:][^:\n]*\.\w+):\[?(?P<line>\d+)(?:[:,]\d+)?\]?:? (?P<message>.+"
    r"(?:\n(?:.*\n.*\^\n)?(?:\[\w+\])? +symbol: .+)?)",  # javac names the symbol further down
    re.MULTILINE,
)


class Place(NamedTuple):
    file: str
    line: int


IsTest = Callable[[Place], bool]


@dataclass(frozen=True)
class Diagnostic:
    place: Place
    message: str
    missing_name: str | None = None


class Clock:
    def __init__(self, request: TestRequest) -> None:
        self._deadline = time.monotonic() + request.timeout
        self._each = request.test_timeout

    @property
    def left(self) -> float:
        return max(self._deadline - time.monotonic(), 0.001)

    @property
    def is_up(self) -> bool:
        return time.monotonic() >= self._deadline

    def allowance(self, tests: int) -> float:
        """For one process that runs this many tests."""
        return min(self._each * max(tests, 1), max(self._each, BATCH_SECONDS), self.left)


def is_wanted(ref: TestRef, only: Sequence[TestRef] | None) -> bool:
    return only is None or ref in only or TestRef(file=ref.file) in only


def place_in(checkout: SandboxedCheckout, path: str | Path, line: str | int) -> Place | None:
    """A place that a tool printed, if it is in a file of the tree."""
    file = checkout.relative(path)
    return Place(file, int(line)) if file and (checkout.tree / file).is_file() else None


def read_source(file: Path) -> str:
    return file.read_text("utf-8", "replace") if file.is_file() else ""


def failure(
    checkout: SandboxedCheckout, kind: FailureKind, message: str, detail: str = "", at: Place | None = None
) -> Failure:
    gist = "\n".join(line.strip() for line in checkout.portable(plain(message)).strip().splitlines()[:4])
    return Failure(
        kind=kind,
        message=_ADDRESS.sub("0x…", gist)[:500] or "The test failed without a message.",
        detail=shorten(checkout.portable(plain(detail)), 6000),
        file=at.file if at else None,
        line=at.line if at else None,
    )


def blame(stack: Sequence[Place], is_test: IsTest) -> tuple[FailureKind, Place | None]:
    """The kind of an exception with these frames of the tree, innermost first, and the test's own statement."""
    kind = FailureKind.TEST_EXCEPTION if all(map(is_test, stack)) else FailureKind.PROJECT_EXCEPTION
    return kind, next(filter(is_test, stack), None)


def result(name: str, ref: TestRef, outcome: Outcome | Failure) -> TestResult:
    if isinstance(outcome, Failure):
        return TestResult(id=name, file=ref.file, function=ref.function, outcome=Outcome.FAILED, failure=outcome)
    return TestResult(id=name, file=ref.file, function=ref.function, outcome=outcome)


def numbered(results: Iterable[TestResult]) -> tuple[TestResult, ...]:
    """Tell apart the results that a runner gave one name."""
    seen: Counter[str] = Counter()
    unique = []
    for each in results:
        seen[each.id] += 1
        unique.append(each if seen[each.id] == 1 else each.model_copy(update={"id": f"{each.id} #{seen[each.id]}"}))
    return tuple(unique)


def diagnostics(checkout: SandboxedCheckout, output: str, missing: re.Pattern[str] | None = None) -> list[Diagnostic]:
    """The `file:line: message` lines of a compiler or linter. A group of `missing` captures an undefined name."""
    found: dict[tuple[Place, str], Diagnostic] = {}
    for line in _LOCATED.finditer(plain(output)):
        if place := place_in(checkout, line["path"], line["line"]):
            undefined = missing.search(line["message"]) if missing else None
            name = next(filter(None, undefined.groups())) if undefined else None
            first, *rest = line["message"].splitlines()
            message = f"{first}: {name}" if rest and name else first
            found.setdefault((place, message), Diagnostic(place, checkout.portable(message), name))
    return list(found.values())


def uncompiled(
    checkout: SandboxedCheckout, files: Iterable[str], errors: Sequence[Diagnostic], is_test: IsTest
) -> list[TestResult]:
    """A result for each test file that these compile errors kept from running."""
    detail = "\n".join(f"{error.place.file}:{error.place.line}: {error.message}" for error in errors)
    only_tests_broke = all(is_test(error.place) for error in errors)
    results = []
    for file in dict.fromkeys([*files, *(error.place.file for error in errors if is_test(error.place))]):
        own = [error for error in errors if error.place.file == file and is_test(error.place)]
        undefined = next((error for error in own if error.missing_name), None) if only_tests_broke else None
        cause = undefined or (own or errors)[0]
        kind = FailureKind.MISSING_NAME if undefined else FailureKind.LOAD
        message = cause.message if own else f"{cause.place.file} does not compile: {cause.message}"
        found = failure(checkout, kind, message, detail, cause.place if own else None)
        found = found.model_copy(update={"missing_name": undefined.missing_name if undefined else None})
        results.append(result(file, TestRef(file=file), found))
    return results


def stopped(checkout: SandboxedCheckout, done: Completed, output: str | None = None) -> str:
    """Why a run's results are not complete."""
    ending = f"ran out of time after {done.seconds:.0f} s" if done.timed_out else f"exited {done.exit_code}"
    return checkout.portable(f"`{shlex.join(done.argv[:2])}` {ending}.\n{telling_lines(output or done.output)}").strip()


def check_report(
    checkout: SandboxedCheckout, name: str, done: Completed, found: Sequence[Diagnostic] | None = None
) -> CheckReport:
    if found is None:
        found = [] if done.ok else diagnostics(checkout, done.output)
    findings = [Finding(code=name, message=each.message, file=each.place.file, line=each.place.line) for each in found]
    return report_of(checkout, name, done.argv[0], done, findings)


def configured_checks(checkout: SandboxedCheckout, commands: Commands) -> list[CheckReport]:
    named = {"lint": commands.lint, "typecheck": commands.typecheck, "build": commands.build}
    return [check_report(checkout, name, checkout.run(argv)) for name, argv in named.items() if argv]


def use_configured_programs(checkout: SandboxedCheckout, commands: Commands) -> None:
    for argv in (
        commands.setup,
        commands.test,
        commands.targeted_test,
        commands.lint,
        commands.typecheck,
        commands.build,
    ):
        if argv and "/" not in argv[0]:
            checkout.environment.use(require_tool(argv[0], "A command in .autofix.yml needs it: install it."))


def run_configured_setup(checkout: SandboxedCheckout, commands: Commands) -> None:
    if commands.setup:
        with reads.building(checkout):
            done = checkout.run(commands.setup, credentials=not checkout.build_is_changed)
        checkout.require(done, "Check the `setup` command in .autofix.yml.")


def test_options(commands: Commands, program: str) -> list[str]:
    """What a configured test command adds to `go test` or `cargo test`."""
    if commands.test and commands.test[:2] != (program, "test"):
        raise InputError(
            "invalid_config",
            f"The test command in .autofix.yml must begin with `{program} test`. "
            "For any other runner, set `project.framework: junit` and name its `report` files.",
        )
    return list(commands.test or ())[2:]
