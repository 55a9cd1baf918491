"""The `/repos/OWNER/NAME` routes, which Gitea and GitCode modelled on GitHub's."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from urllib.parse import quote

from autofix.contracts.errors import InputError
from autofix.contracts.forges import CiCheck, CiState, Comment, ForgeIssue, PullRequest, Repository
from autofix.forges.base import PullDraft, RepositoryAccess
from autofix.forges.http import Api, ForgeError, Json, ignoring

LOG_BYTES = 256 * 1024 * 1024
_RECENTLY_CLOSED = 50
_STATUS_STATES = {
    "success": CiState.PASSED,
    "failure": CiState.FAILED,
    "error": CiState.FAILED,
    "warning": CiState.NEEDS_PERSON,
    "skipped": CiState.ABSENT,
}


class ReposApi:
    pull_ref = "refs/pull/{}/head"
    latest_first = "updated"

    def __init__(self, repository: Repository, api: Api) -> None:
        self.repository = repository
        self.api = api
        self.route = self.route_of(repository)

    def route_of(self, repository: Repository) -> str:
        owner, _, name = repository.path.rpartition("/")
        return f"/repos/{quote(owner, safe='')}/{name}"

    def repository_from(self, answer: Json) -> Repository:
        return Repository(site=self.repository.site, path=answer["full_name"])

    def login(self) -> str:
        return str(self.api.get("/user")["login"])

    def git_user(self) -> str:
        return "x-access-token"

    def access(self) -> RepositoryAccess:
        answer = self.api.get(self.route)
        return RepositoryAccess(self.repository_from(answer), bool((answer.get("permissions") or {}).get("push")))

    def can_write(self, login: str) -> bool:
        try:
            with ignoring(404):
                answer = self.api.get(f"{self.route}/collaborators/{quote(login, safe='')}/permission")
                return answer["permission"] in ("owner", "admin", "write", "push")
        except ForgeError as error:
            if error.status != 403:
                raise
            # Not every token may read permissions. Any may ask whom the owners let take on an issue.
            return login in (user["login"] for user in self.api.pages(f"{self.route}/assignees"))
        return False

    def issue(self, number: int) -> ForgeIssue:
        answer = self.api.get(f"{self.route}/issues/{number}")
        if answer.get("pull_request"):
            message = f"{answer['html_url']} is a pull request. Use `autofix verify` or `autofix checkout-pr` on it."
            raise InputError("not_an_issue", message)
        comments = list(self.api.pages(f"{self.route}/issues/{number}/comments"))
        assets = [asset for item in (answer, *comments) for asset in item.get("assets") or ()]
        return ForgeIssue(
            number=number,
            url=answer["html_url"],
            title=answer["title"],
            body=answer.get("body") or "",
            is_open=answer["state"] != "closed",
            comments=tuple(map(comment_from, comments)),
            uploads={asset["browser_download_url"]: asset["name"] for asset in assets},
        )

    def labelled_issues(self, label: str) -> Iterable[int]:
        for answer in self.api.pages(f"{self.route}/issues", state="open", labels=label):
            # Gitea drops a filter by a label that it does not have.
            names = (each["name"].lower() for each in answer["labels"] or ())
            if label.lower() in names and not answer.get("pull_request"):
                yield int(answer["number"])

    def read_upload(self, url: str, limit: int) -> bytes:
        return b"".join(self.api.download(url, limit))

    def fork(self) -> Repository:
        return self.repository_from(self.api.send("POST", f"{self.route}/forks"))

    def pull(self, number: int) -> PullRequest:
        return self.pull_from(self.api.get(f"{self.route}/pulls/{number}"))

    def pulls_from(self, head: Repository, branch: str) -> Iterable[PullRequest]:
        closed = self.api.pages(f"{self.route}/pulls", state="all", sort=self.latest_first)
        listed = chain(self.api.pages(f"{self.route}/pulls", state="open"), islice(closed, _RECENTLY_CLOSED))
        return (self.pull_from(answer) for answer in listed if answer["head"]["ref"] == branch)

    def open_pull_texts(self) -> Iterable[tuple[str, str]]:
        listed = self.api.pages(f"{self.route}/pulls", state="open")
        return ((answer["html_url"], f"{answer['title']}\n{answer.get('body') or ''}") for answer in listed)

    def pull_from(self, answer: Json) -> PullRequest:
        head = answer["head"]
        merged = answer.get("merged_at") or answer["state"] == "merged"
        return PullRequest(
            number=answer["number"],
            url=answer["html_url"],
            title=answer.get("title") or "",
            body=answer.get("body") or "",
            state="merged" if merged else "closed" if answer["state"] == "closed" else "open",
            draft=bool(answer.get("draft")),
            base_branch=answer["base"]["ref"],
            head_repository=self.repository_from(head["repo"]) if head.get("repo") else None,
            head_branch=head["ref"],
            head_commit=head["sha"],
        )

    def head_name(self, head: Repository, branch: str) -> str:
        return branch if head.same_as(self.repository) else f"{head.owner}:{branch}"

    def create_draft(self, draft: PullDraft) -> None:
        route, head = f"{self.route}/pulls", self.head_name(draft.head_repository, draft.head_branch)
        self.api.send("POST", route, title=draft.title, body=draft.body, head=head, base=draft.base_branch, draft=True)

    def set_body(self, number: int, body: str) -> None:
        self.api.send("PATCH", f"{self.route}/pulls/{number}", body=body)

    def statuses(self, commit: str) -> Iterator[CiCheck]:
        for status in self.api.pages(f"{self.route}/commits/{commit}/status", "statuses"):
            state = _STATUS_STATES.get(status.get("state") or status["status"], CiState.RUNNING)
            url = status.get("target_url") or None
            yield CiCheck(name=status["context"], state=state, url=url, summary=status.get("description") or "")

    def log(self, route: str) -> Iterable[bytes]:
        return self.api.download(route, LOG_BYTES)

    def conversation(self, number: int) -> list[Comment]:
        return [comment_from(answer) for answer in self.api.pages(f"{self.route}/issues/{number}/comments")]


def comment_from(answer: Json, kind: str = "comment", path: str | None = None, line: int | None = None) -> Comment:
    author = (answer.get("user") or {}).get("login", "")  # a deleted account has none
    return Comment(id=f"{kind}-{answer['id']}", author=author, body=answer.get("body") or "", path=path, line=line)


def active_reviews(reviews: list[Json]) -> list[Comment]:
    """Return the summaries of submitted reviews, except those that were dismissed or whose author later approved."""
    active: list[Comment] = []
    for review in reviews:
        summary = comment_from(review, "review")
        if review["state"] == "APPROVED":
            active = [earlier for earlier in active if earlier.author != summary.author]
        elif review["state"] not in ("PENDING", "DISMISSED") and not review.get("dismissed"):
            active.append(summary)
    return active
