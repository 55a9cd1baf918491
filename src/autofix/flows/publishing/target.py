"""Find where a job's commit would be pushed, and what prevents that. Nothing here writes to the forge."""

from collections.abc import Iterator
from dataclasses import dataclass

from autofix.config.load import load_user_config
from autofix.contracts.errors import NeedsPerson
from autofix.contracts.forges import PullRequest, Repository
from autofix.forges import connect, pulls
from autofix.forges.base import Forge
from autofix.forges.transport import Transport
from autofix.forges.urls import UnknownForge
from autofix.host.git import Git
from autofix.host.text import counted, some
from autofix.report.job_view import JobView
from autofix.runtime.context import JobContext
from autofix.runtime.remotes import Upstream, upstream_of
from autofix.sources.local_git import LocalGit


class NowhereToPublish(NeedsPerson):
    """There is no forge or no token to publish with. The job does not fail, and the fix stays on its branch."""


@dataclass(frozen=True)
class PublishTarget:
    forge: Forge
    git: Git
    ssh_url: str | None
    base_branch: str
    base_tip: str
    default_branch: str | None
    head_repository: Repository | None
    """This is None for the user's own fork, which may not exist yet."""
    fork_owner: str | None
    branch: str
    pull: PullRequest | None

    @property
    def repository(self) -> Repository:
        return self.forge.repository

    def transport(self, repository: Repository) -> Transport:
        url = self.ssh_url if self.ssh_url and repository.same_as(self.repository) else repository.clone_url
        return Transport(self.git, url, self.forge)


def find_target(context: JobContext, view: JobView) -> PublishTarget:
    source, upstream = _upstream(context, view)
    forge = connect(upstream.repository)
    if not forge.api.credential:
        raise NowhereToPublish("no_token", f"Publishing needs a token. {forge.api.sign_in_advice}")
    access = forge.access()
    if not access.repository.same_as(forge.repository):  # it was renamed or moved
        forge = type(forge)(access.repository, forge.api.credential)
    pull = _pull(forge, view)
    wanted = pull.base_branch if pull else source.remote_name_of(view.spec.origin.base_branch)
    transport = Transport(source.git, upstream.ssh_url or forge.repository.clone_url, forge)
    branches = transport.branches(*filter(None, [wanted]))
    base_branch = wanted if wanted in branches.commits else branches.default
    if not base_branch or base_branch not in branches.commits:
        raise NeedsPerson("no_base_branch", f"{forge.repository.url} has no branch yet. Push the project first.")
    if pull and not pull.head_repository:
        raise NeedsPerson("fork_gone", f"The fork of {pull.url} was deleted. Start a new job with `autofix fix`.")
    head = pull.head_repository if pull else forge.repository if access.can_push else None
    own_branch = view.push.branch if view.push else view.deliveries[-1].branch
    assert own_branch
    return PublishTarget(
        forge=forge,
        git=source.git,
        ssh_url=upstream.ssh_url,
        base_branch=base_branch,
        base_tip=branches.commits[base_branch],
        default_branch=branches.default,
        head_repository=head,
        fork_owner=None if forge.repository.same_as(head) else head.owner if head else forge.login(),
        branch=pull.head_branch if pull else own_branch,
        pull=pull,
    )


def obstacles(target: PublishTarget, view: JobView) -> Iterator[NeedsPerson]:
    pull, branch = target.pull, target.branch
    if pull and pull.state != "open":
        remedy = "Start a new job." if pull.state == "merged" else "Reopen it, or start a new job."
        yield NeedsPerson("pull_request_closed", f"{pull.url} is {pull.state}. {remedy}")
    if not target.fork_owner and branch in (target.base_branch, target.default_branch):
        yield NeedsPerson("base_branch", f"autofix never pushes to {branch}. Take the fix from `autofix diff`.")
    if commits := _unpushed_commits(target, view.spec.origin.base):
        yield NeedsPerson(
            "unpushed_commits",
            f"Under the fix, {counted(len(commits), 'commit')} would be published too: {some(commits)}. "
            f"Bring that onto {target.base_branch} at {target.repository.url} first, "
            "or start again with --base-branch naming a branch that is pushed.",
        )
    # In a new fork, the push itself refuses a branch that holds anything else.
    tip = target.head_repository and target.transport(target.head_repository).branches(branch).commits.get(branch)
    if tip and tip not in (each.commit for each in view.deliveries):
        remedy = f"Continue from those with `autofix checkout-pr {pull.url}`." if pull else "Rename that branch."
        yield NeedsPerson("branch_moved", f"{branch} holds commits that this job has not proven. {remedy}")


def _upstream(context: JobContext, view: JobView) -> tuple[LocalGit, Upstream]:
    source, known = context.source, view.pull or view.spec.issue
    if not isinstance(source, LocalGit):
        raise NowhereToPublish("no_repository", "The source is a plain folder, so there is nothing to push.")
    listed = load_user_config(context.home.config_file).forges
    try:
        upstream = upstream_of(source, listed, known.repository if known else None)
    except UnknownForge as unknown:
        raise NowhereToPublish(unknown.reason_code, unknown.message) from None
    if view.pull and not (upstream and upstream.repository.same_as(view.pull.repository)):
        return source, Upstream(view.pull.repository, None)  # a pull request's number means nothing elsewhere
    if not upstream:
        raise NowhereToPublish("no_forge", "The repository has no remote on a forge.")
    return source, upstream


def _pull(forge: Forge, view: JobView) -> PullRequest | None:
    if view.pull:
        return forge.pull(view.pull.number)
    return pulls.pull_of(forge, view.push.head_repository, view.push.branch) if view.push else None


def _unpushed_commits(target: PublishTarget, base: str) -> list[str]:
    """List the commits under the fix that are not on the remote base branch. They would be published with it."""
    if not target.git.attempt("cat-file", "-e", f"{target.base_tip}^{{commit}}").ok:
        target.transport(target.repository).fetch(f"refs/heads/{target.base_branch}")
    listing = target.git.text("rev-list", "--no-commit-header", "--format=%h %s", base, f"^{target.base_tip}")
    return listing.encode(errors="replace").decode().splitlines()
