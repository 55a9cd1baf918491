"""Ask the person who uses the MCP client for an approval. No tool argument can replace their answer."""

from collections.abc import Callable
from dataclasses import dataclass

from mcp.server.mcpserver import Context, Elicit
from pydantic import BaseModel, Field

from autofix.host.text import visible
from autofix.report.job_view import REVIEW_GATE, fingerprint
from autofix.runtime import control
from autofix.runtime.context import JobContext
from autofix.runtime.report_files import shown_patch


class Consent(BaseModel):
    # Required and without a default: some clients accept an empty form by themselves.
    approve: bool = Field(title="Approve")


@dataclass(frozen=True)
class ApprovalQuestion:
    text: str
    grant: Callable[[], None]
    """This grants what `text` shows, and nothing that has changed since."""

    def ask(self, context: Context) -> Elicit[Consent] | Consent:
        """Return the form to show, or a refusal if the client cannot show forms."""
        forms = context.client_capabilities.elicitation if context.client_capabilities else None
        if forms is None or (forms.form is None and forms.url is not None):
            return Consent(approve=False)
        return Elicit(visible(self.text), Consent)


def open_question(context: JobContext) -> ApprovalQuestion:
    view = context.read_view()
    if (approval := view.state.approval) and approval.gate != REVIEW_GATE:
        mark = approval.fingerprint
        return ApprovalQuestion(f"{approval.summary}\n\nApprove? ({mark})", lambda: control.approve(context, mark))
    points = control.points_named(view, ())
    patch = shown_patch(context, view, context.last_tree(view))
    lines = [patch, *(f"{point.name}: {point.message}" for point in points.values())]
    return ApprovalQuestion(
        "\n".join([*lines, "", f"Accept these points? ({fingerprint(*points)})"]),
        lambda: control.accept_points(context, points, None),
    )
