"""Time `autofix verify` against what a careful person runs by hand, with no linter on either side.

python -m benchmarks.speed.yardstick FOLDER [CASE | CLONE[@COMMIT]] ... [--times N] [--installs N]

With no case or clone, it takes the real-bug corpus. A clone with no commit stands for its newest bug fix.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

from autofix.host.git import WITHOUT_USER_CONFIG, Git
from autofix.host.home import Home
from autofix.host.store import AUTOFIX_IDENTITY
from autofix.jobs.catalog import find_job
from autofix.proof.case import Case
from autofix.runtime.context import JobContext
from benchmarks import merged_fixes
from benchmarks.corpus.materialize import git
from benchmarks.corpus.run import branch_with, cases, ready
from benchmarks.speed.by_hand import ByHand

LONG_SUITE_SECONDS = 10
# A command that does nothing stands in for the project's own linters.
NO_LINTERS = {
    name: dict.fromkeys(("lint", "typecheck", "build"), (program, "--version"))
    for name, program in (("python", "python"), ("node", "node"), ("react_native", "node"))
}


@dataclass(frozen=True)
class Row:
    ecosystem: str
    suite: float
    ratio: float
    first_ratio: float


def repository(name: str, folder: Path) -> Path:
    """Make a repository with the bug on `main` and its fix on `fix`. Hooks are linters, so their file is left out."""
    if name in cases():
        place = ready(cases()[name], folder)
        source, commit = place / "repo", branch_with(place, ["test.patch", "fix.patch"])
    else:
        path, _, commit = name.partition("@")
        source = Path(path).resolve()
        commit = commit or next(merged_fixes.bug_fixes(source))
    shutil.rmtree(repo := folder / "measured", ignore_errors=True)
    git(folder, "clone", "--quiet", "--no-checkout", str(source), str(repo))
    commit = merged_fixes.git(source, "rev-parse", commit).strip()
    git(repo, "switch", "--quiet", "--force", "--force-create", "main", f"{commit}^")
    git(repo, "rm", "--quiet", "--ignore-unmatch", ".pre-commit-config.yaml")
    # The base keeps its date, by which autofix chooses older package versions and an older Node.
    date = merged_fixes.git(repo, "show", "--no-patch", "--format=%cI").strip()
    dated = Git(repo, WITHOUT_USER_CONFIG | AUTOFIX_IDENTITY).having(GIT_COMMITTER_DATE=date)
    dated.raw("commit", "--allow-empty", "--message", "Leave out the hooks")
    git(repo, "switch", "--quiet", "--force-create", "fix")
    git(repo, "cherry-pick", "--mainline=1", commit)
    return repo


def verify(repo: Path, home: Path) -> tuple[float, dict[str, Any]]:
    config = repo.with_name("config.yml")
    config.write_text(json.dumps({"commands": NO_LINTERS}))
    argv = [sys.executable, "-m", "autofix", "verify", "--base=main", "--head=fix", "--json"]
    argv += ["--config", str(config), "--home", str(home)]
    started = time.monotonic()
    done = subprocess.run(argv, cwd=repo, capture_output=True, stdin=subprocess.DEVNULL)
    seconds, answer = time.monotonic() - started, json.loads(done.stdout)
    if answer.get("verdict") not in ("tested", "needs_review"):
        raise SystemExit(f"autofix did not pass the fix, so its time says nothing:\n{done.stdout.decode()[:2000]}")
    return seconds, answer


def first_verify(repo: Path, home: Path) -> tuple[float, dict[str, Any]]:
    """Verify with nothing installed or downloaded. The scanner's rules, compiled once for all repositories, stay."""
    for cache in (Home.locate(home).copies, Home.locate(home).cache / "downloads"):
        shutil.rmtree(cache, ignore_errors=True)
    return verify(repo, home)


def measure(name: str, folder: Path, times: int, installs: int) -> Row:
    repo, home = repository(name, folder), Home.locate(folder / "home")
    firsts = [first_verify(repo, home.root) for _ in range(installs)]
    context = JobContext(home, find_job(home, firsts[-1][1]["jobId"]))
    view = context.read_view()
    lab, tree = context.lab(view), context.last_tree(view)
    tests = list({test.ref: None for gate in view.gates if gate.name == "red" for test in gate.evidence.tests})
    person = ByHand(lab, repo, folder / "by-hand")
    install = median(person.install() for _ in range(installs))
    tests_only = lab.store.commit(Case(lab, tree).tests_only, None, "Tests only")
    git(folder / "by-hand/tree", "fetch", "--quiet", str(lab.store.path), tests_only)
    rounds = [(*person.check(tests_only, "origin/fix", tests), verify(repo, home.root)[0]) for _ in range(times)]
    hand, suite, ours = map(median, zip(*rounds, strict=True))
    first = median(seconds for seconds, _ in firsts)
    fresh = install + rounds[0][0]  # like a first verify, the first round finds nothing compiled
    row = Row("Python" if lab.project.name == "python" else "Node", suite, ours / hand, first / fresh)
    figures = f"{suite:6.1f}{hand:8.1f}{ours:8.1f}{row.ratio:7.2f}{fresh:9.1f}{first:7.1f}{row.first_ratio:7.2f}"
    print(f"{Path(name).name:<34}{figures}{os.getloadavg()[0]:6.1f}", flush=True)
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", metavar="CASE | CLONE[@COMMIT]")
    parser.add_argument("--times", type=int, default=3, help="take the median of so many proofs")
    parser.add_argument("--installs", type=int, default=3, help="and of so many first proofs and installs")
    options = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    (folder := options.folder.resolve()).mkdir(parents=True, exist_ok=True)
    print(f"{'Seconds':<34} suite by hand  verify  ratio    fresh  first  ratio  load")
    rows = [measure(name, folder, options.times, options.installs) for name in options.names or cases()]
    groups = {name: [row for row in rows if row.ecosystem == name] for name in ("Python", "Node")}
    groups["Long suites"] = [row for row in rows if row.suite > LONG_SUITE_SECONDS]
    for name, group in groups.items():
        if group:
            ratio, first = (geometric_mean(getattr(row, it) for row in group) for it in ("ratio", "first_ratio"))
            print(f"{name}, the geometric mean of {len(group)}: {ratio:.2f}, and {first:.2f} for a first verify")


if __name__ == "__main__":
    main()
