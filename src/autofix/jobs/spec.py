"""What a job freezes at its start, and what its steps leave behind."""

from autofix.config.settings import AgentChoice, Settings
from autofix.contracts.gates import Isolation
from autofix.contracts.learning import KnownFix
from autofix.contracts.model import Model
from autofix.contracts.publishing import IssueRef, PullRef
from autofix.contracts.reports import BugReport
from autofix.contracts.sources import LeftOutFile, Origin
from autofix.jobs.events import Event, StepDone


class CommitRange(Model):
    """The change that `verify` was pointed at."""

    head: str
    commits: tuple[str, ...]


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
    no_test: bool = False
    challenge: bool = False
    publish: bool = True
    yes: bool = False
    """The standing permission to publish a proven change to a repository on the user's list."""
    issue: IssueRef | None = None
    workspaces: str | None = None
    """Where they lie, if not in autofix's home."""
    existing: CommitRange | None = None
    adopted: AdoptedPull | None = None
    learned: str = ""
    """The instructions that `evolve` found."""
    known_fix: KnownFix | None = None
    """Only a trial has one."""

    def advice_for(self, kind: str) -> str:
        """A challenger or a reviewer is part of a gate, and nothing that was learned may sway a gate."""
        return self.learned if kind in ("reproduce", "repair") else ""


class Attempt(Model):
    """A workspace as an agent left it."""

    kind: str
    tree: str
    summary: str
    named_tests: tuple[str, ...] = ()
    untestable: str | None = None
    remark: str = ""
    """For the report."""

    @classmethod
    def made_in(cls, event: Event) -> "Attempt | None":
        """At the change. A challenger's tests are no part of it."""
        output = event.output if isinstance(event, StepDone) else None
        is_one = isinstance(output, dict) and "tree" in output and output.get("kind") != "challenge"
        return cls.model_validate(output) if is_one else None


class LeftOut(Model):
    """The new files that stayed out of the change when a workspace was last handed in."""

    files: tuple[LeftOutFile, ...] = ()


class Toolchain(Model):
    project: dict[str, str]
    versions: dict[str, str]


class AgentUsed(Model):
    description: str
