"""What a user can ask a job to do, and the checks of that input."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from autofix.agents import open_agent
from autofix.agents.executables import runnable
from autofix.config.load import load_user_config
from autofix.config.presets import resolved
from autofix.config.settings import AgentChoice, DeviceChoice, Settings
from autofix.contracts.errors import InputError
from autofix.contracts.reports import BugReport
from autofix.host import files
from autofix.host.home import Home
from autofix.host.text import decoded, plain, some

LARGEST_REPORT = 1024 * 1024


@dataclass(frozen=True)
class DeviceRequest:
    choice: DeviceChoice = field(default_factory=DeviceChoice)
    no_device: bool = False

    def over(self, settings: Settings) -> Settings:
        if self == DeviceRequest():
            return settings
        devices = settings.devices.model_copy(update={"preferred": self.choice.over(settings.devices.preferred)})
        return settings.model_copy(update={"devices": devices, "no_device": self.no_device})


@dataclass(frozen=True)
class ProjectOptions:
    """The options that say where the code is and how to run it."""

    source_path: Path | None = None
    """The default is the current folder, unless a URL names the source."""
    config: Path | None = None
    sandbox: str | None = None
    extra_requirements: Sequence[str] = ()
    device: DeviceRequest = field(default_factory=DeviceRequest)
    repo_url: str | None = None
    suite: Literal["full", "affected"] = "full"
    thorough: bool = False


@dataclass(frozen=True)
class FixRequest:
    options: ProjectOptions
    report: BugReport
    """If its text is the URL or the number of an issue, that issue is fetched."""
    agent: AgentChoice | None = None
    base_branch: str | None = None
    ignore_dirty: bool = False
    hints: Sequence[str] = ()
    attachments: Sequence[Path] = ()
    named_tests: Sequence[str] = ()
    from_failing_tests: bool = False
    no_test: bool = False
    challenge: bool = False
    """Whether to issue a challenge task when an outside agent drives the job."""
    setup: bool = False
    """The same for a setup task."""
    job_id: str | None = None
    """The id to use, if the caller has already given one out."""
    publish: bool = True
    yes: bool = False
    limits: dict[str, float] = field(default_factory=dict)
    """The limits that override those in the user's config."""
    workspace_in: Path | None = None
    flow: str = "fix"


@dataclass(frozen=True)
class VerifyRequest:
    options: ProjectOptions
    base: str | None = None
    """The default is the default branch. With no `head` either, the change is the working tree."""
    head: str | None = None
    report: BugReport | None = None
    named_tests: Sequence[str] = ()
    challenger: AgentChoice | None = None
    setup_agent: AgentChoice | None = None
    challenge: bool = False
    """Whether to issue a challenge task when an outside agent drives the job."""
    test_writer: AgentChoice | None = None
    workspace_in: Path | None = None


def read_report(text: str | None, file: Path | None) -> BugReport | None:
    if text is not None and file is not None:
        raise InputError("two_issues", "Both an issue and --issue-file are given. Keep one.")
    if file is not None:
        text = decoded(files.read_limited(file, LARGEST_REPORT, "an issue"), str(file))
    if text is None:
        return None
    text = decoded(os.fsencode(text), "The issue")
    if len(text.encode()) > LARGEST_REPORT:
        raise InputError("file_too_large", "The issue is over the 1,024 KiB limit. Shorten it, and --attach its logs.")
    if not text.strip():
        raise InputError("empty_issue", f"{file or 'The issue'} is empty. Say what goes wrong, and what should happen.")
    return BugReport(text=plain(text).strip())


def report_of_failing_tests(named_tests: Sequence[str]) -> BugReport:
    """Return the report for a job that starts from tests that fail already: the named ones, or else all."""
    return BugReport(text=f"Make {some(named_tests) or 'the failing tests'} pass")


def validated_agent(choice: AgentChoice, home: Home) -> AgentChoice:
    """Check the agents, and return the choice with presets expanded and commands that work from any folder."""

    def checked(member: AgentChoice) -> AgentChoice:
        member = member.model_copy(update={"command": member.command and runnable(member.command)})
        open_agent(member)
        return member

    lead = resolved(choice, load_user_config(home.config_file).presets)
    if lead.needs_the_terminal and lead.candidates:
        message = "Candidates work side by side, so none can have the terminal. Leave out --candidates."
        raise InputError("usage", message)
    members = {
        "roles": {role: checked(member) for role, member in lead.roles.items()},
        "candidates": tuple(map(checked, lead.candidates)),
        "first_try": lead.first_try and checked(lead.first_try),
        "challenge": lead.challenge and lead.roles.get("challenge", lead).name != "human",
    }
    return checked(lead).model_copy(update=members)


def with_limits(settings: Settings, agent: AgentChoice | None, limits: dict[str, float]) -> Settings:
    """Apply the limits. The command line overrides a preset, which overrides the user's config."""
    return settings.model_copy(update={"limits": settings.limits.having({**(agent.limits if agent else {}), **limits})})
