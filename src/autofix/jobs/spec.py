"""The spec that a job stores at its start, and the outputs that its steps store."""

from pydantic import JsonValue, model_validator

from autofix.config.proposal import ProposedCommands
from autofix.config.settings import AgentChoice, Settings
from autofix.contracts.gates import Isolation
from autofix.contracts.model import Model
from autofix.contracts.publishing import IssueRef, PullRef
from autofix.contracts.reports import BugReport
from autofix.contracts.sources import CommitRange, LeftOutFile, Origin

CHALLENGE = "challenge"
"""The kind of a challenger's task, and of what it hands in."""
SETUP = "setup"
"""The kind of the task that asks for commands, its slot, and the name of the note that holds its `SetupHelp`."""


class AdoptedPull(Model):
    """The pull request that `checkout-pr` took over, as it was then."""

    pull: PullRef
    branch: str
    change: CommitRange


class JobSpec(Model):
    flow: str
    title: str
    origin: Origin
    report: BugReport | None
    settings: Settings
    isolation: Isolation
    project_clues: tuple[str, ...] = ()
    """Paths that tell which of the repository's projects is meant."""
    agent: AgentChoice | None = None
    """None when an agent drives the job from outside, or when there is nothing for one to do."""
    hints: tuple[str, ...] = ()
    named_tests: tuple[str, ...] = ()
    from_failing_tests: bool = False
    """No test need be written. The bug is that `named_tests` fail on the base, or else all the tests that do."""
    no_test: bool = False
    challenge: bool = False
    setup: bool = False
    """If the base's tests do not run, an agent is asked for commands."""
    publish: bool = True
    yes: bool = False
    """The standing permission to publish a proven change to a repository on the user's list."""
    issue: IssueRef | None = None
    workspaces: str | None = None
    """The folder for the workspaces, if they are not in autofix's home."""
    learned: str = ""
    """The instructions that `evolve` found."""

    @model_validator(mode="before")
    @classmethod
    def _without_keys_of_other_flows(cls, stored: dict[str, JsonValue]) -> dict[str, JsonValue]:
        """Drop the nulls that format version 1 may hold for the fields of other flows."""
        unused = {key for key in ("existing", "adopted", "knownFix") if stored.get(key) is None}
        return {key: value for key, value in stored.items() if key not in unused}

    @property
    def report_text(self) -> str:
        return self.report.text if self.report else ""

    @property
    def given_change(self) -> CommitRange | None:
        """Return the commits that the job starts with, if it checks or takes over a change that exists."""
        return None

    def advice_for(self, kind: str) -> str:
        """Return the learned instructions for a task. Challengers and reviewers get none, so that no gate is swayed."""
        return self.learned if kind in ("reproduce", "repair") else ""


class VerifySpec(JobSpec):
    """The spec of a job that checks a change which exists."""

    existing: CommitRange
    write_test: bool = False

    @property
    def given_change(self) -> CommitRange:
        return self.existing


class AdoptSpec(JobSpec):
    """The spec of a job that takes over a pull request."""

    adopted: AdoptedPull

    @property
    def given_change(self) -> CommitRange:
        return self.adopted.change


class Attempt(Model):
    """A workspace as an agent left it."""

    kind: str
    tree: str
    summary: str
    named_tests: tuple[str, ...] = ()
    untestable: str | None = None
    remark: str = ""
    """A remark for the report."""
    dispute: str = ""
    """What a fixer says against a challenger's findings."""
    challenged: str | None = None
    """The tree that a challenger was given."""


class LeftOut(Model):
    """The new files that stayed out of the change when a workspace was last handed in."""

    files: tuple[LeftOutFile, ...] = ()


class SetupHelp(Model):
    """A job has this note once it has needed a `setup` task."""

    proposal: ProposedCommands | None = None


class Toolchain(Model):
    project: dict[str, str]
    versions: dict[str, str]


class AgentUsed(Model):
    """The agents that autofix has launched for a job."""

    descriptions: tuple[str, ...]

    @model_validator(mode="before")
    @classmethod
    def _from_one_text(cls, stored: dict[str, JsonValue]) -> object:
        """Read a note of format version 1, which may hold all agents in one text."""
        return {"descriptions": str(stored["description"]).split(" + ")} if "description" in stored else stored
