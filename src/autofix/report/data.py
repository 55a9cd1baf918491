"""The facts about one change, from which the reports and `proof.json` are made."""

from datetime import datetime
from typing import Literal

from autofix.contracts.devices import DeviceRun
from autofix.contracts.gates import GateResult, Isolation, Verdict
from autofix.contracts.model import Model
from autofix.contracts.reports import BugReport
from autofix.contracts.runs import TestResult
from autofix.contracts.tasks import Usage
from autofix.report.behaviour import Behaviour
from autofix.report.history import Milestone


class NoVerdict(Model):
    """Why the gates have not decided, as when an agent has a question or the budget is spent."""

    headline: str
    reason: str


class ReportData(Model):
    job_id: str
    title: str
    report: BugReport | None
    verdict: Verdict
    no_verdict: NoVerdict | None = None
    """Set if the gates reached no verdict. `verdict` is then `inconclusive`."""
    base: str
    tree: str
    commit: str | None
    branch: str | None
    gates: tuple[GateResult, ...]
    behaviour: Behaviour = Behaviour()
    suite: tuple[TestResult, ...]
    """Every test of the change's own suite."""
    suite_scope: Literal["full", "affected"]
    green_output: str
    """What the runner printed when the regression tests last ran with the fix."""
    accepted: tuple[str, ...]
    """The gates whose review points a person has accepted."""
    isolation: Isolation
    project: dict[str, str]
    tools: dict[str, str]
    """The version of each tool, by its name."""
    extra_requirements: tuple[str, ...]
    agent: str | None
    summary: str | None
    """The agent's summary of its change. It is not evidence."""
    remarks: tuple[str, ...]
    """What a reader should know about the job's history, such as a test that was written again."""
    milestones: tuple[Milestone, ...]
    usage: Usage
    patch: str | None
    """The change, or None until the secrets gate has passed it."""
    started_at: datetime
    judged_at: datetime

    @property
    def headline(self) -> str:
        return self.no_verdict.headline if self.no_verdict else self.verdict.replace("_", " ").capitalize()

    @property
    def meaning(self) -> str:
        return self.no_verdict.reason if self.no_verdict else self.verdict.meaning

    @property
    def why_no_patch(self) -> str:
        if any(gate.reason_code == "secret_found" for gate in self.gates):
            return "Left out, because it holds a secret."
        return "Left out, because the job stopped before the change could be scanned."

    @property
    def device_runs(self) -> list[DeviceRun]:
        return [run for gate in self.gates for run in gate.evidence.device_runs]

    @property
    def screens(self) -> dict[str | None, dict[bool, str]]:
        """Return the screenshots by test, and then by whether the build had the fix."""
        found: dict[str | None, dict[bool, str]] = {}
        for run in self.device_runs:
            if run.screenshot:
                found.setdefault(run.test, {}).setdefault(run.tree == self.tree, run.screenshot)
        return found

    def gate(self, name: str) -> GateResult | None:
        return next((gate for gate in self.gates if gate.name == name), None)
