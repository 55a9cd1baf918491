import pytest

from autofix.contracts.errors import Stopped
from autofix.contracts.tasks import Answer, Usage
from autofix.jobs import events as ev
from autofix.report.job_view import PUSH
from autofix.server.shared_store import SharedStore
from autofix.server.temporal.checkpoints import CheckpointedJob, Checkpoints
from tests.support.repos import write

REPAIR = ev.Key(1, "repair")


@pytest.fixture(params=["", "memory:/"], ids=["folder", "object store"])
def take(request, tmp_path):
    store = SharedStore(f"{request.param}{tmp_path}/storage")

    def take(machine):
        checkpoints = Checkpoints(store, tmp_path / machine / "job")
        checkpoints.restore()
        job = CheckpointedJob(tmp_path / machine / "job", checkpoints)
        if not job.folder.exists():
            job.folder.mkdir(parents=True)
            job.begin(ev.Started(spec={}))
        return job, checkpoints

    return take


def test_another_machine_gets_the_folder_as_it_was_last_saved(take):
    job, checkpoints = take("first")
    write(job.folder, {"logs/a": "old", "logs/gone": "x", "git/objects/1": "object", "apps/app.apk": "large"})
    checkpoints.save()
    write(job.folder, {"logs/a": "newer", "logs/gone": None})
    job.append(ev.FeedbackGiven(text="saved"))
    checkpoints.save()
    job.append(ev.FeedbackGiven(text="lost with the disk"))

    moved, _ = take("second")
    found = {str(path.relative_to(moved.folder)): path for path in moved.folder.rglob("*") if path.is_file()}
    assert sorted(found) == ["events.sqlite", "git/objects/1", "logs/a"]
    assert (found["logs/a"].read_text(), moved.state().user_feedback) == ("newer", ["saved"])


def test_an_answer_whose_files_were_left_behind_is_asked_for_again(take):
    job, checkpoints = take("first")
    task = ev.TaskIssued(key=REPAIR, task_id="1", kind="repair", nonce="", instructions="", feedback=None, heard=0)
    job.append(task, ev.TaskAnswered(task_id="1", answer=Answer(status="done", summary="")))
    checkpoints.save()
    step = take("second")[0].state().steps[REPAIR]
    assert (step.answer, step.task, step.failed_attempts) == (None, None, 0)


def test_a_worker_that_was_replaced_neither_pushes_nor_overwrites(take):
    stale, _ = take("first")
    stale.note(PUSH, Usage(input_tokens=1))
    successor, checkpoints = take("second")
    successor.append(ev.FeedbackGiven(text="from the successor"))
    checkpoints.save()
    with pytest.raises(Stopped):
        stale.note(PUSH, Usage(input_tokens=2))
    state = take("third")[0].state()
    assert (state.note(PUSH, Usage).input_tokens, state.user_feedback) == (1, ["from the successor"])
