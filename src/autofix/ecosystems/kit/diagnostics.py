"""Read the errors that compilers and linters print as text."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from autofix.checkout import SandboxedCheckout
from autofix.contracts.runs import CheckReport, FailureKind, Finding, TestRef, TestResult
from autofix.ecosystems.kit.check_reports import report_of
from autofix.ecosystems.kit.results import IsTest, Location, location_in, make_failure, make_result
from autofix.host.process import ProcessResult
from autofix.host.text import plain

_LOCATED = re.compile(
    r"^(?:\[\w+\] |\w+: )?(?:file://)?(?P<path>[^\s:][^:\n]*\.\w+):\[?(?P<line>\d+)(?:[:,]\d+)?\]?:? (?P<message>.+"
    r"(?:\n(?:.*\n.*\^\n)?(?:\[\w+\])? +symbol: .+)?)",  # javac names the symbol further down
    re.MULTILINE,
)


@dataclass(frozen=True)
class Diagnostic:
    location: Location
    message: str
    missing_name: str | None = None


def read_diagnostics(
    checkout: SandboxedCheckout, output: str, missing: re.Pattern[str] | None = None
) -> list[Diagnostic]:
    """Parse the `file:line: message` lines of a compiler or linter. A group of `missing` captures an undefined name."""
    found: dict[tuple[Location, str], Diagnostic] = {}
    for line in _LOCATED.finditer(plain(output)):
        if location := location_in(checkout, line["path"], line["line"]):
            undefined = missing.search(line["message"]) if missing else None
            name = next(filter(None, undefined.groups())) if undefined else None
            first, *rest = line["message"].splitlines()
            message = f"{first}: {name}" if rest and name else first
            found.setdefault((location, message), Diagnostic(location, checkout.portable(message), name))
    return list(found.values())


def compile_failures(
    checkout: SandboxedCheckout, files: Iterable[str], errors: Sequence[Diagnostic], is_test: IsTest
) -> list[TestResult]:
    """Return a failed result for each test file that these compile errors kept from running."""
    detail = "\n".join(f"{error.location.file}:{error.location.line}: {error.message}" for error in errors)
    only_tests_broke = all(is_test(error.location) for error in errors)
    results = []
    for file in dict.fromkeys([*files, *(error.location.file for error in errors if is_test(error.location))]):
        own = [error for error in errors if error.location.file == file and is_test(error.location)]
        undefined = next((error for error in own if error.missing_name), None) if only_tests_broke else None
        cause = undefined or (own or errors)[0]
        kind = FailureKind.MISSING_NAME if undefined else FailureKind.LOAD
        message = cause.message if own else f"{cause.location.file} does not compile: {cause.message}"
        found = make_failure(checkout, kind, message, detail, cause.location if own else None)
        found = found.model_copy(update={"missing_name": undefined.missing_name if undefined else None})
        results.append(make_result(file, TestRef(file=file), found))
    return results


def check_report(
    checkout: SandboxedCheckout, name: str, done: ProcessResult, found: Sequence[Diagnostic] | None = None
) -> CheckReport:
    if found is None:
        found = [] if done.ok else read_diagnostics(checkout, done.output)
    findings = [
        Finding(code=name, message=each.message, file=each.location.file, line=each.location.line) for each in found
    ]
    return report_of(checkout, name, done.argv[0], done, findings)
