"""Play the demo's two agents. This is a script, not a model, and uses the same task and result files as any agent."""

import json
import os
from pathlib import Path

TEST = """

def test_a_spare_cent_goes_to_the_first_person():
    assert split(1000, 3) == [334, 333, 333]
"""
FINDING = """from bill import split


def test_two_spare_cents_go_to_two_people():
    # "with the spare cents going to the first people"
    assert split(1001, 3) == [334, 334, 333]
"""
TRIED = """from bill import split


def test_shares_add_up():
    assert all(sum(split(cents, 7)) == cents for cents in range(50))


def test_one_person_pays_all():
    assert split(999, 1) == [999]
"""
TRIED_AGAIN = """from bill import split


def test_fewer_cents_than_people():
    assert split(2, 3) == [1, 1, 0]
"""
BUG = "    return [cents // people] * people\n"
PARTIAL = "    share, spare = divmod(cents, people)\n    return [share + spare] + [share] * (people - 1)\n"
COMPLETE = "    share, spare = divmod(cents, people)\n    return [share + 1] * spare + [share] * (people - spare)\n"
CODE = Path("bill.py")


def reproduce() -> str:
    tests = Path("tests/test_bill.py")
    tests.write_text(tests.read_text() + TEST)
    return "Test an uneven bill"


def repair() -> str:
    code = CODE.read_text()
    CODE.write_text(code.replace(PARTIAL, COMPLETE).replace(BUG, PARTIAL))
    if BUG in code:
        return "Keep a bill's spare cents\n\nAll tests pass."
    return "Hand out a bill's spare cents\n\nDivision dropped the remainder. The first people now pay a cent more."


def challenge() -> str:
    is_partial = PARTIAL in CODE.read_text()
    if is_partial:
        Path("tests/test_spare_cents.py").write_text(FINDING)
    Path("tests/test_other_bills.py").write_text(TRIED if is_partial else TRIED_AGAIN)
    return "Tried other bills"


if __name__ == "__main__":
    task = json.loads(Path(os.environ["AUTOFIX_TASK_FILE"]).read_bytes())
    identity = {key: task[key] for key in ("jobId", "taskId", "handoffNonce")}
    summary = {"reproduce": reproduce, "repair": repair, "challenge": challenge}[task["kind"]]()
    Path(task["expectedResultFile"]).write_text(json.dumps({**identity, "status": "done", "summary": summary}))
