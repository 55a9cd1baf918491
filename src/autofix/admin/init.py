"""Detect a project, run its tests, and write to .autofix.yml only what cannot be detected."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from autofix.config.draft import ConfigDraft
from autofix.config.load import PROJECT_FILE, load_user_config, merge
from autofix.config.proposal import ProposedCommands
from autofix.config.settings import AgentChoice, Settings, UserConfig
from autofix.contracts.actions import Blocked
from autofix.contracts.errors import EnvironmentFault, InputError
from autofix.contracts.gates import GateResult, GateStatus
from autofix.contracts.model import Model
from autofix.contracts.progress import Progress
from autofix.contracts.reports import BugReport
from autofix.ecosystems import ECOSYSTEMS
from autofix.ecosystems.base import Project
from autofix.host import scratch
from autofix.host.home import Home
from autofix.host.sandbox import SANDBOXES, choose_sandbox
from autofix.host.text import some
from autofix.host.tree import Tree
from autofix.lab.copies import CopyInputs
from autofix.lab.detect import find_project
from autofix.lab.lab import Lab
from autofix.proof.case import Case
from autofix.proof.judging import run_gates
from autofix.runtime.context import JobContext
from autofix.runtime.job_requests import FixRequest, ProjectOptions
from autofix.runtime.run_loop import drive
from autofix.runtime.start import JobStarter, folder_clue
from autofix.sources import source_at

_ADVICE = {
    "ambiguous_project": "To try one, run `autofix init` in its folder; `--root FOLDER` makes it the default.",
    "no_test_runner": "`autofix init` tries and writes that for you: see --root, --test-command and --setup.",
}


@dataclass(frozen=True)
class InitOptions:
    """What the user says about the project in the options of `autofix init`."""

    root: str | None = None
    framework: str | None = None
    commands: Mapping[str, Sequence[str] | str] = field(default_factory=dict)
    test_packages: Sequence[str] = ()
    proposal: ProposedCommands | None = None
    """The agent's proposal, if the values above come from one."""


class InitTrial(Model):
    ok: bool
    project: dict[str, str]
    versions: dict[str, str]
    gates: tuple[GateResult, ...]
    config_file: str | None
    written: bool


def try_project(home: Home, path: Path, options: InitOptions, sandbox: str | None, progress: Progress) -> InitTrial:
    """Run the last commit's tests with .autofix.yml as it is on disk, and update that file if they run."""
    user, source = load_user_config(home.config_file), source_at(path, home)
    file = Path(source.location, PROJECT_FILE)
    saved, isolation = ConfigDraft.read(file), choose_sandbox(sandbox or user.sandbox)
    home.cache.mkdir(parents=True, exist_ok=True)
    with scratch.folder(home.cache) as folder:
        store, origin = source.take(folder / "git", None)
        if left_out := [name for name in source.uncommitted() if name != PROJECT_FILE]:
            progress.say(f"Uncommitted changes are not tried: {some(left_out, 5)}")
        base = Tree(store, store.tree_of(origin.base))
        detector = _Detector(base, user, source.location, () if options.root else folder_clue(path, source))
        try:
            draft = detector.minimal_draft(saved, options)
            project = detector.project(draft)
        except InputError as refusal:
            advice = _ADVICE.get(refusal.reason_code, "")
            raise InputError(refusal.reason_code, f"{refusal.message}\n{advice}".strip()) from None
        settings = detector.settings(draft)
        if options.proposal:
            settings = settings.model_copy(update={"grants": options.proposal.over(settings).grants})
        inputs = CopyInputs(store, project, settings, SANDBOXES[isolation.sandbox], source.checkout)
        lab = Lab(inputs, origin.base, home=home, source=source.location, folder=folder)
        gates = run_gates(Case(lab, base.id), ["baseline"], progress)
        ok = gates[0].status is GateStatus.PASSED
        versions = lab.kept().pool.environment().versions if ok else {}
    if written := ok and draft.config != saved.config:
        file.write_bytes(draft.content)
    facts = {"framework": project.name, "root": project.root, **project.describe(), **lab.hooks.describe()}
    return InitTrial(
        ok=ok,
        project={**facts, "sandbox": isolation.described},
        versions=versions,
        gates=tuple(gates),
        config_file=str(file) if file.exists() else None,
        written=written,
    )


def ask_for_commands(
    home: Home, path: Path, agent: AgentChoice, sandbox: str | None, progress: Progress
) -> InitOptions:
    """Run a job that asks the agent for commands if the tests do not run, and return those that worked."""
    file = Path(source_at(path, home).location, PROJECT_FILE)
    project = ProjectOptions(path, file if file.exists() else None, sandbox)
    request = FixRequest(project, BugReport(text="Run the tests"), agent, ignore_dirty=True, no_test=True, flow="setup")
    context = JobContext(home, JobStarter(home, progress).fix(request), progress)
    if isinstance(action := drive(context), Blocked):
        raise EnvironmentFault(action.reason_code, action.message)
    if not (found := context.read_view().proposal):
        return InitOptions()
    return InitOptions(found.project.root, found.project.framework, found.given_commands, found.test_packages, found)


@dataclass(frozen=True)
class _Detector:
    base: Tree
    user: UserConfig
    source: str
    clue: Sequence[str]

    def settings(self, draft: ConfigDraft) -> Settings:
        return merge(self.user, draft.config, self.source)

    def project(self, draft: ConfigDraft) -> Project:
        return find_project(self.base, self.settings(draft), self.clue)

    def minimal_draft(self, saved: ConfigDraft, options: InitOptions) -> ConfigDraft:
        """Return the saved config with the options added, but without a root or framework that is detected anyway."""
        framework = options.framework or ("junit" if "report" in options.commands else None)
        options = replace(
            options, framework=framework or (self._framework(saved, options) if options.commands else None)
        )
        explicit = _with_details(_with_choice(saved, options.root, options.framework), options)
        intended = self.project(explicit)
        for root, name in ((None, None), (options.root, None), (None, options.framework)):
            draft = _with_details(_with_choice(saved, root, name), options)
            with suppress(InputError):
                found = self.project(draft)
                if (found.name, found.root) == (intended.name, intended.root):
                    return draft
        return explicit

    def _framework(self, saved: ConfigDraft, options: InitOptions) -> str:
        """Return the framework that the given commands belong to. Some projects are recognised only with them."""
        rooted = _with_choice(saved, options.root, None)
        try:
            return self.project(rooted).name
        except InputError as refusal:
            for name in ECOSYSTEMS if refusal.reason_code == "no_test_runner" else ():
                with suppress(InputError):
                    return self.project(_with_details(rooted, replace(options, framework=name))).name
            raise


def _with_choice(draft: ConfigDraft, root: str | None, framework: str | None) -> ConfigDraft:
    draft = draft.having(("project", "root"), root) if root else draft
    return draft.having(("project", "framework"), framework) if framework else draft


def _with_details(draft: ConfigDraft, options: InitOptions) -> ConfigDraft:
    for purpose, words in options.commands.items():
        draft = draft.having(("commands", str(options.framework).replace("-", "_"), purpose), words)
    packages = list(dict.fromkeys((*draft.config.test_packages, *options.test_packages)))
    return draft.having(("test_packages",), packages) if options.test_packages else draft
