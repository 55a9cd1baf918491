"""Publish the fix, as a job's last stage. Each run checks everything again, so it can be killed at any point."""

import time
from collections.abc import Callable
from contextlib import suppress

from autofix.contracts.actions import PublicationStatus
from autofix.contracts.errors import AutofixError
from autofix.contracts.forges import PullRequest, Repository
from autofix.contracts.publishing import PUBLISH_GATE, Publication, PullRef, Push
from autofix.flows.publishing.offer import Offer
from autofix.flows.publishing.target import NowhereToPublish, PublishTarget, find_target, obstacles
from autofix.forges import bodies, pulls
from autofix.forges.base import PullDraft
from autofix.forges.http import ForgeError
from autofix.host import stop
from autofix.jobs.stages import Done, NeedsApproval, StageOutcome
from autofix.report.job_view import OFFERED, PUBLICATION_NOTE, PULL, PUSH
from autofix.runtime.context import StageContext
from autofix.sources.commits import copy_objects

FORK_SECONDS = 300
CATCH_UP_SECONDS = 30


def publish_check(stage: StageContext) -> StageOutcome:
    try:
        if not stage.spec.publish:
            raise NowhereToPublish("no_publish", "--no-publish was given.")
        return _publish(stage)
    except NowhereToPublish as reason:
        status = PublicationStatus.NOT_APPLICABLE if stage.context.source.writes_in_place else PublicationStatus.SKIPPED
        _record(stage, status, reason.reason_code, reason.message)
        return Done()
    except AutofixError as error:
        _record(stage, PublicationStatus.FAILED, error.reason_code, error.message)
        raise


def _publish(stage: StageContext) -> StageOutcome:
    context, view = stage.context, stage.view
    target = find_target(context, view)
    offer = Offer(context, view, target)
    if view.pull and target.pull and target.pull.head_commit == offer.commit and not offer.read_permission():
        _record(stage, PublicationStatus.PUBLISHED, "already_published")
        return Done()
    if obstacle := next(obstacles(target, view), None):
        raise obstacle
    if not (permission := offer.read_permission()):
        if error := offer.size_error():
            raise error
        context.job.note(OFFERED, target.repository)
        _record(stage, PublicationStatus.PENDING, "approval_required")
        return NeedsApproval.of_change(PUBLISH_GATE, offer.summary, offer.fingerprint)
    _record(stage, PublicationStatus.PENDING, permission)
    head = target.head_repository or _fork(target)
    context.job.note(PUSH, Push(head_repository=head, branch=target.branch))
    copy_objects(context.store.git, target.git, offer.commit, without=offer.proof.base)
    stop.check()  # a quick command would not notice a `cancel`
    target.transport(head).push(offer.commit, target.branch)
    pull = _update(offer, view.pull.number) if view.pull else _open(offer, head)
    context.job.note(PULL, PullRef(repository=target.repository, number=pull.number, url=pull.url))
    _record(stage, PublicationStatus.PUBLISHED, permission)
    return Done()


def _fork(target: PublishTarget) -> Repository:
    fork = target.forge.fork()
    if fork.owner.lower() != str(target.fork_owner).lower():
        raise ForgeError("fork_failed", f"The forge gave {fork.url} as the fork, which is not {target.fork_owner}'s.")

    def has_commits() -> bool:
        with suppress(ForgeError):
            return bool(target.transport(fork).branches().commits)
        return False

    if not _wait_until(has_commits, FORK_SECONDS):
        raise ForgeError("fork_failed", f"The new fork {fork.url} is still empty. Publish again later.")
    return fork


def _open(offer: Offer, head: Repository) -> PullRequest:
    target = offer.target
    pull = pulls.open_draft(target.forge, PullDraft(head, target.branch, target.base_branch, offer.title, offer.body))
    return _update(offer, pull.number) if target.pull else pull


def _update(offer: Offer, number: int) -> PullRequest:
    forge = offer.target.forge
    # A forge takes a moment to see a push, and until then `autofix ci` would call the commit stale.
    _wait_until(lambda: forge.pull(number).head_commit == offer.commit, CATCH_UP_SECONDS)
    pull = forge.pull(number)
    if (body := bodies.refresh(pull.body, {"proof": offer.parts["proof"]})) != pull.body:
        forge.set_body(number, body)
    return pull


def _wait_until(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            return False
        stop.sleep(2)
    return True


def _record(stage: StageContext, status: PublicationStatus, decision: str, message: str = "") -> None:
    publication = Publication(status=status, decision=decision, message=message)
    stage.context.job.note(PUBLICATION_NOTE.format(stage.key.round), publication)
