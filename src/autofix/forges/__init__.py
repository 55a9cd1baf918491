"""Where issues, pull requests and CI live."""

from autofix.contracts.forges import ForgeKind, Repository
from autofix.forges import credentials
from autofix.forges.base import Forge
from autofix.forges.gitcode import GitCode
from autofix.forges.gitea import Gitea
from autofix.forges.github import GitHub
from autofix.forges.gitlab import GitLab

FORGES: dict[ForgeKind, type[Forge]] = {"github": GitHub, "gitlab": GitLab, "gitea": Gitea, "gitcode": GitCode}


def connect(repository: Repository) -> Forge:
    """The repository's forge, signed in if the user has a token for it."""
    return FORGES[repository.site.kind](repository, credentials.find(repository.site, repository.owner))
