"""Render for the terminal what a fix changes, and what a second agent tried."""

from collections.abc import Iterator

from autofix.contracts.challenge import ChallengeEvidence, ChallengeOutcome, ObservedTest
from autofix.contracts.gates import GateStatus
from autofix.host.text import counted, some
from autofix.report.behaviour import Behaviour
from autofix.report.terminal import BOLD, CYAN, MARKS, coloured_patch, fact_table, painted

_MOST_CAUGHT, _MOST_HOLDING, _MOST_MENDING_LINES = 5, 6, 12
_INDENT = " " * 6


def behaviour_text(behaviour: Behaviour) -> str:
    lines = ["", painted("What the fix changes", BOLD)] if behaviour.fixed else []
    lines += [line for test in behaviour.fixed for line in _test(test, GateStatus.PASSED, test.id)]
    if behaviour.challenge:
        lines += ["", painted("What a second agent tried, to break it", BOLD), *_challenge(behaviour.challenge)]
    return "\n".join(lines)


def _challenge(found: ChallengeEvidence) -> Iterator[str]:
    for test in found.examples[:_MOST_CAUGHT]:
        status = GateStatus.REVIEW if test.is_finding else GateStatus.PASSED
        yield from _test(test, status, f"{test.outcome.words.capitalize()}: {test.id}")
    if edits := [line for line in found.mending_patch.split("\n") if _is_edit(line)]:
        yield f"{_INDENT}Mended by"
        yield from _indented(coloured_patch("\n".join(edits[:_MOST_MENDING_LINES])))
        yield from [f"{_INDENT}... and more, which the report shows"] if edits[_MOST_MENDING_LINES:] else []
    if holding := found.having(ChallengeOutcome.HOLDS):
        names = some((test.id.rpartition("::")[2] for test in holding), _MOST_HOLDING)
        yield _marked(GateStatus.PASSED, f"{counted(len(holding), 'test')} found nothing: {names}")


def _is_edit(line: str) -> bool:
    return line.startswith(("+", "-")) and not line.startswith(("+++ ", "--- "))


def _test(test: ObservedTest, status: GateStatus, title: str) -> Iterator[str]:
    yield _marked(status, title)
    if test.statement:
        yield _INDENT + painted(test.statement, CYAN)
    yield from _indented(fact_table({name: result[:200] for name, result in test.results.items()}))


def _marked(status: GateStatus, text: str) -> str:
    mark, colour = MARKS[status]
    return f"  {painted(mark, colour)} {painted(text)}"


def _indented(text: str) -> list[str]:
    return [_INDENT + line for line in text.split("\n")]
