"""Write a job's reports and its proof."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from autofix.contracts.errors import EnvironmentFault, Exit, InputError
from autofix.contracts.gates import GateStatus, Verdict
from autofix.contracts.runs import Execution
from autofix.contracts.sources import SourceKind
from autofix.contracts.tasks import AnswerStatus
from autofix.flows.bench import Bench
from autofix.flows.milestones import milestones
from autofix.flows.spec import AgentUsed, Toolchain
from autofix.flows.standing import MARKDOWN, PROOF, REPORT, TOOLCHAIN, Standing
from autofix.host import files
from autofix.host.git import Git
from autofix.host.redact import without_secrets
from autofix.host.scanner import register_secrets
from autofix.host.text import counted, shorten, some
from autofix.jobs import events as ev
from autofix.lab.lab import results_of
from autofix.proof import signing
from autofix.proof.dossier import Dossier, NoVerdict
from autofix.proof.page import page
from autofix.proof.privacy import shareable
from autofix.proof.report import markdown
from autofix.proof.statement import Statement, read_statement, statement

AGENT = "agent"
GREEN_OUTPUT_LINES = 4


def write_reports(bench: Bench) -> Dossier:
    facts, folder = dossier(bench), bench.job.folder
    files.write_atomically(folder / REPORT, page(facts, folder))
    files.write_atomically(folder / MARKDOWN, markdown(facts))
    files.write_atomically(folder / PROOF, _signed(bench, statement(facts)).model_dump_json(indent=2) + "\n")
    return facts


def dossier(bench: Bench) -> Dossier:
    now = bench.now
    spec, delivered, attempts = now.spec, now.delivered, bench.attempts()
    tree = latest_tree(bench, now)
    commit = spec.existing.head if spec.existing else delivered.commit if delivered and delivered.tree == tree else None
    toolchain = now.state.note(TOOLCHAIN, Toolchain) or Toolchain(project={}, versions={})
    agent = now.state.note(AGENT, AgentUsed)
    is_local = spec.origin.kind is not SourceKind.REMOTE
    patch = shown_patch(bench, now, tree)
    events, suite, green = bench.job.events(), _runs_of(now, "suite", tree), _runs_of(now, "green", tree)
    judged = [event.at for event in events if isinstance(event, ev.StepDone | ev.Reopened | ev.Halted) and event.gates]
    scanned = any((gate.name, gate.status, gate.tree) == ("secrets", GateStatus.PASSED, tree) for gate in now.gates)
    facts = Dossier(
        job_id=bench.job.id,
        title=spec.title,
        report=spec.report,
        verdict=now.verdict or Verdict.INCONCLUSIVE,
        no_verdict=None if now.verdict else _no_verdict(now),
        base=spec.origin.base,
        tree=tree,
        commit=commit,
        branch=delivered.branch if delivered and commit else None,
        gates=tuple(now.all_gates(tree)),
        suite=results_of(suite[0], bench.job.folder) if suite else (),
        suite_scope=spec.settings.suite,
        green_output=_last_lines(bench.job.folder / green[-1].log) if green else "",
        accepted=tuple(gate.name for mark, gate in now.review_points.items() if mark in now.state.approved),
        isolation=spec.isolation,
        project=toolchain.project,
        tools=toolchain.versions,
        extra_requirements=spec.settings.extra_requirements,
        agent=agent.description if agent else "one that drove autofix from outside" if attempts else None,
        summary=next((attempt.summary for attempt in attempts if attempt.tree == tree and attempt.summary), None),
        remarks=tuple(_remarks(bench, now)),
        milestones=tuple(milestones(events)),
        usage=now.state.usage,
        patch=patch if scanned or not patch else None,
        started_at=now.state.started_at,
        judged_at=max(judged, default=now.state.started_at),
    )
    own_folders = {bench.home.root: "<autofix>", bench.home.cache: "<cache>"}
    return shareable(facts, own_folders | ({Path(spec.origin.location): "<source>"} if is_local else {}))


def latest_tree(bench: Bench, now: Standing) -> str:
    if now.spec.existing:
        return bench.store.tree_of(now.spec.existing.head)
    return bench.last_tree(now)


def shown_patch(bench: Bench, now: Standing, tree: str) -> str:
    """A change that holds a secret is not copied any further."""
    if any(gate.reason_code == "secret_found" for gate in now.gates):
        return "(Left out, because it holds a secret. `autofix diff` shows it.)"
    patch = bench.store.patch(now.spec.origin.base, tree).decode(errors="replace")
    register_secrets(bench.home, patch)
    bench.job.keep_masking(patch)
    return without_secrets(patch)


def _signed(bench: Bench, unsigned: Statement) -> Statement:
    """A signature may cost the user a touch or a passphrase, so the same content is not signed twice."""
    with suppress(InputError):
        written = read_statement(bench.job.folder / PROOF)
        if written.predicate.seal.signature and written.payload() == unsigned.payload():
            return written
    checkout = bench.source.checkout
    git = Git(checkout if checkout and checkout.is_dir() else bench.job.folder)
    try:
        return unsigned.sealed(signing.sign(git, unsigned.payload()))
    except EnvironmentFault as fault:
        bench.progress.say(f"The proof is not signed: {fault.message}\nMend that, and `autofix report` signs it.")
        return unsigned


def _runs_of(now: Standing, name: str, tree: str) -> list[Execution]:
    return [run for gate in now.gates if gate.name == name for run in gate.evidence.runs if run.tree == tree]


def _last_lines(log: Path) -> str:
    """Where a runner sums up, without its rules, padding, counts of zero and JSON."""
    text = log.read_text(encoding="utf-8") if log.is_file() else ""
    lines = [" ".join(line.strip("=-_ ").split())[:200] for line in text.splitlines()[-50:]]
    return "\n".join(
        [line for line in lines if line and not line.startswith("{") and not line.endswith(" 0")][-GREEN_OUTPUT_LINES:]
    )


def _no_verdict(now: Standing) -> NoVerdict:
    state = now.state
    if state.cancelled:
        return NoVerdict(headline="Cancelled", reason=_why_blocked(now))
    if state.halt:
        headlines = {Exit.REJECTED: "No fix", Exit.NEEDS_PERSON: "Waiting for a person"}
        return NoVerdict(headline=headlines.get(state.halt.exit_code, "Inconclusive"), reason=_why_blocked(now))
    if state.approval:
        return NoVerdict(headline="Waiting for a person", reason=f"The job waits at {state.approval.gate}.")
    return NoVerdict(headline="Not finished", reason=f"The job is not finished: it is at {now.stage}.")


def _why_blocked(now: Standing) -> str:
    message = now.why_blocked or ""
    if any(gate.reason_code == "secret_found" for gate in now.gates):
        return message.partition("\n")[0].rstrip(":")  # an agent's words follow, and may quote the secret
    return shorten(message, 4500)


def _remarks(bench: Bench, now: Standing) -> Iterator[str]:
    events = bench.job.events()
    if blocked := now.blocked():
        yield f"The job stopped at {blocked.stage} ({blocked.reason_code})."
        if now.verdict and all(gate.message != blocked.message for gate in now.gates):
            yield _why_blocked(now)
    elif now.verdict and now.state.approval and not now.delivered:
        yield f"The change is not delivered: it waits for a person at {now.state.approval.gate}."
    for event in events:
        if isinstance(event, ev.TaskAnswered) and event.answer.status is AnswerStatus.TEST_IS_WRONG:
            yield f"The agent called its test wrong and wrote it again: {event.answer.summary[:500]}"
    yield from dict.fromkeys(attempt.remark for attempt in bench.attempts() if attempt.remark)
    if left_out := now.left_out():
        yield f"Left out of the change: {some(map(str, left_out), 20)}."
    if returned := sum(isinstance(event, ev.Reopened) and event.counts and bool(event.gates) for event in events):
        yield f"The gates sent back {counted(returned, 'attempt')}."
