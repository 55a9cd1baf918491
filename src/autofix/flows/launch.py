"""Have an agent that autofix launches answer one task, confined."""

import os
import sys
from pathlib import Path

import autofix
from autofix.agents.base import Agent, Assignment
from autofix.config.settings import AgentChoice
from autofix.contracts.errors import EnvironmentFault
from autofix.contracts.tasks import Answer
from autofix.ecosystems.site import Site
from autofix.flows import team
from autofix.flows.bench import Bench
from autofix.flows.handout import hand_out, task_file
from autofix.flows.standing import fingerprint
from autofix.forges.credentials import TOKEN_FILES, TOKEN_VARIABLES
from autofix.host.git import Git, without_git_variables
from autofix.host.sandbox.base import Access, Confinement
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
    with workspace.site() as site:
        return agent.work(
            Assignment(
                task=task,
                task_file=task_file(bench, issued),
                issue=now.spec.report.text if now.spec.report else "",
                project_root=site.root,
                test_command=tuple(site.environment.test_command),
                commands=site.confinement(),
                program=_as_the_user(bench, choice, site, issued),
                memory=memory,
                limits=limits,
                spent=spent,
                on_activity=lambda activity: bench.progress.doing(label, activity),
                on_usage=lambda usage: bench.job.append(Spent(usage=usage)),
                confirm=bench.progress.confirm if bench.progress.attended else None,
                advice=now.spec.advice_for(issued.kind),
            )
        )


def _as_the_user(bench: Bench, choice: AgentChoice, site: Site, issued: TaskIssued) -> Confinement:
    """The agent keeps its login and the network. It cannot reach what would let it forge a proof or publish."""
    home, tasks, source = bench.home, task_file(bench, issued).parent, _source_folders(bench)
    # Under `verify` and in a trial the fix is in the source, and the agent must not see it.
    secret = [*source, *_worktrees(source)] if bench.now.spec.existing or bench.now.spec.known_fix else []
    script = [Path(word) for word in (choice.command or ())[:2] if secret and Path(word).is_absolute()]
    home.config_file.parent.mkdir(parents=True, exist_ok=True)
    package = Path(autofix.__file__).parent  # in the source, if autofix works on itself
    own_code = [] if any(package.is_relative_to(folder) for folder in secret) else [package]
    own_files = (Path(sys.prefix), *own_code, home.root, home.config_file.parent)
    access = Access(
        as_user=True,
        network=True,
        writable=(site.tree, site.env_dir, site.build_dir, site.temp, tasks),
        readable=(
            *own_files,
            *([] if secret else source),
            *script,
            tasks.parent,
            *map(Path, site.environment.readable),
        ),
        hidden=(
            home.jobs,
            home.workspaces,
            bench.workspaces,
            home.cache,
            home.server,
            *bench.hidden,
            *secret,
            *(Path.home() / name for name in TOKEN_FILES),
        ),
    )
    user = {name: value for name, value in without_git_variables(os.environ).items() if name not in TOKEN_VARIABLES}
    path = os.pathsep.join([*site.environment.path, os.environ.get("PATH", os.defpath)])
    return Confinement(
        site.sandbox, access, {**user, **site.environment.variables, "PATH": path, "PWD": str(site.tree)}
    )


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
