"""Run `verify`, with no flag, on the newest bug fix of each of some local clones.

python -m benchmarks.merged_fixes FOLDER CLONE[@COMMIT] ... [--skip N] [--list]

A bug fix is a commit on the default branch's own line: a merged pull request counts whole, and its drafts do not.
Its title has the word "fix" or "bug" and is not about docs, tests or tools, and it adds lines to both a test and other
code, in at most 10 files and 300 lines.
"""

import argparse
import json
import re
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

MOST_FILES, MOST_LINES, MOST_COMMITS = 10, 300, 2000
FIX = re.compile(r"\b(fix(es|ed)?|bug(fix)?)\b", re.IGNORECASE)
NOT_A_BUG = re.compile(
    r"\b(typos?|spelling|docs?|documentation|docstrings?|readme|comments?|ci|lint\w*|tests?|flaky|mypy|deps|bump"
    r"|revert|release|build|chore|style|refactor|feat|perf|warnings?)\b",
    re.IGNORECASE,
)
CODE = re.compile(r"\.(py|[cm]?[jt]sx?)$")
TEST = re.compile(r"(^|/)(__tests__|tests?|testing|spec)/|(^|/)test[^/]*$|[._-](test|spec|test-d)\.\w+$")
# Each is a fact about a commit that a maintainer would want pointed out, so asking for review is right.
FAIR_REVIEWS = {"old_test_changed", "dependency_changed", "ci_changed", "instructions_changed", "missing_name"}


def git(clone: Path, *arguments: str) -> str:
    done = subprocess.run(["git", *arguments], cwd=clone, check=True, capture_output=True)
    return done.stdout.decode(errors="replace")


def title_of(message: str) -> str:
    """Return the commit's subject, or the title of the pull request that it merges."""
    return re.sub(r"\AMerge pull request .*\s*", "", message).partition("\n")[0]


def bug_fixes(clone: Path) -> Iterator[str]:
    """Yield the clone's bug fixes, newest first."""
    for entry in git(clone, "log", "--first-parent", f"--max-count={MOST_COMMITS}", "-z", "--format=%H %B").split("\0"):
        commit, _, message = entry.partition(" ")
        if not FIX.search(title := title_of(message)) or NOT_A_BUG.search(title):
            continue
        listing = git(clone, "show", "--first-parent", "--numstat", "--no-renames", "-z", "--format=", commit)
        rows = [row.split("\t", 2) for row in listing.split("\0") if row and not row.startswith("-")]
        added_to_tests = {bool(TEST.search(path)) for added, _, path in rows if int(added) and CODE.search(path)}
        lines = sum(int(added) + int(removed) for added, removed, _ in rows)
        if added_to_tests == {True, False} and len(rows) <= MOST_FILES and lines <= MOST_LINES:
            yield commit


def verify(clone: Path, commit: str, folder: Path, seconds: float) -> tuple[str, bool, str]:
    """Return the verdict on one commit, whether that is right for a merged fix, and what the gates objected to."""
    argv = [sys.executable, "-m", "autofix", "verify", f"--base={commit}^", f"--head={commit}", "--json"]
    argv += ["--source-path", str(clone), "--home", str(folder / "home")]
    output = folder / f"{clone.name}-{commit[:7]}.json"
    with output.open("w") as answer_file, output.with_suffix(".log").open("w") as log:
        job = subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=answer_file, stderr=log)
        try:
            job.wait(seconds)
        except subprocess.TimeoutExpired:
            job.terminate()
            job.wait()
            return "unfinished", False, f"No verdict within {seconds:g} s"
    answer = json.loads(output.read_bytes())
    if "gates" not in answer:
        return "refused", False, answer.get("error", answer)["message"]
    objections = [gate for gate in answer["gates"] if gate["status"] not in ("passed", "skipped")]
    is_right = all(gate["status"] == "review" and gate["reasonCode"] in FAIR_REVIEWS for gate in objections)
    why = "; ".join(f"{gate['name']} ({gate['reasonCode']}): {gate['message']}" for gate in objections)
    return answer["verdict"], is_right, why


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="for autofix's home and each job's output")
    parser.add_argument("clones", nargs="+", metavar="CLONE[@COMMIT]")
    parser.add_argument("--skip", type=int, default=0, metavar="N", help="pass over the N newest fixes of each clone")
    parser.add_argument("--seconds", type=float, default=1200, help="the time limit for each commit")
    parser.add_argument("--list", action="store_true", help="only name the commits")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    tally = Counter[str]()
    for name in options.clones:
        path, _, named = name.partition("@")
        clone = Path(path).resolve()
        if not (commit := named or next(islice(bug_fixes(clone), options.skip, None), None)):
            print(f"{clone.name:<30}has no such commit")
        elif options.list:
            date, _, message = git(clone, "show", "--no-patch", "--format=%cs %B", commit).partition(" ")
            print(f"{clone.name:<30}{commit[:7]} {date} {title_of(message)}")
        else:
            started = time.monotonic()
            verdict, is_right, why = verify(clone, commit, options.folder.resolve(), options.seconds)
            tally[label := "right" if is_right else "wrong"] += 1
            row = f"{clone.name:<30}{commit[:7]}  {label}  {verdict:<13}{time.monotonic() - started:4.0f} s"
            print(row, " ".join(why.split())[:400], flush=True)
    if tally:
        print(f"{tally['right']} of {tally.total()} verdicts are right")


if __name__ == "__main__":
    main()
