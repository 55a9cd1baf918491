"""Talk to GitHub, GitHub Enterprise Server, and Enterprise Cloud with data residency."""

import html
import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from autofix.contracts.errors import InputError
from autofix.contracts.forges import CiCheck, CiState, Comment, ForgeSite, PullRequest, Repository
from autofix.contracts.gates import Verdict
from autofix.forges.base import Forge, ForgeProfile, PipelinePull, RepositoryAccess
from autofix.forges.http import MAX_PAGES, Api, ForgeError, Json, ignoring
from autofix.forges.repos_api import ReposApi, active_reviews
from autofix.forges.tokens import Credential, TokenVariables
from autofix.forges.webhooks import WebhookFormat, parse_github_style

_THREADS_QUERY = Path(__file__).with_name("review-threads.graphql")
_HEADERS = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
CHECK_NAME = "autofix verdict"
_VERDICT_CONCLUSIONS = {
    Verdict.PROVEN: "success",
    Verdict.TESTED: "success",
    Verdict.NEEDS_REVIEW: "neutral",
    Verdict.REJECTED: "failure",
    Verdict.INCONCLUSIVE: "failure",  # neutral would satisfy a required check
}
_CONCLUSIONS = {
    "success": CiState.PASSED,
    "failure": CiState.FAILED,
    "timed_out": CiState.FAILED,
    "startup_failure": CiState.FAILED,
    "neutral": CiState.ABSENT,
    "skipped": CiState.ABSENT,
}


def api_url(site: ForgeSite) -> str:
    hosted = site.host == "github.com" or site.host.endswith(".ghe.com")
    return f"https://api.{site.host}" if hosted else f"{site.url}/api/v3"


class GitHubActions:
    name = "GitHub Actions"
    variable = "GITHUB_ACTIONS"
    token_variables: tuple[str, ...] = ("ACTIONS_RUNTIME_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN")
    full_history_setting = "fetch-depth: 0"

    def pull(self) -> PipelinePull:
        # pull_request_target would run a stranger's code beside a token that can write.
        if (event := os.environ.get("GITHUB_EVENT_NAME")) != "pull_request":
            raise InputError("no_pull_request", f"The workflow runs on {event}. Run this check on pull_request.")
        pull = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())["pull_request"]
        branch, head = pull["base"]["ref"], pull["head"]["sha"]
        base = f"refs/remotes/origin/{branch}"
        description = f"{pull['title']}\n\n{pull['body'] or ''}"
        return PipelinePull(base, head, (f"+refs/heads/{branch}:{base}", head), description)

    def announce(self, verdict: Verdict, summary: str, outputs: dict[str, str]) -> None:
        _append("GITHUB_STEP_SUMMARY", summary)
        _append("GITHUB_OUTPUT", "".join(f"{name}={value}\n" for name, value in outputs.items()))
        # A job can only pass or fail. To be neutral takes a check run of its own.
        if token := os.environ.get("GITHUB_TOKEN"):
            site = ForgeSite(kind="github", url=os.environ["GITHUB_SERVER_URL"])
            credential = Credential(token, "GITHUB_TOKEN")
            Api(site, os.environ["GITHUB_API_URL"], credential, GitHub.profile.token_variables).send(
                "POST",
                f"/repos/{os.environ['GITHUB_REPOSITORY']}/check-runs",
                name=CHECK_NAME,
                head_sha=self.pull().head,
                status="completed",
                conclusion=_VERDICT_CONCLUSIONS[verdict],
                output={"title": verdict.replace("_", " ").capitalize(), "summary": summary},
            )


class GitHub(ReposApi):
    profile = ForgeProfile(
        public_sites=("https://github.com",),
        host_suffixes=(".ghe.com",),
        host_aliases={"ssh.github.com": "github.com", "www.github.com": "github.com"},
        pull_pages=("pull",),
        token_variables=(
            TokenVariables(("GH_TOKEN", "GITHUB_TOKEN"), ("GITHUB_SERVER_URL",), ("github.com",)),
            TokenVariables(("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"), ("GH_HOST",)),
        ),
        token_files=(".config/gh",),
        token_command=("gh", "auth", "token", "--hostname"),
        webhook=WebhookFormat(parse_github_style, ("x-hub-signature-256",)),
        pipeline=GitHubActions(),
    )
    templates: tuple[str, ...] = tuple(f"{folder}pull_request_template.md" for folder in (".github/", "", "docs/"))

    def __init__(self, repository: Repository, credential: Credential | None) -> None:
        api = Api(repository.site, api_url(repository.site), credential, self.profile.token_variables, headers=_HEADERS)
        super().__init__(repository, api)

    def access(self) -> RepositoryAccess:
        access = super().access()
        # An app's token, such as a workflow's, has no permissions listed and no account to fork into.
        is_app = self.api.credential is not None and self.api.credential.token.startswith("ghs_")
        return RepositoryAccess(access.repository, access.can_push or is_app)

    def upload_url(self, link: str) -> str | None:
        site, repository = re.escape(self.repository.site.url), re.escape(self.repository.url)
        places = rf"{site}/(user-attachments|storage/user)|{repository}/(files|assets)"
        return link if re.match(rf"({places}|https://(private-)?user-images\.githubusercontent\.com)/", link) else None

    def read_upload(self, url: str, limit: int) -> bytes:
        try:
            return super().read_upload(url, limit)
        except ForgeError as error:
            if error.status not in (403, 404) or "/assets/" not in url or not (signed := self._signed(url)):
                raise
        return super().read_upload(signed, limit)

    def _signed(self, url: str) -> str | None:
        """Have a picture rendered. In a private repository, only the URL signed there serves a fine-grained token."""
        page = self.api.post_for_text("/markdown", text=f"![]({url})", mode="gfm", context=self.repository.path)
        found = re.search(r' src="([^"]+)"', page)
        return self.upload_url(html.unescape(found[1])) if found else None

    def pulls_from(self, head: Repository, branch: str) -> Iterable[PullRequest]:
        return map(self.pull_from, self.api.pages(f"{self.route}/pulls", head=f"{head.owner}:{branch}", state="all"))

    def checks(self, pull: PullRequest) -> list[CiCheck]:
        commit = pull.head_commit
        return [*self._workflows(commit), *self._other_apps(commit), *self.statuses(commit)]

    def _workflows(self, commit: str) -> Iterator[CiCheck]:
        """Yield checks from the workflow runs, since one that awaits approval or cannot start has no check run."""
        runs: list[Json] = []
        with ignoring(404):  # a server without Actions
            runs = list(self.api.pages(f"{self.route}/actions/runs", "workflow_runs", head_sha=commit))
        latest = {(run["workflow_id"], run["event"]): run for run in sorted(runs, key=lambda run: run["id"])}
        for run in latest.values():
            whole = _check(run)
            route = f"{self.route}/actions/runs/{run['id']}/jobs"
            jobs = self.api.pages(route, "jobs") if whole.state is CiState.FAILED else ()
            failed = [job for job in jobs if _state(job) is CiState.FAILED]
            checks = [_check(job, f"{whole.name} / ", f"{self.route}/actions/jobs/{job['id']}/logs") for job in failed]
            yield from checks or [whole]

    def _other_apps(self, commit: str) -> list[CiCheck]:
        with ignoring(403):
            runs = self.api.pages(f"{self.route}/commits/{commit}/check-runs", "check_runs")
            return [_check(run) for run in runs if (run["app"] or {}).get("slug") != "github-actions"]
        advice = "This token may not read them: look at the pull request's page."
        return [CiCheck(name="check runs of other apps", state=CiState.NEEDS_PERSON, summary=advice)]

    def unresolved_comments(self, number: int) -> list[Comment]:
        inline = [
            Comment(
                id=comment["id"],
                author=(comment["author"] or {}).get("login", ""),
                body=comment["body"],
                path=thread["path"],
                line=thread["line"],
            )
            for thread in self._threads(number)
            if not thread["isResolved"]
            for comment in thread["comments"]["nodes"]
            if comment["state"] != "PENDING"
        ]
        reviews = list(self.api.pages(f"{self.route}/pulls/{number}/reviews"))
        return [*active_reviews(reviews), *inline, *self.conversation(number)]

    def _threads(self, number: int) -> Iterator[Json]:
        """Yield the review threads through GraphQL, since the REST API does not say whether one is resolved."""
        owner, name = self.repository.path.split("/")
        url = f"{self.api.url.removesuffix('/v3')}/graphql"
        variables = {"owner": owner, "name": name, "number": number, "after": None}
        for _ in range(MAX_PAGES):
            answer = self.api.send("POST", url, query=_THREADS_QUERY.read_text(), variables=variables)
            if errors := answer.get("errors"):
                raise ForgeError("forge_refused", f"GitHub did not list the review threads: {errors[0]['message']}")
            threads = answer["data"]["repository"]["pullRequest"]["reviewThreads"]
            yield from threads["nodes"]
            if not threads["pageInfo"]["hasNextPage"]:
                return
            variables["after"] = threads["pageInfo"]["endCursor"]


def _state(run: Json) -> CiState:
    if run["status"] == "completed":
        return _CONCLUSIONS.get(run["conclusion"], CiState.NEEDS_PERSON)
    return CiState.NEEDS_PERSON if run["status"] in ("waiting", "action_required") else CiState.RUNNING


def _check(run: Json, prefix: str = "", log_route: str | None = None) -> CiCheck:
    output = run.get("output") or {}
    detail = "\n".join(filter(None, (output.get("title"), output.get("summary"), output.get("text"))))
    name = prefix + (run.get("name") or "workflow")
    summary = detail or run["conclusion"] or run["status"]
    return CiCheck(name=name, state=_state(run), url=run["html_url"], summary=summary, log_route=log_route)


def _append(variable: str, text: str) -> None:
    with Path(os.environ[variable]).open("a", encoding="utf-8") as file:
        file.write(text)


FORGE: type[Forge] = GitHub
