"""A Node project with many bugs and no dependencies, and a scripted agent that mends the one that an issue names."""

import json
import os
import re
import sys
import time
from pathlib import Path

TEST = """const assert = require("node:assert");
const test = require("node:test");
const {{ mean }} = require("../src/mean{number}.js");

test("mean{number} of {given}", () => {{
  assert.strictEqual(mean({given}), {expected});
}});
"""
CODE = "exports.mean = (numbers) => numbers.reduce((a, b) => a + b, 0) / {divisor};\n"
FIXED = "Math.max(numbers.length, 1)"


def project(bugs):
    manifest = {"name": "means", "version": "1.0.0", "scripts": {"test": "node --test"}}
    code = {f"src/mean{number}.js": CODE.format(divisor="numbers.length") for number in range(1, bugs + 1)}
    old_test = TEST.format(number=1, given=[1, 3], expected=2)
    return {"package.json": json.dumps(manifest), "test/old.test.js": old_test, **code}


def issue(number):
    return f"mean{number} of no numbers is NaN", "It should be 0."


def agent_command(folder):
    """While `folder`/hold-N exists, the repair of bug N waits. Every task is logged in `folder`/tasks."""
    return [sys.executable, "-S", __file__, str(folder)]


def tasks(folder):
    log = folder / "tasks"
    return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []


def work(folder):
    task = json.loads(Path(os.environ["AUTOFIX_TASK_FILE"]).read_bytes())
    number = int(re.search(r"mean(\d+) of no numbers", task["instructions"])[1])
    readable = [path for path in os.environ.get("PRY_INTO", "").split(os.pathsep) if os.access(path, os.R_OK)]
    with (folder / "tasks").open("a") as log:
        log.write(json.dumps(task | {"bug": number, "environment": dict(os.environ), "readable": readable}) + "\n")
    print(re.search(r"mean\d+ of no numbers.*", task["instructions"])[0], flush=True)
    if task["kind"] == "reproduce":
        Path(f"test/mean{number}.test.js").write_text(TEST.format(number=number, given=[], expected=0))
        return
    while (folder / f"hold-{number}").exists():
        time.sleep(0.1)
    remark = f"// Revised in task {task['taskId']}.\n" if task["feedback"] else ""
    Path(f"src/mean{number}.js").write_text(remark + CODE.format(divisor=FIXED))


if __name__ == "__main__":
    work(Path(sys.argv[1]))
