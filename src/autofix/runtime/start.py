"""Make a job of a request. Nothing is kept of a request that is refused."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from autofix.config.load import PROJECT_FILE, load, load_user_config, merge, parse
from autofix.config.settings import AgentChoice, ProjectConfig, Settings
from autofix.contracts.errors import EnvironmentFault, InputError
from autofix.contracts.forges import PullRequest
from autofix.contracts.gates import Isolation
from autofix.contracts.model import Model
from autofix.contracts.progress import Progress
from autofix.contracts.publishing import PullRef
from autofix.contracts.reports import BugReport
from autofix.contracts.sources import CommitRange, Origin
from autofix.forges import connect
from autofix.forges.urls import link_at
from autofix.host import files, stop
from autofix.host.home import Home
from autofix.host.redact import redact
from autofix.host.sandbox import choose_sandbox
from autofix.host.scanner import register_secrets
from autofix.host.store import Store
from autofix.host.text import some
from autofix.host.tree import Tree
from autofix.jobs.catalog import new_job
from autofix.jobs.events import Started
from autofix.jobs.flow import flow_named
from autofix.jobs.record import Job
from autofix.jobs.spec import AdoptedPull, AdoptSpec, JobSpec, VerifySpec
from autofix.lab.detect import find_project
from autofix.report.job_view import CLAIM, STORE
from autofix.runtime import local_workspaces, remotes
from autofix.runtime.cleaning import keep_in_bounds
from autofix.runtime.given_change import report_from_commits, take_change
from autofix.runtime.granted_secrets import register_grants
from autofix.runtime.job_requests import FixRequest, ProjectOptions, VerifyRequest, validated_agent, with_limits
from autofix.runtime.learned_instructions import Versions
from autofix.sources.base import Source
from autofix.sources.local_git import LocalGit
from autofix.sources.remote import Remote
from autofix.sources.working_tree import WorkingTree

LARGEST_ATTACHMENT = 20 * 1024 * 1024
ATTACHMENTS = "attachments"


@dataclass(frozen=True)
class JobStarter:
    home: Home
    progress: Progress
    confirm: Callable[[str], bool] | None = None
    """Asks the user a yes-or-no question. It is None when nobody is at a terminal."""

    def fix(self, request: FixRequest) -> Job:
        options, report = request.options, request.report
        is_feature = flow_named(request.flow).is_feature
        if is_feature and (request.no_test or request.named_tests or request.from_failing_tests):
            raise InputError("usage", "Autopilot writes its own tests. Leave out --no-test, --test and --failing.")
        if request.no_test and request.from_failing_tests:
            raise InputError("usage", "With --no-test, no failing test can be the report. Describe the bug.")
        is_a_tested_fix = not request.no_test and not is_feature
        agent = request.agent and validated_agent(request.agent, self.home)
        source, issue = remotes.locate(self.home, options.source_path, options.repo_url, report.text)
        with new_job(self.home, request.job_id) as job:
            if issue:
                report = remotes.fetch_report(self.home, issue, job.folder / ATTACHMENTS, self.progress)
            store, origin = source.take(job.folder / STORE, request.base_branch)
            settings = self.settings_at(request.options, store, origin)
            if not request.ignore_dirty:
                self._refuse_uncommitted(source, origin)
            spec = JobSpec(
                flow=request.flow,
                title=report.title,
                origin=origin,
                report=_with_attachments(report, request.attachments, job),
                settings=with_limits(settings, agent, request.limits),
                isolation=self._isolation(request.options),
                project_clues=folder_clue(options.source_path or Path(), source),
                agent=agent,
                challenge=(agent.challenge if agent else request.challenge) and is_a_tested_fix,
                setup=(agent is not None or request.setup) and request.flow in ("fix", "setup"),
                hints=tuple(request.hints),
                named_tests=tuple(request.named_tests),
                from_failing_tests=request.from_failing_tests,
                no_test=request.no_test,
                publish=request.publish,
                yes=request.yes,
                issue=issue,
                learned=Versions(self.home, origin.location).text(),
                workspaces=local_workspaces.place_in(request.workspace_in) if request.workspace_in else None,
            )
            self._begin(job, store, spec)
        return job

    def verify(self, request: VerifyRequest, already_read: WorkingTree | None = None) -> Job:
        options, text = request.options, request.report.text if request.report else ""
        # The change is in this folder, even if the issue is another repository's.
        source, issue = remotes.locate(
            self.home, options.source_path or (None if options.repo_url else Path()), options.repo_url, text
        )
        if not isinstance(source, LocalGit):
            raise InputError("no_repository", f"{source.location} is not in a Git repository, so it has no change.")
        with new_job(self.home) as job, closing(stop.ThreadPool(1)) as pool:
            probe = pool.submit(self._probe_sandbox, options)  # runs while git copies the change
            store, origin, change = take_change(
                source, job.folder / STORE, request.base, request.head, self.progress, already_read
            )
            if issue:
                report = remotes.fetch_report(self.home, issue, job.folder / ATTACHMENTS, self.progress)
                request = replace(request, report=report)
            self._begin(job, store, self._checking(request, store, origin, change, probe))
        return job

    def replay(self, source: LocalGit, request: VerifyRequest, claim: Model) -> Job:
        assert request.base
        with new_job(self.home) as job:
            store, origin, branch = source.take_branch(job.folder / STORE, request.base, request.head or "HEAD")
            files.write_atomically(job.folder / CLAIM, claim.model_dump_json())
            spec = self._checking(request, store, origin, branch)
            self._begin(job, store, spec.model_copy(update={"flow": "replay"}))
        return job

    def verify_pull(self, url: str, request: VerifyRequest) -> Job:
        with new_job(self.home) as job:
            self._begin(job, *self._take_pull(url, request, job)[:2])
        return job

    def adopt(
        self, url: str, options: ProjectOptions, agent: AgentChoice | None, limits: dict[str, float], *, yes: bool
    ) -> Job:
        with new_job(self.home) as job:
            store, spec, ref, pull = self._take_pull(url, VerifyRequest(options), job)
            if pull.state != "open":
                raise InputError("pull_request_closed", f"{pull.url} is {pull.state}. `autofix verify` can check it.")
            agent = agent and validated_agent(agent, self.home)
            taken_over = {
                "flow": "adopt",
                "adopted": AdoptedPull(pull=ref, branch=pull.head_branch, change=spec.existing),
                "agent": agent,
                "challenge": agent is not None and agent.challenge,
                "settings": with_limits(spec.settings, agent, limits),
                "yes": yes,
            }
            self._begin(
                job,
                store,
                AdoptSpec.model_validate(
                    spec.model_dump(by_alias=False, exclude={"existing", "write_test"}) | taken_over
                ),
            )
        return job

    def _take_pull(self, url: str, request: VerifyRequest, job: Job) -> tuple[Store, VerifySpec, PullRef, PullRequest]:
        if request.options.source_path or request.options.repo_url:
            message = "A pull request names its own repository. Leave out --source-path and --repo-url."
            raise InputError("usage", message)
        link = link_at(url, load_user_config(self.home.config_file).forges)
        if not link.is_pull:
            raise InputError("not_a_pull_request", f"{url} is an issue. Use `autofix fix` on it.")
        forge = connect(link.repository)
        pull = forge.pull(link.number)
        store, origin, branch = Remote(link.repository.url, self.home).take_pull(job.folder / STORE, forge, pull)
        if not store.changes(origin.base, branch.head):
            raise InputError("no_change", f"{pull.url} has nothing that {pull.base_branch} lacks.")
        words = BugReport(text=f"{pull.title}\n\n{pull.body}".strip(), url=pull.url)
        spec = self._checking(replace(request, report=request.report or words), store, origin, branch)
        return store, spec, PullRef(repository=link.repository, number=pull.number, url=pull.url), pull

    def _checking(
        self,
        request: VerifyRequest,
        store: Store,
        origin: Origin,
        branch: CommitRange,
        probe: Future[Isolation] | None = None,
    ) -> VerifySpec:
        report = request.report or report_from_commits(store, branch)
        subject = store.git.text("log", "--max-count=1", "--format=%s", branch.head)
        changed = [change.path for change in store.changes(origin.base, branch.head)]
        agent = request.challenger or request.test_writer or request.setup_agent
        agent = agent and validated_agent(agent, self.home)
        return VerifySpec(
            flow="verify",
            agent=agent,
            setup=agent is not None,
            challenge=agent.challenge if agent and request.challenger else request.challenge,
            title=report.title if report else subject.encode(errors="replace").decode(),
            origin=origin,
            report=report,
            settings=self.settings_at(request.options, store, origin),
            isolation=self._isolation(request.options, probe),
            project_clues=tuple(path.encode(errors="replace").decode() for path in changed),
            named_tests=tuple(request.named_tests),
            existing=branch,
            workspaces=local_workspaces.place_in(request.workspace_in) if request.workspace_in else None,
            write_test=request.test_writer is not None,
        )

    def _begin(self, job: Job, store: Store, spec: JobSpec) -> None:
        base = Tree(store, store.tree_of(spec.origin.base))
        try:
            project = find_project(base, spec.settings, spec.project_clues, spec.report_text)
            found = f"{project.name} project" + ("" if project.root == "." else f" in {project.root}")
        except InputError as refusal:
            if not (spec.setup and refusal.reason_code == "no_test_runner"):
                raise
            found = "no test runner found"
        register_grants(spec)
        register_secrets(self.home, spec.report_text or spec.title, *spec.hints)
        if spec.report:  # a title is cut short, perhaps inside a secret
            spec = spec.model_copy(update={"title": BugReport(text=redact(spec.report.text)).title})
        job.begin(Started(spec=spec.model_dump(mode="json")))
        keep_in_bounds(self.home)
        branch = (spec.origin.base_branch or "").split("/", 2)[-1]
        self.progress.say(
            f"Job {job.id}: {found}, from {spec.origin.base[:10]}"
            f"{f' ({branch})' if branch else ''}, sandbox {spec.isolation.described}"
        )

    def settings_at(self, options: ProjectOptions, store: Store, origin: Origin) -> Settings:
        """Return the settings of a job that starts from `origin` with these options."""
        user = load_user_config(self.home.config_file)
        if options.config:
            project = load(ProjectConfig, options.config)
        else:
            project = parse(ProjectConfig, Tree(store, origin.base).read(PROJECT_FILE) or b"", PROJECT_FILE)
        extra = {
            "extra_requirements": (*project.test_packages, *options.extra_requirements),
            "suite": options.suite,
            "thorough": options.thorough,
        }
        return options.device.over(merge(user, project, origin.location).model_copy(update=extra))

    def _refuse_uncommitted(self, source: Source, origin: Origin) -> None:
        if not (paths := source.uncommitted()):
            return
        fact = f"The job starts from commit {origin.base[:10]}, without your uncommitted changes: {some(paths, 5)}."
        if not (self.confirm and self.confirm(f"{fact} Go on?")):
            raise InputError("dirty_source", f"{fact} Commit them, or pass --ignore-dirty.")

    def _probe_sandbox(self, options: ProjectOptions) -> Isolation:
        return choose_sandbox(options.sandbox or load_user_config(self.home.config_file).sandbox)

    def _isolation(self, options: ProjectOptions, probe: Future[Isolation] | None = None) -> Isolation:
        try:
            return probe.result() if probe else self._probe_sandbox(options)
        except EnvironmentFault as fault:
            question = f"{fault.message}\nRun the project's code without a sandbox, this once?"
            if fault.reason_code == "no_sandbox" and self.confirm and self.confirm(question):
                return choose_sandbox("none")
            raise


def folder_clue(path: Path, source: Source) -> tuple[str, ...]:
    """Return a path in the user's current folder, which tells which project of a monorepo they mean."""
    folder = path.expanduser().resolve()
    if not source.checkout or source.checkout not in folder.parents:
        return ()
    return (f"{folder.relative_to(source.checkout).as_posix()}/file",)


def _with_attachments(report: BugReport, paths: Sequence[Path], job: Job) -> BugReport:
    names = list(report.attachments)
    for path in paths:
        name = path.name if path.name not in names else f"{len(names) + 1}-{path.name}"
        content = files.read_limited(path, LARGEST_ATTACHMENT, "an attachment")
        files.write_atomically(job.folder / ATTACHMENTS / name, content)
        names.append(name)
    return report.model_copy(update={"attachments": tuple(names)})
