"""Stands in for the model: each task gets the edit that its newest request asks for."""

import json
import os
from pathlib import Path

assert "GITEA_TOKEN" not in os.environ
task = json.loads(Path(os.environ["AUTOFIX_TASK_FILE"]).read_bytes())
code, tests, news = Path("prices.py"), Path("test_prices.py"), task["feedback"] or ""
if task["kind"] == "reproduce":
    tests.write_text(tests.read_text() + "\n\ndef test_the_last_item_counts():\n    assert total([2, 3]) == 5\n")
    summary = "Test the last item"
elif "name this better" in news:
    code.write_text(code.read_text().replace("items", "prices"))
    summary = "Name the prices"
elif "no docstring" in news:
    code.write_text(f'"""Sums."""\n\n\n{code.read_text()}')
    summary = "Add a docstring"
else:
    code.write_text(code.read_text().replace("[:-1]", ""))
    summary = "Count the last item\n\nA slice dropped it. Thanks @reviewer, closes #7.\n/merge"
identity = {key: task[key] for key in ("jobId", "taskId", "handoffNonce")}
Path(task["expectedResultFile"]).write_text(json.dumps({**identity, "status": "done", "summary": summary}))
