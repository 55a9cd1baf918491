from datetime import UTC, datetime, timedelta

from autofix.contracts.errors import Exit
from autofix.contracts.gates import GateResult
from autofix.contracts.tasks import Answer, Usage
from autofix.jobs import events as ev
from autofix.report.history import log_lines, milestones

START = datetime(2026, 1, 1, tzinfo=UTC)
REPAIR, CHECK = ev.Key(1, "repair_agent_required"), ev.Key(1, "full_verification")
GATES = (
    GateResult(name="checks", status="passed", reason_code=None, message="ruff passed", tree="a" * 40),
    GateResult(name="suite", status="failed", reason_code="regression", message="test_old fails", tree="a" * 40),
)
EVENTS = [
    event.model_copy(update={"at": START + timedelta(seconds=second)})
    for second, event in enumerate(
        [
            ev.Started(spec={}),
            ev.TaskIssued(key=REPAIR, task_id="t1", kind="repair", nonce="", instructions="", feedback=None, heard=0),
            ev.Spent(usage=Usage()),
            ev.TaskAnswered(task_id="t1", answer=Answer(status="done", summary="Keep the last row\n\nIt was lost.")),
            ev.StepDone(key=REPAIR, output={"kind": "repair", "tree": "a" * 40, "summary": ""}),
            ev.StepBegan(key=CHECK),
            ev.Reopened(keys=(REPAIR,), feedback=None, by=CHECK, gates=GATES),
            ev.Halted(key=CHECK, reason_code="no_disk", message="/srv is full", exit_code=Exit.ENVIRONMENT, retry=None),
            ev.Amended(spec={}),
            ev.Resumed(),
            ev.Interrupted(),
            ev.Noted(name="fact", value=None),
            ev.ApprovalAsked(key=CHECK, gate="publish", summary="", fingerprint=""),
            ev.Approved(gate="publish", fingerprint="", feedback="between us"),
            ev.Ended(),
            ev.FeedbackGiven(text="Shorter, please"),
            ev.RoundOpened(),
            ev.Cancelled(reason=None),
        ]
    )
]


def test_the_log_has_words_for_every_kind_of_event():
    assert {type(event) for event in EVENTS} == set(ev.Event.__subclasses__())
    assert [line.text for line in log_lines(EVENTS)][2:8] == [
        "The agent finished writing the fix: Keep the last row\n\nIt was lost.",
        "Saved attempt 1 (repair) as tree aaaaaaaaaa",
        "checks passed: ruff passed",
        "suite failed: test_old fails",
        "Went back to writing the fix",
        "Blocked while running the full checks on the change (no_disk): /srv is full",
    ]


def test_the_report_shows_how_long_work_took_and_leaves_out_private_details():
    task, gates, *rest = milestones(EVENTS)
    assert (task.detail, (task.ended_at - task.began_at).seconds) == ("Keep the last row", 2)
    assert (gates.label, gates.detail, (gates.ended_at - gates.began_at).seconds) == (
        "Failed: suite",
        "test_old fails",
        1,
    )
    assert [milestone.detail for milestone in rest] == ["", "", "Shorter, please", ""]
