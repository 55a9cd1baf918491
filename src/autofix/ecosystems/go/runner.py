"""Run `go test`, and again for the tests that a panic kept from running."""

import posixpath
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from autofix.checkout import SandboxedCheckout
from autofix.contracts.runs import Failure, FailureKind, Outcome, TestRef, TestReport, TestResult
from autofix.ecosystems.base import TestRequest
from autofix.ecosystems.go import failures
from autofix.ecosystems.go.events import GoCase, GoEvents, PackageRun
from autofix.ecosystems.kit.diagnostics import Diagnostic, compile_failures, read_diagnostics
from autofix.ecosystems.kit.results import IsTest, is_wanted, make_failure, make_result, why_stopped, with_unique_ids
from autofix.ecosystems.kit.time_budget import TimeBudget
from autofix.host.activity import TestCount, counting_tests
from autofix.host.parsing import read_source
from autofix.languages.syntax import ParsedFile

_LISTING = '-f={{.ImportPath}}\t{{.Dir}}\t{{join .TestGoFiles "\\t"}}\t{{join .XTestGoFiles "\\t"}}'
_TEST_NAME = re.compile(r"(?!TestMain$)(Test|Fuzz|Example)(?![a-z])")


@dataclass
class GoPackage:
    path: str
    folder: Path
    files: list[str]
    declared_in: dict[str, list[str]]
    """These files declare each test function, in the order in which they run."""
    pending: set[str]
    recorded: set[tuple[str, int]] = field(default_factory=set)
    """This holds each recorded function and its occurrence, since two tests of one name can only run together."""

    def ref(self, function: str, occurrence: int = 0) -> TestRef:
        files = self.declared_in.get(function, self.files)
        return TestRef(file=files[min(occurrence, len(files) - 1)], function=function)


class GoTest:
    def __init__(
        self, checkout: SandboxedCheckout, request: TestRequest, flags: Sequence[str], is_test: IsTest
    ) -> None:
        self._checkout = checkout
        self._only = request.only
        self._skip = request.skip
        self._budget = TimeBudget(request)
        self._flags = flags
        self._is_test = is_test
        self._results: list[TestResult] = []
        self._problem: str | None = None

    def run(self, packages: Sequence[str]) -> TestReport:
        listing = self._checkout.run(["go", "list", "-e", _LISTING, *packages], timeout=self._budget.left)
        if not listing.ok:
            return TestReport(results=(), problem=why_stopped(self._checkout, listing))
        listed = [self._package(line) for line in listing.stdout.decode(errors="replace").splitlines()]
        found = [each for each in listed if each]
        hanging = [each for each in found if any(ref.file in each.files for ref in self._skip)]
        others = [each for each in found if each not in hanging]
        for package in (*self._launch(others, filtered=self._only is not None), *(it for it in hanging if it.pending)):
            self._finish(package)
        return TestReport(results=with_unique_ids(self._results), problem=self._problem)

    def _package(self, line: str) -> GoPackage | None:
        path, folder, *names = line.split("\t")
        files = [file for name in names if name and (file := self._checkout.relative(Path(folder, name)))]
        if not files or (self._only is not None and not any(ref.file in files for ref in self._only)):
            return None
        declared_in: dict[str, list[str]] = {}
        for file in files:
            for node in ParsedFile(file, read_source(self._checkout.tree / file)).root.children():
                name = node.field("name") if node.kind() == "function_declaration" else None
                if name and _TEST_NAME.match(name.text()):
                    declared_in.setdefault(name.text(), []).append(file)
        refs = (TestRef(file=file, function=name) for name, declaring in declared_in.items() for file in declaring)
        wanted = {str(ref.function) for ref in refs if is_wanted(ref, self._only) and ref not in self._skip}
        return GoPackage(path, Path(folder), files, declared_in, wanted)

    def _finish(self, package: GoPackage) -> None:
        """Run the package's remaining tests one at a time, so that the next crash can be traced to one test."""
        while not self._budget.is_up:
            before = len(package.pending)
            if not self._launch([package], "-parallel=1", filtered=True):
                return
            if len(package.pending) == before:
                break
        self._problem = self._problem or f"The tests of {package.path} stopped midway; some never ran."

    def _launch(self, packages: Sequence[GoPackage], *options: str, filtered: bool) -> list[GoPackage]:
        """Run `go test`, record the results, and return the packages whose process died with tests still to run."""
        if not packages:
            return []
        names = sorted({name for package in packages for name in package.pending})
        seconds = self._budget.limit_for(max(len(package.pending) for package in packages))
        argv = ["go", "test", "-json", f"-timeout={seconds:.3f}s", *self._flags]
        # Vet runs as a check of its own. Here its findings would be mistaken for compile errors.
        argv += ["-count=1", "-failfast=false", "-vet=off", *options]
        argv += [f"-run=^({'|'.join(names)})$"] if filtered else []
        argv += [each.path for each in packages]
        events = GoEvents()
        with counting_tests(partial(_count, events, sum(len(each.pending) for each in packages))):
            done = self._checkout.run(argv, timeout=self._budget.left, on_line=events.read)
        build_output = "".join(events.build_output) + done.stderr.decode(errors="replace")
        errors = read_diagnostics(self._checkout, build_output, failures.UNDEFINED)
        interrupted = []
        for package in packages:
            run = events.packages[package.path]
            if run.cases:
                if self._record(package, run) and package.pending:
                    interrupted.append(package)
            elif run.state != "pass" and not self._record_unstarted(package, run, errors):
                self._problem = why_stopped(self._checkout, done, build_output)
        if done.timed_out:
            self._problem = why_stopped(self._checkout, done, build_output)
        return interrupted

    def _record(self, package: GoPackage, run: PackageRun) -> bool:
        """Record the results of one package, and return whether its process died."""
        panic = "".join(run.panic)
        unended = {case.function for case in run.cases if not case.has_ended}
        died = bool(unended or (panic and run.state != "pass"))
        crashed = _crashed_in(run) if died else []
        unended -= {case.function for case in crashed}
        crash = failures.from_panic(self._checkout, panic, self._is_test)
        # A subtest starts after its parent, so going backwards finds its failure first.
        inherited: dict[str, Failure] = {}
        outcomes: dict[int, Outcome | Failure] = {}
        for index, case in reversed(list(enumerate(run.cases))):
            below = inherited.pop(case.name, None)
            outcome = crash if any(case is each for each in crashed) else self._outcome(package, case, below)
            if isinstance(outcome, Failure):
                inherited[posixpath.dirname(case.name)] = outcome
            if outcome and case.function not in unended:
                outcomes[index] = outcome
        started: Counter[str] = Counter()
        earlier = set(package.recorded)
        for index, case in enumerate(run.cases):
            started[case.name] += 1
            occurrence = started[case.function]
            if index in outcomes and (case.function, occurrence) not in earlier:
                ref = package.ref(case.function, occurrence - 1)
                self._results.append(make_result(f"{package.path}.{case.name}", ref, outcomes[index]))
                package.recorded.add((case.function, occurrence))
                if occurrence >= len(package.declared_in.get(case.function, ())):
                    package.pending.discard(case.function)
        if run.state == "fail" and not inherited and not unended:
            self._blame_package(package, FailureKind.FIXTURE, panic or "".join(run.output))
        return died

    def _outcome(self, package: GoPackage, case: GoCase, below: Failure | None) -> Outcome | Failure | None:
        if case.state == "fail":
            return below or failures.from_output(self._checkout, package.folder, "".join(case.output))
        return below or {"pass": Outcome.PASSED, "skip": Outcome.SKIPPED}.get(case.state)

    def _record_unstarted(self, package: GoPackage, run: PackageRun, errors: Sequence[Diagnostic]) -> bool:
        """Record why none of the package's tests ran, and return whether a reason was found."""
        output = "".join([*run.output, *run.panic])
        if run.state == "fail" and not re.search(r"\[(build|setup) failed\]", output):
            self._blame_package(package, FailureKind.LOAD if run.panic else FailureKind.FIXTURE, output)
            return True
        own = [error for error in errors if (self._checkout.tree / error.location.file).parent == package.folder]
        causes = own or [error for error in errors if not error.location.file.endswith("_test.go")]
        if causes:
            self._results += compile_failures(self._checkout, package.files, causes, self._is_test)
        return bool(causes)

    def _blame_package(self, package: GoPackage, kind: FailureKind, output: str) -> None:
        """Fail every test file of the package, for a failure in `init` or `TestMain` that belongs to no test."""
        found = make_failure(self._checkout, kind, re.sub(r"(?m)^(PASS|FAIL)\b.*\n", "", output), output)
        self._results += [make_result(file, TestRef(file=file), found) for file in package.files]


def _count(events: GoEvents, total: int) -> TestCount:
    cases = [case for run in list(events.packages.values()) for case in run.cases if case.name == case.function]
    running = [case.name for case in cases if case.state in ("run", "cont")]
    return TestCount(sum(case.has_ended for case in cases), total, running)


def _crashed_in(run: PackageRun) -> list[GoCase]:
    """Return the innermost tests in which the process died, or none if parallel tests leave that in doubt."""
    own = [case for case in run.cases if case.function == run.panicked and case.has_ended]
    failed = [case for case in own if case.state == "fail"]
    if any(case.name == run.panicked for case in failed):
        # A recovered panic fails each test on the way out before it is printed.
        return [failed[-1] if failed[-1] is own[-1] else failed[0]]
    running = [case for case in run.cases if case.state in ("run", "cont")]
    parents = {posixpath.dirname(case.name) for case in running}
    leaves = [case for case in running if case.name not in parents]
    return leaves if len({case.function for case in leaves}) == 1 else []
