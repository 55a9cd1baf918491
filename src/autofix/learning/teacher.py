"""Have a model read failed trials and propose better instructions. Its answer is only ever text for a prompt."""

import re
from collections.abc import Sequence

from autofix.config.settings import AgentChoice
from autofix.contracts.learning import Trial
from autofix.contracts.model import Model
from autofix.contracts.tasks import Usage
from autofix.flows import gate_stage
from autofix.host.home import Home
from autofix.host.redact import redact
from autofix.host.text import plain
from autofix.jobs import events as ev
from autofix.jobs.catalog import find_job
from autofix.learning.trial import GATE
from autofix.runtime import prompts
from autofix.runtime.context import JobContext
from autofix.runtime.report_files import shown_patch

LONGEST = 2000
MOST_FAILURES = 5
_MARKED = re.compile(r"(?s)<advice>(.*?)(?:</advice>|\Z)")


class Proposal(Model):
    text: str
    usage: Usage


def propose(home: Home, teacher: AgentChoice, current: str, failed: Sequence[Trial], tried: Sequence[str]) -> Proposal:
    from autofix.agents.builtin import complete  # it takes seconds to load

    failures = [_describe_failure(home, trial) for trial in failed[:MOST_FAILURES]]
    answer, usage = complete(teacher, prompts.render("evolve", current=current, failures=failures, tried=tried))
    text = redact(plain((_MARKED.findall(answer) or [answer])[-1])).strip()
    return Proposal(text=text, usage=usage)


def _describe_failure(home: Home, trial: Trial) -> dict[str, object]:
    context = JobContext(home, find_job(home, trial.job_id))
    view, events = context.read_view(), context.job.events()
    assert view.spec.report
    hidden = [gate for gate in view.gates if gate.name == GATE]
    return {
        "report": view.spec.report.text,
        "patch": shown_patch(context, view, context.last_tree(view)),
        "returns": [event.feedback for event in events if isinstance(event, ev.Reopened) and event.feedback],
        "end": gate_stage.feedback_on(hidden) if hidden else trial.message,
    }
