"""Time `autofix verify` against what a careful person runs by hand, on the Python cases of the real-bug corpus.

python -m benchmarks.speed.yardstick FOLDER [--only ID ...]
"""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from uv import find_uv_bin

from autofix.host.home import Home
from autofix.jobs.catalog import find_job
from autofix.report.job_view import JobView
from benchmarks.corpus.run import Case, autofix, branch_with, cases, ready

# The project's own linters are no part of the yardstick, so a command that does nothing stands in for them.
NO_LINTERS = {"lint": ["python", "--version"], "typecheck": ["python", "--version"]}


def timed(work: Callable[[], object]) -> float:
    started = time.monotonic()
    work()
    return time.monotonic() - started


def by_hand(case: Case, place: Path) -> float:
    """The suite on the base, the new test once red and twice green, and the suite on the fix."""
    clone, python = place / "by-hand", place / "venv/bin/python"
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    environment["PATH"] = f"{python.parent}{os.pathsep}{environment['PATH']}"

    def run(*argv: str | Path, check: bool = True) -> None:
        subprocess.run(argv, cwd=clone if clone.exists() else place, env=environment, capture_output=True, check=check)

    shutil.rmtree(clone, ignore_errors=True)
    run("git", "clone", "--branch=main", place / "repo", clone)
    run("git", "tag", case["buggy_version"])  # some take their version from git
    run(find_uv_bin(), "venv", "--clear", "--python", sys.executable, place / "venv")
    run(find_uv_bin(), "pip", "install", "--python", python, "--editable", ".", *case["test_deps"])
    suite = [python, *shlex.split(case["test_command"])[1:]]
    new_tests = [*suite, *dict.fromkeys(name.partition("[")[0] for name in case["fail_to_pass"])]
    run(*suite, "--collect-only", check=False)  # a ready environment has its bytecode
    seconds = timed(lambda: run(*suite, check=False))
    run("git", "apply", place / "test.patch")
    seconds += timed(lambda: run(*new_tests, check=False))
    run("git", "apply", place / "fix.patch")
    return seconds + timed(lambda: [run(*argv, check=False) for argv in (new_tests, new_tests, suite)])


def by_autofix(case: Case, place: Path) -> tuple[float, dict[str, Any]]:
    """Time a `verify` whose dependencies are installed already, and return its answer too."""
    folder, config = place.parent, place / "config.yml"
    same_packages = {"setup": ["uv", "pip", "install", "--editable", ".", *case["test_deps"]]}
    config.write_text(json.dumps({"commands": {"python": NO_LINTERS | same_packages}}))
    source = ("--source-path", place / "repo", "--issue-file", place / "issue.md", "--config", config)
    head = branch_with(place, ["test.patch", "fix.patch"])
    answers = []

    def verify() -> None:
        answers.append(autofix(folder, "verify", *source, "--base=main", f"--head={head}"))

    verify()  # installs the dependencies
    return timed(verify), answers[-1]


def profile(folder: Path, jobs: list[str]) -> None:
    """The test runs of the average job. One that two gates share counts for the first."""
    seconds = defaultdict(list)
    for job in jobs:
        counted = []
        for gate in JobView.of(find_job(Home.locate(folder / "home"), job)).gates:
            for run in gate.evidence.runs if gate.name != "checks" else ():
                if run not in counted:
                    counted.append(run)
                    seconds[gate.name].append(run.seconds)
    for name, runs in seconds.items():
        print(f"{name:<12}{len(runs) / len(jobs):5.1f} runs{sum(runs) / len(jobs):6.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", metavar="ID")
    options = parser.parse_args()
    known = {name: case for name, case in cases().items() if case["ecosystem"] == "pypi"}
    print(f"{'':<34}{'by hand':>8}{'verify':>10}{'ratio':>7}  load")
    ratios, jobs = [], []
    for name in options.only or known:
        place = ready(known[name], options.folder.resolve())
        hand, (seconds, answer) = by_hand(known[name], place), by_autofix(known[name], place)
        ratios.append(seconds / hand)
        jobs.append(answer["jobId"])
        row = f"{name:<34}{hand:7.1f}s{seconds:9.1f}s{seconds / hand:7.2f}"
        print(f"{row}{os.getloadavg()[0]:6.1f} {answer['verdict']}", flush=True)
    print(f"Geometric mean of {len(ratios)}: {geometric_mean(ratios):.2f}")
    profile(options.folder.resolve(), jobs)


if __name__ == "__main__":
    main()
