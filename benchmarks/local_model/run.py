"""Run `autofix fix --agent builtin` once on each of five small bugs, and print what came of it, a JSON line a bug."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from ruamel.yaml import YAML

from autofix.host.sandbox import SANDBOXES, choose_sandbox
from autofix.host.sandbox.base import Access, Confinement

BUGS = YAML(typ="safe").load(Path(__file__).with_name("bugs.yml"))
IDENTITY = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "Benchmark"), ("EMAIL", "benchmark@example.com"))
}


def git(project: Path, *arguments: str) -> None:
    subprocess.run(["git", *arguments], cwd=project, env=os.environ | IDENTITY, check=True, capture_output=True)


def make_project(project: Path, bug: dict[str, str]) -> None:
    (project / "tests").mkdir(parents=True)
    (project / f"{bug['module']}.py").write_text(bug["source"])
    (project / "tests" / f"test_{bug['module']}.py").write_text(bug["test"])
    (project / "pytest.ini").write_text("[pytest]\npythonpath = .\n")
    git(project, "init")
    git(project, "add", "--all")
    git(project, "commit", "--message", "Start the project")


def passes_check(project: Path, bug: dict[str, str]) -> bool:
    """In the sandbox, since a model wrote the code."""
    access = Access(readable=(project, Path(sys.prefix), Path(sys.base_prefix)))
    confined = Confinement(SANDBOXES[choose_sandbox("auto").sandbox], access, {})
    return confined.run([sys.executable, "-B", "-c", bug["check"]], cwd=project, timeout=60).ok


def attempt(name: str, folder: Path, model: str, base_url: str) -> dict[str, object]:
    bug, project = BUGS[name], folder / name
    make_project(project, bug)
    if passes_check(project, bug):
        raise SystemExit(f"The check of {name} does not show its bug.")
    agent = ["--agent", "builtin", "--model", model, "--base-url", base_url]
    command = [sys.executable, "-m", "autofix", "fix", bug["issue"], *agent, "--home", str(folder / "home"), "--json"]
    started = time.monotonic()
    done = subprocess.run(
        command, cwd=project, env=os.environ | IDENTITY, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
    )
    seconds, answer = round(time.monotonic() - started), json.loads(done.stdout)
    if commit := answer.get("finalCommit"):
        git(project, "checkout", commit)
    return {
        "bug": name,
        "outcome": answer.get("verdict") or answer.get("error", answer).get("reasonCode") or answer["kind"],
        "passesCheck": passes_check(project, bug) if commit else None,
        "seconds": seconds,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True)
    parser.add_argument("--base-url", required=True)
    parser.add_argument("--bug", action="append", choices=list(BUGS), help="only this one; repeatable")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the projects and jobs in this folder")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = (options.keep or Path(temporary)).resolve()
        for name in options.bug or BUGS:
            print(json.dumps(attempt(name, folder, options.model, options.base_url)), flush=True)


if __name__ == "__main__":
    main()
