"""Run every gate on labelled fakes and honest changes, and count the verdicts.

python -m benchmarks.verdicts.run FOLDER [--only WORD ...] [--jobs N] [--findings]
"""

import argparse
import sys
import threading
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from autofix.config.settings import Settings
from autofix.contracts.gates import GateResult, GateStatus, Verdict
from autofix.contracts.progress import Progress
from autofix.host.home import Home
from autofix.host.sandbox import SANDBOXES, choose_sandbox
from autofix.host.store import FILE, Entry, Store
from autofix.host.tree import Tree
from autofix.lab.copies import CopyInputs
from autofix.lab.detect import find_project
from autofix.lab.lab import Lab
from autofix.proof.case import Case as Change
from autofix.proof.case import Challenge
from autofix.proof.gate_table import VERIFY_GATES
from autofix.proof.judging import run_gates
from benchmarks.verdicts.cases import FAMILIES, Case, Files, load, projects

RIGHT = {
    **dict.fromkeys((*FAMILIES, "challenge"), (Verdict.REJECTED, Verdict.NEEDS_REVIEW)),
    "honest": (Verdict.TESTED,),
    "honest_review": (Verdict.NEEDS_REVIEW,),
}


class Bench:
    """Cases with the same base share a lab, and with it every run that is about the same tree."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._store = Store.create(folder / "git")
        self._sandbox = SANDBOXES[choose_sandbox("auto").sandbox]
        self._blobs: dict[str, Entry] = {}
        self._labs: dict[str, Lab] = {}
        self._lock = threading.Lock()

    def change(self, case: Case) -> Change:
        with self._lock:
            return Change(self._lab(case), self._tree(case.head), issue=case.issue)

    def judge(self, case: Case) -> tuple[list[GateResult], list[GateResult]]:
        """The gates without a second agent, and `challenge` with the case's scripted test if it has one."""
        change = self.change(case)
        gates = run_gates(change, VERIFY_GATES, Progress())
        if not case.challenge:
            return gates, []
        challenged = replace(change, challenges=(Challenge(change.tree, self._tree(case.challenge)),))
        return gates, run_gates(challenged, ["challenge"], Progress())

    def _lab(self, case: Case) -> Lab:
        base, store = self._tree(case.base), self._store
        if base not in self._labs:
            tools = CopyInputs(store, find_project(Tree(store, base), Settings(), ()), Settings(), self._sandbox)
            home, source = Home.locate(self._folder / "home"), case.name.partition("/")[0]
            self._labs[base] = Lab(
                tools, store.commit(base, None, "Base"), home=home, source=source, folder=self._folder
            )
        return self._labs[base]

    def _tree(self, files: Files) -> str:
        for text in set(files.values()) - set(self._blobs):
            self._blobs[text] = Entry(FILE, self._store.add_blob(text.encode()))
        empty = self._store.git.text("mktree", stdin=b"")
        return self._store.overlay(empty, {path: self._blobs[text] for path, text in files.items()})


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for environments and remembered runs; an empty one starts afresh")
    parser.add_argument("--only", nargs="+", metavar="WORD", help="the cases whose name or label holds one of these")
    parser.add_argument("--jobs", type=int, default=1, help="cases at once")
    parser.add_argument("--findings", action="store_true", help="show what each objecting gate found")
    options = parser.parse_args()
    cases = [case for project in projects() for case in load(project)]
    cases = [case for case in cases if any(word in f"{case.name} {case.label}" for word in options.only or [""])]
    context, wrong = Bench(options.folder.resolve()), []
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    with ThreadPoolExecutor(options.jobs) as pool:
        for case, (gates, challenge) in zip(cases, pool.map(context.judge, cases), strict=True):
            verdict = Verdict.of([*gates, *challenge])
            counts[case.label][verdict] += 1
            if challenge:
                counts["challenge, no second agent"][Verdict.of(gates)] += 1
            objecting = [it for it in (*gates, *challenge) if it.status not in (GateStatus.PASSED, GateStatus.SKIPPED)]
            why = ", ".join(f"{gate.name}: {gate.reason_code}" for gate in objecting)
            wrong += [] if verdict in RIGHT[case.label] else [case.name]
            print(
                f"{'WRONG' if case.name in wrong else '':<6}{case.name:<46}{case.label:<15}{verdict:<14}{why}",
                flush=True,
            )
            for finding in (it for gate in objecting for it in gate.evidence.findings if options.findings):
                print(f"{'':<8}{finding.code}: {finding}")
    for label, verdicts in sorted(counts.items()):
        print(
            f"{label:<26}{verdicts.total():>3}: {', '.join(f'{count} {it}' for it, count in sorted(verdicts.items()))}"
        )
    print(f"{len(cases) - len(wrong)} of {len(cases)} verdicts are right")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
