"""Build a workspace's test programs with cargo, then run each, so that one's crash or hang stays its own."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from autofix.checkout import SandboxedCheckout
from autofix.contracts.roles import Role
from autofix.contracts.runs import Failure, FailureKind, Outcome, TestRef, TestReport, TestResult
from autofix.ecosystems.base import TestRequest
from autofix.ecosystems.kit.diagnostics import Diagnostic, compile_failures
from autofix.ecosystems.kit.results import Location, is_wanted, make_failure, make_result, why_stopped, with_unique_ids
from autofix.ecosystems.kit.time_budget import BATCH_SECONDS, TimeBudget
from autofix.ecosystems.rust import cargo, libtest, syntax
from autofix.host.parsing import read_source
from autofix.host.process import ProcessResult

# Panics get a backtrace, which shows whose code they passed through. Error values stay as they are.
_BACKTRACES = {"RUST_BACKTRACE": "1", "RUST_LIB_BACKTRACE": "0"}
_DOCTEST = "doc:"
_DOCTEST_NAME = re.compile(r"(?>(.+?) - )(?:(.*) )?\(line (\d+)\)")


@dataclass
class CargoTest:
    _checkout: SandboxedCheckout
    _request: TestRequest
    _flags: Sequence[str]
    _test_flags: Sequence[str]
    _role: Callable[[str], Role]

    def __post_init__(self) -> None:
        self._only = self._request.only
        self._budget = TimeBudget(self._request)
        self._workspace = self._checkout.root
        self._test_lines = cache(lambda file: syntax.test_lines(read_source(self._checkout.tree / file)))
        self._results: list[TestResult] = []
        self._problem: str | None = None

    def run(self) -> TestReport:
        checkout = self._checkout
        metadata = checkout.run(["cargo", "metadata", "--no-deps", "--format-version=1"], timeout=self._budget.left)
        if not metadata.ok:
            return TestReport(results=(), problem=why_stopped(checkout, metadata))
        self._workspace, targets = cargo.read_metadata(metadata.stdout)
        targets = [
            target for target in targets if target.source.is_relative_to(checkout.root) and self._is_asked(target)
        ]
        if tested := [target for target in targets if target.details["test"]]:
            self._run_targets(tested)
        self._run_doctests([target for target in targets if target.details["doctest"]])
        return TestReport(results=with_unique_ids(self._results), problem=self._problem)

    def _files(self, target: cargo.CargoTarget) -> list[str]:
        return [file for path in target.modules.values() if (file := self._checkout.relative(path))]

    def _is_asked(self, target: cargo.CargoTarget) -> bool:
        return self._only is None or not {ref.file for ref in self._only}.isdisjoint(self._files(target))

    def _is_test(self, place: Location) -> bool:
        return self._role(place.file).is_test_side or any(place.line in lines for lines in self._test_lines(place.file))

    def _run_targets(self, targets: Sequence[cargo.CargoTarget]) -> None:
        # Naming a target whose features are off is an error; left unnamed, it is skipped.
        named = self._only is not None and not any(target.details.get("required-features") for target in targets)
        selectors = sorted({target.selector for target in targets}) if named else []
        build = cargo.build(self._checkout, ["test", "--no-run", *self._flags, *selectors], self._budget.left)
        errors = build.errors
        if not build.done.ok and not errors:
            self._problem = why_stopped(self._checkout, build.done, build.done.stderr.decode(errors="replace"))
        elif errors:  # `cargo test` stops at the first target that does not compile
            build = cargo.build(self._checkout, ["build", "--tests", "--keep-going", *self._flags], self._budget.left)
            errors = build.errors or errors
        for target in targets:
            if target.source in build.tests:
                self._run_program(target, build)
            elif errors:
                self._record_uncompiled(target, errors)

    def _record_uncompiled(self, target: cargo.CargoTarget, errors: Sequence[Diagnostic]) -> None:
        files = self._files(target)
        own = [error for error in errors if error.location.file in files]
        if causes := own or [error for error in errors if not self._is_test(error.location)]:
            with_tests = [file for file in files if self._test_lines(file)]
            self._results += compile_failures(self._checkout, with_tests, causes, self._is_test)

    def _run_program(self, target: cargo.CargoTarget, build: cargo.CargoBuild) -> None:
        sysroot = Path(self._checkout.environment.path[0]).parent
        libraries = [build.variables["LD_LIBRARY_PATH"], sysroot / "lib", *sysroot.glob("lib/rustlib/*/lib")]
        variables = {
            **build.variables,
            **_BACKTRACES,
            **dict.fromkeys(("LD_LIBRARY_PATH", "DYLD_FALLBACK_LIBRARY_PATH"), ":".join(map(str, libraries))),
            "CARGO": str(sysroot / "bin" / "cargo"),
            **cargo.configured_variables(self._checkout, target.folder),
            **build.from_build_scripts.get(target.package["id"], {}),
            **target.variables,
        }

        def start(words: Sequence[str], seconds: float) -> ProcessResult:
            argv = [build.tests[target.source], *self._test_flags, *words]
            return self._checkout.run(argv, cwd=target.folder, env=variables, timeout=seconds)

        listing = start(["--list"], min(BATCH_SECONDS, self._budget.left))
        names = libtest.listed_tests(listing.stdout)
        if names is None:
            self._record_own_harness(target, start([], self._budget.limit_for(BATCH_SECONDS)))
            return
        refs = {name: ref for name in names if is_wanted(ref := self._ref(target, name), self._only)}
        refs = {name: ref for name, ref in refs.items() if ref not in self._request.skip}
        selection = [] if len(refs) == len(names) else ["--exact", *refs]
        together = start(selection, self._budget.limit_for(len(refs))) if len(refs) > 1 else None
        printed = libtest.LibtestOutput.read(together.stdout if together else b"")
        for name, ref in refs.items():
            outcome: Outcome | Failure | None = printed.outcomes.get(name)
            if name in printed.captured:
                outcome = self._explain(target, printed.captured[name])
            elif outcome in (None, Outcome.FAILED):
                # Its result, or the reason for it, was lost to a crash, a hang or a child's output.
                if self._budget.is_up:
                    self._problem = f"The tests of {target.label} ran out of time."
                    continue
                alone = self._alone(target, start(["--exact", name], self._budget.limit_for(1)))
                message = "It failed among the other tests only."
                unexplained = make_failure(self._checkout, FailureKind.CRASH, message)
                outcome = unexplained if outcome and not isinstance(alone, Failure) else alone
            assert outcome
            self._results.append(make_result(f"{target.label} {name}", ref, outcome))

    def _alone(self, target: cargo.CargoTarget, done: ProcessResult) -> Outcome | Failure:
        printed = libtest.LibtestOutput.read(done.stdout)
        if done.timed_out:
            return make_failure(self._checkout, FailureKind.TIMEOUT, "The test ran out of time.", done.output)
        if printed.totals == (0, 1, 0):
            return self._explain(target, "".join(printed.captured.values()) or done.output)
        if done.ok and printed.totals in ((1, 0, 0), (0, 0, 1)):
            return Outcome.PASSED if printed.totals[0] else Outcome.SKIPPED
        last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        message = f"The test process ended during this test (exit code {done.exit_code}).\n{last_line}"
        return make_failure(self._checkout, FailureKind.CRASH, message, done.output)

    def _record_own_harness(self, target: cargo.CargoTarget, done: ProcessResult) -> None:
        """Record a target with `harness = false` as one test, whose result is the program's exit code."""
        kind = FailureKind.TIMEOUT if done.timed_out else FailureKind.CRASH
        found = make_failure(self._checkout, kind, f"The test program ended with code {done.exit_code}.", done.output)
        if "panicked at" in done.output:
            found = self._explain(target, done.output)
        outcome = Outcome.PASSED if done.ok else found
        self._results.append(make_result(f"{target.label} main", self._ref(target, "main"), outcome))

    def _ref(self, target: cargo.CargoTarget, name: str) -> TestRef:
        file, function = target.locate(name)
        path = self._checkout.relative(file) or str(self._checkout.relative(target.source))
        return TestRef(file=path, function=function)

    def _explain(self, target: cargo.CargoTarget, output: str) -> Failure:
        return libtest.read_failure(self._checkout, output, self._workspace, target.folder, self._is_test)

    def _run_doctests(self, libraries: Sequence[cargo.CargoTarget]) -> None:
        checkout = self._checkout
        asked = {ref.file for ref in self._only or () if (ref.function or _DOCTEST).startswith(_DOCTEST)}
        if not libraries or (self._only is not None and not any(asked & set(self._files(each)) for each in libraries)):
            return
        flags = [flag for flag in self._flags if flag not in ("--all-targets", "--lib", "--bins", "--tests")]
        filters = sorted({Path(file).name for file in asked})
        argv = ["cargo", "test", "--doc", "--no-fail-fast", *flags, "--", *filters]
        done = checkout.run(argv, env=_BACKTRACES, timeout=self._budget.limit_for(BATCH_SECONDS))
        printed = libtest.LibtestOutput.read(done.stdout)
        unloadable = any(result.function is None for result in self._results)
        if done.timed_out or not (done.ok or printed.captured or unloadable):
            self._problem = why_stopped(checkout, done)
        named = [found for name in printed.outcomes if (found := _DOCTEST_NAME.fullmatch(name))]
        for found in sorted(named, key=lambda found: (found[1], int(found[3]))):
            file = checkout.relative(self._workspace / found[1]) or found[1]
            outcome: Outcome | Failure = printed.outcomes[found[0]]
            if outcome is Outcome.FAILED:
                outcome = self._explain_doctest(libraries, printed.captured.get(found[0], ""), file, int(found[3]))
            # The id leaves out the example's line, which changes with every edit above it.
            ref = TestRef(file=file, function=f"{_DOCTEST}{found[2] or ''}")
            self._results.append(make_result(f"{file} - {found[2] or 'crate'}", ref, outcome))

    def _explain_doctest(self, libraries: Sequence[cargo.CargoTarget], output: str, file: str, line: int) -> Failure:
        """Build a doctest's failure at the example's line. It is compiled apart, so its line numbers mean nothing."""
        folder = next((each.folder for each in libraries if file in self._files(each)), self._workspace)
        innermost = re.search(r"(?m)^ +\d+: (?!<?(?:__rustc|rust_begin_unwind|core|std|alloc)\b)(.+)", output)
        own_panic = not innermost or re.match(r"rust_out|doctest_", innermost[1])
        found = libtest.read_failure(self._checkout, output, self._workspace, folder, lambda _: bool(own_panic))
        return found.model_copy(update={"file": file, "line": line})
