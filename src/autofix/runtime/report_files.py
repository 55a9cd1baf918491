"""Write a job's reports and its proof."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from autofix.contracts.errors import EnvironmentFault, Exit, InputError
from autofix.contracts.gates import GateStatus, Verdict
from autofix.contracts.runs import Execution
from autofix.contracts.sources import SourceKind
from autofix.contracts.tasks import AnswerStatus
from autofix.host import files
from autofix.host.git import Git
from autofix.host.redact import without_secrets
from autofix.host.scanner import register_secrets
from autofix.host.text import counted, shorten, some
from autofix.jobs import events as ev
from autofix.jobs.spec import AgentUsed, Toolchain, VerifySpec
from autofix.lab.run_cache import results_of
from autofix.report import signing
from autofix.report.behaviour import behaviour
from autofix.report.data import NoVerdict, ReportData
from autofix.report.history import milestones
from autofix.report.job_view import FINDINGS, MARKDOWN, PROOF, REPORT, TOOLCHAIN, WRITTEN_TEST, JobView
from autofix.report.markdown import markdown
from autofix.report.page import page
from autofix.report.privacy import shareable
from autofix.report.statement import Statement, read_statement, statement
from autofix.runtime.context import JobContext

AGENT = "agent"
GREEN_OUTPUT_LINES = 4


def write_reports(context: JobContext) -> ReportData:
    data, folder = report_data(context), context.job.folder
    if data.behaviour.challenge and data.behaviour.challenge.findings:
        files.write_atomically(folder / FINDINGS, data.behaviour.challenge.findings_patch)
    else:
        files.remove(folder / FINDINGS)
    if test := written_test(context, context.read_view()):
        files.write_atomically(folder / WRITTEN_TEST, test)
    files.write_atomically(folder / REPORT, page(data, folder))
    files.write_atomically(folder / MARKDOWN, markdown(data))
    files.write_atomically(folder / PROOF, _signed(context, statement(data)).model_dump_json(indent=2) + "\n")
    return data


def report_data(context: JobContext) -> ReportData:
    view = context.read_view()
    spec, delivered, attempts = view.spec, view.delivered, context.attempts()
    tree = context.last_tree(view)
    commit = delivered.commit if delivered and delivered.tree == tree else None
    if isinstance(spec, VerifySpec) and not spec.existing.is_uncommitted:
        commit = spec.existing.head if context.store.tree_of(spec.existing.head) == tree else None
    toolchain = view.state.note(TOOLCHAIN, Toolchain) or Toolchain(project={}, versions={})
    agent = view.state.note(AGENT, AgentUsed)
    is_local = spec.origin.kind is not SourceKind.REMOTE
    patch = shown_patch(context, view, tree)
    events, suite, green = context.job.events(), _runs_of(view, "suite", tree), _runs_of(view, "green", tree)
    judged = [event.at for event in events if isinstance(event, ev.StepDone | ev.Reopened | ev.Halted) and event.gates]
    scanned = any((gate.name, gate.status, gate.tree) == ("secrets", GateStatus.PASSED, tree) for gate in view.gates)
    data = ReportData(
        job_id=context.job.id,
        title=spec.title,
        report=spec.report,
        verdict=view.verdict or Verdict.INCONCLUSIVE,
        no_verdict=None if view.verdict else _no_verdict(view),
        base=spec.origin.base,
        tree=tree,
        commit=commit,
        branch=delivered.branch if delivered and commit else None,
        gates=tuple(view.all_gates(tree)),
        behaviour=behaviour(view.gates, context.store),
        suite=results_of(suite[0], context.job.folder) if suite else (),
        suite_scope=spec.settings.suite,
        green_output=_last_lines(context.job.folder / green[-1].log) if green else "",
        accepted=tuple(gate.name for mark, gate in view.review_points.items() if mark in view.state.approved),
        isolation=spec.isolation,
        project=toolchain.project,
        tools=toolchain.versions,
        extra_requirements=spec.settings.extra_requirements,
        agent=" + ".join(agent.descriptions) if agent else "one that drove autofix from outside" if attempts else None,
        summary=next((attempt.summary for attempt in attempts if attempt.tree == tree and attempt.summary), None),
        remarks=tuple(_remarks(context, view)),
        milestones=tuple(milestones(events)),
        usage=view.state.usage,
        patch=patch if scanned or not patch else None,
        started_at=view.state.started_at,
        judged_at=max(judged, default=view.state.started_at),
    )
    own_folders = {context.home.root: "<autofix>", context.home.cache: "<cache>", context.home.copies: "<cache>/copies"}
    own_folders[context.home.workspaces] = "<autofix>/workspaces"
    return shareable(data, own_folders | ({Path(spec.origin.location): "<source>"} if is_local else {}))


def written_test(context: JobContext, view: JobView) -> bytes:
    """Return the patch with the test that an agent wrote under `verify --write-test`, if one did."""
    if not (isinstance(view.spec, VerifySpec) and view.spec.write_test):
        return b""
    return context.store.patch(view.spec.existing.head, context.last_tree(view), binary=True)


def shown_patch(context: JobContext, view: JobView, tree: str) -> str:
    """Return the patch to show. A change that holds a secret is replaced by a notice."""
    if any(gate.reason_code == "secret_found" for gate in view.gates):
        return "(Left out, because it holds a secret. `autofix diff` shows it.)"
    patch = context.store.patch(view.spec.origin.base, tree).decode(errors="replace")
    register_secrets(context.home, patch)
    context.job.keep_masking(patch)
    return without_secrets(patch)


def _signed(context: JobContext, unsigned: Statement) -> Statement:
    """Sign the proof, unless this content is signed already: signing may ask for a touch or a passphrase."""
    with suppress(InputError):
        written = read_statement(context.job.folder / PROOF)
        if written.predicate.seal.signature and written.payload() == unsigned.payload():
            return written
    checkout = context.source.checkout
    git = Git(checkout if checkout and checkout.is_dir() else context.job.folder)
    try:
        return unsigned.sealed(signing.sign(git, unsigned.payload()))
    except EnvironmentFault as fault:
        context.progress.say(f"The proof is not signed: {fault.message}\nFix that, then run `autofix report`.")
        return unsigned


def _runs_of(view: JobView, name: str, tree: str) -> list[Execution]:
    return [run for gate in view.gates if gate.name == name for run in gate.evidence.runs if run.tree == tree]


def _last_lines(log: Path) -> str:
    """Return the summary at the end of a test log, without separators, padding, counts of zero and JSON."""
    text = log.read_text(encoding="utf-8") if log.is_file() else ""
    lines = [" ".join(line.strip("=-_ ").split())[:200] for line in text.splitlines()[-50:]]
    shown = [line for line in lines if line and not line.startswith("{") and not line.endswith(" 0")]
    return "\n".join(shown[-GREEN_OUTPUT_LINES:])


def _no_verdict(view: JobView) -> NoVerdict:
    state = view.state
    if state.cancelled:
        return NoVerdict(headline="Cancelled", reason=_why_blocked(view))
    if state.halt:
        headlines = {Exit.REJECTED: "No fix", Exit.NEEDS_PERSON: "Waiting for a person"}
        return NoVerdict(headline=headlines.get(state.halt.exit_code, "Inconclusive"), reason=_why_blocked(view))
    if state.approval:
        return NoVerdict(headline="Waiting for a person", reason=f"The job waits at {state.approval.gate}.")
    return NoVerdict(headline="Not finished", reason=f"The job is not finished: it is at {view.stage}.")


def _why_blocked(view: JobView) -> str:
    message = view.why_blocked or ""
    if any(gate.reason_code == "secret_found" for gate in view.gates):
        return message.partition("\n")[0].rstrip(":")  # an agent's words follow, and may quote the secret
    return shorten(message, 4500)


def _remarks(context: JobContext, view: JobView) -> Iterator[str]:
    events = context.job.events()
    if blocked := view.blocked():
        yield f"The job stopped at {blocked.stage} ({blocked.reason_code})."
        if view.verdict and all(gate.message != blocked.message for gate in view.gates):
            yield _why_blocked(view)
    elif view.verdict and view.state.approval and not view.delivered:
        yield f"The change is not delivered: it waits for a person at {view.state.approval.gate}."
    for event in events:
        if isinstance(event, ev.TaskAnswered) and event.answer.status is AnswerStatus.TEST_IS_WRONG:
            yield f"The agent called its test wrong and wrote it again: {event.answer.summary[:500]}"
    yield from dict.fromkeys(attempt.remark for attempt in context.attempts() if attempt.remark)
    if left_out := view.left_out():
        yield f"Left out of the change: {some(map(str, left_out), 20)}."
    if returned := sum(isinstance(event, ev.Reopened) and event.counts and bool(event.gates) for event in events):
        yield f"The gates sent back {counted(returned, 'attempt')}."
