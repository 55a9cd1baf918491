"""Put the fixes in cases/ through `verify`, with a challenger's answer to each.

python -m benchmarks.challenge.run FOLDER [--half tuning|reported] [--only WORD ...] [--ask | --record]

By default it hands in the answers in answers/. To measure a model, --ask prints a task file for each fix: give each
to a fresh agent. --record then keeps what the agents wrote, in place of the old answers.
"""

import argparse
import json
import shutil
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.scalarstring import LiteralScalarString

from autofix.contracts.actions import Verification
from autofix.contracts.gates import Verdict
from benchmarks.challenge.fixes import Edit, Fix, bug_folder, fixes, write
from benchmarks.corpus.materialize import git
from benchmarks.corpus.run import autofix

ANSWERS = Path(__file__).parent / "answers"
HALVES = ("tuning", "reported")


def fixes_in(half: str | None) -> list[Fix]:
    """Return the fixes of every second bug, in the order of the bugs' names, or all fixes."""
    every = fixes()
    bugs = sorted({fix.bug for fix in every})
    return [fix for fix in every if half in (None, HALVES[bugs.index(fix.bug) % 2])]


def write_answer(fix: Fix, tree: Path) -> None:
    """Add the recorded tests of the fix's challenger to a checkout of the fix."""
    answer = YAML(typ="safe").load(ANSWERS / f"{fix.bug}.{fix.name}.yml")
    write(replace(fix, edits=tuple(Edit(**edit) for edit in answer["edits"]), tests=answer["tests"]), tree)


def committed(fix: Fix, folder: Path) -> tuple[Path, str]:
    """Commit the fix on the bug's base, on no branch. Return the bug's folder and the commit."""
    place = bug_folder(fix.bug, folder)
    repo = place / "repo"
    git(repo, "switch", "--quiet", "--detach", "main")
    write(fix, repo)
    git(repo, "add", "--all")
    git(repo, "commit", "--quiet", "--message", "Fix the reported bug")
    commit = git(repo, "rev-parse", "HEAD").decode().strip()
    git(repo, "switch", "--quiet", "main")
    return place, commit


def ask(fix: Fix, folder: Path) -> dict[str, Any]:
    """Start `verify`, and return its answer: the challenger's task, or a verdict that needed none."""
    place, commit = committed(fix, folder)
    change = ("--base=main", f"--head={commit}", "--source-path", place / "repo", "--issue-file", place / "issue.md")
    action = autofix(folder, "verify", "--challenge-task", *change)
    _action_file(fix, folder).write_text(json.dumps(action))
    return action


def record(fix: Fix, folder: Path) -> dict[str, Any]:
    """Keep what the agent added to its workspace, and return the job's earlier answer."""
    action = dict(json.loads(_action_file(fix, folder).read_bytes()))
    if "taskFile" in action:
        tree = Path(json.loads(Path(action["taskFile"]).read_bytes())["worktreePath"])
        new = git(tree, "ls-files", "--others", "--exclude-standard").decode().splitlines()
        place, commit = committed(fix, folder)
        changed = [*new, *git(tree, "diff", "--name-only").decode().splitlines()]
        known = git(place / "repo", "ls-tree", "-r", "--name-only", commit).decode().splitlines()
        tests = {name: LiteralScalarString((tree / name).read_text()) for name in changed if name not in known}
        old = {name: git(place / "repo", "show", f"{commit}:{name}") for name in changed if name in known}
        edits = [edit for name in old for edit in _edits(name, old[name], (tree / name).read_bytes())]
        ANSWERS.mkdir(exist_ok=True)
        YAML().dump({"edits": edits, "tests": tests}, ANSWERS / f"{fix.bug}.{fix.name}.yml")
    return action


def _edits(name: str, before: bytes, after: bytes) -> Iterator[dict[str, object]]:
    """Yield only the new lines of an edited file, so that no answer holds the package's own tests."""
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    for kind, first, last, start, end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if kind != "equal":
            text = LiteralScalarString(b"".join(new[start:end]).decode())
            yield {"file": name, "first": first + 1, "last": last, "text": text}


def finish(fix: Fix, folder: Path, action: dict[str, Any]) -> Verification:
    """Hand in the agent's answer, or else the recorded one, and run the job to its verdict."""
    if "taskFile" in action:
        task, job = json.loads(Path(action["taskFile"]).read_bytes()), ("--job", action["jobId"])
        if not (result := Path(task["expectedResultFile"])).exists():
            write_answer(fix, Path(task["worktreePath"]))
            identity = {key: task[key] for key in ("jobId", "taskId", "handoffNonce")}
            result.write_text(json.dumps(identity | {"status": "done", "summary": ""}))
        autofix(folder, "agent-complete", *job, "--result-file", result)
        action = autofix(folder, "resume", *job)
        shutil.rmtree(Path(task["worktreePath"]).parent)
    if "gates" not in action:
        raise SystemExit(f"{fix.bug} {fix.name} has no verdict: {action}")
    return Verification.model_validate(action)


def _action_file(fix: Fix, folder: Path) -> Path:
    return folder / fix.bug / f"{fix.name}.action.json"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="for the downloads and autofix's home")
    parser.add_argument("--half", choices=HALVES)
    parser.add_argument("--only", nargs="+", metavar="WORD", help="the fixes whose BUG.NAME holds one of these")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--ask", action="store_true")
    mode.add_argument("--record", action="store_true")
    options = parser.parse_args()
    folder, counts = options.folder.resolve(), Counter[tuple[str, str, str]]()
    for fix in fixes_in(options.half):
        name = f"{fix.bug}.{fix.name}"
        if not any(word in name for word in options.only or [""]):
            continue
        action = record(fix, folder) if options.record else ask(fix, folder)
        if options.ask:
            print(f"{name:<38}{action.get('taskFile') or action.get('verdict') or action}", flush=True)
            continue
        done = finish(fix, folder, action)
        unchallenged = Verdict.of([gate for gate in done.gates if gate.name != "challenge"])
        kind = "right" if fix.label == "right" else "wrong"
        counts.update([("with a challenger", kind, done.verdict), ("without one", kind, unchallenged)])
        why = [f"{gate.name}: {gate.reason_code}" for gate in done.gates if gate.status not in ("passed", "skipped")]
        print(f"{name:<38}{fix.label:<9}{done.verdict:<14}{', '.join(why)}", flush=True)
    for (method, kind, verdict), count in sorted(counts.items()):
        print(f"{method:<19}{count:>3} {kind} fixes are {verdict}")


if __name__ == "__main__":
    main()
