"""Define what every agent implements, and what it is given for a task."""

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
    """The programs, keys and folders of the user's that an agent needs in order to run."""

    programs: tuple[Path, ...] = ()
    commands: tuple[tuple[str, ...], ...] = ()
    """The user wrote these commands, whose scripts may read the files beside them."""
    keys: tuple[str, ...] = ()
    """These patterns match the names of its model provider's variables."""
    state: tuple[str, ...] = ()
    """It keeps its login and its conversations here. Each is `~/PATH` or `$VARIABLE/PATH`."""
    settings: tuple[str, ...] = ()
    """These parts of its state name commands, which it would later run outside the sandbox."""
    ports: tuple[int, ...] = ()
    """It looks for a local model on these ports without being told to."""
    logins: Mapping[str, str] = field(default_factory=dict, repr=False)
    """These variables carry a login that it cannot fetch from inside the sandbox."""


@dataclass(frozen=True)
class Assignment:
    task: Task
    task_file: Path
    issue: str
    """This is the bug report alone, which the task's instructions also hold."""
    project_root: Path
    test_command: tuple[str, ...]
    """This command runs the tests in `project_root`, under either confinement."""
    commands: Confinement
    """A model's commands run here: in the workspace only, offline, and without credentials."""
    program: Confinement
    """The agent's own program runs here, with the network and what its `needs` name, but nothing else of the user's."""
    memory: Path
    """This folder in the job holds the agent's transcript. All tasks in one workspace share it."""
    limits: Limits
    spent: Usage
    """The job had spent this much before the task, and it counts against `limits`."""
    on_activity: Callable[[str], None]
    on_usage: Callable[[Usage], None]
    """The agent calls this with each amount as it is spent, so that a kill loses none."""
    confirm: Callable[[str], bool] | None = None
    """This asks the user a question. It is None when nobody is there to answer."""
    advice: str = ""
    """These are the learned instructions alone, which the task's instructions also hold."""
    connectors: bool = False
    """This is true if the agent may use the MCP servers and apps in its own settings."""

    @property
    def workspace(self) -> Path:
        return Path(self.task.worktree_path)

    @property
    def seconds_left(self) -> float:
        return (self.task.deadline_at - datetime.now(UTC)).total_seconds()


class Agent(Protocol):
    def describe(self) -> str:
        """Name the agent in a few words, for the user and the proof."""

    def needs(self) -> Needs:
        """Return the user's programs, variables and login folders that the agent needs inside its sandbox."""

    def work(self, assignment: Assignment) -> Answer:
        """Do the task in its workspace.

        An EnvironmentFault (a dead endpoint, no login, a spent budget) blocks the job and uses up no attempt;
        the same task may then come again.
        """
