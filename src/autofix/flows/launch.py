"""Have an agent that autofix launches answer one task, confined."""

import os
import sys
from dataclasses import replace
from pathlib import Path

import autofix
from autofix.agents.base import Agent, Assignment
from autofix.agents.confinement import Places, confine
from autofix.config.load import load_user_config
from autofix.config.settings import AgentAccess, AgentChoice
from autofix.contracts.errors import EnvironmentFault
from autofix.contracts.tasks import Answer
from autofix.ecosystems.site import Site
from autofix.flows import team
from autofix.flows.bench import Bench
from autofix.flows.handout import hand_out, task_file
from autofix.flows.standing import fingerprint
from autofix.forges.credentials import TOKEN_FILES, TOKEN_VARIABLES
from autofix.host import scratch
from autofix.host.git import Git
from autofix.host.sandbox.base import Confinement
from autofix.jobs.events import Spent, TaskIssued


def answer(bench: Bench, choice: AgentChoice, agent: Agent, issued: TaskIssued, label: str) -> Answer:
    now = bench.now
    limits, spent = team.limits_for(now, choice), now.state.usage
    if (spent.cost_usd or 0) >= limits.max_cost:
        remedy = f"`autofix resume --job {bench.job.id} --max-cost DOLLARS` allows more."
        raise EnvironmentFault(
            "cost_limit", f"The job has spent ${spent.cost_usd:.2f} of ${limits.max_cost:.2f}. {remedy}"
        )
    task, workspace = hand_out(bench, now, issued), bench.workspace(now, issued.key.slot)
    memory = bench.job.folder / "agents" / issued.key.slot
    if now.spec.agent and choice is not now.spec.agent:  # another model cannot go on with this one's conversation
        memory = memory.with_name(f"{memory.name}-{fingerprint(choice.model_dump_json())[:8]}")
    if issued.key.slot.startswith(team.REVIEWER):  # each review starts afresh
        memory /= issued.task_id
    memory.mkdir(parents=True, exist_ok=True)
    with workspace.site() as site, scratch.folder() as temp:
        opened = _opened_by_the_user(bench, site)
        places = _places(bench, site, issued, workspace.folder / "homes" / memory.name, temp)
        program = confine(site.sandbox, agent.needs(), places, opened)
        return agent.work(
            Assignment(
                task=task,
                task_file=task_file(bench, issued),
                issue=now.spec.report.text if now.spec.report else "",
                project_root=site.root,
                test_command=tuple(site.environment.test_command),
                commands=site.confinement(),
                program=_with_the_projects_tools(program, site),
                memory=memory,
                limits=limits,
                spent=spent,
                on_activity=lambda activity: bench.progress.doing(label, activity),
                on_usage=lambda usage: bench.job.append(Spent(usage=usage)),
                confirm=bench.progress.confirm if bench.progress.attended else None,
                advice=now.spec.advice_for(issued.kind),
                connectors=opened.connectors,
            )
        )


def _places(bench: Bench, site: Site, issued: TaskIssued, home: Path, temp: Path) -> Places:
    """The agent cannot reach what would let it forge a proof or publish."""
    own, tasks, source = bench.home, task_file(bench, issued).parent, _source_folders(bench)
    # Under `verify` and in a trial the fix is in the source, and the agent must not see it.
    secret = [*source, *_worktrees(source)] if bench.now.spec.existing or bench.now.spec.known_fix else []
    own.config_file.parent.mkdir(parents=True, exist_ok=True)
    package = Path(autofix.__file__).parent  # in the source, if autofix works on itself
    own_code = [] if any(package.is_relative_to(folder) for folder in secret) else [package]
    # These stay read-only even if the user opens a folder that holds them.
    own_files = (Path(sys.prefix), *own_code, own.root, own.config_file.parent)
    return Places(
        home=home,
        temp=temp,
        writable=(site.tree, site.env_dir, site.build_dir, site.temp, tasks),
        readable=(*own_files, tasks.parent, *map(Path, site.environment.readable)),
        source=tuple(source),
        forbidden=(
            *(own.jobs, own.workspaces, bench.workspaces, own.cache, own.server, own.config_file),
            *bench.hidden,
            *secret,
            *(Path.home() / name for name in TOKEN_FILES),
        ),
    )


def _opened_by_the_user(bench: Bench, site: Site) -> AgentAccess:
    opened = load_user_config(bench.home.config_file).agent_access
    folders = filter(None, os.environ.get("AUTOFIX_AGENT_WRITE", "").split(os.pathsep))
    return opened.model_copy(update={"write": (*opened.write, *folders), "env": (*opened.env, *site.grants.env)})


def _with_the_projects_tools(program: Confinement, site: Site) -> Confinement:
    user = {name: value for name, value in program.variables.items() if name not in TOKEN_VARIABLES}
    path = os.pathsep.join([*site.environment.path, os.environ.get("PATH", os.defpath)])
    return replace(program, variables={**user, **site.environment.variables, "PATH": path, "PWD": str(site.tree)})


def _worktrees(source: list[Path]) -> list[Path]:
    listing = Git(source[0]).optional("worktree", "list", "--porcelain") if source else None
    return [
        Path(line.removeprefix("worktree ")) for line in (listing or "").split("\n") if line.startswith("worktree ")
    ]


def _source_folders(bench: Bench) -> list[Path]:
    if not (checkout := bench.source.checkout) or not checkout.is_dir():
        return []
    # A linked worktree keeps its objects and refs elsewhere.
    git_dir = Git(checkout).optional("rev-parse", "--path-format=absolute", "--git-common-dir")
    return [checkout, *([Path(git_dir)] if git_dir else [])]
