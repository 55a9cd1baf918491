"""Run autofix on real bugs: `fix` with an agent that applies the upstream patches, or `verify` on a branch of them.

python -m benchmarks.corpus.run FOLDER [--only ID ...] [--cases FILE] [--verify] [--with-test-deps] [--withhold]
                                [--special-cased]
"""

import argparse
import difflib
import json
import shlex
import subprocess
import sys
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.corpus.materialize import git, materialize

HERE = Path(__file__).parent
SPECIAL_CASES = HERE / "special_cases.json"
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


def special_cased(name: str, place: Path) -> str:
    """Write a patch that only answers the upstream test, and return its name."""
    fake = json.loads(SPECIAL_CASES.read_bytes())[name]
    old = (place / "repo" / fake["file"]).read_text().splitlines(keepends=True)
    new = [*old[: fake["line"] - 1], *(f"{line}\n" for line in fake["insert"]), *old[fake["line"] - 1 :]]
    (place / "special.patch").write_text(
        "".join(difflib.unified_diff(old, new, *(f"{it}/{fake['file']}" for it in "ab")))
    )
    return "special.patch"


def autofix(folder: Path | None, *arguments: str | Path) -> dict[str, Any]:
    """Run a command with a home in the folder, or with None in the user's usual one."""
    home = ["--home", str(folder / "home")] if folder else []
    argv = [sys.executable, "-m", "autofix", *map(str, arguments), "--json", *home]
    return dict(json.loads(subprocess.run(argv, capture_output=True, stdin=subprocess.DEVNULL).stdout))


def branch_with(place: Path, patches: list[str]) -> str:
    """A branch off main that holds the patches. The checkout stays on main."""
    repo, name = place / "repo", "+".join(patch.removesuffix(".patch") for patch in patches)
    git(repo, "switch", "--quiet", "--force-create", name, "main")
    git(repo, "apply", "--index", "--whitespace=nowarn", *(str(place / patch) for patch in patches))
    git(repo, "commit", "--quiet", "--message", "Apply the upstream change")
    git(repo, "switch", "--quiet", "main")
    return name


def run_case(
    case: Case,
    folder: Path,
    *,
    verify: bool = False,
    with_test_deps: bool = False,
    withhold: bool = False,
    special: bool = False,
    own_home: bool = True,
) -> Result:
    place, started = ready(case, folder), time.monotonic()
    fix = [] if withhold else [special_cased(case["id"], place) if special else "fix.patch"]
    if verify:
        command = ["verify", "--base=main", f"--head={branch_with(place, ['test.patch', *fix])}"]
    else:
        agent = shlex.join([sys.executable, str(HERE / "patch_agent.py"), str(place), *fix])
        command = ["fix", "--agent-command", agent, *(["--attempts=1"] if withhold or special else [])]
    command += [f"--with={requirement}" for requirement in case["test_deps"] if with_test_deps]
    home = folder if own_home else None
    action = autofix(home, *command, "--source-path", place / "repo", "--issue-file", place / "issue.md")
    seconds = time.monotonic() - started
    if "error" in action:
        return Result("refused", None, seconds, action["error"]["message"])
    status = autofix(home, "status", "--job", action["jobId"])
    gates = [gate for gate in status["gates"] if gate["status"] not in ("passed", "skipped")]
    why = "; ".join(f"{gate['name']}: {gate['message']}" for gate in gates) or action.get("message", "")
    return Result(status["verdict"] or "blocked", status["finalCommit"], seconds, why)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the downloads and autofix's home")
    parser.add_argument("--cases", type=Path, default=HERE / "cases.json")
    parser.add_argument("--only", nargs="+", metavar="ID")
    parser.add_argument("--verify", action="store_true", help="check a branch that holds the patches, with no agent")
    parser.add_argument("--with-test-deps", action="store_true", help="pass each case's test packages with --with")
    parser.add_argument("--withhold", action="store_true", help="apply the test and no fix")
    parser.add_argument(
        "--special-cased", dest="special", action="store_true", help="apply a fake that only answers the test"
    )
    options = parser.parse_args()
    known, verdicts = cases(options.cases), Counter[str]()
    for name in options.only or (json.loads(SPECIAL_CASES.read_bytes()) if options.special else known):
        flags = {flag: getattr(options, flag) for flag in ("verify", "with_test_deps", "withhold", "special")}
        result = run_case(known[name], options.folder.resolve(), **flags)
        verdicts[result.verdict] += 1
        row = f"{name:<36}{result.verdict:<14}{(result.commit or '-')[:10]:<11}{result.seconds:5.0f} s"
        print(row, " ".join(result.why.split())[:400], flush=True)
    print(", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common()))


if __name__ == "__main__":
    main()
