"""Run a project's own test command as it is, where autofix knows no runner behind it.

Results come from the JUnit XML or TAP that it gives, and else from its exit code: one for the whole command, and one
for each test file if it can run a single file. No pass counts until a canary has made the command fail.
"""

import posixpath
import re
import secrets
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from autofix.checkout import SandboxedCheckout
from autofix.config.settings import Commands
from autofix.contracts.roles import Role
from autofix.contracts.runs import OWN_COMMAND, RUN_BY, Failure, FailureKind, Outcome, TestRef, TestReport, TestResult
from autofix.ecosystems.base import TestRequest
from autofix.ecosystems.kit.canary import canary_for
from autofix.ecosystems.kit.junit_reports import JunitReports
from autofix.ecosystems.kit.results import make_failure, make_result, with_unique_ids
from autofix.ecosystems.kit.tap import read_tap
from autofix.ecosystems.kit.time_budget import TimeBudget
from autofix.host import files
from autofix.host.process import ProcessResult
from autofix.host.text import plain, some
from autofix.host.tree import Tree

MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_USUAL_REPORTS = ("*.xml", "*/*.xml", "build/*/*.xml")
_ERROR_LINE = re.compile(r"(?m)^.{0,200}(?:Error\b|[Ee]xpected|[Aa]ssert|FAIL).*")
_MISSING_NAME = re.compile(
    r"(?:cannot import name|No module named|module '[\w.]+' has no attribute|Cannot find module|export named) '([^']+)'"
    r"|\b(\w{1,99})\)? is not a (?:function|constructor)"
)


@dataclass(frozen=True)
class DeclaredCommand:
    argv: tuple[str, ...]
    file: str
    """The file that declares the command. A result that belongs to no test file is filed under it."""


def configured_command(root: str, commands: Commands) -> DeclaredCommand | None:
    return DeclaredCommand(commands.test, posixpath.normpath(f"{root}/.autofix.yml")) if commands.test else None


def make_target(base: Tree, root: str) -> DeclaredCommand | None:
    """Return `make test` or `make check`, if the folder's Makefile has that target."""
    for path in (posixpath.normpath(f"{root}/{name}") for name in MAKEFILES):
        for target in ("test", "check"):
            if target in " ".join(re.findall(r"(?m)^(\w[\w -]*):(?!=)", base.text(path))).split():
                return DeclaredCommand(("make", target), path)
    return None


@dataclass
class OwnCommand:
    declared: DeclaredCommand
    base: Tree
    root: str
    role: Callable[[str], Role]
    commands: Commands
    _takes_a_file: bool | None = None

    def __str__(self) -> str:
        return shlex.join(self.declared.argv)

    def describe(self) -> dict[str, str]:
        return {"runner": str(self), RUN_BY: OWN_COMMAND}

    def is_defined_in(self, path: str) -> bool:
        """Tell whether this is the Makefile that says what the command does."""
        return self.declared.argv[0] == "make" and posixpath.relpath(path, self.root) in MAKEFILES

    def run(self, checkout: SandboxedCheckout, request: TestRequest) -> TestReport:
        budget, present = TimeBudget(request), self._test_files(_files_of(checkout))
        asked = None if request.only is None else list(dict.fromkeys(ref.file for ref in request.only))
        if asked is not None:
            asked = [path for path in asked if path == self.declared.file or (checkout.tree / path).is_file()]
            if not asked:
                return TestReport(results=())
        singly = present if self._runs_single_files(checkout, budget) else []
        hanging = {ref.file for ref in request.skip}.intersection(singly)
        chosen = [path for path in singly if (path not in hanging if asked is None else path in asked)]
        runs: dict[str | None, list[TestResult]]
        runs = {path: self._results(checkout, path, budget) for path in chosen if not budget.is_up}
        # The whole command would hang with one of its files, and only the suite's time limit would end it.
        would_hang = bool(hanging) or any(TestReport(results=tuple(it)).timed_out for it in runs.values())
        if (not would_hang if asked is None else len(chosen) < len(asked)) and not budget.is_up:
            runs = {None: self._results(checkout, None, budget), **runs}
        results = with_unique_ids([it for target in runs for it in self._kept(runs, target)])
        left_out = [f"`{self}` as a whole, because a test file hangs."] if would_hang and asked is None else []
        report = TestReport(results=results, not_checked=(self._limits(results), *left_out))
        if budget.is_up:
            return report.model_copy(update={"problem": f"`{self}` ran out of time."})
        passed = [target for target in runs if not _has_failed(runs[target])]
        if not passed:
            return report
        # A run for some tests is about the changed ones, so it is they that must be able to fail it.
        changed = [path for path in present if asked and _differs(checkout, self.base, path)]
        target = next((path for path in passed if path in changed), passed[0])
        canaries = [target] if target else changed or present
        if self._can_fail(checkout, target, canaries, budget):
            return report.model_copy(update={"canary": Outcome.FAILED})
        why = f"it also passes with a failure put into {some(canaries)}" if canaries else "no test file was found"
        return TestReport(results=(), problem=f"A pass of `{self}` shows nothing: {why}.", canary=Outcome.PASSED)

    def _kept(self, runs: dict[str | None, list[TestResult]], target: str | None) -> list[TestResult]:
        """Return a run's results. Beside the runs of single files, the whole command counts as one test."""
        if target or not any(runs):
            return runs[target]
        failure = next((it.failure for it in runs[None] if it.failure), None)
        return [make_result(str(self), TestRef(file=self.declared.file), failure or Outcome.PASSED)]

    def _limits(self, results: Sequence[TestResult]) -> str:
        if any(it.function for it in results):
            return f"Tests that `{self}` does not list in its TAP or JUnit results."
        unit = "each test file" if any(it.file != self.declared.file for it in results) else "the whole run"
        return (
            f"Single tests: `{self}` gives only an exit code for {unit}, so a skipped or dropped test would not show."
        )

    def _can_fail(
        self, checkout: SandboxedCheckout, target: str | None, paths: Sequence[str], budget: TimeBudget
    ) -> bool:
        present = [path for path in paths if files.is_plain(checkout.tree / path)]
        with checkout.replacing({it: canary_for(checkout.tree / it, "canary", keeps_imports=True) for it in present}):
            return bool(paths) and _has_failed(self._results(checkout, target, budget))

    def _runs_single_files(self, checkout: SandboxedCheckout, budget: TimeBudget) -> bool:
        """Try it: with a canary in two of the base's test files, a run of each must meet only its own."""
        if self.commands.targeted_test:
            return True
        if self._takes_a_file is not None:
            return self._takes_a_file
        paths = [path for path in self._base_tests if files.is_plain(checkout.tree / path)]
        if len(self._base_tests) < 2 or not paths or self.declared.argv[0] == "make":
            return False
        marks = {path: f"canary-{secrets.token_hex(6)}" for path in (paths[-1], paths[0])}
        with checkout.replacing({path: canary_for(Path(path), mark) for path, mark in marks.items()}):
            for path in marks:
                output = self._start(checkout, path, budget).output
                if (met := [other for other, mark in marks.items() if mark in output]) != [path]:
                    # If it met none, a changed tree may just not build.
                    self._takes_a_file = False if met or checkout.tree_id == self.base.id else None
                    return False
        self._takes_a_file = True
        return True

    def _start(self, checkout: SandboxedCheckout, target: str | None, budget: TimeBudget) -> ProcessResult:
        argv = list(self.declared.argv)
        if target:
            argv = list(self.commands.targeted_test or argv)
            argv += ["--"] if argv[0] == "npm" and "--" not in argv else []
            argv.append(posixpath.relpath(target, self.root))
        # Through `env`, a missing program is an exit code under every sandbox.
        return checkout.run(["env", *argv], timeout=budget.limit_for(2) if target else budget.left)

    def _results(self, checkout: SandboxedCheckout, target: str | None, budget: TimeBudget) -> list[TestResult]:
        """Run one test file, or with None the whole command."""
        patterns = [self.commands.report] if self.commands.report else _USUAL_REPORTS
        reports = [JunitReports(checkout, it, lambda place: self.role(place.file).is_test_side) for it in patterns]
        done, file = self._start(checkout, target, budget), target or self.declared.file
        results = [
            it if not target and (checkout.tree / it.file).is_file() else it.model_copy(update={"file": file})
            for report in reports
            for it in report.read()[0]
        ]
        for it in [] if results else read_tap(done.stdout.decode(errors="replace")):
            failure = it.outcome is Outcome.FAILED and _failure(checkout, it.name, "\n".join(it.diagnostics))
            name = f"{target} > {it.name}" if target else it.name
            results.append(make_result(name, TestRef(file=file, function=it.name), failure or it.outcome))
        if results and not done.timed_out and (done.ok or _has_failed(results)):
            return results
        outcome: Outcome | Failure = Outcome.PASSED
        if done.timed_out:
            outcome = make_failure(checkout, FailureKind.TIMEOUT, "It ran out of time.", done.output)
            results = []  # later runs may leave the file out, and must not seem to have lost these
        elif not done.ok:
            outcome = _failure(checkout, f"It exited {done.exit_code}.", done.output)
        return [*results, make_result(target or str(self), TestRef(file=file), outcome)]

    @cached_property
    def _base_tests(self) -> list[str]:
        return self._test_files(self.base.under(self.root))

    def _test_files(self, paths: Sequence[str]) -> list[str]:
        """Pick the test files. If none is named as one, any file in a folder of tests may be."""
        tests = [path for path in paths if self.role(path) is Role.TEST]
        return sorted(tests or (path for path in paths if self.role(path) is Role.SUPPORT))


def _failure(checkout: SandboxedCheckout, summary: str, output: str) -> Failure:
    error = _ERROR_LINE.search(plain(output))
    missing = _MISSING_NAME.search(plain(output))
    kind = FailureKind.MISSING_NAME if missing else FailureKind.ASSERTION
    failure = make_failure(checkout, kind, f"{summary}\n{error[0] if error else ''}", output)
    return failure.model_copy(update={"missing_name": missing and (missing[1] or missing[2])})


def _has_failed(results: Sequence[TestResult]) -> bool:
    return any(it.outcome is Outcome.FAILED for it in results)


def _differs(checkout: SandboxedCheckout, base: Tree, path: str) -> bool:
    file = checkout.tree / path
    return files.is_plain(file) and file.read_bytes().split() != (base.read(path) or b"").split()


def _files_of(checkout: SandboxedCheckout) -> list[str]:
    found = files.under(checkout.root, lambda it: it.name[0] == "." or it.name in ("node_modules", "__pycache__"))
    return [file.relative_to(checkout.tree).as_posix() for file in found]
