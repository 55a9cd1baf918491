"""The interface of a forge. A member only translates; the rules for all forges are in issues, pulls and ci."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from autofix.contracts.forges import CiCheck, Comment, ForgeIssue, PullRequest, Repository
from autofix.contracts.gates import Verdict
from autofix.forges.http import Api
from autofix.forges.tokens import Credential, TokenVariables
from autofix.forges.webhooks import WebhookFormat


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
    """This has the repository's current name, in case it was renamed."""
    can_push: bool


@dataclass(frozen=True)
class PipelinePull:
    base: str
    """This is a revision of the checkout, once `refspecs` are fetched from its origin."""
    head: str
    """This is the author's own commit, and not the forge's trial merge."""
    refspecs: tuple[str, ...]
    description: str


class Pipeline(Protocol):
    """A forge's CI service, from which `pr-check` learns its pull request and to which it reports."""

    name: str
    variable: str
    """The CI service sets this environment variable in each of its jobs."""
    token_variables: tuple[str, ...]
    full_history_setting: str

    def pull(self) -> PipelinePull: ...

    def announce(self, verdict: Verdict, summary: str, outputs: dict[str, str]) -> None:
        """Show the result wherever the forge has a place for it."""


@dataclass(frozen=True, kw_only=True)
class ForgeProfile:
    """What autofix knows about a kind of forge without connecting to one."""

    kind_note: str = ""
    """This follows the kind's name wherever a user must choose one."""
    public_sites: tuple[str, ...]
    host_suffixes: tuple[str, ...] = ()
    """A host whose name ends in one of these is a forge of this kind."""
    host_aliases: Mapping[str, str] = field(default_factory=dict)
    has_nested_groups: bool = False
    issue_pages: tuple[str, ...] = ("issues",)
    """One of these words comes before the number in an issue's URL, and one of `pull_pages` in a pull request's."""
    pull_pages: tuple[str, ...]
    issue_path: str = "issues"
    """This comes between the repository and the number in an issue URL that autofix writes."""
    token_variables: tuple[TokenVariables, ...]
    token_files: tuple[str, ...] = ()
    """The forge's command-line client keeps its tokens at these paths under the user's home."""
    token_command: tuple[str, ...] = ()
    """This command prints that client's token when a host name is appended."""
    webhook: WebhookFormat
    pipeline: Pipeline | None = None


class Forge(Protocol):
    """A client for one repository on one forge."""

    profile: ForgeProfile
    repository: Repository
    api: Api
    pull_ref: str
    """This is the git ref of a pull request's head, with `{}` for its number."""
    templates: tuple[str, ...]
    """These paths may hold a pull request template. They are in lower case and in order of preference."""

    def __init__(self, repository: Repository, credential: Credential | None) -> None: ...

    def login(self) -> str: ...

    def git_user(self) -> str:
        """Return the user name that git sends along with the token."""

    def access(self) -> RepositoryAccess: ...

    def can_write(self, login: str) -> bool: ...

    def issue(self, number: int) -> ForgeIssue: ...

    def labelled_issues(self, label: str) -> Iterable[int]:
        """Return the numbers of the open issues that have this label."""

    def upload_url(self, link: str) -> str | None:
        """Return the download URL for a link to a file that was uploaded to this forge, or else None."""

    def read_upload(self, url: str, limit: int) -> bytes:
        """Download the file at a URL that `upload_url` gave, unless it has over `limit` bytes."""

    def fork(self) -> Repository:
        """Return the user's fork, and create it if there is none. Its git objects may arrive later."""

    def pull(self, number: int) -> PullRequest: ...

    def pulls_from(self, head: Repository, branch: str) -> Iterable[PullRequest]:
        """Return the branch's open and recently closed pull requests. Others may be among them."""

    def open_pull_texts(self) -> Iterable[tuple[str, str]]:
        """Return the URL of each open pull request, paired with its title and body."""

    def create_draft(self, draft: PullDraft) -> None: ...

    def set_body(self, number: int, body: str) -> None: ...

    def checks(self, pull: PullRequest) -> list[CiCheck]:
        """Return the CI checks of the pull request's head commit."""

    def log(self, route: str) -> Iterable[bytes]: ...

    def unresolved_comments(self, number: int) -> list[Comment]:
        """Return the pull request's unresolved comments, whoever wrote them."""
