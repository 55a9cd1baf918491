"""Say in plain words what a job does at each stage. The stages' released names stay in JSON and in the record."""

_ACTIVITIES = {
    "workspace_ready": "setting up the project",
    "setup_agent_required": "finding commands that run the tests",
    "baseline_verified": "running the existing tests",
    "reproduce_agent_required": "writing a test that shows the bug",
    "regression_red_verified": "checking that the new test fails without a fix",
    "repair_agent_required": "writing the fix",
    "challenge_agent_required": "trying to break the fix",
    "challenge_verified": "running the tests that tried to break the fix",
    "candidate_verified": "checking a candidate fix",
    "targeted_green_verified": "checking that the new test passes with the fix",
    "full_verification": "running the full checks on the change",
    "device_verification": "checking the app on a device, if there is an app",
    "latest_base_verification": "checking the fix against the latest base branch",
    "source_delivery": "delivering the change",
    "publish_check": "deciding whether to publish",
    "proof_comparison": "comparing the results with the proof",
    "hidden_tests": "running the tests that the agent never saw",
    "design_agent_required": "writing the design",
    "design_review_agent_required": "reviewing the design",
    "design_approval": "asking you to approve the design",
    "acceptance_agent_required": "writing the acceptance tests",
    "acceptance_red_verified": "checking that the acceptance tests fail without the feature",
    "implement_agent_required": "writing the feature",
    "auto_fix": "preparing the code for the next round of checks",
    "qa_admission": "checking what the change touches",
    "qa_affected": "running the tests that the change affects",
    "qa_acceptance": "running the acceptance tests",
    "qa_checks": "running the project's tests and checks",
    "qa_scenarios": "running the design's scenarios",
    "conformance_review_agent_required": "reviewing the code against the design",
    "quality_review_agent_required": "reviewing the code's quality",
    "qa_opinions": "collecting the reviewers' opinions",
    "qa_integration": "checking the feature against the latest base branch",
    "review_accept": "asking you to accept the change",
}
# What the short names in the progress display stand for.
WORK_IN_WORDS = {
    "set-up": "Setting up the project",
    "setup": "The agent is looking for commands that run the tests",
    "reproduce": "The agent is writing a test that shows the bug",
    "repair": "The agent is writing the fix",
    "challenger": "A second agent is trying to break the fix",
}


def activity(stage: str) -> str:
    """Return what happens at the stage, as words that can follow "while". A stage not listed here gives its name."""
    return _ACTIVITIES.get(stage, f"running the stage {stage}")
