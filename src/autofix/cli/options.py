"""Options that several commands share, each declared once."""

import re
import shlex
from dataclasses import dataclass, replace
from itertools import cycle, islice
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from autofix.config.presets import preset_named
from autofix.config.settings import AgentChoice, DeviceChoice, Limits, UserConfig
from autofix.contracts.devices import DeviceKind, Platform
from autofix.contracts.errors import InputError
from autofix.runtime.start import DeviceRequest, ProjectOptions

_PROJECT, _AGENT, _LIMITS, _DEVICE = "The project", "The agent", "Limits", "The device, for a mobile app"
_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600}

IssueFile = Annotated[Path | None, Option("--issue-file", metavar="FILE", help="Read the bug report from a file.")]
NamedTests = Annotated[
    list[str] | None, Option("--test", metavar="ID", help="A test that already fails and shows the bug. Repeatable.")
]
NoPublish = Annotated[bool, Option("--no-publish", help="Stop at the local branch.")]
Yes = Annotated[bool, Option("--yes", help="Publish a proven fix unasked, if `publish_to` lists the repository.")]
SandboxName = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="auto (the default), bubblewrap, landlock, sandbox-exec, container:IMAGE or none.",
        rich_help_panel=_PROJECT,
    ),
]
Requirements = Annotated[
    list[str] | None,
    Option("--with", metavar="PACKAGE", help="An extra or pinned test package. Repeatable.", rich_help_panel=_PROJECT),
]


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
class DeviceOptions:
    platform: Annotated[
        Platform | None, Option(case_sensitive=False, help="Build for this one.", rich_help_panel=_DEVICE)
    ] = None
    device_kind: Annotated[
        DeviceKind | None,
        Option(case_sensitive=False, help="An emulator is a simulator, and the default.", rich_help_panel=_DEVICE),
    ] = None
    device_id: Annotated[
        str | None, Option(metavar="ID", help="A serial, a UDID or a name.", rich_help_panel=_DEVICE)
    ] = None
    no_device: Annotated[
        bool, Option("--no-device", help="Use none; the fix will need review.", rich_help_panel=_DEVICE)
    ] = False

    @property
    def wish(self) -> DeviceRequest:
        if self.no_device and (self.device_id or self.device_kind):
            raise InputError("usage", "Both --no-device and a device are given. Keep one.")
        return DeviceRequest(
            DeviceChoice(platform=self.platform, kind=self.device_kind, id=self.device_id), self.no_device
        )


@dataclass
class SourceOptions(DeviceOptions):
    source_path: Annotated[
        Path | None, Option(metavar="FOLDER", help="ProjectOptions it is. Here by default.", rich_help_panel=_PROJECT)
    ] = None
    repo_url: Annotated[
        str | None, Option(metavar="URL", help="Or its HTTPS or SSH address.", rich_help_panel=_PROJECT)
    ] = None
    config: Annotated[
        Path | None, Option(metavar="FILE", help="Use this in place of its .autofix.yml.", rich_help_panel=_PROJECT)
    ] = None
    sandbox: SandboxName = None
    requirements: Requirements = None
    suite: Annotated[
        Literal["full", "affected"],
        Option(help="`affected` runs only the tests that the change can reach.", rich_help_panel=_PROJECT),
    ] = "full"
    thorough: Annotated[
        bool, Option("--thorough", help="Try many more mutants of the fix.", rich_help_panel=_PROJECT)
    ] = False

    @property
    def where(self) -> ProjectOptions:
        return ProjectOptions(
            self.source_path,
            self.config,
            self.sandbox,
            self.requirements or (),
            self.wish,
            self.repo_url,
            self.suite,
            self.thorough,
        )


@dataclass
class AgentOptions:
    agent: Annotated[
        str | None,
        Option(metavar="NAME", help="An agent or a preset; `autofix agents` lists them.", rich_help_panel=_AGENT),
    ] = None
    agent_command: Annotated[
        str | None, Option(metavar="ARGV", help="Any program, run once a task.", rich_help_panel=_AGENT)
    ] = None
    model: Annotated[
        str | None, Option(metavar="NAME", help="For the built-in agent: PROVIDER:NAME.", rich_help_panel=_AGENT)
    ] = None
    base_url: Annotated[
        str | None, Option(metavar="URL", help="The built-in agent's model endpoint.", rich_help_panel=_AGENT)
    ] = None
    interactive: Annotated[
        bool, Option("--interactive", help="Open the agent's own interface in the workspace.", rich_help_panel=_AGENT)
    ] = False
    challenge: Annotated[
        bool | None,
        Option(
            help="Have a second agent write tests that the fixer never sees.",
            show_default=False,
            rich_help_panel=_AGENT,
        ),
    ] = None

    @property
    def are_given(self) -> bool:
        return any(value not in (None, False) for value in vars(self).values()) or self.challenge is False

    def over(self, usual: AgentChoice) -> AgentChoice:
        """Naming another agent drops the usual one's model and command."""
        is_other = self.agent_command is not None or self.agent not in (None, usual.name)
        given = {
            "name": self.agent,
            "command": None if self.agent_command is None else split_command(self.agent_command, "--agent-command"),
            "model": self.model,
            "base_url": self.base_url,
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
        int | None,
        Option(metavar="N", min=1, max=8, help="Try N repairs at once; --agent A,B names who.", rich_help_panel=_AGENT),
    ] = None
    escalate: Annotated[
        bool, Option("--escalate", help="Let the preset `cheap` try first.", rich_help_panel=_AGENT)
    ] = False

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
        Option(
            metavar="TIME",
            help=f"For the job: seconds, or as in 30m. Default {Limits().job_seconds / 3600:g}h.",
            rich_help_panel=_LIMITS,
        ),
    ] = None
    max_cost: Annotated[
        float | None,
        Option(
            metavar="DOLLARS", help=f"What agents may spend. Default {Limits().max_cost:g}.", rich_help_panel=_LIMITS
        ),
    ] = None
    max_tokens: Annotated[
        int | None,
        Option(
            metavar="N",
            min=1,
            help=f"For the built-in agent. Default {Limits().agent_tokens:,}.",
            rich_help_panel=_LIMITS,
        ),
    ] = None
    attempts: Annotated[
        int | None,
        Option(metavar="N", min=1, help=f"For each task. Default {Limits().attempts}.", rich_help_panel=_LIMITS),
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
