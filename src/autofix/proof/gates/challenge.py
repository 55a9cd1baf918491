"""Check that the tests with which a second agent tried to break the fix pass. One that fails asks for review."""

from autofix.contracts.challenge import ChallengeEvidence, ChallengeOutcome, ChallengeTest
from autofix.contracts.gates import GateStatus
from autofix.contracts.roles import Role
from autofix.host.redact import without_secrets
from autofix.host.store import Entry
from autofix.host.text import counted, shorten, some
from autofix.proof.case import MOST_EVIDENCE, Case, Judgement, evidence
from autofix.proof.challenge_tests import ChallengeTests

_NOT_ENFORCED = "Whether the challenger was a fresh agent. autofix did not start it, and so could not enforce that."
_LONGEST_DISPUTE = 2000


def judge(case: Case) -> Judgement:
    if not case.challenges:
        return Judgement(GateStatus.SKIPPED, "not_asked", "No second agent tried to break the fix")
    # The tests of every challenge run on the latest fix, since mending one fault may bring back another.
    each = [ChallengeTests(case, challenge) for challenge in case.challenges]
    results = [challenge.sorted() for challenge in each]
    found = _evidence_of(case, each, [[test for test, _ in pairs] for pairs in results])
    unusable = found.having(ChallengeOutcome.DOES_NOT_RUN)
    not_checked = [f"{some(test.id for test in unusable)} did not run. {unusable[0].now}"] if unusable else []
    not_checked += [] if all(challenge.was_launched for challenge in case.challenges) else [_NOT_ENFORCED]
    shown = evidence(
        tests=(result for pairs in results for test, result in pairs if test.is_finding),
        not_checked=not_checked,
        runs=(run.execution for challenge in each for run in challenge.runs),
    ).model_copy(update={"challenge": found})
    if found.findings:
        return Judgement(GateStatus.REVIEW, "challenge_failed", _objection(found), shown)
    if not any(test.outcome is not ChallengeOutcome.DOES_NOT_RUN for test, _ in results[-1]):
        message = "The second agent handed in no test that ran on this fix"
        return Judgement(GateStatus.SKIPPED, "no_blind_tests", message, shown)
    passes = sum(test.outcome is not ChallengeOutcome.DOES_NOT_RUN for pairs in results for test, _ in pairs)
    message = f"A second agent tried to break the fix, and its {counted(passes, 'test')} passed"
    if mended := found.having(ChallengeOutcome.MENDED):
        message += f"; {len(mended)} had caught a fault, which was mended"
    return Judgement(GateStatus.PASSED, None, message, shown)


def _evidence_of(case: Case, each: list[ChallengeTests], tests: list[list[ChallengeTest]]) -> ChallengeEvidence:
    store = case.lab.store
    failing_files: dict[str, Entry | None] = {}
    mended_fixes, disputes = [], []
    for challenge, own in zip(each, tests, strict=True):
        if findings := [test for test in own if test.is_finding]:
            failing_files |= challenge.needed_by(findings)
            disputes.append(challenge.challenge.dispute)
        if any(test.outcome is ChallengeOutcome.MENDED for test in own):
            mended_fixes.append(challenge.challenge.fix)
    tree = store.overlay(case.tree, failing_files)
    order = list(ChallengeOutcome)
    worst_first = sorted((test for own in tests for test in own), key=lambda test: order.index(test.outcome))
    return ChallengeEvidence(
        tests=tuple(worst_first[:MOST_EVIDENCE]),
        tree=tree,
        findings_patch=_patch(case, case.tree, tree) if failing_files else "",
        mending_patch=_mending_patch(case, mended_fixes[0]) if mended_fixes else "",
        dispute=shorten("\n".join(filter(None, disputes)), _LONGEST_DISPUTE),
    )


def _mending_patch(case: Case, earlier_fix: str) -> str:
    store, project = case.lab.store, case.lab.project
    code = {c.path: c.after for c in store.changes(earlier_fix, case.tree) if project.role(c.path) is Role.SOURCE}
    return _patch(case, earlier_fix, store.overlay(earlier_fix, code))


def _patch(case: Case, old: str, new: str) -> str:
    return without_secrets(case.lab.store.patch(old, new).decode(errors="replace"))


def _objection(found: ChallengeEvidence) -> str:
    first = found.findings[0]
    fault = "is incomplete" if first.outcome is ChallengeOutcome.STILL_BROKEN else "breaks something that worked"
    message = (
        f"Please review: a second agent found that the fix {fault}. "
        f"{counted(len(found.findings), 'test')} failed, such as {first.id}: {first.now}"
    )
    if first.outcome is ChallengeOutcome.NO_LONGER_RUNS:
        message = (
            f"Please review: {first.id} caught a fault in an earlier fix, and does not show it mended. Now: {first.now}"
        )
    return f"{message}\nThe fixer disputes this: {found.dispute}" if found.dispute else message
