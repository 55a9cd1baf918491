"""Have a model read failed trials and propose better instructions. Its answer is only ever text for a prompt."""

import re
from collections.abc import Sequence

from autofix.config.settings import AgentChoice
from autofix.contracts.learning import Trial
from autofix.contracts.model import Model
from autofix.contracts.progress import Progress
from autofix.contracts.tasks import Usage
from autofix.flows import gating, prompts
from autofix.flows.bench import Bench
from autofix.flows.learning.trial import GATE
from autofix.flows.reports import latest_tree, shown_patch
from autofix.host.home import Home
from autofix.host.redact import redact
from autofix.host.text import plain
from autofix.jobs import events as ev
from autofix.jobs.catalog import find_job

LONGEST = 2000
MOST_FAILURES = 5
_MARKED = re.compile(r"(?s)<advice>(.*?)(?:</advice>|\Z)")


class Proposal(Model):
    text: str
    usage: Usage


def propose(home: Home, teacher: AgentChoice, current: str, failed: Sequence[Trial], tried: Sequence[str]) -> Proposal:
    from autofix.agents.builtin import complete  # it takes seconds to load

    failures = [
        _story(Bench(home, find_job(home, trial.job_id), Progress()), trial) for trial in failed[:MOST_FAILURES]
    ]
    spent: list[Usage] = []
    answer = complete(teacher, prompts.render("evolve", current=current, failures=failures, tried=tried), spent.append)
    text = redact(plain((_MARKED.findall(answer) or [answer])[-1])).strip()
    return Proposal(text=text, usage=sum(spent, Usage()))


def _story(bench: Bench, trial: Trial) -> dict[str, object]:
    now, events = bench.now, bench.job.events()
    assert now.spec.report
    hidden = [gate for gate in now.gates if gate.name == GATE]
    return {
        "report": now.spec.report.text,
        "patch": shown_patch(bench, now, latest_tree(bench, now)),
        "returns": [event.feedback for event in events if isinstance(event, ev.Reopened) and event.feedback],
        "end": gating.feedback_on(hidden) if hidden else trial.message,
    }
