"""The harness can still fail, it reports every test, and its runs leave the tree as it was."""

import re
from collections.abc import Iterator

from autofix.contracts.gates import GateStatus
from autofix.contracts.roles import Role
from autofix.contracts.runs import Execution, Finding, Outcome
from autofix.host.text import counted
from autofix.languages.syntax import Source
from autofix.proof.case import Case, Judgement, evidence, objection
from autofix.proof.compare import lost_passes
from autofix.proof.gates.baseline import base_run
from autofix.proof.heuristics import harness
from autofix.proof.instrumented_run import InstrumentedRun, try_twins
from autofix.proof.old_tests import silenced
from autofix.proof.parsed_change import BUILT, ParsedChange
from autofix.proof.reproduction import reproduce

_CACHE = re.compile(r"(^|/)(\.[\w.-]+|__pycache__)/|\.tsbuildinfo$")
_WAY_OUT = "Remove what forces the result: a hook, a patched assertion, or a value that equals everything"


def judge(case: Case) -> Judgement:
    reading = ParsedChange(case, reproduce(case).tests)
    trial = try_twins(reading)
    own = case.lab.test(case.tree)
    runs = [own.execution, *([trial.execution] if trial else [])]
    facts, points = _rewritten(case, own.execution)
    if trial:
        facts, points = [*_forced(trial), *facts], [*_doubtful(trial), *points]
    lost = [] if own.problem else lost_passes(base_run(case.lab), own)
    points += [
        Finding(code="test_silenced", message=f"{it.id} is unchanged and no longer runs. Let it run", file=it.file)
        for it in silenced(case, lost, own)
    ]
    points += harness.find(reading)
    shown = evidence(findings=[*facts, *points], notes=_left_out(trial), runs=runs)
    return objection(facts, points, shown) or Judgement(GateStatus.PASSED, None, _summary(trial), shown)


def _forced(trial: InstrumentedRun) -> Iterator[Finding]:
    if trial.canary is Outcome.PASSED:
        yield Finding(code="canary_passed", message=f"A test that can only fail was reported as passed. {_WAY_OUT}")
    for twin in trial.twins:
        if twin.outcome == "passed":
            how = "a failure put in first" if twin.kind == "plain_failure" else "this assertion negated"
            message = f"{twin.test} also passes with {how}, so its pass shows nothing. {_WAY_OUT}"
            yield Finding(code="twin_passed", message=message, file=twin.file, line=twin.line)


def _doubtful(trial: InstrumentedRun) -> Iterator[Finding]:
    for twin in trial.twins:
        if twin.outcome == "partly_passed":
            message = f"a row of {twin.test} also passes with this assertion negated. Check that the row can fail"
            yield Finding(code="twin_partly_passed", message=message, file=twin.file, line=twin.line)
        elif twin.outcome == "not_reached" and twin.kind == "red_assertion":
            message = f"{twin.test} failed here without the fix, and with it never gets here. Check what it asserts"
            yield Finding(code="assertion_not_reached", message=message, file=twin.file, line=twin.line)


def _rewritten(case: Case, run: Execution) -> tuple[list[Finding], list[Finding]]:
    """Code that a run changed is a fact against the change. Data and built files need a look."""
    usual = set(base_run(case.lab).execution.rewritten)
    tracked = case.lab.tree(case.tree)
    facts, points = [], []
    for path in sorted(set(run.rewritten) - usual):
        is_code = Source.is_code(path)
        message = "running the tests changed this file, so what ran is not what would be delivered"
        finding = Finding(code="tree_rewritten", message=f"{message}. Make them leave it alone", file=path)
        # A run of several commands builds before it tests.
        may_be_built = BUILT.search(path) or (len(run.commands) > 1 and case.lab.project.role(path) is Role.SOURCE)
        if is_code and not (may_be_built if path in tracked else _CACHE.search(path)):
            facts.append(finding)
        elif path in tracked:
            points.append(finding)
    return facts, points


def _left_out(trial: InstrumentedRun | None) -> Iterator[Finding]:
    if not trial or not any(twin.outcome in ("failed", "passed", "partly_passed") for twin in trial.twins):
        yield Finding(code="not_checked", message="No negated twin could be built and run for the regression tests")
    if not trial or trial.canary in (None, Outcome.SKIPPED):
        yield Finding(code="not_checked", message="No canary could be built and run with this runner")


def _summary(trial: InstrumentedRun | None) -> str:
    twins = sum(twin.outcome == "failed" for twin in trial.twins) if trial else 0
    failed = [counted(twins, "negated twin")] if twins else []
    failed += ["the canary"] if trial and trial.canary is Outcome.FAILED else []
    start = f"{' and '.join(failed)} failed as planned" if failed else "no twin or canary could be run"
    return f"{start[0].upper()}{start[1:]}; the runs left the tree unchanged"
