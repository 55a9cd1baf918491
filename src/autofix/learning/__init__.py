"""Learn from a repository's own bugs: score agents on them, and improve what the agents are told."""

from autofix.contracts.learning import KnownFix
from autofix.jobs.flow import Flow
from autofix.jobs.spec import JobSpec


class TrialSpec(JobSpec):
    """The spec of a job on a bug whose real fix is known."""

    known_fix: KnownFix


TRIAL = Flow("autofix.learning.trial:plan", TrialSpec, hides_source=True)
