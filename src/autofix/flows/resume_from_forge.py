"""Resume a job with news from its pull request."""

from autofix.contracts.errors import InputError
from autofix.flows.publishing import follow_up
from autofix.runtime.context import JobContext
from autofix.runtime.control import Amendment, resume


def resume_from_forge(context: JobContext, amendment: Amendment, *, ci: bool, review: bool) -> None:
    """Resume with what the pull request's failed checks or its reviewers say."""
    if ci:
        follow_up.from_ci(context)
    if review:
        follow_up.from_review(context)
    if (state := context.job.state()).ended and not state.unheard_feedback:
        kinds = {"failed check": ci, "comment from anyone with write access": review}
        sought = " or ".join(name for name, is_asked in kinds.items() if is_asked)
        remedy = "`autofix ci` shows the checks, and `autofix revise` takes your own words."
        raise InputError("nothing_new", f"The pull request has no {sought} that the agent has not had. {remedy}")
    resume(context, amendment)
