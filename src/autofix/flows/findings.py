"""Send a challenger's findings to the fixer, and add the tests that caught something to the mended fix."""

from autofix.contracts.gates import GateResult
from autofix.contracts.roles import Role
from autofix.contracts.runs import Outcome, TestRef
from autofix.contracts.tasks import Answer, AnswerStatus
from autofix.flows import challenge, repairs
from autofix.host.store import Entry
from autofix.jobs import events as ev
from autofix.jobs.spec import Attempt
from autofix.jobs.stages import Redo
from autofix.proof.compare import new_failures
from autofix.runtime import prompts
from autofix.runtime.context import StageContext

MOST_RETURNS = 2
_NO_REASON = "It changed nothing, and gave no reason."


def sent_back(stage: StageContext, gate: GateResult) -> Redo | None:
    """Return the findings to the fixer, unless it has disputed them or had its turns. That costs no attempt."""
    found = gate.evidence.challenge
    if not (found and found.findings) or found.dispute or len(_returns(stage)) >= MOST_RETURNS:
        return None
    stage.context.progress.say(f"The second agent caught a fault. {found.findings[0].id}: {found.findings[0].now}")
    tree = stage.lab.tree(found.tree)
    sources = {path: tree.text(path) for path in _files_of(stage, gate)}
    feedback = prompts.render("findings", findings=found.findings, failures=gate.evidence.tests, sources=sources)
    return Redo(stage.key_of(repairs.REPAIR), feedback, [gate])


def are_open(stage: StageContext) -> bool:
    """Say whether findings were the last thing for which a gate sent the repair back."""
    is_open = False
    for event in stage.state.events:
        if isinstance(event, ev.Reopened) and event.by and stage.key in event.keys:
            is_open = event.by == stage.key_of(challenge.CHECK)
    return is_open


def put_into_workspace(stage: StageContext) -> None:
    """Give the fixer the failing tests, so that it can run them."""
    files = _files_of(stage, _returns(stage)[-1])
    stage.context.ready_workspace(stage.view).write(files)


def attempt(stage: StageContext, answer: Answer) -> Attempt:
    """Take in a repair. It gains the tests that caught a fault once they pass, so a wrong one cannot reject it."""
    latest = repairs.attempt(stage, "repair", answer)
    if not (returns := _returns(stage)):
        return latest
    caught = {path: entry for gate in returns for path, entry in _files_of(stage, gate).items()}
    tree = _with_passing_tests(stage, latest.tree, caught, returns[-1].tree)
    last = Attempt.model_validate(stage.step.output)
    if are_open(stage) and (answer.status is not AnswerStatus.DONE or tree == last.tree):
        # Its words are about the findings, and make no commit message.
        return last.model_copy(update={"tree": tree, "dispute": answer.summary.strip() or _NO_REASON, "remark": ""})
    return latest.model_copy(update={"tree": tree, "dispute": ""})


def _with_passing_tests(stage: StageContext, tree: str, caught: dict[str, Entry | None], earlier_fix: str) -> str:
    lab = stage.lab.covering(tree)
    own, earlier = lab.tree(tree).entries, lab.tree(earlier_fix).entries
    files = {path: own.get(path, entry) for path, entry in caught.items()}
    refs = [TestRef(file=path) for path in files if lab.project.role(path) is Role.TEST]
    run = lab.test(lab.store.overlay(tree, files), refs)
    known = [ref for ref in refs if ref.file in earlier]
    failures = new_failures(lab.test(earlier_fix, known), run) if known else run.having(Outcome.FAILED)
    passing = {test.file for test in run.having(Outcome.PASSED)} - {test.file for test in failures}
    failing = [path for path in files if not passing or (TestRef(file=path) in refs and path not in passing)]
    files |= {path: earlier.get(path) for path in failing}
    stage.context.workspace(stage.view).write(files)
    return lab.store.overlay(tree, files)


def _files_of(stage: StageContext, gate: GateResult) -> dict[str, Entry | None]:
    assert gate.evidence.challenge
    return {change.path: change.after for change in stage.lab.store.changes(gate.tree, gate.evidence.challenge.tree)}


def _returns(stage: StageContext) -> list[GateResult]:
    """Return the gate's result from each time that findings went back in this round."""
    reopenings = (event for event in stage.state.events if isinstance(event, ev.Reopened))
    return [event.gates[0] for event in reopenings if event.by == stage.key_of(challenge.CHECK)]
