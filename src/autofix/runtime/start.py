"""Check what the user asked for, and make a job of it. Nothing is kept of a request that is refused."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from autofix.agents import open_agent
from autofix.agents.executables import runnable
from autofix.config.load import PROJECT_FILE, load, load_user_config, merge, parse
from autofix.config.presets import resolved
from autofix.config.settings import AgentChoice, DeviceChoice, ProjectConfig, Settings, UserConfig
from autofix.contracts.errors import EnvironmentFault, InputError
from autofix.contracts.forges import PullRequest, Repository
from autofix.contracts.gates import Isolation
from autofix.contracts.model import Model
from autofix.contracts.progress import Progress
from autofix.contracts.publishing import PullRef
from autofix.contracts.reports import BugReport
from autofix.contracts.sources import Origin
from autofix.forges import connect
from autofix.forges.urls import link_at
from autofix.host import files
from autofix.host.home import Home
from autofix.host.redact import redact
from autofix.host.sandbox import choose_sandbox
from autofix.host.scanner import register_secrets
from autofix.host.store import Store
from autofix.host.text import decoded, plain, some
from autofix.host.tree import Tree
from autofix.jobs.catalog import new_job
from autofix.jobs.events import Started
from autofix.jobs.record import Job
from autofix.jobs.spec import AdoptedPull, AdoptSpec, CommitRange, JobSpec, VerifySpec
from autofix.lab.detect import find_project
from autofix.report.job_view import CLAIM, STORE
from autofix.runtime import local_workspaces, remotes
from autofix.runtime.cleaning import keep_in_bounds
from autofix.runtime.granted_secrets import register_grants
from autofix.runtime.learned_instructions import Versions
from autofix.sources.base import Source
from autofix.sources.local_git import Branch, LocalGit
from autofix.sources.remote import Remote

LARGEST_REPORT = 1024 * 1024
LARGEST_ATTACHMENT = 20 * 1024 * 1024
ATTACHMENTS = "attachments"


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
    """The code, and how to run it."""

    source_path: Path | None = None
    """None: the current folder, unless a URL says otherwise."""
    config: Path | None = None
    sandbox: str | None = None
    extra_requirements: Sequence[str] = ()
    device: DeviceRequest = field(default_factory=DeviceRequest)
    repo_url: str | None = None
    suite: Literal["full", "affected"] = "full"
    thorough: bool = False


@dataclass(frozen=True)
class FixRequest:
    where: ProjectOptions
    report: BugReport
    """If its text is the URL or the number of an issue, that is fetched."""
    agent: AgentChoice | None = None
    base_branch: str | None = None
    ignore_dirty: bool = False
    hints: Sequence[str] = ()
    attachments: Sequence[Path] = ()
    named_tests: Sequence[str] = ()
    no_test: bool = False
    challenge: bool = False
    """For a job without an agent of its own."""
    job_id: str | None = None
    """If it was promised to someone before the job is made."""
    publish: bool = True
    yes: bool = False
    limits: dict[str, float] = field(default_factory=dict)
    """Those that differ from the user's own."""
    workspace_in: Path | None = None
    autopilot: bool = False
    """The report is then a goal."""


@dataclass(frozen=True)
class VerifyRequest:
    where: ProjectOptions
    base: str
    head: str | None = None
    report: BugReport | None = None
    named_tests: Sequence[str] = ()
    challenger: AgentChoice | None = None


@dataclass(frozen=True)
class PullRequestJob:
    where: ProjectOptions
    url: str
    report: BugReport | None = None
    """None: the pull request's own words."""
    named_tests: Sequence[str] = ()
    challenger: AgentChoice | None = None
    agent: AgentChoice | None = None
    limits: dict[str, float] = field(default_factory=dict)
    yes: bool = False


@dataclass(frozen=True)
class JobStarter:
    home: Home
    progress: Progress
    confirm: Callable[[str], bool] | None = None
    """Asks the user, if one is there."""

    def fix(self, request: FixRequest) -> Job:
        user = load_user_config(self.home.config_file)
        where, report = request.where, request.report
        if request.autopilot and (request.no_test or request.named_tests):
            raise InputError("usage", "Autopilot has acceptance tests written. Leave out --no-test and --test.")
        is_a_tested_fix = not request.no_test and not request.autopilot
        agent = request.agent and usable(request.agent, self.home)
        source, issue = remotes.locate(self.home, where.source_path, where.repo_url, report.text)
        with new_job(self.home, request.job_id) as job:
            if issue:
                report = remotes.fetch_report(self.home, issue, job.folder / ATTACHMENTS, self.progress)
            store, origin = source.take(job.folder / STORE, request.base_branch)
            settings = self._settings(user, request.where, store, origin)
            if not request.ignore_dirty:
                self._refuse_uncommitted(source, origin)
            spec = JobSpec(
                flow="autopilot" if request.autopilot else "fix",
                title=report.title,
                origin=origin,
                report=_with_attachments(report, request.attachments, job),
                settings=with_limits(settings, agent, request.limits),
                isolation=self._isolation(request.where.sandbox or user.sandbox),
                project_clues=folder_clue(where.source_path or Path(), source),
                agent=agent,
                challenge=(agent.challenge if agent else request.challenge) and is_a_tested_fix,
                hints=tuple(request.hints),
                named_tests=tuple(request.named_tests),
                no_test=request.no_test,
                publish=request.publish,
                yes=request.yes,
                issue=issue,
                learned=Versions(self.home, origin.location).text(),
                workspaces=local_workspaces.place_in(request.workspace_in) if request.workspace_in else None,
            )
            self._begin(job, store, spec)
        return job

    def verify(self, request: VerifyRequest) -> Job:
        source, _ = remotes.locate(self.home, request.where.source_path, request.where.repo_url)
        if not isinstance(source, LocalGit):
            raise InputError("no_repository", f"{source.location} is not in a Git repository, so it has no branch.")
        with new_job(self.home) as job:
            store, origin, branch = source.take_branch(job.folder / STORE, request.base, request.head or "HEAD")
            left_out = [] if request.head else source.uncommitted()
            if not store.changes(origin.base, branch.head):
                remedy = "Commit your changes first." if left_out else "Name the fix's branch with --head."
                raise InputError(
                    "no_change", f"{request.head or 'HEAD'} changes nothing since {request.base}. {remedy}"
                )
            if left_out:
                self.progress.say(f"Uncommitted changes are not checked: {some(left_out, 5)}")
            self._begin(job, store, self._checking(request, store, origin, branch))
        return job

    def replay(self, source: LocalGit, request: VerifyRequest, claim: Model) -> Job:
        with new_job(self.home) as job:
            store, origin, branch = source.take_branch(job.folder / STORE, request.base, request.head or "HEAD")
            files.write_atomically(job.folder / CLAIM, claim.model_dump_json())
            spec = self._checking(request, store, origin, branch)
            self._begin(job, store, spec.model_copy(update={"flow": "replay"}))
        return job

    def verify_pull(self, request: PullRequestJob) -> Job:
        with new_job(self.home) as job:
            self._begin(job, *self._take_pull(request, job)[:2])
        return job

    def adopt(self, request: PullRequestJob) -> Job:
        with new_job(self.home) as job:
            store, spec, repository, pull = self._take_pull(request, job)
            if pull.state != "open":
                raise InputError("pull_request_closed", f"{pull.url} is {pull.state}. `autofix verify` can check it.")
            ref = PullRef(repository=repository, number=pull.number, url=pull.url)
            agent = request.agent and usable(request.agent, self.home)
            taken_over = {
                "flow": "adopt",
                "adopted": AdoptedPull(pull=ref, branch=pull.head_branch, change=spec.existing),
                "agent": agent,
                "settings": with_limits(spec.settings, agent, request.limits),
                "yes": request.yes,
            }
            self._begin(job, store, AdoptSpec.model_validate(dict(spec) | {"existing": None} | taken_over))
        return job

    def settings_at(self, where: ProjectOptions, store: Store, origin: Origin) -> Settings:
        """What a job that started there would obey."""
        return self._settings(load_user_config(self.home.config_file), where, store, origin)

    def _take_pull(self, request: PullRequestJob, job: Job) -> tuple[Store, VerifySpec, Repository, PullRequest]:
        if request.where.source_path or request.where.repo_url:
            raise InputError(
                "usage", "A pull request names its own repository. Leave out --source-path and --repo-url."
            )
        link = link_at(request.url, load_user_config(self.home.config_file).forges)
        if not link.is_pull:
            raise InputError("not_a_pull_request", f"{request.url} is an issue. Use `autofix fix` on it.")
        forge = connect(link.repository)
        pull = forge.pull(link.number)
        store, origin, branch = Remote(link.repository.url, self.home).take_pull(job.folder / STORE, forge, pull)
        if not store.changes(origin.base, branch.head):
            raise InputError("no_change", f"{pull.url} has nothing that {pull.base_branch} lacks.")
        words = BugReport(text=f"{pull.title}\n\n{pull.body}".strip(), url=pull.url)
        return store, self._checking(request, store, origin, branch, words), link.repository, pull

    def _checking(
        self,
        request: VerifyRequest | PullRequestJob,
        store: Store,
        origin: Origin,
        branch: Branch,
        own_words: BugReport | None = None,
    ) -> VerifySpec:
        user, report = load_user_config(self.home.config_file), request.report or own_words
        subject = store.git.text("log", "--max-count=1", "--format=%s", branch.head)
        changed = [change.path for change in store.changes(origin.base, branch.head)]
        if request.challenger and not report:
            raise InputError("usage", "--challenge writes tests from the bug report. Give it with --issue-file.")
        return VerifySpec(
            flow="verify",
            agent=request.challenger and usable(request.challenger, self.home),
            challenge=request.challenger is not None,
            title=report.title if report else subject.encode(errors="replace").decode(),
            origin=origin,
            report=report,
            settings=self._settings(user, request.where, store, origin),
            isolation=self._isolation(request.where.sandbox or user.sandbox),
            project_clues=tuple(path.encode(errors="replace").decode() for path in changed),
            named_tests=tuple(request.named_tests),
            existing=CommitRange(head=branch.head, commits=branch.commits),
        )

    def _begin(self, job: Job, store: Store, spec: JobSpec) -> None:
        base = Tree(store, store.tree_of(spec.origin.base))
        project = find_project(base, spec.settings, spec.project_clues, spec.report.text if spec.report else "")
        register_grants(spec)
        register_secrets(self.home, spec.report.text if spec.report else spec.title, *spec.hints)
        if spec.report:  # a title is cut short, perhaps inside a secret
            spec = spec.model_copy(update={"title": BugReport(text=redact(spec.report.text)).title})
        job.begin(Started(spec=spec.model_dump(mode="json")))
        keep_in_bounds(self.home)
        branch = (spec.origin.base_branch or "").split("/", 2)[-1]
        place = "" if project.root == "." else f" in {project.root}"
        self.progress.say(
            f"Job {job.id}: {project.name} project{place}, from {spec.origin.base[:10]}"
            f"{f' ({branch})' if branch else ''}, sandbox {spec.isolation.described}"
        )

    def _settings(self, user: UserConfig, where: ProjectOptions, store: Store, origin: Origin) -> Settings:
        if where.config:
            project = load(ProjectConfig, where.config)
        else:
            project = parse(ProjectConfig, Tree(store, origin.base).read(PROJECT_FILE) or b"", PROJECT_FILE)
        extra = {
            "extra_requirements": (*project.test_packages, *where.extra_requirements),
            "suite": where.suite,
            "thorough": where.thorough,
        }
        return where.device.over(merge(user, project, origin.location).model_copy(update=extra))

    def _refuse_uncommitted(self, source: Source, origin: Origin) -> None:
        if not (paths := source.uncommitted()):
            return
        fact = f"The job starts from commit {origin.base[:10]}, without your uncommitted changes: {some(paths, 5)}."
        if not (self.confirm and self.confirm(f"{fact} Go on?")):
            raise InputError("dirty_source", f"{fact} Commit them, or pass --ignore-dirty.")

    def _isolation(self, name: str) -> Isolation:
        try:
            return choose_sandbox(name)
        except EnvironmentFault as fault:
            question = f"{fault.message}\nRun the project's code without a sandbox, this once?"
            if fault.reason_code == "no_sandbox" and self.confirm and self.confirm(question):
                return choose_sandbox("none")
            raise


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


def usable(choice: AgentChoice, home: Home) -> AgentChoice:
    """The choice as it can be stored: presets spelled out, and commands that work from any folder."""

    def checked(member: AgentChoice) -> AgentChoice:
        member = member.model_copy(update={"command": member.command and runnable(member.command)})
        open_agent(member)
        return member

    lead = resolved(choice, load_user_config(home.config_file).presets)
    if lead.needs_the_terminal and lead.candidates:
        raise InputError(
            "usage", "Candidates work side by side, so none can have the terminal. Leave out --candidates."
        )
    members = {
        "roles": {role: checked(member) for role, member in lead.roles.items()},
        "candidates": tuple(map(checked, lead.candidates)),
        "first_try": lead.first_try and checked(lead.first_try),
        "challenge": lead.challenge and not lead.needs_the_terminal,
    }
    return checked(lead).model_copy(update=members)


def with_limits(settings: Settings, agent: AgentChoice | None, limits: dict[str, float]) -> Settings:
    """The command line goes before a preset, and that before the user's own."""
    return settings.model_copy(update={"limits": settings.limits.having({**(agent.limits if agent else {}), **limits})})


def folder_clue(path: Path, source: Source) -> tuple[str, ...]:
    """In a monorepo, the folder that the user stands in says which project they mean."""
    folder = path.expanduser().resolve()
    if not source.checkout or source.checkout not in folder.parents:
        return ()
    return (f"{folder.relative_to(source.checkout).as_posix()}/file",)


def _with_attachments(report: BugReport, paths: Sequence[Path], job: Job) -> BugReport:
    names = list(report.attachments)
    for path in paths:
        name = path.name if path.name not in names else f"{len(names) + 1}-{path.name}"
        files.write_atomically(
            job.folder / ATTACHMENTS / name, files.read_limited(path, LARGEST_ATTACHMENT, "an attachment")
        )
        names.append(name)
    return report.model_copy(update={"attachments": tuple(names)})
