"""A scripted command agent: agent.py SCRIPT.json. The script lists turns by task kind; the last one repeats."""

import json
import os
import sys
import time
from pathlib import Path

script = Path(sys.argv[1])
task = json.loads(Path(os.environ["AUTOFIX_TASK_FILE"]).read_bytes())
seen = script.with_suffix(".tasks")
earlier = [json.loads(line) for line in seen.read_text().splitlines()] if seen.exists() else []
number = len({each["taskId"] for each in earlier if each["kind"] == task["kind"]} - {task["taskId"]})
turns = json.loads(script.read_bytes()).get(task["kind"], [{}])
turn = turns[min(number, len(turns) - 1)]
with seen.open("a") as log:
    log.write(json.dumps(task | {"stdin": sys.stdin.read(), "environment": dict(os.environ)}) + "\n")

for name, content in turn.get("files", {}).items():
    if content is None:
        Path(name).unlink(missing_ok=True)
    else:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(content)
while "until" in turn and not Path(turn["until"]).exists():
    time.sleep(0.05)
exec(turn.get("python", ""))
identity = {key: task[key] for key in ("jobId", "taskId", "handoffNonce")}
answer = {"status": turn.get("status", "done"), "summary": turn.get("summary", ""), "tests": turn.get("tests", [])}
answer["notes"] = turn.get("notes", [])
Path(task["expectedResultFile"]).write_text(json.dumps(identity | answer))
