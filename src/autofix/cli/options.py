"""Declare the options that several commands share."""

import re
import shlex
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from autofix.cli.context import NamedTests
from autofix.config.presets import preset_named
from autofix.config.settings import AgentChoice, DeviceChoice, Limits, UserConfig
from autofix.contracts.devices import DeviceKind, Platform
from autofix.contracts.errors import InputError
from autofix.runtime.job_requests import DeviceRequest, ProjectOptions

_project_option = partial(Option, rich_help_panel="The project")
_agent_option = partial(Option, rich_help_panel="The agent")
_limit_option = partial(Option, rich_help_panel="Limits")
_device_option = partial(Option, rich_help_panel="The device, for a mobile app")
_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600}

IssueFile = Annotated[Path | None, Option("--issue-file", metavar="FILE", help="Read the bug report from a file.")]
WorkspaceIn = Annotated[
    Path | None, Option(metavar="FOLDER", help="Make the workspace here, where the agent's own sandbox can write.")
]
NoPublish = Annotated[bool, Option("--no-publish", help="Keep the fix on a local branch; do not push it.")]
Yes = Annotated[bool, Option("--yes", help="Publish a proven fix without asking, if `publish_to` allows it.")]
SourcePath = Annotated[Path | None, _project_option(metavar="FOLDER", help="The project. This folder by default.")]
RepoUrl = Annotated[str | None, _project_option(metavar="URL", help="Or the project's HTTPS or SSH URL.")]
SandboxName = Annotated[
    str | None,
    _project_option(
        metavar="NAME", help="auto (the default), bubblewrap, landlock, sandbox-exec, container:IMAGE or none."
    ),
]
Requirements = Annotated[
    list[str] | None, _project_option("--with", metavar="PACKAGE", help="An extra or pinned test package. Repeatable.")
]


Setup = Annotated[bool, Option("--setup", help="If the tests do not run, ask an agent for commands that run them.")]


@dataclass
class StartOptions:
    """The options that `fix`, `start` and `autopilot` have in common."""

    hint: Annotated[list[str] | None, Option(metavar="TEXT", help="A hint for the agent. Repeatable.")] = None
    attach: Annotated[list[Path] | None, Option(metavar="FILE", help="A log or a screenshot. Repeatable.")] = None
    base_branch: Annotated[str | None, Option(metavar="BRANCH", help="Start from this branch, not from HEAD.")] = None
    ignore_dirty: Annotated[bool, Option("--ignore-dirty", help="Start although changes are uncommitted.")] = False
    no_publish: NoPublish = False
    yes: Yes = False


@dataclass
class FixOptions(StartOptions):
    issue_file: IssueFile = None
    tests: NamedTests = None
    failing: Annotated[bool, Option("--failing", help="Take the tests that fail now as the report.")] = False
    no_test: Annotated[bool, Option("--no-test", help="Write no test. The fix will need review.")] = False


@dataclass
class DeviceOptions:
    platform: Annotated[Platform | None, _device_option(case_sensitive=False, help="The platform to build for.")] = None
    device_kind: Annotated[
        DeviceKind | None,
        _device_option(case_sensitive=False, help="By default a simulator, which includes emulators."),
    ] = None
    device_id: Annotated[str | None, _device_option(metavar="ID", help="The device's serial, UDID or name.")] = None
    no_device: Annotated[bool, _device_option("--no-device", help="Use no device. The fix will need review.")] = False

    @property
    def device_request(self) -> DeviceRequest:
        if self.no_device and (self.device_id or self.device_kind):
            raise InputError("usage", "Both --no-device and a device are given. Keep one.")
        choice = DeviceChoice(platform=self.platform, kind=self.device_kind, id=self.device_id)
        return DeviceRequest(choice, self.no_device)


@dataclass
class SourceOptions(DeviceOptions):
    source_path: SourcePath = None
    repo_url: RepoUrl = None
    config: Annotated[Path | None, _project_option(metavar="FILE", help="Use this as the .autofix.yml.")] = None
    sandbox: SandboxName = None
    requirements: Requirements = None
    suite: Annotated[
        Literal["full", "affected"], _project_option(help="`affected` runs only the tests that the change can reach.")
    ] = "full"
    thorough: Annotated[bool, _project_option("--thorough", help="Test many more altered forms of the fix.")] = False

    @property
    def project(self) -> ProjectOptions:
        return ProjectOptions(
            self.source_path,
            self.config,
            self.sandbox,
            self.requirements or (),
            self.device_request,
            self.repo_url,
            self.suite,
            self.thorough,
        )


@dataclass
class AgentOptions:
    agent: Annotated[
        str | None, _agent_option(metavar="NAME", help="An agent or a preset; `autofix agents` lists them.")
    ] = None
    agent_command: Annotated[str | None, _agent_option(metavar="ARGV", help="Run this program as the agent.")] = None
    model: Annotated[str | None, _agent_option(metavar="NAME", help="For the built-in agent: PROVIDER:NAME.")] = None
    base_url: Annotated[str | None, _agent_option(metavar="URL", help="The built-in agent's model endpoint.")] = None
    context_tokens: Annotated[
        int | None, _agent_option(metavar="N", min=1, help="The context size of the built-in agent's model.")
    ] = None
    interactive: Annotated[
        bool, _agent_option("--interactive", help="Open the agent's own interface in the workspace.")
    ] = False
    challenge: Annotated[
        bool | None,
        _agent_option(help="Have a second agent try to break the fix. On by default.", show_default=False),
    ] = None

    @property
    def are_given(self) -> bool:
        return any(value not in (None, False) for value in vars(self).values()) or self.challenge is False

    def over(self, usual: AgentChoice) -> AgentChoice:
        """Return `usual` with these options applied. Naming another agent drops the usual one's model and command."""
        is_other = self.agent_command is not None or self.agent not in (None, usual.name)
        given = {
            "name": self.agent,
            "command": None if self.agent_command is None else split_command(self.agent_command, "--agent-command"),
            "model": self.model,
            "base_url": self.base_url,
            "context_tokens": self.context_tokens,
            "interactive": self.interactive or None,
            "challenge": self.challenge,
        }
        update = {name: value for name, value in given.items() if value is not None}
        # A guard must not lapse because `--agent builtin` is spelt out.
        extensions = AgentChoice(mcp_servers=usual.mcp_servers, tool_guard=usual.tool_guard)
        return (extensions if is_other else usual).model_copy(update=update)


@dataclass
class TeamOptions(AgentOptions):
    candidates: Annotated[
        int | None, _agent_option(metavar="N", min=1, max=8, help="Try N fixes at once, by --agent A,B in turn.")
    ] = None
    escalate: Annotated[bool, _agent_option("--escalate", help="Let the preset `cheap` try first.")] = False

    def team(self, user: UserConfig) -> AgentChoice:
        names = [name.strip() for name in (self.agent or "").split(",")]
        choice = replace(self, agent=names[0] or None).over(user.agent)
        if self.escalate:
            preset_named("cheap", user.presets)
            choice = choice.model_copy(update={"first_try": AgentChoice(name="cheap")})
        if self.candidates or names[1:]:
            rivals = [AgentChoice(), *(AgentChoice(name=name) for name in names[1:])]
            count = self.candidates or len(names)
            choice = choice.model_copy(update={"candidates": tuple(islice(cycle(rivals), count)) if count > 1 else ()})
        return choice


@dataclass
class LimitOptions:
    timeout: Annotated[
        str | None,
        _limit_option(metavar="TIME", help=f"Time limit, as in 30m. Default {Limits().job_seconds / 3600:g}h."),
    ] = None
    max_cost: Annotated[
        float | None, _limit_option(metavar="DOLLARS", help=f"What agents may spend. Default {Limits().max_cost:g}.")
    ] = None
    max_tokens: Annotated[
        int | None,
        _limit_option(metavar="N", min=1, help=f"For the built-in agent. Default {Limits().agent_tokens:,}."),
    ] = None
    attempts: Annotated[
        int | None, _limit_option(metavar="N", min=1, help=f"Attempts at each task. Default {Limits().attempts}.")
    ] = None

    @property
    def limits(self) -> dict[str, float]:
        if self.max_cost is not None and not 0 < self.max_cost < float("inf"):
            raise InputError("usage", "--max-cost must be an amount above 0, such as 2.50.")
        seconds = None if self.timeout is None else duration(self.timeout)
        given = {
            "job_seconds": seconds,
            "max_cost": self.max_cost,
            "agent_tokens": self.max_tokens,
            "attempts": self.attempts,
        }
        return {name: value for name, value in given.items() if value is not None}


def split_command(command: str, option: str) -> tuple[str, ...]:
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise InputError("usage", f"Cannot split {option}: {error}. Quote it as for a shell.") from None
    if not words:
        raise InputError("usage", f"{option} is empty. Name a program.")
    return tuple(words)


def duration(text: str) -> float:
    found = re.fullmatch(r"(\d{1,7}(?:\.\d+)?) ?([smh]?)", text.strip().lower())
    if not found or not float(found[1]):
        raise InputError("usage", f"--timeout cannot be {text!r}. Give seconds, or a time such as 90s, 30m or 2h.")
    return float(found[1]) * _SECONDS[found[2]]
