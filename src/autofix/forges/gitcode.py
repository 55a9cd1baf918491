"""Talk to GitCode, which is also known as AtomGit."""

import io
import re
import zipfile
from collections.abc import Iterable, Iterator

from autofix.contracts.forges import CiCheck, CiState, Comment, ForgeSite, PullRequest, Repository
from autofix.forges.base import Forge, ForgeProfile, RepositoryAccess
from autofix.forges.http import ANSWER_BYTES, Api, ForgeError, Json, ignoring
from autofix.forges.repos_api import LOG_BYTES, ReposApi, comment_from
from autofix.forges.tokens import Credential, TokenVariables
from autofix.forges.webhooks import WebhookFormat, parse_gitlab_style

_STATES = {
    "COMPLETED": CiState.PASSED,
    "FAILED": CiState.FAILED,
    "IGNORED": CiState.ABSENT,
    "CANCELED": CiState.NEEDS_PERSON,
    "PAUSED": CiState.NEEDS_PERSON,
    "SUSPEND": CiState.NEEDS_PERSON,
}
_PIPELINE_STATES = {
    "success": CiState.PASSED,
    "failed": CiState.FAILED,
    "skipped": CiState.ABSENT,
    "canceled": CiState.NEEDS_PERSON,
    "manual": CiState.NEEDS_PERSON,
}


def api_url(site: ForgeSite) -> str:
    hosted = site.host in ("gitcode.com", "atomgit.com")
    return f"https://api.{site.host}/api/v5" if hosted else f"{site.url}/api/v5"


class GitCode(ReposApi):
    profile = ForgeProfile(
        public_sites=("https://gitcode.com", "https://atomgit.com"),
        has_nested_groups=True,
        pull_pages=("merge_requests", "pull"),
        token_variables=(TokenVariables(("GITCODE_TOKEN",), ("GITCODE_HOST",), ("gitcode.com", "atomgit.com")),),
        webhook=WebhookFormat(parse_gitlab_style, ("x-gitcode-signature-256",), ("x-gitcode-token",)),
    )
    pull_ref = "refs/merge-requests/{}/head"
    templates: tuple[str, ...] = tuple(
        f"{folder}pull_request_template.md" for folder in (".gitcode/", ".atomgit/", ".github/", "")
    )

    def __init__(self, repository: Repository, credential: Credential | None) -> None:
        site = repository.site
        super().__init__(repository, Api(site, api_url(site), credential, self.profile.token_variables))
        self._runs = f"{self.api.url.removesuffix('/v5')}/v8{self.route}/actions/runs"

    def repository_from(self, answer: Json) -> Repository:
        """Read a repository's path from an API answer, whose `full_name` may be a title such as "Group / name"."""
        path = answer.get("full_name") or ""
        if "/" not in path or " " in path:
            namespace = answer.get("namespace") or {}
            owner = namespace.get("full_path") or namespace.get("path") or self.repository.path.rpartition("/")[0]
            path = f"{owner}/{answer['path']}"
        return Repository(site=self.repository.site, path=path)

    def git_user(self) -> str:
        return self.login()

    def access(self) -> RepositoryAccess:
        answer = self.api.get(self.route)
        can_push = answer["permission"]["push"] if answer.get("permission") else self.can_write(self.login())
        return RepositoryAccess(self.repository_from(answer), can_push)

    def upload_url(self, link: str) -> str | None:
        for url in self.repository.urls:
            if link.startswith(f"{url}/attachment/uploads/"):
                return self.repository.url + link.removeprefix(url)  # the token goes only to this name
        return link if re.match(r"https://raw\.(gitcode|atomgit)\.com/user-images/", link) else None

    def fork(self) -> Repository:
        mine = Repository(site=self.repository.site, path=f"{self.login()}/{self.repository.path.rpartition('/')[2]}")
        with ignoring(404):
            answer = self.api.get(self.route_of(mine))
            if answer.get("fork"):
                return mine
        return super().fork()

    def head_name(self, head: Repository, branch: str) -> str:
        return branch if head.same_as(self.repository) else f"{head.path}:{branch}"

    def checks(self, pull: PullRequest) -> list[CiCheck]:
        conditions = self.api.get(f"{self.route}/pulls/{pull.number}").get("mergeable_state")
        checks = [*self._actions(pull), *self._pipeline(pull)]
        # This is also true where no CI is required, so only false says something.
        is_held = isinstance(conditions, dict) and conditions.get("ci_state_passed") is False
        if is_held and all(check.state in (CiState.PASSED, CiState.ABSENT) for check in checks):
            summary = "GitCode holds the merge until CI has passed, and does not say which."
            checks.append(CiCheck(name="required CI", state=CiState.RUNNING, url=pull.url, summary=summary))
        return checks

    def _pipeline(self, pull: PullRequest) -> list[CiCheck]:
        """Return the status of any CI that reports to the pull request. It is a field of the list of pull requests."""
        listed = self.api.pages(f"{self.route}/pulls", state="open", sort=self.latest_first)
        answer: Json = next((each for each in listed if int(each["number"]) == pull.number), {})
        if not (status := answer.get("pipeline_status")) or answer["head"]["sha"] != pull.head_commit:
            return []
        state = _PIPELINE_STATES.get(status.lower(), CiState.RUNNING)
        return [CiCheck(name="pipeline", state=state, url=pull.url, summary=status)]

    def _actions(self, pull: PullRequest) -> list[CiCheck]:
        runs: list[Json] = []
        with ignoring(404):  # a repository or a server without Actions
            for query in ({"branch": pull.head_branch}, {"pull_request_id": str(pull.number)}):
                listed = self.api.pages(self._runs, "workflow_runs", **query)
                runs += [run for run in listed if run["head_sha"] == pull.head_commit]
        latest = {(run["workflow_id"], run["event"]): run for run in sorted(runs, key=lambda run: run["run_number"])}
        return [check for run in latest.values() for check in self._checks_of(run)]

    def _checks_of(self, run: Json) -> list[CiCheck]:
        name, state = run["workflow_name"], _STATES.get(run["status"], CiState.RUNNING)
        route = f"{self._runs}/{run['workflow_run_id']}"
        stages = self.api.get(route).get("stages") if state is CiState.FAILED else None
        failed = [
            CiCheck(name=f"{name} / {job['name']}", state=state, log_route=f"{route}/jobs/{job['id']}/download_log")
            for stage in stages or ()
            for job in stage.get("jobs") or ()
            if job["status"] == "FAILED" and job["id"]
        ]
        return failed or [CiCheck(name=name, state=state, summary=run["status"].lower())]

    def log(self, route: str) -> Iterable[bytes]:
        """Yield a job's log, which GitCode sends as a ZIP with one file for each step."""
        try:
            with zipfile.ZipFile(io.BytesIO(b"".join(self.api.download(route, ANSWER_BYTES)))) as archive:
                if sum(step.file_size for step in archive.infolist()) > LOG_BYTES:
                    raise ForgeError("forge_answer_too_large", f"The log is over {LOG_BYTES // 2**20} MB.")
                for step in archive.infolist():
                    with archive.open(step) as stream:
                        while chunk := stream.read(1 << 16):
                            yield chunk
        except zipfile.BadZipFile as error:
            raise ForgeError("forge_bad_answer", f"The log is not a ZIP file: {error}.") from error

    def unresolved_comments(self, number: int) -> list[Comment]:
        threads = self.api.pages(f"{self.route}/pulls/{number}/comments")
        return [comment for thread in threads if not thread.get("resolved") for comment in _comments_of(thread)]


def _comments_of(thread: Json) -> Iterator[Comment]:
    line = (thread.get("diff_position") or {}).get("start_new_line")
    for answer in (thread, *(thread.get("reply") or ())):
        yield comment_from(answer, path=thread.get("diff_file"), line=line)


FORGE: type[Forge] = GitCode
