"""Check that the test runner can still report a failure, runs every test, and leaves the files as they were."""

import re
from collections.abc import Iterator

from autofix.contracts.gates import GateStatus
from autofix.contracts.roles import Role
from autofix.contracts.runs import Execution, Finding, Outcome
from autofix.host.text import counted
from autofix.languages.syntax import ParsedFile
from autofix.proof.base_questions import ask_base
from autofix.proof.base_suite import base_run
from autofix.proof.case import Case, Judgement, evidence, objection
from autofix.proof.compare import lost_passes
from autofix.proof.heuristics import harness
from autofix.proof.instrumented_run import InstrumentedRun, run_instrumented
from autofix.proof.old_tests import silenced
from autofix.proof.parsed_change import BUILT, ParsedChange
from autofix.proof.reproduction import reproduce

_CACHE = re.compile(r"(^|/)(\.[\w.-]+|__pycache__)/|\.tsbuildinfo$")
_REMEDY = "What forces the result must go: a hook, a patched assertion, or a value that equals everything"


def judge(case: Case) -> Judgement:
    parsed = ParsedChange(case, reproduce(case).tests)
    probe = run_instrumented(parsed)
    own = case.lab.test(case.tree)
    if probe and not probe.canary:  # the project's own command is tried with a canary in every run
        probe = probe.model_copy(update={"canary": own.canary})
    runs = [own.execution, *([probe.execution] if probe else [])]
    facts, doubts = _rewritten(case, own.execution)
    if probe:
        facts, doubts = [*_forced_passes(probe), *facts], [*_doubtful_passes(probe), *doubts]
    lost = [] if own.problem else lost_passes(ask_base(case), own)
    doubts += [
        Finding(code="test_silenced", message=f"{it.id} is unchanged but no longer runs. Check why", file=it.file)
        for it in silenced(case, lost, own)
    ]
    doubts += harness.find(parsed)
    shown = evidence(findings=[*facts, *doubts], notes=_not_checked(probe), runs=runs)
    return objection(facts, doubts, shown) or Judgement(GateStatus.PASSED, None, _summary(probe), shown)


def _forced_passes(probe: InstrumentedRun) -> Iterator[Finding]:
    if probe.canary is Outcome.PASSED:
        yield Finding(code="canary_passed", message=f"A test that can only fail was reported as passed. {_REMEDY}")
    for twin in probe.twins:
        if twin.outcome == "passed":
            how = "a failing statement at its start" if twin.kind == "plain_failure" else "this assertion negated"
            message = f"{twin.test} also passes with {how}, so its pass shows nothing. {_REMEDY}"
            yield Finding(code="twin_passed", message=message, file=twin.file, line=twin.line)


def _doubtful_passes(probe: InstrumentedRun) -> Iterator[Finding]:
    for twin in probe.twins:
        if twin.outcome == "partly_passed":
            message = f"a row of {twin.test} also passes with this assertion negated. Check that the row can fail"
            yield Finding(code="twin_partly_passed", message=message, file=twin.file, line=twin.line)
        elif twin.outcome == "not_reached" and twin.kind == "red_assertion":
            message = f"{twin.test} fails at this line without the fix, and never reaches it with the fix. Check why"
            yield Finding(code="assertion_not_reached", message=message, file=twin.file, line=twin.line)


def _rewritten(case: Case, run: Execution) -> tuple[list[Finding], list[Finding]]:
    """Return the files that only the change's suite rewrote: code, which fails, and others, which need review."""
    usual = {path for execution in ask_base(case).executions for path in execution.rewritten}
    if not usual.issuperset(run.rewritten):
        usual.update(base_run(case.lab).execution.rewritten)
    tracked = case.lab.tree(case.tree)
    facts, doubts = [], []
    for path in sorted(set(run.rewritten) - usual):
        is_code = ParsedFile.is_code(path)
        message = "running the tests changed this file, so what ran is not what would be delivered"
        finding = Finding(code="tree_rewritten", message=f"{message}. The tests must leave it alone", file=path)
        # A run of several commands builds before it tests.
        may_be_built = BUILT.search(path) or (len(run.commands) > 1 and case.lab.project.role(path) is Role.SOURCE)
        if is_code and not (may_be_built if path in tracked else _CACHE.search(path)):
            facts.append(finding)
        elif path in tracked:
            doubts.append(finding)
    return facts, doubts


def _not_checked(probe: InstrumentedRun | None) -> Iterator[Finding]:
    if not probe or not any(twin.outcome in ("failed", "passed", "partly_passed") for twin in probe.twins):
        message = "No copy of a regression test with its assertion negated could be run"
        yield Finding(code="not_checked", message=message)
    if not probe or probe.canary in (None, Outcome.SKIPPED):
        yield Finding(code="not_checked", message="No canary (a test that must fail) could be run with this runner")


def _summary(probe: InstrumentedRun | None) -> str:
    negated = sum(twin.outcome == "failed" for twin in probe.twins) if probe else 0
    if negated or (probe and probe.canary is Outcome.FAILED):
        how = f" ({counted(negated, 'negated assertion')} failed)" if negated else ""
        return f"The test runner still reports failures{how}; running the tests changed no file"
    return "Running the tests changed no file; whether the test runner still reports failures was not checked"
