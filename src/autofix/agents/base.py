"""The seam between a task and whoever answers it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Protocol

from autofix.config.settings import Limits
from autofix.contracts.tasks import Answer, Task, Usage
from autofix.host.sandbox.base import Confinement


@dataclass(frozen=True)
class Needs:
    """What an agent needs of the user's in order to run."""

    programs: tuple[Path, ...] = ()
    commands: tuple[tuple[str, ...], ...] = ()
    """Commands that the user wrote, whose scripts may read the files beside them."""
    keys: tuple[str, ...] = ()
    """Patterns for the names of its model provider's variables."""
    state: tuple[str, ...] = ()
    """Where it keeps its login and its conversations, each as `~/PATH` or `$VARIABLE/PATH`."""
    settings: tuple[str, ...] = ()
    """The parts of its state that name commands, which it would later run outside the sandbox."""
    logins: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Further variables, for a login that it cannot fetch from inside the sandbox."""


@dataclass(frozen=True)
class Assignment:
    task: Task
    task_file: Path
    issue: str
    """The bug report alone. The task's instructions hold it too."""
    project_root: Path
    test_command: tuple[str, ...]
    """Runs the tests, in `project_root`, under either confinement."""
    commands: Confinement
    """For commands that a model asks for: the workspace only, offline, no credentials."""
    program: Confinement
    """For the agent's own program: the network and what its `needs` name, but nothing else of the user's."""
    memory: Path
    """The agent's folder in the job, for its transcript. The same for every task in this workspace."""
    limits: Limits
    spent: Usage
    """By the whole job before this task, to hold against `limits`."""
    on_activity: Callable[[str], None]
    on_usage: Callable[[Usage], None]
    """Takes each amount as it is spent, so that a kill loses none."""
    confirm: Callable[[str], bool] | None = None
    """Puts a question to the user. None when nobody is there to answer."""
    advice: str = ""
    """The learned instructions alone. The task's instructions hold them too."""
    connectors: bool = False
    """Whether the user lets the agent use the MCP servers and apps in its own settings."""

    @property
    def workspace(self) -> Path:
        return Path(self.task.worktree_path)

    @property
    def seconds_left(self) -> float:
        return (self.task.deadline_at - datetime.now(UTC)).total_seconds()


class Agent(Protocol):
    def describe(self) -> str:
        """A few words for the user and the proof."""

    def needs(self) -> Needs:
        """What its confinement must let through."""

    def work(self, assignment: Assignment) -> Answer:
        """Do the task in its workspace.

        An EnvironmentFault (a dead endpoint, no login, a spent budget) blocks the job and uses up no attempt;
        the same task may then come again.
        """
