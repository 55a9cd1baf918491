"""What a forge's CI tells a job about its pull request, and how the job answers."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from autofix.contracts.errors import InputError
from autofix.contracts.forges import ForgeSite
from autofix.contracts.gates import Verdict
from autofix.forges.credentials import Credential
from autofix.forges.http import Api

CHECK_NAME = "autofix verdict"
_CONCLUSIONS = {
    Verdict.PROVEN: "success",
    Verdict.NEEDS_REVIEW: "neutral",
    Verdict.REJECTED: "failure",
    Verdict.INCONCLUSIVE: "failure",  # neutral would satisfy a required check
}


@dataclass(frozen=True)
class Pull:
    base: str
    """A revision of the checkout, once `refspecs` are fetched from its origin."""
    head: str
    """The author's own commit, and not the forge's trial merge."""
    refspecs: tuple[str, ...]
    words: str


class Pipeline(Protocol):
    def pull(self) -> Pull: ...

    def announce(self, verdict: Verdict, summary: str, outputs: dict[str, str]) -> None:
        """Show the result wherever the forge has a place for it."""


class GitHubActions:
    def pull(self) -> Pull:
        # pull_request_target would run a stranger's code beside a token that can write.
        if (event := os.environ.get("GITHUB_EVENT_NAME")) != "pull_request":
            raise InputError("no_pull_request", f"The workflow runs on {event}. Run this check on pull_request.")
        pull = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())["pull_request"]
        branch, head = pull["base"]["ref"], pull["head"]["sha"]
        base = f"refs/remotes/origin/{branch}"
        return Pull(base, head, (f"+refs/heads/{branch}:{base}", head), f"{pull['title']}\n\n{pull['body'] or ''}")

    def announce(self, verdict: Verdict, summary: str, outputs: dict[str, str]) -> None:
        _append("GITHUB_STEP_SUMMARY", summary)
        _append("GITHUB_OUTPUT", "".join(f"{name}={value}\n" for name, value in outputs.items()))
        # A job can only pass or fail. To be neutral takes a check run of its own.
        if token := os.environ.get("GITHUB_TOKEN"):
            site = ForgeSite(kind="github", url=os.environ["GITHUB_SERVER_URL"])
            Api(site, os.environ["GITHUB_API_URL"], Credential(token, "GITHUB_TOKEN")).send(
                "POST",
                f"/repos/{os.environ['GITHUB_REPOSITORY']}/check-runs",
                name=CHECK_NAME,
                head_sha=self.pull().head,
                status="completed",
                conclusion=_CONCLUSIONS[verdict],
                output={"title": verdict.replace("_", " ").capitalize(), "summary": summary},
            )


class GitLabCi:
    def pull(self) -> Pull:
        if not (base := os.environ.get("CI_MERGE_REQUEST_DIFF_BASE_SHA")):
            remedy = 'Give the job the rule `if: $CI_PIPELINE_SOURCE == "merge_request_event"`.'
            raise InputError("no_pull_request", f"This is not a merge request's pipeline. {remedy}")
        # Only a merged-results pipeline sets the first. A fork's origin may lack the target branch, but not `base`.
        head = os.environ.get("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA") or os.environ["CI_COMMIT_SHA"]
        words = (os.environ.get(f"CI_MERGE_REQUEST_{part}", "") for part in ("TITLE", "DESCRIPTION"))
        return Pull(base, head, (head,), "\n\n".join(words))

    def announce(self, verdict: Verdict, summary: str, outputs: dict[str, str]) -> None:
        """GitLab shows only a job's log, exit status and artifacts."""


# By the variable that each sets.
PIPELINES: dict[str, type[Pipeline]] = {"GITHUB_ACTIONS": GitHubActions, "GITLAB_CI": GitLabCi}


def current_pipeline() -> Pipeline:
    for variable, pipeline in PIPELINES.items():
        if os.environ.get(variable):
            return pipeline()
    raise InputError("no_pipeline", "This runs in GitHub Actions or GitLab CI. Elsewhere, use `autofix verify --base`.")


def _append(variable: str, text: str) -> None:
    with Path(os.environ[variable]).open("a", encoding="utf-8") as file:
        file.write(text)
