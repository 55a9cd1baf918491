"""Read what Rust's test harness prints. Its JSON form is not on the stable toolchain."""

import re
from dataclasses import dataclass
from pathlib import Path

from autofix.checkout import SandboxedCheckout
from autofix.contracts.runs import Failure, FailureKind, Outcome
from autofix.ecosystems.kit.results import IsTest, location_in, make_failure

_OUTCOMES = {"ok": Outcome.PASSED, "FAILED": Outcome.FAILED, "ignored": Outcome.SKIPPED}
_LINE = re.compile(
    r"^test (.+?)(?: - (?:should panic|compile(?: fail)?))? \.\.\. (ok|FAILED|ignored)(?:, .*)?$", re.MULTILINE
)
_SUMMARY = re.compile(r"^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored;", re.MULTILINE)
_SECTION = re.compile(r"^---- (.+) stdout ----\n((?s:.*?))(?=^---- .+ stdout ----$|^failures:$)", re.MULTILINE)
_PANIC = re.compile(
    r"^thread (?>.*? panicked at )(.+?):(\d+):\d+:\n((?s:.*?))(?=^stack backtrace:|^note: |\Z)", re.MULTILINE
)
_FRAME = re.compile(r"^ +at (.+?):(\d+):\d+$", re.MULTILINE)
_RUNTIME_ERROR = re.compile(r"index out of bounds|attempt to |range (start|end) index|not (yet )?implemented")
_UNDEFINED = re.compile(r"^error\[E0(?:412|425|432|433|599|609)\]: [^`\n]*`(?:\w+::)*(\w+)`", re.MULTILINE)


@dataclass(frozen=True)
class LibtestOutput:
    outcomes: dict[str, Outcome]
    captured: dict[str, str]
    """This holds the output of each failed test."""
    totals: tuple[int, ...] | None
    """These count the passed, failed and ignored tests. It is None if the process printed no summary."""

    @classmethod
    def read(cls, stdout: bytes) -> "LibtestOutput":
        text = stdout.decode(errors="replace")
        # A failed test's own output may look like a result, so the real one is the one that counts.
        captured = dict(_SECTION.findall(text))
        outcomes = {name: _OUTCOMES[word] for name, word in _LINE.findall(_SECTION.sub("", text))}
        summaries = _SUMMARY.findall(text)
        totals = tuple(map(int, summaries[-1])) if summaries else None
        return cls(outcomes | dict.fromkeys(captured, Outcome.FAILED), captured, totals)


def listed_tests(stdout: bytes) -> list[str] | None:
    """Return the tests that `--list` names, or None for a program with a harness of its own."""
    text = stdout.decode(errors="replace")
    return re.findall(r"(?m)^(.+): test$", text) if re.search(r"(?m)^\d+ tests?, \d+ benchmarks?$", text) else None


def read_failure(checkout: SandboxedCheckout, output: str, workspace: Path, package: Path, is_test: IsTest) -> Failure:
    """Build a failure from a test's output. A panic's path starts at `workspace`, and a backtrace's at `package`."""
    if "Couldn't compile the test" in output:
        undefined = _UNDEFINED.search(output)
        found = make_failure(checkout, FailureKind.MISSING_NAME if undefined else FailureKind.LOAD, output, output)
        return found.model_copy(update={"missing_name": undefined[1] if undefined else None})
    panic = _PANIC.search(output)
    if not panic:  # it returned an error, or a panic that it expected did not come
        return make_failure(checkout, FailureKind.ASSERTION, "".join(output.strip().splitlines()[-1:]), output)
    origin = location_in(checkout, workspace / panic[1], panic[2])
    frames = (location_in(checkout, package / path, line) for path, line in _FRAME.findall(output, panic.end()))
    stack = [place for place in (origin, *frames) if place]
    kind, at = FailureKind.EXCEPTION, next(filter(is_test, stack), None)
    # `unwrap`, `expect` and `panic!` in a test are how Rust tests assert.
    if (not stack or is_test(stack[0])) and not _RUNTIME_ERROR.match(panic[3]):
        kind = FailureKind.ASSERTION
    return make_failure(checkout, kind, panic[3], output, at)
