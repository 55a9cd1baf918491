"""Build test results and failures from what a runner reports."""

import re
import shlex
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from autofix.checkout import SandboxedCheckout, how_it_ended
from autofix.contracts.runs import Failure, FailureKind, Outcome, TestRef, TestResult
from autofix.host.process import ProcessResult
from autofix.host.text import plain, shorten, telling_lines

_ADDRESS = re.compile(r"\b0x[0-9a-f]{6,}\b")


class Location(NamedTuple):
    file: str
    line: int


IsTest = Callable[[Location], bool]


def is_wanted(ref: TestRef, only: Sequence[TestRef] | None) -> bool:
    return only is None or ref in only or TestRef(file=ref.file) in only


def location_in(checkout: SandboxedCheckout, path: str | Path, line: str | int) -> Location | None:
    """Convert a path and line that a tool printed to a location, if the path is a file of the tree."""
    file = checkout.relative(path)
    return Location(file, int(line)) if file and (checkout.tree / file).is_file() else None


def make_failure(
    checkout: SandboxedCheckout, kind: FailureKind, message: str, detail: str = "", at: Location | None = None
) -> Failure:
    summary = "\n".join(line.strip() for line in checkout.portable(plain(message)).strip().splitlines()[:4])
    return Failure(
        kind=kind,
        message=_ADDRESS.sub("0x…", summary)[:500] or "The test failed without a message.",
        detail=shorten(checkout.portable(plain(detail)), 6000),
        file=at.file if at else None,
        line=at.line if at else None,
    )


def make_result(name: str, ref: TestRef, ending: Outcome | Failure, skip_reason: str | None = None) -> TestResult:
    outcome, failure = (Outcome.FAILED, ending) if isinstance(ending, Failure) else (ending, None)
    return TestResult(
        id=name, file=ref.file, function=ref.function, outcome=outcome, failure=failure, skip_reason=skip_reason
    )


def unique_names(names: Iterable[str], template: str = "{} #{}") -> list[str]:
    """Number each repeat of a name, because the results and check reports of two runs are matched by name."""
    seen: Counter[str] = Counter()

    def unique(name: str) -> str:
        seen[name] += 1
        return name if seen[name] == 1 else unique(template.format(name, seen[name]))

    return list(map(unique, names))


def with_unique_ids(results: Sequence[TestResult], template: str = "{} #{}") -> tuple[TestResult, ...]:
    ids = unique_names((each.id for each in results), template)
    return tuple(each.model_copy(update={"id": name}) for each, name in zip(results, ids, strict=True))


def why_stopped(checkout: SandboxedCheckout, done: ProcessResult, output: str | None = None) -> str:
    """Explain why a command left the results of a run incomplete."""
    command, lines = shlex.join(done.argv[:2]), telling_lines(output or done.output)
    return checkout.portable(f"`{command}` {how_it_ended(done)}.\n{lines}").strip()
