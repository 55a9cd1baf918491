"""Talk to the forges: the sites that hold issues, pull requests and CI."""

from autofix.contracts.forges import Repository
from autofix.forges import credentials
from autofix.forges.base import Forge
from autofix.forges.members import FORGES


def connect(repository: Repository) -> Forge:
    """Return the repository's forge, signed in if the user has a token for it."""
    return FORGES[repository.site.kind](repository, credentials.find(repository.site, repository.owner))
