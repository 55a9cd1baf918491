"""Ask a person at a terminal whether to publish."""

import sys

from autofix.cli.context import CliContext
from autofix.contracts.forges import Repository
from autofix.report.job_text import approval_text
from autofix.report.job_view import OFFERED
from autofix.runtime import control
from autofix.runtime.accounts import may_push_to
from autofix.runtime.context import JobContext

_CHOICES = """
  once         Publish just this once. `publish_to` stays as it is.
  always, yes  Publish, and add the repository to `publish_to`, so that --yes may publish there too."""


def ask_to_publish(cli: CliContext, context: JobContext, feedback: str | None = None) -> bool:
    """Show what would be published, and record the approval if the user gives it."""
    view = context.read_view()
    approval, repository = view.state.approval, view.state.note(OFFERED, Repository)
    if not (approval and repository):  # another process has moved the job on
        return False
    print(f"\n{approval_text(view)}", file=sys.stderr)
    if may_push_to(cli.home, repository):
        answer = "yes" if cli.confirm("Publish?") else "no"
    else:
        cli.warn(_CHOICES)
        answer = cli.choose("Publish? [once/always/No]", ("once", "always", "yes"))
    if answer != "no":
        control.approve(context, approval.fingerprint, feedback, just_once=answer == "once")
    return answer != "no"
