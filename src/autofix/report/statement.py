"""Write and read `proof.json`, which is an in-toto Statement.

It is a stored format, so it has models of its own. It holds no fractions, which JSON tools would spell in different
ways. A change to it raises FORMAT_VERSION.
"""

import hashlib
import json
import re
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationError

from autofix.contracts.devices import DeviceRun
from autofix.contracts.errors import InputError
from autofix.contracts.gates import GateResult, GateStatus, Isolation, Verdict
from autofix.contracts.model import Model
from autofix.contracts.runs import Execution, Outcome, TestResult
from autofix.host import files
from autofix.host.text import decoded
from autofix.report.data import ReportData
from autofix.report.privacy import without_locations

FORMAT_VERSION = 2
PREDICATE_TYPE = "urn:issue-autofix:proof:v"
LARGEST_PROOF = 256 * 1024 * 1024

# These are handed to git, where anything else could be an option or a revision that moves.
ObjectId = Annotated[str, Field(pattern=r"^([0-9a-f]{40}|[0-9a-f]{64})$")]


class CommandRecord(Model):
    argv: tuple[str, ...]
    exit_code: int


class RunRecord(Model):
    tree: ObjectId
    commands: tuple[CommandRecord, ...]
    log_sha256: str


class TestRecord(Model):
    id: str
    file: str
    function: str | None
    outcome: Outcome


class DeviceRecord(Model):
    tree: ObjectId
    test: str | None
    platform: str
    kind: str
    app_sha256: str | None
    seen: str


class GateRecord(Model):
    name: str
    status: GateStatus
    reason_code: str | None
    message: str
    tree: ObjectId
    tests: tuple[TestRecord, ...]
    runs: tuple[RunRecord, ...]
    device_runs: tuple[DeviceRecord, ...]


class Seal(Model):
    sha256: str
    """The digest of the statement without its seal, as compact JSON with sorted keys."""
    signature: str | None = None
    """An SSH signature of the same bytes."""


class Proof(Model):
    verdict: Verdict
    base: ObjectId
    tree: ObjectId
    commit: ObjectId | None
    issue_sha256: str | None
    accepted: tuple[str, ...]
    judged_at: datetime
    isolation: Isolation
    agent: str | None
    """Who wrote the change, and how it was confined."""
    project: dict[str, str]
    tools: dict[str, str]
    extra_requirements: tuple[str, ...]
    gates: tuple[GateRecord, ...]
    suite: tuple[TestRecord, ...]
    suite_scope: Literal["full", "affected"]
    seal: Seal


class Subject(Model):
    name: str
    digest: dict[str, str]


class Statement(Model):
    type: Literal["https://in-toto.io/Statement/v1"] = Field(default="https://in-toto.io/Statement/v1", alias="_type")
    subject: tuple[Subject]
    predicate_type: str = f"{PREDICATE_TYPE}{FORMAT_VERSION}"
    predicate: Proof

    @property
    def proof(self) -> Proof:
        """Return the predicate in today's format. The seal covers it as it was written."""
        proof = self.predicate
        # Format 1 had no `tested`, and called a pass `proven` whether or not it was challenged.
        if self.predicate_type == f"{PREDICATE_TYPE}1" and proof.verdict is Verdict.PROVEN:
            is_tested = Verdict.of(proof.gates) is Verdict.TESTED
            return proof.model_copy(update={"verdict": Verdict.TESTED}) if is_tested else proof
        return proof

    def payload(self) -> bytes:
        """Return the bytes that the seal covers."""
        document = self.model_dump(mode="json", exclude={"predicate": {"seal"}})
        return json.dumps(document, sort_keys=True, separators=(",", ":"), ensure_ascii=False).encode()

    def sealed(self, signature: str | None = None) -> "Statement":
        seal = Seal(sha256=hashlib.sha256(self.payload()).hexdigest(), signature=signature)
        return self.model_copy(update={"predicate": self.predicate.model_copy(update={"seal": seal})})


def statement(data: ReportData) -> Statement:
    proof = Proof(
        verdict=data.verdict,
        base=data.base,
        tree=data.tree,
        commit=data.commit,
        issue_sha256=hashlib.sha256(data.report.text.encode()).hexdigest() if data.report else None,
        accepted=data.accepted,
        judged_at=data.judged_at,
        isolation=data.isolation,
        agent=data.agent and without_locations(data.agent),
        project={name: without_locations(fact) for name, fact in data.project.items()},
        tools={"autofix": version("issue-autofix"), **data.tools},
        extra_requirements=tuple(map(without_locations, data.extra_requirements)),
        gates=tuple(map(_gate, data.gates)),
        suite=tuple(map(_test, data.suite)),
        suite_scope=data.suite_scope,
        seal=Seal(sha256=""),
    )
    subject = Subject(name=data.branch or "change", digest=digests(proof))
    return Statement(subject=(subject,), predicate=proof).sealed()


def digests(proof: Proof) -> dict[str, str]:
    return {"gitTree": proof.tree} | ({"gitCommit": proof.commit} if proof.commit else {})


def read_statement(path: Path) -> Statement:
    """Read a proof and check its form. Nothing in it is known to be true."""
    text = decoded(files.read_limited(path, LARGEST_PROOF, "a proof"), str(path))
    remedy = "Ask for the proof.json that autofix wrote."
    try:
        document = json.loads(text, object_pairs_hook=_without_duplicates)
        _require_known_format(document, path)
        return Statement.model_validate_json(text, strict=True, by_name=False)
    except ValidationError as error:
        first = error.errors()[0]
        problem = f"{'.'.join(map(str, first['loc']))[:200]}: {first['msg']}"
    except (ValueError, RecursionError) as error:
        problem = str(error)
    raise InputError("invalid_proof", f"{path} is not a proof. {problem}. {remedy}")


def _require_known_format(document: Any, path: Path) -> None:
    kind = document.get("predicateType") if isinstance(document, dict) else None
    if not (found := re.fullmatch(rf"{PREDICATE_TYPE}([1-9][0-9]{{0,8}})", str(kind))):
        raise ValueError(f"Its predicateType is not {PREDICATE_TYPE}{FORMAT_VERSION}")
    if int(found[1]) > FORMAT_VERSION:
        message = f"{path} has format {found[1]}, and this autofix reads up to {FORMAT_VERSION}. Upgrade autofix."
        raise InputError("newer_format", message)


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Refuse an object with two equal keys, because a person would read the first and the parser the last."""
    if len(members := dict(pairs)) < len(pairs):
        raise ValueError("An object in it has the same key twice")
    return members


def _gate(gate: GateResult) -> GateRecord:
    # What stopped a gate is a fact about the machine: its tools, its registries, its disks.
    message = "The environment stopped this gate" if gate.status is GateStatus.ERROR else gate.message
    if gate.not_checked and gate.status is not GateStatus.ERROR:
        message += "".join(f"\nNot checked: {sentence}" for sentence in gate.not_checked)
    return GateRecord(
        name=gate.name,
        status=gate.status,
        reason_code=gate.reason_code,
        message=message,
        tree=gate.tree,
        tests=tuple(map(_test, gate.evidence.tests)),
        runs=tuple(map(_run, gate.evidence.runs)),
        device_runs=tuple(map(_device_run, gate.evidence.device_runs)),
    )


def _test(test: TestResult) -> TestRecord:
    return TestRecord(id=test.id, file=test.file, function=test.function, outcome=test.outcome)


def _run(run: Execution) -> RunRecord:
    commands = (CommandRecord(argv=tuple(map(without_locations, c.argv)), exit_code=c.exit_code) for c in run.commands)
    return RunRecord(tree=run.tree, commands=tuple(commands), log_sha256=run.log_sha256)


def _device_run(run: DeviceRun) -> DeviceRecord:
    return DeviceRecord(
        tree=run.tree,
        test=run.test,
        platform=run.device.platform,
        kind=run.device.kind,
        app_sha256=run.app.sha256 if run.app else None,
        seen=run.seen,
    )
