"""Read from a Go test's output why it failed."""

import re
from pathlib import Path

from autofix.checkout import SandboxedCheckout
from autofix.contracts.runs import Failure, FailureKind
from autofix.ecosystems.kit.results import IsTest, location_in, make_failure
from autofix.host.parsing import read_source

UNDEFINED = re.compile(r"^undefined: (?:\w+\.)?(\w+)|has no field or method (\w+)|^unknown field '?(\w+)")
TIMED_OUT = "panic: test timed out"
_LOGGED = re.compile(r"^( +)(\S+\.go):(\d+): ?(.*(?:\n\1\s.*)*)", re.MULTILINE)
_FRAME = re.compile(r"^\t(/.+\.go):(\d+)", re.MULTILINE)


def from_output(checkout: SandboxedCheckout, folder: Path, output: str) -> Failure:
    """Build the failure that a test reported. `t.Log` and `t.Error` print alike, so the source tells them apart."""
    errors: list[Failure] = []
    for logged in _LOGGED.finditer(output):
        at = location_in(checkout, folder / logged[2], logged[3])
        statement = "".join(read_source(checkout.tree / at.file).split("\n")[at.line - 1 : at.line]) if at else ""
        if not re.search(r"\.Logf?\(", statement):
            errors.append(make_failure(checkout, FailureKind.ASSERTION, logged[4], "" if errors else output, at))
    if not errors:
        return make_failure(checkout, FailureKind.ASSERTION, output, output)
    return errors[0].model_copy(update={"further": tuple(later.message for later in errors[1:])})


def from_panic(checkout: SandboxedCheckout, panic: str, is_test: IsTest) -> Failure:
    """Build the failure of a test during which the process ended, from the panic if there was one."""
    if not panic:
        return make_failure(checkout, FailureKind.CRASH, "The test process ended during this test.")
    message = re.sub(r" \[recovered.*", "", panic.partition("\n")[0])
    if message.startswith(TIMED_OUT):
        return make_failure(checkout, FailureKind.TIMEOUT, "The test ran out of time.", panic)
    goroutine = "".join(re.split(r"(?m)^goroutine \d+ .*$", panic)[1:2])
    stack = [place for path, line in _FRAME.findall(goroutine) if (place := location_in(checkout, path, line))]
    at = next((place for place in stack if "vendor" not in place.file.split("/") and is_test(place)), None)
    kind = FailureKind.CRASH if "call to os.Exit(0)" in message or not stack else FailureKind.EXCEPTION
    return make_failure(checkout, kind, message, panic, at)
