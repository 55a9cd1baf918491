"""Take a goal to a delivered feature in five phases: design, implement, QA, auto-fix and merge."""

from autofix.jobs.flow import Flow

FLOW = "autopilot"
STATE_FILE = "state.md"
DESIGN_GATE, REFREEZE_GATE, ACCEPT_GATE = "design-approval", "refreeze", "review-accept"

DESIGN, DESIGN_REVIEW, DESIGN_APPROVAL = "design_agent_required", "design_review_agent_required", "design_approval"
ACCEPTANCE, FREEZE = "acceptance_agent_required", "acceptance_red_verified"
IMPLEMENT, AUTO_FIX = "implement_agent_required", "auto_fix"
CONFORMANCE, QUALITY = "conformance_review_agent_required", "quality_review_agent_required"
QA = "qa_"
"""The name of every QA stage begins with this."""
LAST_TIER, ACCEPT = f"{QA}integration", "review_accept"

# The designer and blue share the main workspace.
RED, FIRST_REVIEWER, SECOND_REVIEWER = "red", "reviewer-1", "reviewer-2"

AUTOPILOT = Flow(
    "autofix.autopilot.flow:plan",
    prompts=__name__,
    after_step="autofix.autopilot.journal:write_state",
    before_feedback="autofix.autopilot.rounds:require_an_iteration",
    roles={"implement": "repair", "auto_fix": "repair", "acceptance": "challenge"}
    | dict.fromkeys(("design_review", "conformance_review", "quality_review"), "review"),
    relayed_approvals=(DESIGN_GATE,),
    verdict_approvals=(ACCEPT_GATE,),
    is_feature=True,
)
