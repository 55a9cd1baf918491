"""The tiers of QA, cheapest first. A failure goes back to blue while auto-fix has rounds, and then to the user."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from autofix.contracts.errors import Exit
from autofix.contracts.gates import Evidence, GateResult, GateStatus
from autofix.contracts.runs import Finding
from autofix.flows import gating, prompts, repairs
from autofix.flows.autopilot import (
    ACCEPTANCE,
    AUTO_FIX,
    CONFORMANCE,
    FIRST_REVIEWER,
    QUALITY,
    RED,
    SECOND_REVIEWER,
    blue,
    red,
    reviews,
    rounds,
)
from autofix.flows.autopilot.design import draft_of
from autofix.flows.autopilot.papers import Opinion
from autofix.flows.bench import Work
from autofix.flows.reports import shown_patch
from autofix.host.text import counted
from autofix.jobs.stages import Block, Done, Outcome, Redo
from autofix.proof.case import Case
from autofix.proof.judging import not_reached

PROJECT_GATES = ("suite", "checks")
# Their runs are remembered, so trying one early costs the full pass nothing.
_TRIED_FIRST = (*PROJECT_GATES, "scenarios")
_NOT_MENDED = "not_mended"
_NEVER_ACCEPTED = ("policy", "secrets", "integrity")


def admission(work: Work) -> Outcome:
    case = _case(work)
    return _settled(work, gating.judged(work, case, ["policy", "secrets"]))


def tier(*names: str) -> Callable[[Work], Outcome]:
    return lambda work: _settled(work, gating.judged(work, _case(work), names))


def affected(work: Work) -> Outcome:
    """After a repair, what failed runs first."""
    earlier = [gate for key, step in work.state.steps.items() if key.round == work.key.round for gate in step.gates]
    failed = [name for name in _TRIED_FIRST if any((g.name, g.status) == (name, GateStatus.FAILED) for g in earlier)]
    return tier(*failed)(work) if failed and _may_auto_fix(work) else Done()


def review(kind: str) -> Callable[[Work], Outcome]:
    def stage(work: Work) -> Outcome:
        tree, remarks = blue.candidate_of(work).tree, red.approval_remarks(work.now)
        patch = shown_patch(work.bench, work.now, tree)
        return reviews.opinion(work, kind, tree, design=draft_of(work).design, patch=patch, amendments=remarks)

    return stage


def opinions(work: Work) -> Outcome:
    """An opinion can send the work back or ask for a person. It never rejects, and it proves nothing."""
    outputs = {
        "conformance": work.output(CONFORMANCE, Opinion, FIRST_REVIEWER),
        "quality": work.output(QUALITY, Opinion, SECOND_REVIEWER),
    }
    given = {topic: opinion for topic, opinion in outputs.items() if opinion}
    blockers = tuple(Finding(code=topic, message=text) for topic in given for text in given[topic].review.blockers)
    notes = tuple(Finding(code=topic, message=text) for topic in given for text in given[topic].review.remarks)
    found = f"{counted(len(blockers), 'blocker')}. {blockers[0]}" if blockers else "no blocker"
    gate = GateResult(
        name="opinions",
        status=GateStatus.REVIEW if blockers else GateStatus.PASSED,
        reason_code="reviewer_objects" if blockers else None,
        message=f"Not evidence: two reviewing agents name {found}",
        tree=blue.candidate_of(work).tree,
        evidence=Evidence(findings=blockers, notes=notes),
    )
    work.bench.progress.judged(gate)
    fresh = [text for opinion in given.values() if not opinion.is_final for text in opinion.review.blockers]
    if fresh and _may_auto_fix(work):
        return Redo(work.key_of(AUTO_FIX), prompts.render("objections", blockers=fresh), [gate])
    return Done(gates=[gate])


def integration(work: Work) -> Outcome:
    """From here on blue's own tests count too, so the proof says what `replay` finds in the delivered tree."""
    case = replace(_case(work), frozen=None, tip=work.bench.source.tip(work.bench.store, work.spec.origin))
    others = [name for name in repairs.FULL_GATES if name not in (*PROJECT_GATES, "challenge")]
    names = [*others, "device", "latest_base"]
    if any((gate.name, gate.reason_code) == ("green", _NOT_MENDED) for gate in work.now.gates):
        return Done(gates=[not_reached(name, case, "green") for name in names])
    again = [] if case.tests_only == red.frozen_of(work).tests else ["red", "green"]
    return _settled(work, gating.judged(work, case, [*again, *names]))


def _case(work: Work) -> Case:
    attempt, frozen, design = blue.candidate_of(work), red.frozen_of(work), draft_of(work).design
    asked = [work.spec.report.text] if work.spec.report else []
    return Case(
        work.lab,
        attempt.tree,
        issue="\n\n".join([*asked, prompts.render("design_text", design=design), *work.state.user_feedback]),
        messages=(attempt.summary,),
        untestable=frozen.untestable,
        must_have_test=True,
        frozen=frozen.tests,
        is_feature=True,
        scenarios=design.scenarios,
    )


def _may_auto_fix(work: Work) -> bool:
    return rounds.may_auto_fix(work.now) and not blue.has_given_up(work)


def _settled(work: Work, gates: Sequence[GateResult]) -> Outcome:
    outcome = gating.outcome_of(work, gates, work.key_of(AUTO_FIX))
    if not isinstance(outcome, Redo):
        return outcome
    failed = [gate for gate in gates if gate.status is GateStatus.FAILED]
    if work.state.unheard_feedback or _may_auto_fix(work):
        author = work.key_of(ACCEPTANCE, RED) if _lie_in_frozen_tests(work, failed) else outcome.target
        return Redo(author, outcome.feedback, gates)
    if barred := next((gate for gate in failed if gate.name in _NEVER_ACCEPTED), None):
        remedy = f"Say how to mend it: `autofix revise --job {work.bench.job.id} --feedback '...'`"
        message = f"Auto-fix is over, and a change that fails {barred.name} cannot be accepted. {remedy}"
        return Block("rounds_spent", message, Exit.REJECTED, gates)
    return gating.halted(gates) or Done(gates=[_left_to_the_user(gate) if gate in failed else gate for gate in gates])


def _lie_in_frozen_tests(work: Work, failed: Sequence[GateResult]) -> bool:
    """Blue cannot mend lint findings in them. A type error there may as well be blue's, so it has the first try."""
    places = {finding.file for gate in failed for finding in gate.evidence.findings}
    in_tests = [gate.name for gate in failed] == ["checks"] and places <= set(red.frozen_of(work).paths)
    return in_tests and work.state.steps[work.key_of(AUTO_FIX)].answer is not None


def _left_to_the_user(gate: GateResult) -> GateResult:
    message = f"FAILED, and auto-fix did not mend it. {gate.message}"
    return gate.model_copy(update={"status": GateStatus.REVIEW, "reason_code": _NOT_MENDED, "message": message})
