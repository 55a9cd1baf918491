"""Define the settings of the user and of the project, with their defaults."""

from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveFloat,
    PositiveInt,
)

from autofix.contracts.devices import DeviceKind, Platform
from autofix.contracts.forges import ForgeKind


class Section(BaseModel):
    """The base of all settings. Their keys are snake_case, as people write them in YAML."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


def _inside_repository(path: str) -> str:
    if PurePosixPath(path).is_absolute() or ".." in PurePosixPath(path).parts:
        raise ValueError("must be a path inside the repository")
    return str(PurePosixPath(path))


def _forge_url(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("https", "http") or not parts.hostname or "@" in parts.netloc:
        raise ValueError("must be the forge's address, such as https://git.example.com")
    return f"{parts.scheme}://{parts.netloc.lower()}{parts.path.rstrip('/')}"


ForgeUrl = Annotated[str, AfterValidator(_forge_url)]
RelativePath = Annotated[str, AfterValidator(_inside_repository)]
Argv = Annotated[tuple[str, ...], Field(min_length=1)]


class ProjectChoice(Section):
    root: RelativePath | None = None
    framework: str = "auto"


class Commands(Section):
    setup: Argv | None = None
    test: Argv | None = None
    targeted_test: Argv | None = None
    lint: Argv | None = None
    typecheck: Argv | None = None
    build: Argv | None = None
    report: RelativePath | None = None
    """For `junit`, this is a glob of the XML files that the test command writes."""


class Policy(Section):
    allowed_write_globs: tuple[str, ...] = ("**",)
    denied_write_globs: tuple[str, ...] = ()
    max_changed_files: PositiveInt = 30
    max_changed_lines: PositiveInt = 1500

    def within(self, outer: "Policy") -> "Policy":
        """Return this policy, with the outer one's values for what it does not state itself."""
        return outer.model_copy(update={name: getattr(self, name) for name in self.model_fields_set})


# These reach a device's shell and build tools' command lines.
AppName = Annotated[str, Field(pattern=r"^[A-Za-z0-9_.][A-Za-z0-9_.$-]*$")]
BuildName = Annotated[str, Field(pattern=r"^\w[\w .()+-]*$")]


class DeviceChoice(Section):
    platform: Platform | None = None
    kind: DeviceKind | None = None
    id: str | None = None

    def over(self, usual: "DeviceChoice") -> "DeviceChoice":
        """Fill in what this choice leaves open from the usual one, unless the two contradict each other."""
        if self.id or (usual.platform and self.platform not in (None, usual.platform)):
            return self
        same_device = self.kind in (None, usual.kind) and self.platform in (None, usual.platform)
        platform, kind = self.platform or usual.platform, self.kind or usual.kind
        return DeviceChoice(platform=platform, kind=kind, id=usual.id if same_device else None)


class AndroidApp(Section):
    package_name: AppName | None = None
    activity: AppName | None = None
    flavor: BuildName | None = Field(None, validation_alias=AliasChoices("flavor", "flavour"))
    build_type: BuildName | None = None
    build_args: tuple[str, ...] = ()


class IosApp(Section):
    bundle_id: AppName | None = None
    scheme: BuildName | None = None
    configuration: BuildName | None = None
    build_args: tuple[str, ...] = ()


class Devices(Section):
    preferred: DeviceChoice = DeviceChoice()
    android: AndroidApp = AndroidApp()
    ios: IosApp = IosApp()
    watch_seconds: Annotated[float, Field(ge=1, le=600)] = 15
    """The app must stay up for this long."""


class ProjectConfig(Section):
    """The content of `.autofix.yml`, which is read from the base commit."""

    version: Literal[1] = 1
    project: ProjectChoice = ProjectChoice()
    commands: dict[str, Commands] = {}
    test_packages: tuple[Annotated[str, Field(pattern=r"^[\w@]")], ...] = ()
    """These are added to every job, as `--with` does."""
    devices: Devices = Devices()
    policy: Policy = Policy()
    instructions: tuple[str, ...] = ()


class Limits(Section):
    attempts: PositiveInt = 3
    iterations: PositiveInt = 10
    """This limits autopilot's auto-fix rounds and revisions of the result, in the whole job."""
    job_seconds: PositiveFloat = 7200
    max_cost: PositiveFloat = 5.0
    setup_seconds: PositiveFloat = 1200
    suite_seconds: PositiveFloat = 3600
    test_seconds: PositiveFloat = 300
    """This limits one test. On a changed tree, the time that the base's whole suite took may lower it."""
    agent_steps: PositiveInt = 60
    agent_tokens: PositiveInt = 4_000_000

    def having(self, changed: Mapping[str, float]) -> "Limits":
        return Limits.model_validate({**self.model_dump(), **changed})


class Grants(Section):
    """Openings in the sandbox for one repository. Only the user can make them."""

    files: tuple[RelativePath, ...] = ()
    """These ignored files of the checkout are copied into each tree."""
    env: tuple[str, ...] = ()
    ports: tuple[Annotated[int, Field(ge=1, le=65535)], ...] = ()
    registry_env: tuple[str, ...] = ()
    registry_files: tuple[str, ...] = ()
    """Both registry grants apply to the download step only. Files are relative to the user's home."""


class McpServer(Section):
    command: Argv
    env: tuple[str, ...] = ()
    """The server gets the user's variables of these names, so that no value is ever stored."""


def _known_limits(limits: dict[str, float]) -> dict[str, float]:
    if unknown := limits.keys() - Limits.model_fields.keys():
        raise ValueError(f"there is no limit {min(unknown)}; choose from {', '.join(Limits.model_fields)}")
    Limits().having(limits)
    return limits


Member = Annotated["AgentChoice", BeforeValidator(lambda value: {"name": value} if isinstance(value, str) else value)]
"""A member is another agent, given by its name, a preset's name, or the keys in which it differs."""


class AgentChoice(Section):
    """An agent with its settings. A preset is one of these under a name."""

    name: str = Field("auto", validation_alias=AliasChoices("name", "agent"))
    command: Argv | None = None
    model: str | None = None
    base_url: str | None = None
    interactive: bool = False
    """Open the agent's own interface on each task."""
    mode: Literal["auto", "tools", "guided"] = "auto"
    """This and the next three are for the built-in agent. `guided` suits a model that cannot call tools."""
    context_tokens: PositiveInt | None = None
    """The model's server takes this many tokens at once, prompt and answer together."""
    mcp_servers: dict[Annotated[str, Field(pattern=r"^[A-Za-z][\w-]{0,23}$")], McpServer] = {}
    tool_guard: Argv | None = None
    """This command allows, denies or asks before each tool call."""
    instructions: tuple[str, ...] = ()
    limits: Annotated[dict[str, float], AfterValidator(_known_limits)] = {}
    roles: dict[Literal["reproduce", "repair", "challenge", "review"], Member] = {}
    challenge: bool = True
    candidates: Annotated[tuple[Member, ...], Field(max_length=8)] = ()
    """Each of these agents writes a repair of its own."""
    first_try: Member | None = None
    """This cheaper agent works until its first failure."""

    @property
    def team(self) -> list["AgentChoice"]:
        return [self, *self.roles.values(), *self.candidates, *filter(None, [self.first_try])]

    @property
    def is_person(self) -> bool:
        return self.name == "human"

    @property
    def is_builtin(self) -> bool:
        # An address, or PROVIDER:NAME, means nothing to the other agents, which would send the code somewhere else.
        names_its_model = bool(self.base_url) or ":" in (self.model or "")
        is_open = self.name == "auto" and not (self.command or self.interactive)
        return self.name == "builtin" or (is_open and names_its_model)

    @property
    def needs_the_terminal(self) -> bool:
        return any(member.interactive or member.is_person for member in self.team)


def _from_root_or_home(path: str) -> str:
    if not (path == "~" or path.startswith(("/", "~/"))):
        raise ValueError("must begin with / or ~/")
    return path


UserPath = Annotated[str, AfterValidator(_from_root_or_home)]


class AgentAccess(Section):
    """What the agents that autofix launches get beyond the default. It is read anew for each task."""

    read: tuple[UserPath, ...] = ()
    write: tuple[UserPath, ...] = ()
    env: tuple[str, ...] = ()
    """These are names of variables, in which `*` stands for any text."""
    ports: tuple[Annotated[int, Field(ge=1, le=65535)], ...] = ()
    """These TCP ports are opened, on this machine and on others."""
    network: bool = False
    """Share the host's whole network, with its loopback and a cloud instance's role."""
    connectors: bool = False
    """Leave on the MCP servers and apps in the agent's own settings."""


class UserConfig(Section):
    version: Literal[1] = 1
    agent: Member = AgentChoice()
    challenge_on_verify: bool | None = None
    """Whether `verify` has the agent try to break the fix. By default it does if `agent` is set."""
    presets: dict[str, Member] = {}
    agent_access: AgentAccess = AgentAccess()
    sandbox: str = "auto"
    limits: Limits = Limits()
    policy: Policy = Policy()
    allowed_programs: tuple[str, ...] = ()
    """A repository's commands may also name these programs."""
    instructions: tuple[str, ...] = ()
    grants: dict[str, Grants] = {}
    """Each key is a repository's path or URL."""
    forges: dict[ForgeUrl, ForgeKind] = {}
    """These are self-hosted forges. Listing one with `http://` permits plain HTTP to it."""
    publish_to: tuple[str, ...] = ()
    """autofix may push to the repositories at these URLs."""

    def grants_for(self, source: str) -> Grants:
        own = [grants for key, grants in self.grants.items() if same_source(key, source)]
        kinds = Grants.model_fields
        return Grants(**{kind: tuple(dict.fromkeys(it for one in own for it in getattr(one, kind))) for kind in kinds})


def same_source(written: str, location: str) -> bool:
    """Tell whether a path or URL, as a person wrote it, names this source."""
    if written.startswith(("/", "~/")):
        return Path(written).expanduser().resolve() == Path(location)
    return written.rstrip("/").removesuffix(".git") == location.removesuffix(".git")


class Settings(Section):
    """All the settings that a job obeys. They are fixed at its start."""

    project: ProjectChoice = ProjectChoice()
    commands: dict[str, Commands] = {}
    setup_is_proposed: bool = False
    """An agent wrote the `setup` command, so it is trusted no more than a change's code."""
    devices: Devices = Devices()
    no_device: bool = False
    policies: tuple[Policy, ...] = (Policy(),)
    """Every policy must hold, so a repository can tighten the user's policy and never loosen it."""
    instructions: tuple[str, ...] = ()
    limits: Limits = Limits()
    grants: Grants = Grants()
    extra_requirements: tuple[str, ...] = ()
    suite: Literal["full", "affected"] = "full"
    thorough: bool = False

    def commands_for(self, framework: str) -> Commands:
        return self.commands.get(framework.replace("-", "_"), Commands())
