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

from autofix.config.settings import Limits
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


def write_config(home: Path, options: argparse.Namespace) -> None:
    agent = {"name": "builtin", "model": options.model, "base_url": options.base_url, "mode": options.mode}
    limits = {"agent_steps": options.steps, "attempts": options.attempts}
    home.mkdir(parents=True)
    YAML().dump({"agent": agent | {"challenge": options.challenge}, "limits": limits}, home / "config.yml")


def model_activity(home: Path) -> dict[str, int]:
    """Count the model's answers and its tool calls, which show whether it worked in the tool loop."""
    lines = (line for file in home.rglob("transcript.jsonl") for line in file.read_text().splitlines())
    answers = [message for line in lines if (message := json.loads(line)["message"])["kind"] == "response"]
    calls = [part for answer in answers for part in answer["parts"] if part["part_kind"] == "tool-call"]
    return {"answers": len(answers), "toolCalls": len(calls)}


def attempt(name: str, folder: Path, options: argparse.Namespace) -> dict[str, object]:
    bug, project, home = BUGS[name], folder / name, folder / f"{name}-home"
    write_config(home, options)
    make_project(project, bug)
    if passes_check(project, bug):
        raise SystemExit(f"The check of {name} does not show its bug.")
    job = ["--agent", "builtin", "--timeout", options.timeout, "--home", str(home), "--json"]
    command = [sys.executable, "-m", "autofix", "fix", bug["issue"], *job]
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
        **model_activity(home),
        "seconds": seconds,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True)
    parser.add_argument("--base-url", required=True)
    parser.add_argument("--mode", choices=("auto", "tools", "guided"), default="auto", help="the agent's mode")
    parser.add_argument("--steps", type=int, default=Limits().agent_steps, help="the most requests in one task")
    parser.add_argument("--attempts", type=int, default=Limits().attempts, help="at each task")
    parser.add_argument("--timeout", default="2h", metavar="TIME", help="for each bug")
    parser.add_argument("--challenge", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--bug", action="append", choices=list(BUGS), help="only this one; repeatable")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the projects and jobs in this folder")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = (options.keep or Path(temporary)).resolve()
        for name in options.bug or BUGS:
            print(json.dumps(attempt(name, folder, options)), flush=True)


if __name__ == "__main__":
    main()
