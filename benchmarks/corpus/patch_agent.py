"""A command agent that applies a case's upstream patches: patch_agent.py CASE_FOLDER [FIX_PATCH]."""

import json
import os
import subprocess
import sys
from pathlib import Path


def main(case: Path, fix_patch: str | None = None) -> None:
    kind = json.loads(Path(os.environ["AUTOFIX_TASK_FILE"]).read_bytes())["kind"]
    name = {"reproduce": "test.patch", "repair": fix_patch}.get(kind)
    apply = ["git", "apply", "--whitespace=nowarn", str(case / (name or ""))]
    # A task that comes again finds its patch in place.
    if name and subprocess.run([*apply, "--check"], capture_output=True).returncode == 0:
        subprocess.run(apply, check=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
