"""Read the results of a command that prints TAP, the Test Anything Protocol."""

from dataclasses import dataclass, field

from autofix.contracts.runs import Outcome
from autofix.host.text import plain


@dataclass
class TapResult:
    name: str
    outcome: Outcome
    diagnostics: list[str] = field(default_factory=list)
    """The lines between this result and the next."""


def read_tap(output: str) -> list[TapResult]:
    """Return the results, or none unless there are as many as the output's plans promise."""
    from tap.parser import Parser

    parser, planned = Parser(), 0
    results: list[TapResult] = []
    for text in plain(output).splitlines():
        if text.startswith("TAP version"):  # the parser raises for an old one
            continue
        line = parser.parse_line(text)
        if line.category == "plan":
            planned += line.expected_tests
        elif line.category == "test":
            outcome = Outcome.SKIPPED if line.skip or line.todo else Outcome.PASSED if line.ok else Outcome.FAILED
            results.append(TapResult(line.description.removeprefix("- ") or "unnamed", outcome))
        elif results:
            results[-1].diagnostics.append(text)
    return results if len(results) == planned else []
