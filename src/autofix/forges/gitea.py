"""Talk to Gitea and Forgejo."""

import re
from urllib.parse import urljoin

from autofix.contracts.forges import CiCheck, CiState, Comment, PullRequest, Repository
from autofix.forges.base import Forge, ForgeProfile, PullDraft
from autofix.forges.http import Api, ForgeError, ignoring
from autofix.forges.repos_api import ReposApi, active_reviews, comment_from
from autofix.forges.tokens import Credential, TokenVariables
from autofix.forges.webhooks import WebhookFormat, parse_github_style


class Gitea(ReposApi):
    profile = ForgeProfile(
        kind_note="(also for Forgejo)",
        public_sites=("https://codeberg.org", "https://gitea.com"),
        pull_pages=("pulls",),
        token_variables=(
            TokenVariables(("GITEA_TOKEN",), ("GITEA_HOST",)),
            TokenVariables(("FORGEJO_TOKEN",), ("FORGEJO_HOST",)),
        ),
        webhook=WebhookFormat(parse_github_style, ("x-gitea-signature", "x-forgejo-signature")),
    )
    templates: tuple[str, ...] = tuple(
        f"{folder}pull_request_template.md" for folder in ("", ".forgejo/", ".gitea/", ".github/")
    )
    latest_first = "recentupdate"

    def __init__(self, repository: Repository, credential: Credential | None) -> None:
        site, variables = repository.site, self.profile.token_variables
        super().__init__(repository, Api(site, f"{site.url}/api/v1", credential, variables, page_size="limit"))

    def upload_url(self, link: str) -> str | None:
        site = self.repository.site.url
        start = f"(?:{re.escape(self.repository.url)}|{re.escape(site)})?"
        found = re.fullmatch(rf"{start}/?attachments/([0-9a-f-]{{36}})", link)
        return f"{site}/attachments/{found[1]}" if found else None

    def fork(self) -> Repository:
        with ignoring(409):
            return super().fork()
        login = self.login()
        for fork in self.api.pages(f"{self.route}/forks"):
            if fork["owner"]["login"] == login:
                return self.repository_from(fork)
        message = f"{login} has a repository of this name that is no fork of {self.repository.url}. Rename it."
        raise ForgeError("fork_failed", message)

    def create_draft(self, draft: PullDraft) -> None:
        head = self.head_name(draft.head_repository, draft.head_branch)
        title = f"WIP: {draft.title}"  # a `draft` field is ignored without a word
        self.api.send("POST", f"{self.route}/pulls", title=title, body=draft.body, head=head, base=draft.base_branch)

    def checks(self, pull: PullRequest) -> list[CiCheck]:
        """Return the commit statuses. Actions report through them like any other CI, with a link to the job's page."""
        statuses = list(self.statuses(pull.head_commit))
        logs = self._log_routes(pull.head_commit) if any(s.state is CiState.FAILED for s in statuses) else {}
        pages = [status.url and urljoin(self.repository.url, status.url) for status in statuses]
        return [
            status.model_copy(update={"url": page, "log_route": logs.get(page or "")})
            for status, page in zip(statuses, pages, strict=True)
        ]

    def _log_routes(self, commit: str) -> dict[str, str]:
        routes = {}
        with ignoring(403, 404):  # Actions are off, or this version has no such routes
            for run in self.api.pages(f"{self.route}/actions/runs", "workflow_runs", head_sha=commit):
                for job in self.api.pages(f"{self.route}/actions/runs/{run['id']}/jobs", "jobs"):
                    routes[job["html_url"]] = f"{self.route}/actions/jobs/{job['id']}/logs"
        return routes

    def unresolved_comments(self, number: int) -> list[Comment]:
        route = f"{self.route}/pulls/{number}/reviews"
        reviews = list(self.api.pages(route))
        submitted = (review for review in reviews if review["state"] != "PENDING" and review["comments_count"])
        answers = [answer for review in submitted for answer in self.api.get(f"{route}/{review['id']}/comments")]
        # A conversation is the comments on one line, and only its first records who resolved it.
        conversations: dict[tuple[str, int, int], list[Comment]] = {}
        resolved = set()
        for answer in sorted(answers, key=lambda answer: answer["id"]):
            place = (answer["path"], answer["position"], answer["original_position"])
            if place not in conversations and answer["resolver"]:
                resolved.add(place)
            conversations.setdefault(place, []).append(comment_from(answer, "inline", place[0], place[1] or None))
        inline = [comment for place, comments in conversations.items() if place not in resolved for comment in comments]
        return [*active_reviews(reviews), *inline, *self.conversation(number)]


FORGE: type[Forge] = Gitea
