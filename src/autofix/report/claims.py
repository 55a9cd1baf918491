"""Compare what a proof claims with what the gates found when they ran again.

A difference in what any machine must find makes the proof false. One that the machine may explain asks for review.
"""

from collections import Counter
from collections.abc import Iterator

from autofix.contracts.gates import Evidence, GateResult, GateStatus, Verdict
from autofix.contracts.model import Model
from autofix.contracts.runs import Finding, Outcome
from autofix.host.redact import MASK
from autofix.host.text import counted, some
from autofix.proof.case import MOST_EVIDENCE
from autofix.proof.gate_table import GATES
from autofix.report.statement import GateRecord, Proof, Statement, TestRecord, digests

GATE = "replay"
FALSE, DIFFERS = "proof_contradicted", "proof_differs"
_UNREPEATABLE = [name for name, gate in GATES.items() if not gate.repeatable]
_IN_EVERY_PROOF = [name for name, gate in GATES.items() if gate.required]
_NO_ANSWER = ("not_reached", "no_device")
_TAKEN_AS_FEATURE = "The change was taken as a feature, so a test that fails only for a missing name counted as red."
_FEATURE_ON_ITS_WORD = Finding(
    code="feature_unconfirmed",
    message="Please review: only the proof says that the change is a new feature, whose tests may fail for a missing "
    "name alone. If it is one, replay it with --feature",
)


class Claim(Model):
    """A proof that is being replayed, and what was learned of it before any gate ran."""

    proof: Proof
    signer: str | None = None
    refusal: GateResult | None = None
    feature_confirmed: bool = False
    """The user, and not only the proof, says that the change is a feature."""


def self_contradiction(claimed: Statement) -> str | None:
    """Return why the proof must have been edited, if that shows without running anything."""
    proof = claimed.proof
    names = Counter(gate.name for gate in proof.gates)
    if proof.seal.sha256 != claimed.sealed().predicate.seal.sha256:
        return "its content does not match its digest"
    if claimed.subject[0].digest != digests(proof):
        return "its subject is not the tree that it speaks of"
    if odd := [name for name, count in names.items() if count > 1 or name not in GATES]:
        return f"it lists a gate that autofix does not have, or one twice: {some(odd)}"
    if proof.verdict is Verdict.INCONCLUSIVE:  # also the verdict of a job that has not finished
        return None
    if proof.verdict is not (due := Verdict.of(proof.gates)):
        return f"its verdict is {proof.verdict}, and its gates make it {due}"
    if proof.verdict is not Verdict.REJECTED and (absent := [name for name in _IN_EVERY_PROOF if name not in names]):
        return f"it lacks the gate {some(absent)}"
    return None


def is_feature(proof: Proof) -> bool:
    """Say whether the proof claims to be one of autopilot, the only flow that has scenarios."""
    return any(gate.name == "scenarios" for gate in proof.gates)


def compared(claim: Claim, found: Proof) -> GateResult:
    claimed, signer = claim.proof, claim.signer
    gates = {gate.name: gate for gate in found.gates}
    # A job that stopped early claims nothing of the gates that it did not reach.
    stopped = claimed.verdict in (Verdict.REJECTED, Verdict.INCONCLUSIVE)
    stated = [gate for gate in claimed.gates if not (stopped and gate.reason_code == "not_reached")]
    pairs = [(gate, gates[gate.name]) for gate in stated if _is_comparable(gate, gates.get(gate.name))]
    repeated = {gate.name for gate, _ in pairs}
    unrepeated = [gate for gate in claimed.gates if gate.name not in repeated and gate.status is not GateStatus.SKIPPED]
    findings = [finding for said, seen in pairs for finding in _gate_differences(said, seen, found)]
    findings += [*_left_out(claimed, found), *_other_differences(claimed, found, unrepeated)]
    findings += [_FEATURE_ON_ITS_WORD] if is_feature(claimed) and not claim.feature_confirmed else []
    findings.sort(key=lambda finding: finding.code != FALSE)
    if findings:
        status = GateStatus.FAILED if findings[0].code == FALSE else GateStatus.REVIEW
        more = f" ({counted(len(findings) - 1, 'more difference')})" if findings[1:] else ""
        message = f"{findings[0].message}{more}."
    else:
        ran = sum(seen.status is not GateStatus.SKIPPED for _, seen in pairs)
        status, message = GateStatus.PASSED, f"{counted(ran, 'gate')} ran again and agreed with the proof."
    if unconfirmed := [gate.name for gate in unrepeated if gate.name != "latest_base"]:
        message += f" Not confirmed: {', '.join(unconfirmed)}."
    notes = tuple(_environment_differences(claimed, found))
    not_checked = (_TAKEN_AS_FEATURE,) if is_feature(claimed) else ()
    return GateResult(
        name=GATE,
        status=status,
        reason_code=findings[0].code if findings else None,
        message=f"{message} {f'Signed by {signer}' if signer else 'It is not signed'}.",
        tree=found.tree,
        evidence=Evidence(findings=tuple(findings[:MOST_EVIDENCE]), notes=notes, not_checked=not_checked),
    )


def _is_comparable(said: GateRecord, seen: GateRecord | None) -> bool:
    if seen is None or said.name in _UNREPEATABLE:
        return False
    return seen.status is not GateStatus.ERROR and (seen.reason_code not in _NO_ANSWER or seen.status is said.status)


def _gate_differences(said: GateRecord, seen: GateRecord, found: Proof) -> Iterator[Finding]:
    if said.status is not seen.status:
        claims_too_much = said.status is GateStatus.PASSED and seen.status in (GateStatus.FAILED, GateStatus.REVIEW)
        message = f"The proof has {said.name} as {said.status}, but in this run it is {seen.status}"
        yield Finding(code=FALSE if claims_too_much else DIFFERS, message=message)
    elif said.tree != seen.tree:
        message = f"The proof has {said.name} on the tree {said.tree[:10]}, and this change gives {seen.tree[:10]}"
        yield Finding(code=FALSE, message=message)
    elif said.name in ("red", "green") and said.status is not GateStatus.FAILED:
        if seen.tests and not said.tests:
            yield Finding(code=FALSE, message=f"The proof names no test under {said.name}")
        for test in _unseen(said.tests, seen.tests, found):
            message = f"The proof says that {test.id} {test.outcome} under {said.name}, and here no such test did"
            yield Finding(code=FALSE, message=message)


def _unseen(said: tuple[TestRecord, ...], seen: tuple[TestRecord, ...], found: Proof) -> list[TestRecord]:
    """Return the claimed tests that did not run here. A test whose id changes between runs is matched by function."""
    red, green = ({t.id for gate in found.gates if gate.name == name for t in gate.tests} for name in ("red", "green"))
    unstable = {(test.file, test.function, test.outcome) for test in seen if test.id not in red & green}
    unseen = [test for test in said if test not in seen and (test.file, test.function, test.outcome) not in unstable]
    return [test for test in unseen if not any(_same_but_for_a_secret(test, other) for other in seen)]


def _same_but_for_a_secret(one: TestRecord, other: TestRecord) -> bool:
    """Say whether two tests are the same up to a masked secret in the id, which differs between machines."""
    heads = [test.id.partition(MASK)[0] for test in (one, other) if MASK in test.id]
    is_alike = (one.file, one.outcome) == (other.file, other.outcome)
    return is_alike and any(one.id.startswith(head) and other.id.startswith(head) for head in heads)


def _left_out(claimed: Proof, found: Proof) -> Iterator[Finding]:
    """Yield a finding for each gate that the proof lacks, unless an early stop or another version explains it."""
    if claimed.verdict in (Verdict.REJECTED, Verdict.INCONCLUSIVE):
        return
    listed = {*_UNREPEATABLE, *(gate.name for gate in claimed.gates)}
    is_same_version = claimed.tools.get("autofix") == found.tools["autofix"]
    for gate in found.gates:
        ran, objects = gate.status is not GateStatus.SKIPPED, gate.status in (GateStatus.FAILED, GateStatus.REVIEW)
        if gate.name not in listed and (objects or (ran and is_same_version)):
            yield Finding(code=DIFFERS, message=f"The proof leaves out {gate.name}, and here it is {gate.status}")


def _other_differences(claimed: Proof, found: Proof, unrepeated: list[GateRecord]) -> Iterator[Finding]:
    for gate in unrepeated:
        if gate.name != "latest_base" and gate.status in (GateStatus.FAILED, GateStatus.REVIEW):
            message = f"The proof has {gate.name} as {gate.status}, which could not be tried again here"
            yield Finding(code=DIFFERS, message=message)
    if claimed.verdict is Verdict.INCONCLUSIVE:
        yield Finding(code=DIFFERS, message="The proof is inconclusive, so there is little to confirm")
    functions = {(test.file, test.function) for test in found.suite}
    stems = {_id_without_parameters(test) for test in found.suite}
    masked = [test for test in found.suite if MASK in test.id]
    absent = [
        test.id
        for test in claimed.suite
        if test.outcome is Outcome.PASSED
        and (test.file, None) not in functions  # the whole file was skipped here, or did not load
        and ((test.file, test.function) not in functions or _id_without_parameters(test) not in stems)
        and not any(_same_but_for_a_secret(test, other) for other in (found.suite if MASK in test.id else masked))
    ]
    if absent and found.suite and found.suite_scope == "full":
        message = f"The proof says that {some(absent)} passed, but the suite here has no such test"
        yield Finding(code=DIFFERS, message=message)


def _id_without_parameters(test: TestRecord) -> str:
    """Return the id without its parameters, which may differ from run to run."""
    before, function, _ = test.id.rpartition(test.function or test.id)
    return before + function or test.file


def _environment_differences(claimed: Proof, found: Proof) -> Iterator[Finding]:
    for name, version in found.tools.items():
        if claimed.tools.get(name, version) != version:
            yield Finding(code="other_version", message=f"{name} was {claimed.tools[name]}, and is {version} here")
    if claimed.commit not in (None, found.commit):
        message = f"The proof names the commit {claimed.commit}, which was not checked"
        yield Finding(code="other_commit", message=message)
    if claimed.isolation != found.isolation:
        yield Finding(code="other_sandbox", message=f"The proof's sandbox was {claimed.isolation.described}")
    if claimed.issue_sha256 not in (None, found.issue_sha256):
        message = "The proof was made with a bug report that this run did not have. --issue-file gives it"
        yield Finding(code="other_issue", message=message)
    here = {test.id: test.outcome for test in found.suite}
    if other := [test.id for test in claimed.suite if here.get(test.id, test.outcome) is not test.outcome]:
        yield Finding(code="other_outcome", message=f"{some(other)} had another outcome in the proof's suite")
