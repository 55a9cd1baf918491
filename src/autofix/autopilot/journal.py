"""Write `state.md`, which shows where the job stands and how it got there. It is never read back."""

from collections.abc import Iterator, Sequence

from autofix.autopilot import AUTO_FIX, DESIGN, DESIGN_APPROVAL, FREEZE, LAST_TIER, STATE_FILE, documents, red
from autofix.autopilot.documents import Draft, FrozenTests, Opinion
from autofix.contracts.gates import GateResult, GateStatus
from autofix.forges.inert import inert, quoted
from autofix.host import files
from autofix.host.text import visible
from autofix.jobs import events as ev
from autofix.jobs.events import Event, Key
from autofix.jobs.spec import Attempt
from autofix.report.history import history
from autofix.report.job_view import JobView
from autofix.runtime import prompts


def write_state(view: JobView) -> None:
    text = prompts.render(
        "state",
        view=view,
        phase=phase(view),
        draft=documents.latest(view.state, DESIGN, Draft),
        caveat=red.independence_caveat(view),
        history="\n\n".join(_history(view.job.events())),
        quoted=quoted,
    )
    files.write_atomically(view.job.folder / STATE_FILE, f"{visible(text)}\n")


def phase(view: JobView) -> str:
    state = view.state
    approval, auto_fix, last_tier = (state.steps[Key(state.round, it)] for it in (DESIGN_APPROVAL, AUTO_FIX, LAST_TIER))
    if state.cancelled or state.ended:
        return "cancelled" if state.cancelled else "done"
    if state.round == 1 and not approval.done:
        return "design"
    if not auto_fix.done:
        return "auto-fix" if auto_fix.output or state.round > 1 else "implement"
    return "merge" if last_tier.done else "qa"


def _history(events: Sequence[Event]) -> Iterator[str]:
    """Yield the paragraphs of each event in turn, so that a later round never changes an earlier one's text."""
    drafts = passes = 0
    for entry in history(events):
        event = entry.event
        if isinstance(event, ev.StepDone) and event.key.stage == DESIGN:
            drafts += 1
            yield f"### Design, draft {drafts}"
        elif isinstance(event, ev.StepDone) and event.key.stage == AUTO_FIX:
            passes += 1
            yield f"### QA round {passes}"
        yield from map(_gate, entry.gates)
        if isinstance(event, ev.StepDone):
            yield from _step_output(event)
        elif entry.is_notable:
            yield f"{entry.label}:\n{quoted(entry.detail)}" if entry.detail else f"{entry.label}."


def _gate(gate: GateResult) -> str:
    if gate.status in (GateStatus.PASSED, GateStatus.SKIPPED):
        return f"`{gate.name}` {gate.status}: {inert(' '.join(gate.message.split()))}"
    return f"`{gate.name}` {gate.status}:\n{quoted(gate.message)}"


def _step_output(event: ev.StepDone) -> Iterator[str]:
    if event.key.stage == FREEZE and (paths := FrozenTests.model_validate(event.output).paths):
        yield f"The frozen acceptance tests:\n{quoted(', '.join(paths))}"
    elif isinstance(event.output, dict) and "review" in event.output:
        review, topic = Opinion.model_validate(event.output).review, event.key.stage.partition("_")[0]
        points = [*(f"- Blocker: {text}" for text in review.blockers), *(f"- {text}" for text in review.remarks)]
        words = "\n".join(points) or "No blocker."
        yield f"The {topic} reviewer's opinion, which is not evidence:\n{quoted(words)}"
    elif event.key.stage == AUTO_FIX and (remark := Attempt.model_validate(event.output).remark):
        yield quoted(remark)
