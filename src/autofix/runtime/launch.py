"""Launch an agent in a sandbox to answer one task."""

import os
import sys
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import autofix
from autofix.agents.base import Agent, Assignment
from autofix.agents.confinement import TaskFolders, confine
from autofix.agents.confinement.user_settings import user_settings_kept
from autofix.checkout import SandboxedCheckout
from autofix.config.load import load_user_config
from autofix.config.settings import AgentAccess, AgentChoice
from autofix.contracts.errors import EnvironmentFault
from autofix.contracts.tasks import Answer
from autofix.forges.credentials import TOKEN_FILES, TOKEN_VARIABLES
from autofix.host import scratch
from autofix.host.git import Git
from autofix.host.sandbox.base import Confinement
from autofix.jobs.events import Spent, TaskIssued
from autofix.jobs.spec import CHALLENGE, SETUP
from autofix.report.job_view import fingerprint
from autofix.runtime import team
from autofix.runtime.context import JobContext
from autofix.runtime.task_files import task_file, write_task_file


def answer(context: JobContext, choice: AgentChoice, agent: Agent, issued: TaskIssued, label: str) -> Answer:
    view = context.read_view()
    limits, spent = team.limits_for(view, choice), view.state.usage
    if (spent.cost_usd or 0) >= limits.max_cost:
        remedy = f"`autofix resume --job {context.job.id} --max-cost DOLLARS` allows more."
        message = f"The job has spent ${spent.cost_usd:.2f} of ${limits.max_cost:.2f}. {remedy}"
        raise EnvironmentFault("cost_limit", message)
    task, workspace = write_task_file(context, view, issued), context.workspace(view, issued.key.slot)
    memory = context.job.folder / "agents" / issued.key.slot
    if view.spec.agent and choice is not view.spec.agent:  # another model cannot go on with this one's conversation
        memory = memory.with_name(f"{memory.name}-{fingerprint(choice.model_dump_json())[:8]}")
    if issued.key.slot.startswith((team.REVIEWER, CHALLENGE)):  # each review and challenge starts afresh
        memory /= issued.task_id
    memory.mkdir(parents=True, exist_ok=True)
    with workspace.open_checkout() as checkout, scratch.folder(scratch.short_root()) as temp, ExitStack() as stack:
        opened = _opened_by_the_user(context, checkout)
        places = _places(context, checkout, issued, workspace.folder / "homes" / memory.name, temp)
        program = confine(checkout.sandbox, needs := agent.needs(), places, opened)
        unapplied = memory / "unapplied" / f"{issued.task_id}-settings"
        stack.enter_context(user_settings_kept(needs, program.access, unapplied, context.progress.say))
        return agent.work(
            Assignment(
                task=task,
                task_file=task_file(context, issued),
                issue="" if issued.kind == SETUP else view.spec.report_text,
                project_root=checkout.root,
                test_command=tuple(checkout.environment.test_command),
                commands=checkout.confinement(),
                program=_with_project_tools_and_no_forge_tokens(program, checkout),
                memory=memory,
                limits=limits,
                spent=spent,
                on_activity=lambda activity: context.progress.doing(label, activity),
                on_usage=lambda usage: context.job.append(Spent(usage=usage)),
                confirm=context.progress.confirm if context.progress.attended else None,
                advice=view.spec.advice_for(issued.kind),
                connectors=opened.connectors,
            )
        )


def _places(
    context: JobContext, checkout: SandboxedCheckout, issued: TaskIssued, home: Path, temp: Path
) -> TaskFolders:
    """Return what the agent may read and write. It cannot reach what would let it forge a proof or publish."""
    own, tasks, source = context.home, task_file(context, issued).parent, _source_folders(context)
    secret = [*source, *_worktrees(source)] if context.read_view().flow.hides_source else []
    own.config_file.parent.mkdir(parents=True, exist_ok=True)
    package = Path(autofix.__file__).parent  # in the source, if autofix works on itself
    own_code = [] if any(package.is_relative_to(folder) for folder in secret) else [package]
    # These stay read-only even if the user opens a folder that holds them.
    own_files = (Path(sys.prefix), *own_code, own.root, own.config_file.parent)
    private = (own.jobs, own.workspaces, context.workspaces, own.cache, own.copies, own.server, own.config_file)
    return TaskFolders(
        home=home,
        temp=temp,
        writable=(checkout.tree, checkout.env_dir, checkout.build_dir, checkout.temp, tasks),
        readable=(*own_files, tasks.parent, *map(Path, checkout.environment.readable)),
        source=tuple(source),
        forbidden=(*private, *context.hidden, *secret, *(Path.home() / name for name in TOKEN_FILES)),
    )


def _opened_by_the_user(context: JobContext, checkout: SandboxedCheckout) -> AgentAccess:
    opened = load_user_config(context.home.config_file).agent_access
    folders = filter(None, os.environ.get("AUTOFIX_AGENT_WRITE", "").split(os.pathsep))
    granted = {"env": (*opened.env, *checkout.grants.env), "ports": (*opened.ports, *checkout.grants.ports)}
    return opened.model_copy(update={"write": (*opened.write, *folders), **granted})


def _with_project_tools_and_no_forge_tokens(program: Confinement, checkout: SandboxedCheckout) -> Confinement:
    user = {name: value for name, value in program.variables.items() if name not in TOKEN_VARIABLES}
    path = os.pathsep.join([*checkout.environment.path, os.environ.get("PATH", os.defpath)])
    variables = {**user, **checkout.environment.variables, "PATH": path, "PWD": str(checkout.tree)}
    return replace(program, variables=variables)


def _worktrees(source: list[Path]) -> list[Path]:
    listing = Git(source[0]).optional("worktree", "list", "--porcelain") if source else None
    lines = (listing or "").split("\n")
    return [Path(line.removeprefix("worktree ")) for line in lines if line.startswith("worktree ")]


def _source_folders(context: JobContext) -> list[Path]:
    if not (checkout := context.source.checkout) or not checkout.is_dir():
        return []
    # A linked worktree keeps its objects and refs elsewhere.
    git_dir = Git(checkout).optional("rev-parse", "--path-format=absolute", "--git-common-dir")
    return [checkout, *([Path(git_dir)] if git_dir else [])]
