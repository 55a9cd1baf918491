"""Run `autofix fix` on real bugs, with an agent that applies the upstream patches.

python -m benchmarks.corpus.run FOLDER [--only ID ...] [--cases FILE] [--with-test-deps] [--withhold]
"""

import argparse
import json
import shlex
import subprocess
import sys
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.corpus.materialize import materialize

HERE = Path(__file__).parent
Case = dict[str, Any]


@dataclass(frozen=True)
class Result:
    verdict: str
    commit: str | None
    seconds: float
    why: str


def cases(file: Path = HERE / "cases.json") -> dict[str, Case]:
    return {case["id"]: case for case in json.loads(file.read_bytes())}


def ready(case: Case, folder: Path) -> Path:
    """The case's own folder, downloaded if need be."""
    if not (folder / case["id"] / "case.json").exists():
        materialize(case, folder / case["id"])
    return folder / case["id"]


def autofix(folder: Path, *arguments: str | Path) -> dict[str, Any]:
    argv = [sys.executable, "-m", "autofix", *map(str, arguments), "--json", "--home", str(folder / "home")]
    return dict(json.loads(subprocess.run(argv, capture_output=True, stdin=subprocess.DEVNULL).stdout))


def run_case(case: Case, folder: Path, *, with_test_deps: bool = False, withhold: bool = False) -> Result:
    place, started = ready(case, folder), time.monotonic()
    agent = shlex.join([sys.executable, str(HERE / "patch_agent.py"), str(place), *([] if withhold else ["fix.patch"])])
    options = [f"--with={requirement}" for requirement in case["test_deps"] if with_test_deps]
    options += ["--attempts=1"] if withhold else []
    source = ("--source-path", place / "repo", "--issue-file", place / "issue.md")
    action = autofix(folder, "fix", *source, "--agent-command", agent, "--no-challenge", *options)
    seconds = time.monotonic() - started
    if "error" in action:
        return Result("refused", None, seconds, action["error"]["message"])
    status = autofix(folder, "status", "--job", action["jobId"])
    gates = [gate for gate in status["gates"] if gate["status"] not in ("passed", "skipped")]
    why = "; ".join(f"{gate['name']}: {gate['message']}" for gate in gates) or action.get("message", "")
    return Result(status["verdict"] or "blocked", status["finalCommit"], seconds, why)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the downloads and autofix's home")
    parser.add_argument("--cases", type=Path, default=HERE / "cases.json")
    parser.add_argument("--only", nargs="+", metavar="ID")
    parser.add_argument("--with-test-deps", action="store_true", help="pass each case's test packages with --with")
    parser.add_argument("--withhold", action="store_true", help="apply the test and no fix")
    options = parser.parse_args()
    known, verdicts = cases(options.cases), Counter[str]()
    for name in options.only or known:
        flags = {"with_test_deps": options.with_test_deps, "withhold": options.withhold}
        result = run_case(known[name], options.folder.resolve(), **flags)
        verdicts[result.verdict] += 1
        row = f"{name:<36}{result.verdict:<14}{(result.commit or '-')[:10]:<11}{result.seconds:5.0f} s"
        print(row, " ".join(result.why.split())[:400], flush=True)
    print(", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common()))


if __name__ == "__main__":
    main()
