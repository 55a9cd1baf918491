"""All that is known about one change. The report and the attestation are both made from it."""

from datetime import datetime

from autofix.contracts.gates import GateResult, Isolation, Verdict
from autofix.contracts.model import Model
from autofix.contracts.reports import BugReport
from autofix.contracts.tasks import Usage


class Dossier(Model):
    job_id: str
    title: str
    report: BugReport | None
    verdict: Verdict
    base: str
    tree: str
    commit: str | None
    branch: str | None
    gates: tuple[GateResult, ...]
    accepted: tuple[str, ...]
    """The gates whose review points a person has accepted."""
    isolation: Isolation
    project: dict[str, str]
    tools: dict[str, str]
    """Versions, by name."""
    extra_requirements: tuple[str, ...]
    agent: str | None
    summary: str | None
    """The agent's words, which are no evidence."""
    remarks: tuple[str, ...]
    """What a reader should know of the way here, such as a test that was written again."""
    usage: Usage
    patch: str
    started_at: datetime
    finished_at: datetime
