"""Tell a failure that a change caused from one that comes and goes by itself."""

from collections.abc import Collection
from dataclasses import dataclass, field

from autofix.contracts.runs import FailureKind, TestRef, TestResult, TestRun
from autofix.lab.lab import Lab
from autofix.proof.compare import new_failures
from autofix.proof.gates.baseline import base_run

RERUNS = 3


@dataclass
class Sorted:
    real: list[TestResult] = field(default_factory=list)
    flaky: list[TestResult] = field(default_factory=list)
    runs: list[TestRun] = field(default_factory=list)


def sort_failures(lab: Lab, tree: str, failures: list[TestResult]) -> Sorted:
    """Rerun new failures on the tree and on the base."""
    found = Sorted()
    if not failures:
        return found
    baseline = base_run(lab)

    def failing(on: str, refs: Collection[TestRef] | None, repeat: int) -> set[TestRef]:
        found.runs.append(lab.test(on, refs, repeat=repeat))
        return {failure.ref for failure in new_failures(baseline, found.runs[-1])}

    def count(on: str, refs: set[TestRef]) -> dict[TestRef, int]:
        rounds = [failing(on, refs, repeat) for repeat in range(1, times + 1)] if refs else []
        return {ref: sum(ref in failed for failed in rounds) for ref in refs}

    hangs = any(result.failure and result.failure.kind is FailureKind.TIMEOUT for result in failures)
    times = 1 if hangs else RERUNS
    suspects = {failure.ref for failure in failures}
    here = count(tree, suspects)
    on_base = count(lab.base.id, {ref for ref in suspects if here[ref] in (0, times) and _had(baseline, ref)})
    real = {ref for ref in suspects if here[ref] == times and not on_base.get(ref)}
    # Steady on its own and the same on both trees: then it depends on the rest of the suite.
    if entangled := {ref for ref in suspects - real if here[ref] == on_base.get(ref, 0) in (0, times)}:
        entangled &= failing(tree, None, 1)
        real |= entangled and entangled - failing(lab.base.id, None, 1)
    for failure in failures:
        (found.real if failure.ref in real else found.flaky).append(failure)
    return found


def _had(baseline: TestRun, ref: TestRef) -> bool:
    return any(result.file == ref.file and ref.function in (None, result.function) for result in baseline.results)
