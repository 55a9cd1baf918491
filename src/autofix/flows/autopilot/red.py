"""Red writes acceptance tests from the goal and the design alone. Once frozen, only a person can let them change."""

from autofix.contracts.gates import GateResult, GateStatus
from autofix.contracts.runs import Outcome as TestOutcome
from autofix.flows import asking, gating, prompts, publishing, repairs
from autofix.flows.autopilot import ACCEPTANCE, DESIGN_GATE, FREEZE, RED, REFREEZE_GATE, papers, rounds
from autofix.flows.autopilot.design import draft_of
from autofix.flows.autopilot.papers import Frozen
from autofix.flows.bench import Work
from autofix.flows.spec import Attempt
from autofix.flows.standing import Standing, fingerprint
from autofix.host.text import some, visible
from autofix.jobs import events as ev
from autofix.jobs.stages import Done, NeedsApproval, Outcome, Redo
from autofix.proof.case import Case
from autofix.proof.compare import by_function
from autofix.proof.reproduction import reproduce

KIND = "acceptance"


def write_tests(work: Work) -> Outcome:
    if answer := work.step.answer:
        return asking.way_out(work, answer) or Done(repairs.attempt(work, KIND, answer))
    if work.key.round > 1 and not work.step.feedback:
        return Done()
    # What the user said before the approval is in the design by now, and may speak of the plan.
    later = rounds.since(work.bench.job.events(), lambda e: isinstance(e, ev.Approved) and e.gate == DESIGN_GATE)
    amendments = [*approval_remarks(work.now), *rounds.feedback_in(later)]
    return asking.ask(work, KIND, is_blind=True, design=draft_of(work).design, amendments=amendments)


def freeze(work: Work) -> Outcome:
    attempt, author = papers.latest(work.state, ACCEPTANCE, Attempt, RED), work.key_of(ACCEPTANCE, RED)
    assert attempt
    lab, old = work.lab, papers.latest(work.state, FREEZE, Frozen)
    tests = lab.base.id if attempt.untestable else Case(lab, attempt.tree).tests_only
    case = Case(lab, tests, untestable=attempt.untestable, must_have_test=True, unrepaired=True, is_feature=True)
    gates = [_stricter(case, gate) for gate in gating.judged(work, case, ["policy", "secrets", "red"])]
    outcome = gating.outcome_of(work, gates, author, KIND)
    if not isinstance(outcome, Done):
        return outcome
    if case.changes and len(work.bench.attempts(RED)) == 1 and not old:
        # Once, and for free: some findings go away with the feature, and the rest can still be mended now.
        [lint] = gating.judged(work, case, ["checks"])
        if lint.status is GateStatus.FAILED:
            return Redo(author, gating.feedback_on([lint]), [*gates, lint])
    if old and old.tests != tests and (waiting := _consent(work, old.tests, tests)):
        return waiting
    paths = tuple(change.path for change in case.changes)
    dropped = tuple(path for path in (*old.paths, *old.dropped) if path not in paths) if old else ()
    return Done(Frozen(tests=tests, paths=paths, dropped=dropped, untestable=attempt.untestable), gates)


def frozen_of(work: Work) -> Frozen:
    frozen = work.output(FREEZE, Frozen)
    assert frozen
    return frozen


def approval_remarks(now: Standing) -> list[str]:
    return [each.feedback for each in now.state.approved.values() if each.gate == DESIGN_GATE and each.feedback]


def why_not_apart(now: Standing) -> str | None:
    if not now.spec.agent:
        return "An agent drove the job from outside, so nothing kept the tests' author from the plan or the code."
    if now.spec.agent.needs_the_terminal:
        return "Red and blue took turns at one terminal, so the same person saw the tests, the plan and the code."
    if not now.spec.isolation.files:
        return "No sandbox guarded the files, so nothing kept the tests' author from the plan or the code."
    return None


def _stricter(case: Case, gate: GateResult) -> GateResult:
    """One red test shows a bug. Of acceptance tests, each must fail on the base, in files that blue never needs."""
    if gate.name != "red" or gate.status is not GateStatus.PASSED:
        return gate
    if edited := [change.path for change in case.changes if change.before]:
        code, message = "old_file_changed", f"Put {some(edited)} back as it was, and write the tests in new files."
    elif passing := _passing_on_the_base(case):
        code = "passes_on_base"
        message = f"{some(passing, 10)} passes without the feature. Make it assert the new behaviour, or remove it."
    else:
        return gate
    return GateResult(name=gate.name, status=GateStatus.FAILED, reason_code=code, message=message, tree=gate.tree)


def _passing_on_the_base(case: Case) -> list[str]:
    """A function with parameters may have rows that hold already."""
    paths = {change.path for change in case.changes}
    own = by_function(result for result in reproduce(case).runs[0].results if result.file in paths)
    return [rows[0].id for rows in own.values() if all(row.outcome is TestOutcome.PASSED for row in rows)]


def _consent(work: Work, old: str, new: str) -> Outcome | None:
    mark, author = fingerprint(work.spec.origin.base, old, new), work.key_of(ACCEPTANCE, RED)
    if mark in work.state.approved:
        return None
    events = work.bench.job.events()
    if rounds.feedback_in(rounds.since(events, lambda e: isinstance(e, ev.TaskIssued) and e.kind == KIND)):
        undo = work.lab.store.patch(new, old).decode(errors="replace")
        return Redo(author, prompts.render("refused", patch=undo))
    said = papers.latest(work.state, ACCEPTANCE, Attempt, RED)
    assert said
    patch = work.lab.store.patch(old, new).decode(errors="replace").replace("\r\n", "\n").strip()
    question = "The frozen acceptance tests were called wrong, and their author has changed them."
    words = f"\nIt says: {said.summary}" if said.summary else ""
    return NeedsApproval(REFREEZE_GATE, visible(f"{patch}{publishing.RULE}{question}{words}"), mark)
