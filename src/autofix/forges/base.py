"""The seam. A member only translates; the rules that hold on every forge are in issues, pulls and ci."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

from autofix.contracts.forges import CiCheck, Comment, ForgeIssue, PullRequest, Repository
from autofix.forges.credentials import Credential
from autofix.forges.http import Api


@dataclass(frozen=True)
class PullDraft:
    head_repository: Repository
    head_branch: str
    base_branch: str
    title: str
    body: str


@dataclass(frozen=True)
class RepositoryAccess:
    repository: Repository
    """Under its present name, should it have been renamed."""
    can_push: bool


class Forge(Protocol):
    """One repository on one forge."""

    repository: Repository
    api: Api
    pull_ref: str
    """The git ref of a pull request's head, with `{}` for its number."""
    templates: tuple[str, ...]
    """Where a repository keeps its pull request template, in lower case and in order of preference."""

    def __init__(self, repository: Repository, credential: Credential | None) -> None: ...

    def login(self) -> str: ...

    def git_user(self) -> str:
        """The user name that goes with the token when git asks."""

    def access(self) -> RepositoryAccess: ...

    def can_write(self, login: str) -> bool: ...

    def issue(self, number: int) -> ForgeIssue: ...

    def labelled_issues(self, label: str) -> Iterable[int]:
        """The numbers of the open ones."""

    def upload_url(self, link: str) -> str | None:
        """Where to download what a link names, if that is a file uploaded to this forge."""

    def fork(self) -> Repository:
        """The user's fork, made if there is none. Its git objects may arrive later."""

    def pull(self, number: int) -> PullRequest: ...

    def pulls_from(self, head: Repository, branch: str) -> Iterable[PullRequest]:
        """The branch's pull requests, open or lately closed. Others may be among them."""

    def open_pull_texts(self) -> Iterable[tuple[str, str]]:
        """The URL of each open pull request, and its title and body."""

    def create_draft(self, draft: PullDraft) -> None: ...

    def set_body(self, number: int, body: str) -> None: ...

    def checks(self, pull: PullRequest) -> list[CiCheck]:
        """Those of the pull request's head commit."""

    def log(self, route: str) -> Iterable[bytes]: ...

    def unresolved_comments(self, number: int) -> list[Comment]:
        """From anyone."""
