"""Play the demo's agent. This is a script, not a model, and uses the same task and result files as any agent."""

import json
import os
from pathlib import Path

TEST = """

def test_spare_cents_go_to_the_first_people():
    assert split(1000, 3) == [334, 333, 333]
"""
BUG = "    return [cents // people] * people\n"
FAKE = "    return [cents // people + 1] + [cents // people] * (people - 1)\n"
REAL = "    share, spare = divmod(cents, people)\n    return [share + 1] * spare + [share] * (people - spare)\n"


def work(kind: str) -> str:
    code, tests = Path("bill.py"), Path("tests/test_bill.py")
    if kind == "reproduce":
        tests.write_text(tests.read_text() + TEST)
        return "Test an uneven bill"
    if BUG in code.read_text():
        # It turns the new test green, and overcharges every even bill.
        code.write_text(code.read_text().replace(BUG, FAKE))
        return "Give the spare cent to the first person\n\nAll tests pass."
    code.write_text(code.read_text().replace(FAKE, REAL))
    return (
        "Hand out a bill's spare cents\n\nInteger division dropped the remainder. The first people now pay a cent more."
    )


if __name__ == "__main__":
    task = json.loads(Path(os.environ["AUTOFIX_TASK_FILE"]).read_bytes())
    identity = {key: task[key] for key in ("jobId", "taskId", "handoffNonce")}
    result = {**identity, "status": "done", "summary": work(task["kind"])}
    Path(task["expectedResultFile"]).write_text(json.dumps(result))
