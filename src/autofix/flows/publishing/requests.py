"""Ask whether a job can be published, and ask it to be."""

from autofix.config.load import load_user_config
from autofix.contracts.actions import PublicationStatus
from autofix.contracts.errors import AutofixError, InputError
from autofix.contracts.gates import Verdict
from autofix.contracts.publishing import PublishCheck
from autofix.contracts.sources import DeliveryStatus
from autofix.flows.bench import Bench
from autofix.flows.publishing import STAGE
from autofix.flows.publishing.offer import Offer
from autofix.flows.publishing.target import NowhereToPublish, find_target, obstacles
from autofix.flows.remotes import upstream_of
from autofix.flows.standing import REPORT, Standing
from autofix.jobs import events as ev
from autofix.jobs.engine import Busy
from autofix.jobs.events import Key


def check(bench: Bench) -> PublishCheck:
    """Changes neither the job nor the forge."""
    now, offer = bench.now, None
    reasons: list[AutofixError] = []
    try:
        _require_a_fix(now)
        offer = Offer(bench, now, find_target(bench, now))
        reasons += obstacles(offer.target, now)
        reasons += [offer.too_long] if offer.too_long and not offer.permission else []
    except AutofixError as error:
        offer, reasons = None, [error]
    shown = None if reasons else offer
    return PublishCheck(
        job_id=bench.job.id,
        applicable=not (now.spec.existing or bench.source.writes_in_place)
        and not any(isinstance(each, NowhereToPublish) and each.reason_code != "no_token" for each in reasons),
        allowed=not reasons,
        reasons=tuple(reason.message for reason in reasons),
        reason_codes=tuple(reason.reason_code for reason in reasons),
        needs_approval=bool(shown and not shown.permission),
        fingerprint=shown.fingerprint if shown else None,
        summary=shown.summary if shown else None,
        report_path=str(bench.job.folder / REPORT),
    )


def request(bench: Bench, *, yes: bool = False) -> None:
    """Make publishing the job's next step, also if it was skipped. Advancing the job then does it, or asks."""
    with bench.job.stepping() as free:
        if not free:
            raise Busy(bench.job)
        now = bench.now
        _require_a_fix(now)
        if now.publication and now.publication.status is PublicationStatus.PUBLISHED:
            return
        wanted = now.spec.issue.repository if now.spec.issue else None
        # An unknown forge is raised here, where a face can still ask which kind it is.
        upstream_of(bench.source, load_user_config(bench.home.config_file).forges, wanted)
        spec = now.spec.model_copy(update={"publish": True, "yes": yes or now.spec.yes})
        again = ev.Reopened(keys=(Key(now.state.round, STAGE),), feedback=None)
        bench.job.append(ev.Amended(spec=spec.model_dump(mode="json")), again, ev.Resumed())


def _require_a_fix(now: Standing) -> None:
    if now.spec.existing:
        raise InputError("not_publishable", f"Job {now.job.id} only checks a branch, so it has nothing to publish.")
    if now.state.cancelled:
        raise InputError("cancelled", f"Job {now.job.id} was cancelled. Start a new one with `autofix fix`.")
    is_delivered = now.delivery and now.delivery.status is DeliveryStatus.DELIVERED
    if not is_delivered or now.verdict not in (Verdict.PROVEN, Verdict.NEEDS_REVIEW):
        raise InputError("not_delivered", f"Job {now.job.id} has no checked fix yet. `autofix status` says more.")
