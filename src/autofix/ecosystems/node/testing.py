"""Run a package's tests and put the report together."""

import json
import re
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import groupby
from pathlib import Path

from autofix.checkout import SandboxedCheckout
from autofix.contracts.roles import Role
from autofix.contracts.runs import FailureKind, Outcome, TestRef, TestReport, TestResult
from autofix.ecosystems.base import TestRequest
from autofix.ecosystems.kit.live_count import LiveCount
from autofix.ecosystems.kit.results import make_result, with_unique_ids
from autofix.ecosystems.kit.time_budget import TimeBudget
from autofix.ecosystems.node.arguments import expand
from autofix.ecosystems.node.base_config import base_configuration
from autofix.ecosystems.node.builds import BuildCache
from autofix.ecosystems.node.events import JsError, NodeEvent, NodeSession, read_sessions
from autofix.ecosystems.node.failures import NodeClassifier
from autofix.ecosystems.node.packages import NodePackage
from autofix.ecosystems.node.plan import NodePlan
from autofix.ecosystems.node.runners import NodeRun, RunnerCall, SelectedTests
from autofix.ecosystems.node.script_files import scripts_under
from autofix.ecosystems.node.script_variables import stored_variables
from autofix.ecosystems.node.scripts import NodeStep
from autofix.ecosystems.node.versions import oldest_version
from autofix.host.activity import counting_tests
from autofix.host.process import CORES, ProcessResult
from autofix.host.text import telling_lines

_REPORTERS = Path(__file__).with_name("reporters")
_TREE = "<tree>"
"""In the name of a test, this stands for the copy's folder, which differs from run to run."""
_NO_SUCH_FILE = re.compile(r"Cannot find|Failed to (resolve|load)|Could not (locate|resolve)|ENOENT|MODULE_NOT_FOUND")


def run_step(checkout: SandboxedCheckout, step: NodeStep, timeout: float | None = None) -> ProcessResult:
    folder = checkout.tree / step.folder
    env = {"PATH": f"{folder / 'node_modules/.bin'}:{checkout.confinement().variables['PATH']}", **step.env}
    # Through `env`, a missing program is an exit code under every sandbox.
    return checkout.run(["env", *expand(step.argv, folder)], cwd=folder, env=env, timeout=timeout)


@dataclass
class NodeTest:
    _checkout: SandboxedCheckout
    _package: NodePackage
    _plan: NodePlan
    _role: Callable[[str], Role]
    _request: TestRequest
    _cache: BuildCache

    def __post_init__(self) -> None:
        self._budget = TimeBudget(self._request)
        self.runner_did_not_start = False
        """It is set if the last run ended by itself with an error, and with no test reported."""
        self._origins: dict[Path, Path] = {}
        self._classifier = NodeClassifier(self._checkout, self._package, self._role, self._origins)

    def run(self) -> TestReport:
        if self._selection() == {}:
            return TestReport(results=())
        with self._checkout.replacing(base_configuration(self._checkout, self._package, self._plan)):
            is_needed = any(ref.file in self._cache.needed_by for ref in self._request.only or ())
            if self._plan.builds and self._plan.builds_can_wait and not is_needed:
                return self._test_and_build_if_needed()
            return self._build_and_test(self._plan.builds)

    def _test_and_build_if_needed(self) -> TestReport:
        report = self._build_and_test(builds=())
        if not (lacking := _lacking_files(report)) and (report.timed_out or not report.problem):  # no build ends a hang
            return report
        if is_partial := not report.problem and self._request.only is None:
            self._request = replace(self._request, only=tuple(TestRef(file=file) for file in sorted(lacking)))
        again = self._build_and_test(self._plan.builds)
        rerun = {result.file for result in again.results}
        self._cache.needed_by |= (lacking & rerun) - _lacking_files(again)
        results = (*(result for result in report.results if is_partial and result.file not in rerun), *again.results)
        return TestReport(results=tuple(sorted(results, key=lambda each: each.file)), problem=again.problem)

    def _build_and_test(self, builds: Sequence[NodeStep]) -> TestReport:
        if unbuilt := self._prepare(builds):
            return unbuilt
        runs = [run for it in self._plan.invocations if self._selection(it.scope) != {} and (run := self._invoke(it))]
        tests = [test for sessions, _ in runs for session in sessions for test in self._outcomes(session)]
        problems = [problem for sessions, done in runs if (problem := self._problem(sessions, done))]
        is_silent = not any(test.file for test in tests) and not any(done.timed_out for _, done in runs)
        self.runner_did_not_start = bool(problems) and is_silent
        if not tests and self._request.only is None:
            problems.append(f"The runner found no tests.\n{telling_lines(runs[-1][1].output) if runs else ''}")
        problem = self._checkout.portable(problems[0]) if problems else None
        return TestReport(results=self._results(tests), problem=problem)

    def _prepare(self, builds: Sequence[NodeStep]) -> TestReport | None:
        """Build, and return the run's report if a step of the test script fails."""
        if not builds and not self._plan.preparation:
            return None
        top = self._checkout.tree / self._package.workspace.folder
        sources = scripts_under(top)
        self.build_packages(builds)  # if one fails, the tests that need it will not load
        if failure := self._build(self._plan.preparation, stops_at_failure=True):
            return self._unbuilt(*failure)
        self._origins |= _origins(set(scripts_under(top)).difference(sources), sources)
        return None

    def build_packages(self, steps: Sequence[NodeStep]) -> None:
        """Build each package by itself, so that one that is unchanged, or that a sibling has had built, is spared."""
        for _, group in groupby(steps, lambda step: step.folder):
            if (name := repr(own := list(group))) not in self._checkout.built:
                self._checkout.built.add(name)
                self._build(own)

    def _build(
        self, steps: Sequence[NodeStep], *, stops_at_failure: bool = False
    ) -> tuple[NodeStep, ProcessResult] | None:
        """Run the steps, unless their files are known from an earlier run. Return the first that fails."""
        failures = []

        def run() -> bool:
            for step in map(self._as_in_its_script, steps):
                if not (done := run_step(self._checkout, step, self._budget.left)).ok:
                    failures.append((step, done))
                    if stops_at_failure:
                        break
            return not failures

        self._cache.build(self._checkout, steps, run)
        return next(iter(failures), None)

    def _as_in_its_script(self, step: NodeStep) -> NodeStep:
        return replace(step, env={**stored_variables(self._checkout, self._package, step), **step.env})

    def _unbuilt(self, step: NodeStep, done: ProcessResult) -> TestReport:
        lines = self._checkout.portable(telling_lines(done.output))
        error = JsError(message=lines, stack=done.output[-20_000:], hint=FailureKind.LOAD)
        files = [str(file) for file in self._selection() or ()]
        failed = [NodeEvent(event="finished", file=file, outcome=Outcome.FAILED, error=error) for file in files]
        return TestReport(results=self._results(failed), problem=f"`{step}`, which the tests need, failed.\n{lines}")

    def _selection(self, scope: str = ".") -> SelectedTests | None:
        if self._request.only is None:
            return None
        wanted: dict[Path, list[str | None]] = defaultdict(list)
        for ref in self._request.only:
            if Path(ref.file).is_relative_to(scope) and (self._checkout.tree / ref.file).is_file():
                wanted[self._checkout.tree / ref.file].append(self._own_name(ref))
        wanted |= {built: wanted[source] for built, source in self._origins.items() if source in wanted}
        return {file: None if None in names else [name for name in names if name] for file, names in wanted.items()}

    def _own_name(self, test: TestRef) -> str | None:
        """Return the test's name as the runner has it in this copy."""
        return test.function and test.function.replace(_TREE, str(self._checkout.tree))

    def _skipped(self) -> list[tuple[Path, str | None]]:
        tests = [(self._checkout.tree / ref.file, self._own_name(ref)) for ref in self._request.skip]
        return tests + [
            (built, name) for built, source in self._origins.items() for file, name in tests if file == source
        ]

    def _invoke(self, invocation: RunnerCall) -> tuple[list[NodeSession], ProcessResult] | None:
        checkout, only = self._checkout, self._selection(invocation.scope)
        reporters = checkout.temp / f"run-{len(checkout.history)}" / "reporters"
        folder = checkout.tree / invocation.step.folder
        node_version = oldest_version(checkout.environment.versions["node"])
        run = NodeRun(folder, reporters, checkout.build_dir, only, self._skipped(), node_version)
        processes = invocation.processes(run)
        if not processes:
            return None
        self._build(invocation.after)
        shutil.copytree(_REPORTERS, reporters)
        env = self._as_in_its_script(invocation.step).env
        candidates = scripts_under(folder) if only else []
        request = {
            "processes": [asdict(replace(it, env={**env, **it.env})) for it in processes],
            "atOnce": CORES if invocation.runs_files_at_once else 1,
            "skip": [(str(file), function) for file, function in self._skipped()],
            "testSeconds": self._request.test_timeout,
            "only": None if only is None else {str(file): functions for file, functions in only.items()},
            "testFiles": [str(file) for file in candidates if self._role(checkout.relative(file) or "") is Role.TEST],
        }
        (reporters / "request.json").write_text(json.dumps(request))
        supervisor = NodeStep(("node", str(reporters / "supervise.cjs")), invocation.step.folder)
        with counting_tests(LiveCount(reporters / "events.jsonl")):
            done = run_step(checkout, supervisor, self._budget.left)
        return read_sessions(reporters / "events.jsonl"), done

    def _outcomes(self, session: NodeSession) -> Iterator[NodeEvent]:
        yield from (_skipped_if_for_playwright(test) for test in session.tests.values() if test.outcome)
        if session.end is None or session.end.stalled:
            error = JsError(message="The test ran out of time.", hint=FailureKind.TIMEOUT)
        else:
            error = JsError(message=f"The process ended in this test ({session.end.status}).", hint=FailureKind.CRASH)
        silent = [NodeEvent(event="started", file=session.file)] if not session.tests and not session.is_done else []
        for test in session.unfinished or silent:
            yield test.model_copy(update={"outcome": Outcome.FAILED, "error": error})

    def _problem(self, sessions: Sequence[NodeSession], done: ProcessResult) -> str | None:
        if done.timed_out:
            return f"The tests ran out of time after {done.seconds:.0f} s."
        if done.ok and "No test files found, exiting with code 0" in done.output:  # Vitest 1 then tells no reporter
            sessions = [session for session in sessions if session.tests]
        for session in sessions:
            subject = session.file or "The runner"
            is_unloadable = session.file and [test.names for test in session.tests.values()] == [()]
            if (session.is_done and not session.unfinished and not session.gaps) or is_unloadable:
                continue
            if session.end and session.end.stalled:
                return f"{subject} was stopped, because one test took over {self._request.test_timeout:g} s."
            reason = next((gap.error.message for gap in session.gaps if gap.error), done.output)
            return f"{subject} stopped before all its tests had run.\n{telling_lines(reason)}"
        is_whole = done.ok and all(session.end for session in sessions)
        return None if is_whole else f"The tests did not run to their end.\n{telling_lines(done.output)}"

    def _results(self, tests: Iterable[NodeEvent]) -> tuple[TestResult, ...]:
        only = None if self._request.only is None else set(self._request.only)
        files = {ref.file for ref in only or ()}
        results = []
        for test in tests:
            file = test.file and self._classifier.tree_path(test.file)
            if not file or not test.outcome:
                continue
            names = [name.replace(str(self._checkout.tree), _TREE) for name in test.names]
            function = " > ".join(names[: test.depth]) if names else None
            refs = {TestRef(file=file), TestRef(file=file, function=function)}
            if only is not None and only.isdisjoint(refs) and (function is not None or file not in files):
                continue
            name = " > ".join((file, *names)) + (f" [{test.variant}]" if test.variant else "")
            is_failed = test.outcome is Outcome.FAILED
            outcome = self._classifier.failure(test.error or JsError(), file) if is_failed else test.outcome
            results.append(make_result(name, TestRef(file=file, function=function), outcome, test.reason))
        return tuple(sorted(with_unique_ids(results), key=lambda each: each.file))


def _skipped_if_for_playwright(test: NodeEvent) -> NodeEvent:
    """Skip a file that another runner has collected by its name, and that only Playwright's own can load."""
    if test.names or not (test.error and test.error.message.startswith("Playwright Test did not expect")):
        return test
    return test.model_copy(update={"outcome": Outcome.SKIPPED, "error": None, "reason": "it is for Playwright"})


def _lacking_files(report: TestReport) -> set[str]:
    """Return the test files that did not load, or in which a test found a file missing."""
    return {
        it.file
        for it in report.results
        if it.failure and (it.function is None or _NO_SUCH_FILE.search(f"{it.failure.message}{it.failure.detail}"))
    }


def _origins(built: Iterable[Path], sources: Iterable[Path]) -> Mapping[Path, Path]:
    """Map each built file to the source of the same name whose path has the most in common with its own."""
    by_stem = defaultdict(list)
    for source in sources:
        by_stem[source.stem].append(source)

    def closest(file: Path) -> Path:
        return max(by_stem[file.stem], key=lambda it: (len(set(it.parts) & set(file.parts)), -len(it.parts)))

    return {file: closest(file) for file in built if file.stem in by_stem}
