"""Check whether a job can be published, and request that it is."""

from autofix.config.load import load_user_config
from autofix.contracts.actions import PublicationStatus
from autofix.contracts.errors import AutofixError, InputError
from autofix.contracts.gates import Verdict
from autofix.contracts.publishing import PublishCheck
from autofix.flows.publishing import STAGE
from autofix.flows.publishing.offer import Offer
from autofix.flows.publishing.target import NowhereToPublish, find_target, obstacles
from autofix.jobs import events as ev
from autofix.jobs.events import Key
from autofix.report.job_view import REPORT, JobView
from autofix.runtime.context import JobContext
from autofix.runtime.remotes import upstream_of


def check(context: JobContext) -> PublishCheck:
    """Say whether the job can be published, without changing the job or the forge."""
    view, offer = context.read_view(), None
    reasons: list[AutofixError] = []
    try:
        _require_a_fix(view)
        offer = Offer(context, view, find_target(context, view))
        reasons += obstacles(offer.target, view)
        if (too_long := offer.size_error()) and not offer.read_permission():
            reasons.append(too_long)
    except AutofixError as error:
        offer, reasons = None, [error]
    shown = None if reasons else offer
    return PublishCheck(
        job_id=context.job.id,
        applicable=not (view.flow.only_checks or context.source.writes_in_place)
        and not any(isinstance(each, NowhereToPublish) and each.reason_code != "no_token" for each in reasons),
        allowed=not reasons,
        reasons=tuple(reason.message for reason in reasons),
        reason_codes=tuple(reason.reason_code for reason in reasons),
        needs_approval=bool(shown and not shown.read_permission()),
        fingerprint=shown.fingerprint if shown else None,
        summary=shown.summary.text if shown else None,
        report_path=str(context.job.folder / REPORT),
    )


def request(context: JobContext, *, yes: bool = False) -> None:
    """Make publishing the job's next step, also if it was skipped. Advancing the job then does it, or asks."""
    with context.job.stepping():
        view = context.read_view()
        _require_a_fix(view)
        if view.publication and view.publication.status is PublicationStatus.PUBLISHED:
            return
        wanted = view.spec.issue.repository if view.spec.issue else None
        # An unknown forge is raised here, where a face can still ask which kind it is.
        upstream_of(context.source, load_user_config(context.home.config_file).forges, wanted)
        spec = view.spec.model_copy(update={"publish": True, "yes": yes or view.spec.yes})
        again = ev.Reopened(keys=(Key(view.state.round, STAGE),), feedback=None)
        context.job.append(ev.Amended(spec=spec.model_dump(mode="json")), again, ev.Resumed())


def _require_a_fix(view: JobView) -> None:
    if view.flow.only_checks:
        raise InputError("not_publishable", f"Job {view.job.id} only checks a branch, so it has nothing to publish.")
    if view.state.cancelled:
        raise InputError("cancelled", f"Job {view.job.id} was cancelled. Start a new one with `autofix fix`.")
    if not view.is_delivered or view.verdict not in (Verdict.PROVEN, Verdict.TESTED, Verdict.NEEDS_REVIEW):
        raise InputError("not_delivered", f"Job {view.job.id} has no checked fix yet. `autofix status` says more.")
