"""Run a project's tests and checks on any frozen tree."""

import hashlib
import json
import math
import os
import shlex
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from copy import copy as shallow_copy
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import TypeVar, cast

from autofix.checkout import Environment, SandboxedCheckout
from autofix.contracts.errors import EnvironmentFault
from autofix.contracts.model import Model
from autofix.contracts.runs import CheckRun, Command, Execution, TestRef, TestReport, TestResult, TestRun
from autofix.ecosystems.base import TestRequest
from autofix.ecosystems.hooks import Hooks
from autofix.host import files, locks, stop
from autofix.host.home import Home
from autofix.host.redact import EXPLANATIONS, in_fields, redact
from autofix.host.scanner import register_secrets
from autofix.host.text import plain
from autofix.host.tools import fingerprint
from autofix.host.tree import Tree
from autofix.lab import grant_hints
from autofix.lab.copies import CopyInputs
from autofix.lab.detect import covering
from autofix.lab.device_runner import run_device_tests
from autofix.lab.inputs import build_digest
from autofix.lab.pool import CheckCopy, History, free_folder
from autofix.lab.project_set import key_of
from autofix.mobile.app_project import runs_on_device

T = TypeVar("T")
Run = TypeVar("Run", bound=Model)

# Part of every cache key. Raise it when a change to autofix would build or report something else.
CACHE_FORMAT = 3
# Each copy needs an environment of its own, so more of them cost more than they gain.
PARALLEL_COPIES = min(os.cpu_count() or 1, 3)
_KEPT_TREES = 4


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps([CACHE_FORMAT, *parts], default=repr).encode()).hexdigest()[:24]


class Lab:
    def __init__(self, tools: CopyInputs, base: str, *, home: Home, source: str, folder: Path, epoch: int = 0) -> None:
        """`folder` takes the logs and results. A new `epoch` forgets earlier results, as a retry must."""
        self.tools = tools
        self.store = tools.store
        self.project = tools.project
        self.settings = tools.settings
        self.base_commit = base
        self.folder = folder
        self.home = home
        self.source = source
        self._epoch = epoch
        self._owner = f"{folder} {epoch}"
        self.tree = lru_cache(_KEPT_TREES)(partial(Tree, self.store))
        self._trusted: dict[str, bool] = {}
        self._base_environment: Environment | None = None
        self._wider: dict[str, Lab | None] = {}
        self._runs: dict[str, Model] = {}
        self._seats = threading.Semaphore(PARALLEL_COPIES)
        self._setup_fault: EnvironmentFault | None = None
        self._base_suite_seconds: float | None = None
        self.scope: tuple[TestRef, ...] | None = () if self.settings.suite == "affected" else None
        """What counts as the suite. None is all of it."""

    @cached_property
    def base(self) -> Tree:
        return self.tree(self.store.tree_of(self.base_commit))

    @cached_property
    def hooks(self) -> Hooks:
        return Hooks(self.project, self.base)

    @property
    def downloads(self) -> Path:
        """The package cache. Set-up runs a repository's own code, so repositories do not share one."""
        return self.home.cache / "downloads" / digest(self.source)

    def at(self, commit: str) -> "Lab":
        """A lab like this one, on another base."""
        lab = Lab(self.tools, commit, home=self.home, source=self.source, folder=self.folder, epoch=self._epoch)
        return lab.within(self.scope)

    def covering(self, tree: str) -> "Lab":
        """Return a lab that also tests every other project that the change to this tree is in or can break."""
        if tree not in self._wider:
            changed = [change.path for change in self.store.changes(self.base.id, tree)]
            project = covering(self.project, self.base, self.settings, changed) if changed else self.project
            tools = replace(self.tools, project=project)
            self._wider[tree] = (
                None
                if project is self.project
                else Lab(
                    tools, self.base_commit, home=self.home, source=self.source, folder=self.folder, epoch=self._epoch
                )
            )
        return self._wider[tree] or self

    def within(self, scope: tuple[TestRef, ...] | None) -> "Lab":
        """This lab, with another idea of the suite."""
        narrowed = shallow_copy(self)
        narrowed.scope = scope
        return narrowed

    @contextmanager
    def setting_up(self) -> Iterator[None]:
        """Set-ups of the base go one at a time: the first fills the package cache, or fails for all."""
        with locks.hold(self.downloads.with_suffix(".lock")):
            if self._setup_fault:
                raise self._setup_fault
            try:
                yield
            except EnvironmentFault as fault:
                self._setup_fault = grant_hints.explained(self, fault)
                raise self._setup_fault from None

    def environment(self) -> Environment:
        with self._copy(self.base.id) as copy:
            return copy.environment

    def build_inputs(self, tree: Tree) -> set[str]:
        """The files of which each new version needs a set-up of its own."""
        return {*self.project.environment_inputs(tree), *(self._base_environment or self.environment()).built_from}

    def test(
        self, tree: str, only: Iterable[TestRef] | None = None, *, repeat: int = 0, usual: float | None = None
    ) -> TestRun:
        """Run the suite, or some of it. Each `repeat` is a run of its own, which the job remembers.

        `usual` is how many seconds these tests took on a like tree, which tells a hang sooner.
        A test that needs a device is no part of the suite, and runs when it is named.
        """
        limits = self.settings.limits
        refs = self.scope if only is None else tuple(sorted(set(only), key=lambda ref: (ref.file, ref.function or "")))

        def run() -> TestRun:
            on_device = [ref.file for ref in refs or () if runs_on_device(self.project, ref.file)]
            results = run_device_tests(self, tree, on_device)
            here = refs and tuple(ref for ref in refs if ref.file not in on_device)
            request = TestRequest(here, limits.suite_seconds, self._test_timeout(tree))
            if usual is not None:
                request = TestRequest(here, 10 + 10 * usual, min(request.test_timeout, 1 + 3 * usual))
            report, execution = self.execute(
                tree,
                lambda checkout: TestReport(results=()) if here == () else self.project.run_tests(checkout, request),
            )
            run = TestRun(results=(*report.results, *results), problem=report.problem, execution=execution)
            register_secrets(self.home, *(result.failure.detail for result in run.results if result.failure))
            return TestRun.model_validate(in_fields(run.model_dump(), EXPLANATIONS))

        is_baseline = tree == self.base.id and only is None
        done = self.remembered(TestRun, ("test", tree, refs, repeat), run)
        if is_baseline and self._base_suite_seconds != done.execution.seconds:
            self._base_suite_seconds = done.execution.seconds
            if refs is None:
                files.write_atomically(self._last_suite_time, str(done.execution.seconds))
        return done

    def expected_seconds(self, trees: Iterable[str]) -> float | None:
        """For the suite on each of these trees, going by its last whole run on a base."""
        try:
            seconds = self._base_suite_seconds or float(self._last_suite_time.read_bytes())
        except (OSError, ValueError):
            return None
        runs = set(trees) - ({self.base.id} if self._base_suite_seconds is not None else set())
        return seconds * math.ceil(len(runs) / PARALLEL_COPIES) if self.scope is None else None

    def check(self, tree: str, changed: Sequence[str]) -> CheckRun:
        def run() -> CheckRun:
            reports, execution = self.execute(
                tree,
                lambda checkout: [*self.project.run_checks(checkout, changed), *self.hooks.check(checkout, changed)],
            )
            return CheckRun(reports=tuple(reports), execution=execution)

        return self.remembered(CheckRun, ("check", tree, changed), run)

    def execute(self, tree: str, work: Callable[[SandboxedCheckout], T]) -> tuple[T, Execution]:
        """Do any work in a clean check copy of the tree."""
        with ExitStack() as stack:
            copy = stack.enter_context(self._copy(tree))
            for port in sorted(self.settings.grants.ports):
                stack.enter_context(locks.hold(self.home.locks / f"port-{port}.lock"))
            with copy.lease(tree, self.tree(tree).entries, self._owner, self._history) as lease:
                outcome = work(lease.checkout)
        checkout = lease.checkout
        text = "".join(f"$ {shlex.join(done.argv)}\n{done.output}\n" for done in checkout.history)
        text = checkout.portable(plain(text))
        register_secrets(self.home, text)
        log = redact(text).encode()
        log_sha256 = hashlib.sha256(log).hexdigest()
        name = f"logs/{log_sha256[:16]}.log"
        files.write_atomically(self.folder / name, log)
        commands = tuple(
            Command(
                argv=tuple(redact(checkout.portable(word)) for word in done.argv),
                exit_code=done.exit_code,
                seconds=round(done.seconds, 3),
            )
            for done in checkout.history
        )
        return outcome, Execution(
            tree=tree,
            commands=commands,
            log=name,
            log_sha256=log_sha256,
            rewritten=tuple(lease.rewritten),
            created=outermost(lease.created, self.tree(tree)) if lease.created else (),
        )

    @cached_property
    def _last_suite_time(self) -> Path:
        return self._pool(self.base.id) / "suite-seconds"

    def _test_timeout(self, tree: str) -> float:
        """A test that takes five times as long as the base's whole suite hangs."""
        ceiling = min(self.settings.limits.test_seconds, self.settings.limits.suite_seconds)
        if tree == self.base.id:
            return ceiling
        return min(ceiling, 60 if self._base_suite_seconds is None else max(30, 5 * self._base_suite_seconds))

    def remembered(self, model: type[Run], question: object, run: Callable[[], Run]) -> Run:
        path = self.folder / "runs" / f"{digest(question, self._epoch, self._toolchain, key_of(self.project))}.json"
        if path.name not in self._runs:
            with locks.hold(path.with_suffix(".lock")):
                try:
                    answer = model.model_validate_json(path.read_bytes())
                except (OSError, ValueError):
                    answer = run()
                    files.write_atomically(path, answer.model_dump_json())
                self._runs[path.name] = answer
        return cast(Run, self._runs[path.name])

    def set_flag(self, name: object) -> None:
        """Record a fact for the rest of the job, also for its later attempts and retries."""
        files.write_atomically(self.folder / "flags" / digest(name), "")

    def has_flag(self, name: object) -> bool:
        return (self.folder / "flags" / digest(name)).exists()

    @contextmanager
    def _copy(self, tree: str) -> Iterator[CheckCopy]:
        trusted = self._is_trusted(tree)
        with suppress(OSError):
            os.utime(self.downloads)  # an environment may read from it, so it counts as used
        with self._seat(), free_folder(self._pool(tree)) as folder:
            copy = CheckCopy(folder, self.tools)
            origin = self.base if trusted else self.tree(tree)
            if not copy.is_sound(self._owner, self._history, origin):
                with self.setting_up() if trusted else nullcontext():
                    is_changed = not trusted and self._environment_inputs(origin) == self._base_inputs
                    copy.create(self._history, origin, self.downloads if trusted else None, build_is_changed=is_changed)
            if trusted:
                self._base_environment = copy.environment
            yield copy

    def _is_trusted(self, tree: str) -> bool:
        """Whether the base's set-up serves this tree. If not, set-up runs the candidate's code and shares nothing."""
        if tree not in self._trusted:
            self._trusted[tree] = tree == self.base.id or self._builds_as_the_base(self.tree(tree))
        return self._trusted[tree]

    def _builds_as_the_base(self, tree: Tree) -> bool:
        if self._environment_inputs(tree) != self._base_inputs:
            return False
        environment = self._base_environment or self.environment()
        return build_digest(self.project, environment, tree) == build_digest(self.project, environment, self.base)

    @cached_property
    def _history(self) -> History:
        return History(self.base_commit, self.store.git.text("tag", "--merged", self.base_commit))

    @cached_property
    def _toolchain(self) -> object:
        """The ecosystem's programs, the C compilers that native extensions use, and what the settings call."""
        commands = self.settings.commands_for(self.project.name)
        named = [argv[0] for argv in (commands.setup, commands.test) if argv and "/" not in argv[0]]
        return self.project.toolchain(), fingerprint("cc", "c++", *named)

    def _pool(self, tree: str) -> Path:
        settings = self.settings
        key = digest(
            *(self.source, *key_of(self.project)),
            self._base_inputs if self._is_trusted(tree) else tree,
            *(settings.commands, settings.extra_requirements, settings.grants, self.tools.sandbox.name),
            self._toolchain,
        )
        return self.home.cache / "copies" / key

    @contextmanager
    def _seat(self) -> Iterator[None]:
        while not self._seats.acquire(timeout=stop.POLL_SECONDS):
            stop.check()
        try:
            yield
        finally:
            self._seats.release()

    @cached_property
    def _base_inputs(self) -> dict[str, str]:
        return self._environment_inputs(self.base)

    def _environment_inputs(self, tree: Tree) -> dict[str, str]:
        paths = (*self.project.environment_inputs(tree), *self.hooks.environment_inputs)
        return {path: tree.entries[path].oid for path in sorted(paths) if path in tree}


def results_of(execution: Execution, folder: Path) -> tuple[TestResult, ...]:
    """Of a test run that a lab in this folder has remembered. Nothing is run."""
    for path in (folder / "runs").glob("*.json"):
        if execution.log_sha256.encode() in (content := path.read_bytes()):
            with suppress(ValueError):  # another kind of run
                if (run := TestRun.model_validate_json(content)).execution == execution:
                    return run.results
    return ()


def outermost(paths: Iterable[str], tree: Tree) -> tuple[str, ...]:
    """Name new files briefly: a folder that the tree does not have stands, with a slash, for all inside it."""
    known = {path[: index + 1] for path in tree.entries for index, letter in enumerate(path) if letter == "/"}

    def shortest(path: str) -> str:
        folders = (path[: index + 1] for index, letter in enumerate(path) if letter == "/")
        return next((folder for folder in folders if folder not in known), path)

    return tuple(sorted({shortest(path) for path in paths if path not in known}))
