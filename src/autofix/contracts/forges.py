"""Repositories, issues, pull requests and CI checks, in the same shape for every forge."""

from enum import StrEnum
from typing import Literal
from urllib.parse import urlsplit

from autofix.contracts.model import Model

ForgeKind = Literal["github", "gitlab", "gitea", "gitcode"]
"""The one list of forges. Each name is a module of `autofix.forges`, which declares all else about that forge."""

_OTHER_NAMES = {"https://gitcode.com": "https://atomgit.com", "https://atomgit.com": "https://gitcode.com"}
"""One service answers under both names, with the same accounts and repositories."""


class ForgeSite(Model):
    kind: ForgeKind
    url: str
    """The forge's pages start at this URL, which has no final slash."""

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc

    @property
    def under_each_name(self) -> list["ForgeSite"]:
        """Return this site, and then the same forge under its other name if it has one."""
        return [ForgeSite(kind=self.kind, url=url) for url in (self.url, _OTHER_NAMES.get(self.url)) if url]


class Repository(Model):
    site: ForgeSite
    path: str

    @property
    def url(self) -> str:
        return f"{self.site.url}/{self.path}"

    @property
    def urls(self) -> list[str]:
        """Return its address under each of the forge's names."""
        return [f"{site.url}/{self.path}" for site in self.site.under_each_name]

    @property
    def clone_url(self) -> str:
        return f"{self.url}.git"

    @property
    def owner(self) -> str:
        return self.path.partition("/")[0]

    def same_as(self, other: "Repository | None") -> bool:
        return other is not None and other.url.lower() in map(str.lower, self.urls)


class Comment(Model):
    id: str
    author: str
    body: str
    path: str | None = None
    line: int | None = None


class ForgeIssue(Model):
    number: int
    url: str
    title: str
    body: str
    is_open: bool
    comments: tuple[Comment, ...]
    uploads: dict[str, str]
    """This maps URLs to file names, for files that are attached without a link in the text."""


class PullRequest(Model):
    number: int
    url: str
    title: str
    body: str
    state: Literal["open", "closed", "merged"]
    draft: bool
    base_branch: str
    head_repository: Repository | None
    """This is None once the fork is deleted."""
    head_branch: str
    head_commit: str


class CiState(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    RUNNING = "running"
    NEEDS_PERSON = "needs_person"
    ABSENT = "absent"
    """Nothing ran: there is no check, or it was skipped."""
    STALE = "stale"
    """The pull request has moved on from the delivered commit."""


class CiCheck(Model):
    name: str
    state: CiState
    url: str | None = None
    summary: str = ""
    log_route: str | None = None


class CiReport(Model):
    state: CiState
    commit: str
    pull_request_url: str
    checks: tuple[CiCheck, ...]
