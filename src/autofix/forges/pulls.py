"""Pull requests: exactly one for a branch, and only trusted voices from its review."""

import re
from functools import cache

from autofix.contracts.forges import Comment, PullRequest, Repository
from autofix.forges.base import Forge, PullDraft
from autofix.forges.http import ForgeError
from autofix.forges.inert import CLOSING_WORD


def pull_of(forge: Forge, head: Repository, branch: str) -> PullRequest | None:
    """Anyone can give a branch of their own fork the same name, so the repository must match too."""
    for pull in forge.pulls_from(head, branch):
        if pull.head_branch == branch and head.same_as(pull.head_repository):
            return pull
    return None


def open_pulls_by_issue(forge: Forge) -> dict[int, str]:
    """The URL of an open pull request for each issue that one says it closes."""
    path, url = re.escape(forge.repository.path), re.escape(forge.repository.url)
    issue = rf"(?:(?:{path})?#|{url}/(?:issues|{re.escape(forge.profile.issue_path)})/)([0-9]{{1,12}})\b"
    closing = re.compile(rf"(?i)\b{CLOSING_WORD}[:\s]{{1,9}}(?:issue\s{{1,9}})?{issue}")
    return {int(number): page for page, text in forge.open_pull_texts() for number in closing.findall(text)}


def open_draft(forge: Forge, draft: PullDraft) -> PullRequest:
    """Safe to repeat: it returns the branch's pull request if there is one, even one that was closed since."""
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
    """What is unresolved and comes from people with write access. Anyone else could steer the agent."""
    can_write = cache(forge.can_write)
    comments = forge.unresolved_comments(number)
    return [comment for comment in comments if comment.body.strip() and comment.author and can_write(comment.author)]
