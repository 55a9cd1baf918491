"""Run a project's tests and checks on any frozen tree."""

import time
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

from autofix.checkout import SandboxedCheckout
from autofix.contracts.model import M
from autofix.contracts.runs import OWN_COMMAND, CheckReport, CheckRun, TestRef, TestReport, TestRun
from autofix.contracts.setups import SetupVariant
from autofix.ecosystems.base import TestRequest
from autofix.host import activity, files
from autofix.host.home import Home
from autofix.host.process import CORES
from autofix.host.redact import EXPLANATIONS, in_fields
from autofix.host.scanner import register_secrets
from autofix.lab.context import LabContext
from autofix.lab.copies import CopyInputs
from autofix.lab.detect import covering
from autofix.lab.device_runner import DeviceRunner
from autofix.lab.hanging_tests import run_past_hangs
from autofix.lab.pool import CopyPool
from autofix.lab.project_set import ProjectSet
from autofix.lab.run_cache import RunCache
from autofix.lab.timing import Timing
from autofix.mobile.app_project import runs_on_device

_KEPT_VARIANT = "set-up.json"
# The packages of a commit that is younger than this are as good as today's.
_RECENT = timedelta(days=1)


@dataclass(frozen=True)
class RunInProgress:
    tree: str
    is_suite: bool
    started: float


class Lab(LabContext):
    def __init__(self, inputs: CopyInputs, base: str, *, home: Home, source: str, folder: Path, epoch: int = 0) -> None:
        super().__init__(inputs, base, home=home, source=source, folder=folder, epoch=epoch)
        light = self.project.without_costly_dependants() if isinstance(self.project, ProjectSet) else None
        self._light = self._sibling(replace(inputs, project=light), base) if light else None
        """Where dependants are costly to set up, only one copy has them. This lab has the other copies."""
        self.pool = CopyPool(self, 1 if light else CORES)
        self.runs = RunCache(self)
        self.timing = Timing(self, self.pool)
        self.execute = self.pool.execute
        self.scope: tuple[TestRef, ...] | None = () if self.settings.suite == "affected" else None
        """The tests that count as the suite. None means all of them."""
        self._covering: dict[str, Lab | None] = {}
        self._variants: dict[SetupVariant, Lab] = {}
        self.running: dict[activity.Activity, RunInProgress] = {}

    def serving(self, tests: Iterable[TestRef] | None = ()) -> "Lab":
        """Return the lab with the cheapest copies that can run the checks and these tests. None means all tests."""
        if not (self._light and isinstance(self.project, ProjectSet)) or tests is None:
            return self
        return self._light if all(self.project.is_in_changed_project(ref.file) for ref in tests) else self

    def needs_costly_copy(self, tests: Iterable[TestRef]) -> bool:
        """Tell whether these tests run only in the one copy that has all the dependants."""
        return self._light is not None and self.serving(tests) is self

    def test(
        self,
        tree: str,
        only: Iterable[TestRef] | None = None,
        *,
        repeat: int = 0,
        usual: float | None = None,
        test_seconds: float | None = None,
    ) -> TestRun:
        """Run the suite, or some of it. Each `repeat` is a run of its own, which the job remembers.

        `usual` is how many seconds these tests took on a similar tree, so that a hang is noticed sooner.
        `test_seconds` replaces the time limit that autofix would choose for each test.
        A test that needs a device is no part of the suite, and runs when it is named.
        """
        refs = self.scope if only is None else self.selection(only)

        def run() -> TestRun:
            on_device = [ref.file for ref in refs or () if runs_on_device(self.project, ref.file)]
            results = DeviceRunner(self, self.pool, self.runs).test_all(tree, on_device) if on_device else []
            here = refs and tuple(ref for ref in refs if ref.file not in on_device)
            request = TestRequest(here, *self.timing.limits(tree, usual, test_seconds))
            run_tests = partial(self._run_tests, tree, is_suite=only is None)
            run = run_tests(request)
            if usual is None and test_seconds is None and self._may_be_slow(tree, request, run):
                run = run_tests(replace(request, test_timeout=self.timing.longest_test))
                if run.timed_out:  # no later run of this tree waits so long
                    self.runs.set_flag(("hangs", tree))
            run = run.model_copy(update={"results": (*run.results, *results)})
            register_secrets(self.home, *(result.failure.detail for result in run.results if result.failure))
            return _masked(run)

        done = self.runs.get_or_run(TestRun, ("test", tree, refs, repeat, *filter(None, [test_seconds])), run)
        if only is None and not repeat:
            self.timing.record_suite_run(tree, done.execution.seconds, is_whole_suite=refs is None)
        return done

    def selection(self, tests: Iterable[TestRef]) -> tuple[TestRef, ...]:
        """Return what has to run for these tests: each by itself, or its file if `run_whole` was told so."""
        refs = set(tests)
        whole = {file for file in {ref.file for ref in refs} if self.runs.has_flag(("runs whole", file))}
        refs = {TestRef(file=ref.file) if ref.file in whole else ref for ref in refs}
        return tuple(sorted(refs, key=lambda ref: (ref.file, ref.function or "")))

    def run_whole(self, file: str) -> None:
        """For the rest of the job, run no test of this file without the others."""
        self.runs.set_flag(("runs whole", file))

    def list_tests(self, tree: str) -> TestRun:
        """Report each test of the suite as skipped, without running it. The project must be able to list its tests."""

        def run() -> TestRun:
            request = TestRequest(None, *self.timing.limits(tree, None), list_only=True)
            report, execution = self.execute(tree, lambda it: self.project.run_tests(it, request), "Listing the tests")
            return _masked(TestRun(**dict(report), execution=execution))

        return self.runs.get_or_run(TestRun, ("list", tree), run)

    def whole_base_run(self) -> TestRun | None:
        """Return the run of the base's suite, if this job has finished one."""
        return self.runs.get(TestRun, ("test", self.base.id, self.scope, 0))

    def check(self, tree: str, changed: Sequence[str], only: Sequence[str] | None = None) -> CheckRun:
        """Run the project's linters, type checkers and hooks for the changed files, or at least the named ones."""
        lab = self.serving()

        def work(checkout: SandboxedCheckout) -> list[CheckReport]:
            checkout.only_checks = only
            return [*lab.project.run_checks(checkout, changed), *self.hooks.check(checkout, changed)]

        def run() -> CheckRun:
            reports, execution = lab.execute(
                tree,
                work,
                "Running the checks on the base" if tree == self.base.id else "Running the checks",
            )
            return CheckRun(reports=tuple(reports), execution=execution)

        return self.runs.get_or_run(CheckRun, ("check", tree, changed, only), run)

    def expected_seconds(self) -> float | None:
        """Estimate how long the suite takes. There is no estimate for a narrowed suite."""
        return self.timing.expected_seconds() if self.scope is None else None

    def at(self, commit: str) -> "Lab":
        """Return a lab like this one on another base."""
        variant = SetupVariant(cell=self.variant.cell, as_of=self.variant.as_of and self._date_of(commit))
        return self._sibling(replace(self.inputs, variant=variant), commit).within(self.scope)

    def variants(self) -> list[SetupVariant]:
        """List the ways in which the base can be set up, the usual one first."""
        made = self._date_of(self.base_commit)
        may_have_moved = self.project.has_unlocked_versions() and datetime.now(UTC) - made > _RECENT
        dates = [None, made] if may_have_moved else [None]
        if self.variant.cell == OWN_COMMAND:  # it is the last resort
            return [SetupVariant(cell=OWN_COMMAND, as_of=date) for date in dates]
        cells = [None, *self.project.matrix_cells(made), *([OWN_COMMAND] if self.project.with_own_command() else [])]
        return [SetupVariant(cell=cell, as_of=date) for cell in cells for date in dates]

    def with_variant(self, variant: SetupVariant) -> "Lab":
        """Return a lab like this one whose copies are set up in that way."""
        if variant == self.variant:
            return self
        if variant not in self._variants:
            own = self.project.with_own_command() if variant.cell == OWN_COMMAND else None
            inputs = replace(self.inputs, variant=variant, project=own or self.project)
            self._variants[variant] = self._sibling(inputs, self.base_commit)
        other = self._variants[variant]
        return other if other.scope == self.scope else other.within(self.scope)

    def keep_variant(self) -> None:
        """Make this lab's set-up the one that `kept` returns for the rest of the job."""
        files.write_atomically(self.folder / _KEPT_VARIANT, self.variant.model_dump_json())

    def kept(self) -> "Lab":
        """Return the lab with the set-up that the job has settled on."""
        note = self.folder / _KEPT_VARIANT
        return self.with_variant(SetupVariant.model_validate_json(note.read_bytes())) if note.exists() else self

    def covering(self, tree: str) -> "Lab":
        """Return a lab that also tests every other project that the change to this tree is in or can break."""
        if tree not in self._covering:
            changed = [change.path for change in self.store.changes(self.base.id, tree)]
            project = covering(self.project, self.base, self.settings, changed) if changed else self.project
            inputs = replace(self.inputs, project=project)
            self._covering[tree] = None if project is self.project else self._sibling(inputs, self.base_commit)
        return self._covering[tree] or self

    def within(self, scope: tuple[TestRef, ...] | None) -> "Lab":
        """Return a lab whose suite is these tests. It shares this lab's copies and runs, but times its own suite."""
        narrowed = copy(self)
        narrowed.scope, narrowed.timing = scope, copy(self.timing)
        return narrowed

    def _run_tests(self, tree: str, request: TestRequest, *, is_suite: bool) -> TestRun:
        """Run the tests without those that hang on the base. One that is asked for by name runs all the same."""
        is_base_suite = is_suite and tree == self.base.id
        title = (
            "Running the existing tests"
            if is_base_suite
            else "Running the tests on the change"
            if is_suite
            else "Running selected tests"
        )

        def skippable(base: TestRun | None) -> list[TestRef]:
            return [ref for ref in base.hanging if ref not in (request.only or ())] if base else []

        def run_once(asked: TestRequest) -> TestRun:
            lab = self.serving(asked.only)

            def work(checkout: SandboxedCheckout) -> tuple[TestReport, tuple[TestRef, ...]]:
                # The base's run may have ended while this one waited for a copy.
                known = skippable(self.whole_base_run())
                skip = tuple(dict.fromkeys((*asked.skip, *known)))
                if asked.only == ():
                    return TestReport(results=()), skip
                self.running[activity.current()] = RunInProgress(tree, is_suite, time.monotonic())
                try:
                    return lab.project.run_tests(checkout, replace(asked, skip=skip)), skip
                finally:
                    self.running.pop(activity.current(), None)

            (report, skip), execution = lab.execute(tree, work, title)
            return TestRun(**dict(report), execution=execution, hanging=skip)

        def hanging_on_base(stopped: list[TestRef]) -> list[TestRef]:
            if not (is_suite or tree == self.base.id or self.whole_base_run()):
                # A hang that is the bug, or a slow test under a short limit, is not worth the base's whole suite.
                old, seconds = [ref for ref in stopped if ref.file in self.base], self.timing.hang_seconds / 4
                if not (old and self.test(self.base.id, old, test_seconds=seconds).timed_out):
                    return []
            return skippable(self.test(self.base.id))

        if request.only and all(ref.function for ref in request.only):
            return run_once(request)
        return run_past_hangs(run_once, request, None if is_base_suite else hanging_on_base)

    def _may_be_slow(self, tree: str, request: TestRequest, run: TestRun) -> bool:
        """Say whether a limit taken from the base's suite stopped a changed test, which may simply be slower."""
        if not request.test_timeout < self.timing.longest_test or run.execution.seconds < request.test_timeout:
            return False
        changed = {change.path for change in self.store.changes(self.base.id, tree)}
        return any(test.file in changed for test in run.timed_out) and not self.runs.has_flag(("hangs", tree))

    def _date_of(self, commit: str) -> datetime:
        return datetime.fromtimestamp(int(self.store.git.text("show", "--no-patch", "--format=%ct", commit)), UTC)

    def _sibling(self, inputs: CopyInputs, base: str) -> "Lab":
        return Lab(inputs, base, home=self.home, source=self.source, folder=self.folder, epoch=self.epoch)


def _masked(run: TestRun) -> TestRun:
    """Mask the secrets in a run's explanations. Most results have none, and a suite may have very many results."""

    def masked(record: M) -> M:
        return record.model_validate(in_fields(record.model_dump(by_alias=False), EXPLANATIONS))

    results = tuple(masked(it) if it.failure or it.skip_reason else it for it in run.results)
    return masked(run.model_copy(update={"results": ()})).model_copy(update={"results": results})
