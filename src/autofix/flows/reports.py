"""Write a job's report and its proof."""

from collections.abc import Iterator

from autofix.contracts.gates import Verdict
from autofix.contracts.tasks import AnswerStatus
from autofix.flows.bench import Bench
from autofix.flows.gating import TOOLCHAIN
from autofix.flows.spec import AgentUsed, Toolchain
from autofix.flows.standing import PROOF, REPORT, Standing
from autofix.host import files
from autofix.host.redact import without_secrets
from autofix.host.text import counted
from autofix.jobs import events as ev
from autofix.proof.dossier import Dossier
from autofix.proof.report import markdown
from autofix.proof.statement import statement

AGENT = "agent"


def write_reports(bench: Bench) -> Dossier:
    facts = dossier(bench)
    files.write_atomically(bench.job.folder / REPORT, markdown(facts))
    files.write_atomically(bench.job.folder / PROOF, statement(facts).model_dump_json(indent=2) + "\n")
    return facts


def dossier(bench: Bench) -> Dossier:
    now = bench.now
    spec, delivered, attempts = now.spec, now.delivered, bench.attempts()
    tree = latest_tree(bench, now)
    commit = spec.existing.head if spec.existing else delivered.commit if delivered and delivered.tree == tree else None
    toolchain = now.state.note(TOOLCHAIN, Toolchain) or Toolchain(project={}, versions={})
    agent = now.state.note(AGENT, AgentUsed)
    return Dossier(
        job_id=bench.job.id,
        title=spec.title,
        report=spec.report,
        verdict=now.verdict or Verdict.INCONCLUSIVE,
        base=spec.origin.base,
        tree=tree,
        commit=commit,
        branch=delivered.branch if delivered and commit else None,
        gates=tuple(now.gates),
        accepted=tuple(gate.name for mark, gate in now.review_points.items() if mark in now.state.approved),
        isolation=spec.isolation,
        project=toolchain.project,
        tools=toolchain.versions,
        extra_requirements=spec.settings.extra_requirements,
        agent=agent.description if agent else "one that drove autofix from outside" if attempts else None,
        summary=next((attempt.summary for attempt in attempts if attempt.tree == tree and attempt.summary), None),
        remarks=tuple(_remarks(bench, now)),
        usage=now.state.usage,
        patch=shown_patch(bench, now, tree),
        started_at=now.state.started_at,
        finished_at=bench.job.events()[-1].at,
    )


def latest_tree(bench: Bench, now: Standing) -> str:
    if now.spec.existing:
        return bench.store.tree_of(now.spec.existing.head)
    return now.delivery.tree if now.delivery else bench.last_tree(now)


def shown_patch(bench: Bench, now: Standing, tree: str) -> str:
    """A change that holds a secret is not copied any further."""
    if any(gate.reason_code == "secret_found" for gate in now.gates):
        return "(Left out, because it holds a secret. `autofix diff` shows it.)"
    return without_secrets(bench.store.patch(now.spec.origin.base, tree).decode(errors="replace"))


def _remarks(bench: Bench, now: Standing) -> Iterator[str]:
    events = bench.job.events()
    if blocked := now.blocked():
        yield f"The job stopped at {blocked.stage} ({blocked.reason_code})."
    elif not now.verdict:
        yield f"The job is not finished: it is at {now.stage}."
    for event in events:
        if isinstance(event, ev.TaskAnswered) and event.answer.status is AnswerStatus.TEST_IS_WRONG:
            yield f"The agent called its test wrong and wrote it again: {event.answer.summary[:500]}"
    yield from dict.fromkeys(attempt.remark for attempt in bench.attempts() if attempt.remark)
    if returned := sum(isinstance(event, ev.Reopened) and event.counts and bool(event.gates) for event in events):
        yield f"The gates sent back {counted(returned, 'attempt')}."
