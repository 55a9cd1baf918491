"""Open exactly one pull request for a branch, and read the review comments of people with write access."""

import re
from functools import cache

from autofix.contracts.forges import Comment, PullRequest, Repository
from autofix.forges.base import Forge, PullDraft
from autofix.forges.http import ForgeError
from autofix.forges.inert import CLOSING_WORD


def pull_of(forge: Forge, head: Repository, branch: str) -> PullRequest | None:
    """Return the branch's pull request. The repository must match too, since any fork can use the same branch name."""
    for pull in forge.pulls_from(head, branch):
        if pull.head_branch == branch and head.same_as(pull.head_repository):
            return pull
    return None


def open_pulls_by_issue(forge: Forge) -> dict[int, str]:
    """Map the number of each issue that an open pull request says it closes to that pull request's URL."""
    path, url = re.escape(forge.repository.path), "|".join(map(re.escape, forge.repository.urls))
    issue = rf"(?:(?:{path})?#|(?:{url})/(?:issues|{re.escape(forge.profile.issue_path)})/)([0-9]{{1,12}})\b"
    closing = re.compile(rf"(?i)\b{CLOSING_WORD}[:\s]{{1,9}}(?:issue\s{{1,9}})?{issue}")
    return {int(number): page for page, text in forge.open_pull_texts() for number in closing.findall(text)}


def open_draft(forge: Forge, draft: PullDraft) -> PullRequest:
    """Return the branch's pull request, even a closed one, or else open a draft. This is safe to repeat."""
    pull = pull_of(forge, draft.head_repository, draft.head_branch) or _created(forge, draft)
    if pull.state == "open" and not pull.draft:
        message = f"{pull.url} is open, but not as a draft. Mark it as one there, then publish again."
        raise ForgeError("not_a_draft", message)
    return pull


def _created(forge: Forge, draft: PullDraft) -> PullRequest:
    failure = ForgeError("pull_request_missing", "The forge accepted the pull request but does not list it. Try again.")
    try:
        forge.create_draft(draft)
    except ForgeError as error:
        failure = error  # after a time-out or a conflict it may be there all the same
    if pull := pull_of(forge, draft.head_repository, draft.head_branch):
        return pull
    raise failure


def review_comments(forge: Forge, number: int) -> list[Comment]:
    """Return the unresolved comments of people with write access. Nobody else may instruct the agent."""
    can_write = cache(forge.can_write)
    comments = forge.unresolved_comments(number)
    return [comment for comment in comments if comment.body.strip() and comment.author and can_write(comment.author)]
