"""Plan a fix job on a bug whose real fix is known. In place of delivery, the real fix's tests judge it."""

import time

from autofix.contracts.gates import GateStatus
from autofix.contracts.runs import Outcome, TestRef
from autofix.flows import fix
from autofix.flows.repairs import REPAIR
from autofix.host.text import counted, some
from autofix.jobs.spec import Attempt, JobSpec
from autofix.jobs.stages import Done, Stage, StageOutcome
from autofix.jobs.state import State
from autofix.learning import TrialSpec
from autofix.learning.mining import passes
from autofix.proof.case import Case, Judgement, evidence
from autofix.proof.compare import by_function
from autofix.runtime.context import StageContext

GATE = "hidden"


def plan(spec: JobSpec, state: State) -> list[Stage[StageContext]]:
    stages = fix.plan(spec, state)
    last = [stage.name for stage in stages].index("full_verification")
    return [*stages[: last + 1], Stage("hidden_tests", _judge)]


def _judge(stage: StageContext) -> StageOutcome:
    """Run the real fix's tests once, as mining saw them to be steady. The agent never learns the result."""
    assert isinstance(stage.spec, TrialSpec)
    started, lab, known, attempt = time.monotonic(), stage.lab, stage.spec.known_fix, stage.output(REPAIR, Attempt)
    # The agent's code alone: none of its tests, helpers or hooks.
    tree = Case(lab, known.tree).tests_onto(Case(lab, attempt.tree).with_old_tests)
    run = lab.test(tree, {TestRef(file=test.ref.file) for test in known.tests})
    results = by_function(run.results)
    missed = [test.ref for test in known.tests if passes(results[test.ref]) < test.passes]
    failures = (each for each in run.having(Outcome.FAILED) if each.ref in missed or not each.function)
    total, names = counted(len(known.tests), "hidden test"), some(ref.function or ref.file for ref in missed)
    status, reason_code = (GateStatus.FAILED, "hidden_tests_failed") if missed else (GateStatus.PASSED, None)
    message = f"{len(missed)} of {total} did not pass: {names}" if missed else f"{total} passed"
    judgement = Judgement(status, reason_code, message, evidence(tests=failures, runs=[run.execution]))
    return Done(gates=[judgement.as_result(GATE, attempt.tree, time.monotonic() - started)])
