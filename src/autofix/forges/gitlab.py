"""Talk to GitLab.com and self-managed GitLab."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import quote

from autofix.contracts.errors import InputError
from autofix.contracts.forges import CiCheck, CiState, Comment, ForgeIssue, ForgeSite, PullRequest, Repository
from autofix.contracts.gates import Verdict
from autofix.forges.base import Forge, ForgeProfile, PipelinePull, PullDraft, RepositoryAccess
from autofix.forges.http import Api, ForgeError, Json, ignoring
from autofix.forges.repos_api import LOG_BYTES
from autofix.forges.tokens import Credential, TokenVariables
from autofix.forges.webhooks import WebhookFormat, parse_gitlab_style

_DEVELOPER = 30
_MAX_PIPELINE_DEPTH = 3
_STATES = {
    "success": CiState.PASSED,
    "failed": CiState.FAILED,
    "skipped": CiState.ABSENT,
    "canceled": CiState.NEEDS_PERSON,
    "manual": CiState.NEEDS_PERSON,
}


class GitLabCi:
    name = "GitLab CI"
    variable = "GITLAB_CI"
    token_variables: tuple[str, ...] = ("CI_JOB_TOKEN",)
    full_history_setting = "GIT_DEPTH: 0"

    def pull(self) -> PipelinePull:
        if not (base := os.environ.get("CI_MERGE_REQUEST_DIFF_BASE_SHA")):
            remedy = 'Give the job the rule `if: $CI_PIPELINE_SOURCE == "merge_request_event"`.'
            raise InputError("no_pull_request", f"This is not a merge request's pipeline. {remedy}")
        # Only a merged-results pipeline sets the first. A fork's origin may lack the target branch, but not `base`.
        head = os.environ.get("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA") or os.environ["CI_COMMIT_SHA"]
        title = os.environ.get("CI_MERGE_REQUEST_TITLE", "")
        return PipelinePull(base, head, (head,), f"{title}\n\n{self._description()}")

    def _description(self) -> str:
        """Return the whole description. Its variable holds only the first 2,700 characters."""
        start = os.environ.get("CI_MERGE_REQUEST_DESCRIPTION", "")
        if os.environ.get("CI_MERGE_REQUEST_DESCRIPTION_IS_TRUNCATED") != "true":
            return start
        site = ForgeSite(kind="gitlab", url=os.environ["CI_SERVER_URL"])
        project, number = os.environ["CI_MERGE_REQUEST_PROJECT_ID"], os.environ["CI_MERGE_REQUEST_IID"]
        # An older server refuses a job's token here, but shows a public project to anyone.
        for credential in (Credential(os.environ["CI_JOB_TOKEN"], "CI_JOB_TOKEN"), None):
            api = Api(site, os.environ["CI_API_V4_URL"], credential, GitLab.profile.token_variables)
            with suppress(ForgeError):
                return str(api.get(f"/projects/{project}/merge_requests/{number}")["description"] or "")
        return f"{start}\n\n[GitLab cut the description here, and did not let the job read the rest.]"

    def announce(self, verdict: Verdict, summary: str, outputs: dict[str, str]) -> None:
        """Do nothing, because GitLab shows only a job's log, exit status and artifacts."""


class GitLab:
    profile = ForgeProfile(
        public_sites=("https://gitlab.com",),
        host_aliases={"altssh.gitlab.com": "gitlab.com"},
        has_nested_groups=True,
        issue_pages=("issues", "work_items"),
        pull_pages=("merge_requests",),
        issue_path="-/issues",
        token_variables=(
            TokenVariables(("GITLAB_TOKEN", "GITLAB_ACCESS_TOKEN"), ("GITLAB_HOST", "CI_SERVER_URL"), ("gitlab.com",)),
        ),
        token_files=(".config/glab-cli",),
        token_command=("glab", "config", "get", "token", "--host"),
        webhook=WebhookFormat(parse_gitlab_style, secret_headers=("x-gitlab-token",), has_standard_signature=True),
        pipeline=GitLabCi(),
    )
    pull_ref = "refs/merge-requests/{}/head"
    templates: tuple[str, ...] = (".gitlab/merge_request_templates/default.md",)

    def __init__(self, repository: Repository, credential: Credential | None) -> None:
        self.repository = repository
        self.api = Api(repository.site, f"{repository.site.url}/api/v4", credential, self.profile.token_variables)
        self.route = _route_of(repository)

    def login(self) -> str:
        return str(self.api.get("/user")["username"])

    def git_user(self) -> str:
        return "oauth2"

    def access(self) -> RepositoryAccess:
        repository = self._repository_from(self.api.get(self.route))
        return RepositoryAccess(repository, self._is_developer(self.api.get("/user")))

    def can_write(self, login: str) -> bool:
        return any(map(self._is_developer, self.api.get("/users", username=login)))

    def _is_developer(self, user: Json) -> bool:
        with ignoring(404):
            return bool(self.api.get(f"{self.route}/members/all/{user['id']}")["access_level"] >= _DEVELOPER)
        return False

    def issue(self, number: int) -> ForgeIssue:
        answer = self.api.get(f"{self.route}/issues/{number}")
        notes: list[Json] = []
        with ignoring(*(() if self.api.credential else (401,))):  # even a public issue's notes need a token
            notes = list(self.api.pages(f"{self.route}/issues/{number}/notes", sort="asc"))
        return ForgeIssue(
            number=number,
            url=answer["web_url"],
            title=answer["title"],
            body=answer["description"] or "",
            is_open=answer["state"] == "opened",
            comments=tuple(_comment_from(note) for note in notes if _is_shareable(note)),
            uploads={},
        )

    def labelled_issues(self, label: str) -> Iterable[int]:
        listed = self.api.pages(f"{self.route}/issues", state="opened", labels=label)
        return (answer["iid"] for answer in listed if not answer["confidential"])  # its merge request would not be

    def upload_url(self, link: str) -> str | None:
        """Return the API route of an upload, because the web route in the issue's text accepts no token."""
        site, repository = re.escape(self.repository.site.url), re.escape(self.repository.url)
        start = rf"(?:{repository}(?:/-)?|(?:{site})?/-/project/\d+)?"
        found = re.fullmatch(rf"{start}(/uploads/[0-9a-f]{{32}}/[^/?#]+)", link)
        return f"{self.api.url}{self.route}{found[1]}" if found else None

    def read_upload(self, url: str, limit: int) -> bytes:
        return b"".join(self.api.download(url, limit))

    def fork(self) -> Repository:
        login = self.login().lower()
        owned = map(self._repository_from, self.api.pages(f"{self.route}/forks", owned="true"))  # a group's too
        mine = next((fork for fork in owned if fork.owner.lower() == login), None)
        return mine or self._repository_from(self.api.send("POST", f"{self.route}/fork"))

    def pull(self, number: int) -> PullRequest:
        return self._pull_from(self.api.get(f"{self.route}/merge_requests/{number}"))

    def pulls_from(self, head: Repository, branch: str) -> Iterable[PullRequest]:
        return map(self._pull_from, self.api.pages(f"{self.route}/merge_requests", source_branch=branch, state="all"))

    def open_pull_texts(self) -> Iterable[tuple[str, str]]:
        listed = self.api.pages(f"{self.route}/merge_requests", state="opened")
        return ((answer["web_url"], f"{answer['title']}\n{answer['description'] or ''}") for answer in listed)

    def create_draft(self, draft: PullDraft) -> None:
        self.api.send(
            "POST",
            f"{_route_of(draft.head_repository)}/merge_requests",
            title=f"Draft: {draft.title}",
            description=draft.body,
            source_branch=draft.head_branch,
            target_branch=draft.base_branch,
            target_project_id=self.api.get(self.route)["id"],
        )

    def set_body(self, number: int, body: str) -> None:
        self.api.send("PUT", f"{self.route}/merge_requests/{number}", description=body)

    def checks(self, pull: PullRequest) -> list[CiCheck]:
        pipeline = self.api.get(f"{self.route}/merge_requests/{pull.number}").get("head_pipeline")
        return self._checks_of(pipeline, depth=0) if pipeline and self._ran_on(pipeline, pull.head_commit) else []

    def _ran_on(self, pipeline: Json, commit: str) -> bool:
        """Say whether the pipeline ran on this commit or a merge of it. Just after a push it is still the old one."""
        if pipeline["sha"] == commit or not re.fullmatch(r"refs/merge-requests/\d+/(merge|train)", pipeline["ref"]):
            return bool(pipeline["sha"] == commit)
        route = f"/projects/{pipeline['project_id']}/repository/commits/{pipeline['sha']}"
        return commit in self.api.get(route)["parent_ids"]

    def _checks_of(self, pipeline: Json, depth: int) -> list[CiCheck]:
        state = _STATES.get(pipeline["status"], CiState.RUNNING)
        failed = self._failures(pipeline, depth) if state is CiState.FAILED and depth < _MAX_PIPELINE_DEPTH else []
        name, summary = f"pipeline {pipeline['id']}", pipeline.get("yaml_errors") or pipeline["status"]
        return failed or [CiCheck(name=name, state=state, url=pipeline["web_url"], summary=summary)]

    def _failures(self, pipeline: Json, depth: int) -> list[CiCheck]:
        project = f"/projects/{pipeline['project_id']}"  # a fork's pipeline lives in the fork
        route = f"{project}/pipelines/{pipeline['id']}"
        found = []
        with ignoring(403, 404):  # a downstream project may be closed to this user
            for job in (*self.api.pages(f"{route}/jobs"), *self._trigger_jobs(route)):
                if job["status"] != "failed" or job["allow_failure"]:
                    continue
                if downstream := job.get("downstream_pipeline"):
                    found += self._checks_of({"project_id": pipeline["project_id"], **downstream}, depth + 1)
                    continue
                trace = f"{project}/jobs/{job['id']}/trace"
                found.append(CiCheck(name=job["name"], state=CiState.FAILED, url=job["web_url"], log_route=trace))
        return [check for check in found if check.state is CiState.FAILED]

    def _trigger_jobs(self, pipeline_route: str) -> list[Json]:
        with ignoring(404):  # the route has this name since GitLab 19.2
            return list(self.api.pages(f"{pipeline_route}/trigger_jobs"))
        return list(self.api.pages(f"{pipeline_route}/bridges"))

    def log(self, route: str) -> Iterable[bytes]:
        return self.api.download(route, LOG_BYTES)

    def unresolved_comments(self, number: int) -> list[Comment]:
        discussions = self.api.pages(f"{self.route}/merge_requests/{number}/discussions")
        notes = (note for discussion in discussions for note in discussion["notes"])
        return [_comment_from(note) for note in notes if _is_shareable(note) and not note.get("resolved")]

    def _repository_from(self, project: Json) -> Repository:
        return Repository(site=self.repository.site, path=project["path_with_namespace"])

    def _pull_from(self, answer: Json) -> PullRequest:
        head = None
        if answer["source_project_id"]:
            with ignoring(404):
                head = self._repository_from(self.api.get(f"/projects/{answer['source_project_id']}"))
        return PullRequest(
            number=answer["iid"],
            url=answer["web_url"],
            title=answer["title"],
            body=answer["description"] or "",
            state=answer["state"] if answer["state"] in ("closed", "merged") else "open",
            draft=answer["draft"],
            base_branch=answer["target_branch"],
            head_repository=head,
            head_branch=answer["source_branch"],
            head_commit=answer["sha"] or "",  # null until GitLab has read the branch
        )


def _route_of(repository: Repository) -> str:
    return f"/projects/{quote(repository.path, safe='')}"


def _is_shareable(note: Json) -> bool:
    """Say whether a note is public. What the agent reads may end up in a public pull request."""
    return not (note["system"] or note.get("internal") or note.get("confidential"))


def _comment_from(note: Json) -> Comment:
    position = note.get("position") or {}
    path, line = position.get("new_path"), position.get("new_line")
    return Comment(id=f"note-{note['id']}", author=note["author"]["username"], body=note["body"], path=path, line=line)


FORGE: type[Forge] = GitLab
