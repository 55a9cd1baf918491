"""What a flow declares about itself, and the one table of flows."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pkgutil import resolve_name

from autofix.jobs.spec import JobSpec


@dataclass(frozen=True)
class Flow:
    """All that the runtime and the reports know of a flow.

    Functions are given as import strings, so that `status` loads none of a flow's code.
    """

    plan: str
    """The function `(spec, state)` that returns the stages of the current round."""
    spec: type[JobSpec] = JobSpec
    prompts: str | None = None
    """The package whose `prompts` folder holds the flow's own templates."""
    after_step: str | None = None
    """A function `(view)` that is called whenever the job has moved."""
    before_feedback: str | None = None
    """A function `(view)` that may refuse the user's feedback, by raising."""
    roles: Mapping[str, str] = field(default_factory=dict)
    """The agent role for each task kind that has no role of the same name."""
    relayed_approvals: tuple[str, ...] = ()
    """The approvals that an agent may pass on from the user. All others need a person at a terminal."""
    verdict_approvals: tuple[str, ...] = ()
    """The approvals that show the verdict, and so also accept its open review points."""
    only_checks: bool = False
    """The job judges a change that exists, and delivers nothing."""
    hides_source: bool = False
    """The source holds the fix, so agents may not read it."""
    is_feature: bool = False
    """The report is a goal to build, not a bug."""


FLOWS = {
    "fix": "autofix.flows:FIX",
    "verify": "autofix.flows:VERIFY",
    "replay": "autofix.flows:REPLAY",
    "adopt": "autofix.flows:ADOPT",
    "setup": "autofix.flows:SETUP",
    "autopilot": "autofix.autopilot:AUTOPILOT",
    "trial": "autofix.learning:TRIAL",
}


def flow_named(name: str) -> Flow:
    flow: Flow = resolve_name(FLOWS[name])
    return flow
