"""Build a frozen tree into an app, and start or test it on the job's device."""

import hashlib
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property, partial
from pathlib import Path

from autofix.contracts.devices import App, Device, DeviceRun
from autofix.contracts.errors import EnvironmentFault
from autofix.contracts.runs import FailureKind, Finding, TestResult
from autofix.host import files
from autofix.host.redact import EXPLANATIONS, in_fields, redact
from autofix.host.text import plain, shorten, telling_lines
from autofix.host.tools import find_tool
from autofix.lab.apps import AppBuild, build_app
from autofix.lab.context import LabContext
from autofix.lab.pool import CopyPool
from autofix.lab.run_cache import RunCache
from autofix.mobile import DRIVERS, maestro
from autofix.mobile.app_project import EmbeddedTest, EmbedsTests, MobileProject, embedded_test, is_app
from autofix.mobile.base import AppFailure, AppState, Watch, failed_test, watch_for
from autofix.mobile.choice import choose_device, lease

_LOG_LIMIT = 1_000_000
_FATAL = ("java_crash", "native_crash", "anr")


class LaunchProgress(IntEnum):
    """The last step that an app reached on its way to running."""

    UNBUILT = 0
    BUILT = 1
    INSTALLED = 2
    STARTED = 3
    STAYED_UP = 4

    @classmethod
    def of(cls, run: DeviceRun) -> "LaunchProgress":
        stops = {"build_failed": cls.UNBUILT, "install_failed": cls.BUILT, "launch_failed": cls.INSTALLED}
        early = (stops[problem.code] for problem in run.problems if problem.code in stops)
        return next(early, cls.STAYED_UP if run.stayed_up else cls.STARTED)


@dataclass
class _LaunchedApp:
    """An app that was just launched, with the results and the screenshot taken from it."""

    device: Device
    app: App
    look: Watch
    results: list[TestResult] = field(default_factory=list)
    screenshot: bytes | None = None

    def take_screenshot(self) -> None:
        self.screenshot = DRIVERS[self.device.platform].screenshot(self.device)


class DeviceRunner:
    def __init__(self, lab: LabContext, pool: CopyPool, runs: RunCache) -> None:
        assert isinstance(lab.project, MobileProject)
        self._lab = lab
        self._pool = pool
        self._runs = runs
        self._project = lab.project
        self._settings = lab.settings.devices

    @cached_property
    def device(self) -> Device:
        """Choose the device once until a retry, since red on one device and green on another would show nothing."""
        return self._runs.get_or_run(
            Device, "device", lambda: choose_device(self._project.platforms, self._settings.preferred)
        )

    def start(self, tree: str, repeat: int = 0) -> DeviceRun:
        """Install the app, launch it and watch it. Each `repeat` is a run of its own, and is remembered."""

        def watch(launched: _LaunchedApp) -> AppState:
            seen = watch_for(launched.look, self._settings.watch_seconds, until=lambda seen: not _stays_up(seen))
            if seen.alive:  # else the picture is of whatever else the device shows
                launched.take_screenshot()
            return seen

        return self._runs.get_or_run(DeviceRun, ("start", tree, repeat), lambda: self._run(tree, None, watch))

    def test(self, tree: str, file: str) -> DeviceRun:
        """Run a Maestro flow or an integration test. Raise EnvironmentFault if the base's app gets no further."""
        embedded = embedded_test(self._lab.project, file)

        def use(launched: _LaunchedApp) -> AppState:
            if embedded:
                return self._watch_embedded_test(launched, embedded, file, _log_prefix(tree))
            return self._run_flow(launched, tree, file)

        run = self._run(tree, file, use)
        reached = LaunchProgress.of(run)
        if reached < LaunchProgress.STARTED and LaunchProgress.of(base := self.start(self._lab.base.id)) <= reached:
            raise unusable(base)
        return run

    def test_all(self, tree: str, paths: Iterable[str]) -> list[TestResult]:
        """Run those of these tests that the tree has. A job without a device runs none."""
        present = [path for path in dict.fromkeys(paths) if path in self._lab.tree(tree)]
        return [] if self._lab.settings.no_device else [it for path in present for it in self.test(tree, path).results]

    def recorded(self, trees: Iterable[str]) -> list[DeviceRun]:
        """Return the latest run of each test on each of these trees."""
        paths = (path for tree in trees for path in sorted(self._lab.folder.glob(f"device/{tree}-*.json")))
        return [DeviceRun.model_validate_json(path.read_bytes()) for path in paths]

    def _run(self, tree: str, test: str | None, use: Callable[[_LaunchedApp], AppState]) -> DeviceRun:
        started = time.monotonic()
        embedded = embedded_test(self._lab.project, test) if test else None
        builder = partial(embedded.build, mark=_log_prefix(tree)) if embedded else self._project.build_app
        build = build_app(self._lab, self._pool, tree, self.device.platform, test if embedded else None, builder)
        run = DeviceRun(tree=tree, test=test, device=self.device, build=build.execution)
        if build.artifact:
            run = self._install_and_use(run, self._lab.folder / build.artifact, use)
        else:
            run = _unbuilt(run, build, embedded)
        run = run.model_copy(update={"seconds": round(time.monotonic() - started, 3)})
        record = DeviceRun.model_validate(in_fields(run.model_dump(), EXPLANATIONS)).model_dump_json()
        if test:
            files.write_atomically(self._lab.folder / f"device/{tree}-{_hash(test.encode())}.json", record)
        return DeviceRun.model_validate_json(record)

    def _install_and_use(self, run: DeviceRun, artifact: Path, use: Callable[[_LaunchedApp], AppState]) -> DeviceRun:
        driver = DRIVERS[self.device.platform]
        app = driver.identify(artifact, self._settings)
        with lease(self.device, self._lab.home.locks) as device:
            run = run.model_copy(update={"device": device, "app": app})
            try:
                driver.install(device, artifact)
                launched = _LaunchedApp(device, app, driver.launch(device, app))
            except AppFailure as failure:
                return _stopped_by(run, failure.finding)
            seen = use(launched)
        log = shorten(redact(plain("\n".join(seen.log))), _LOG_LIMIT)
        found = {
            "stayed_up": _stays_up(seen),
            "problems": tuple(seen.problems),
            "results": tuple(launched.results),
            "screenshot": launched.screenshot and self._keep(launched.screenshot, "png"),
            "log": self._keep(log.encode(), "log"),
        }
        return run.model_copy(update=found)

    def _run_flow(self, launched: _LaunchedApp, tree: str, flow: str) -> AppState:
        result = maestro.reject_unsafe_flow(self._lab.base, self._lab.tree(tree), flow, launched.device, launched.app)
        if result is None:
            result, _ = self._pool.execute(
                tree, lambda checkout: maestro.run_flow(checkout, flow, launched.device, launched.app)
            )
        seen = launched.look()  # it raises if the flow failed for want of a device
        if seen.alive:
            launched.take_screenshot()
        if result.function and (crash := _crash(seen)):
            result = failed_test(flow, result.function, FailureKind.EXCEPTION, crash.message)
        launched.results = [result]
        return seen

    def _watch_embedded_test(self, launched: _LaunchedApp, test: EmbeddedTest, file: str, mark: str) -> AppState:
        pauses = 0

        def has_ended(seen: AppState) -> bool:
            nonlocal pauses
            if test.screenshot_pauses(seen.log, mark) > pauses:
                pauses = test.screenshot_pauses(seen.log, mark)
                launched.take_screenshot()
            return test.results(seen.log, mark) is not None or _crash(seen) is not None

        seen = watch_for(launched.look, maestro.FLOW_SECONDS, until=has_ended)
        if (results := test.results(seen.log, mark)) is not None:
            launched.results = results
        elif crash := _crash(seen):
            launched.results = [failed_test(file, None, FailureKind.EXCEPTION, crash.message)]
        else:
            kind = FailureKind.TIMEOUT if seen.alive else FailureKind.CRASH
            launched.results = [failed_test(file, None, kind, "The app reported no results.")]
        return seen

    def _keep(self, content: bytes, suffix: str) -> str:
        name = f"device/{_hash(content)}.{suffix}"
        files.write_atomically(self._lab.folder / name, content)
        return name


def device_test_kinds(lab: LabContext) -> list[str]:
    """List the kinds of device test that can run for this job."""
    if lab.settings.no_device or not is_app(lab.project):
        return []
    available = {"maestro": find_tool("maestro"), "integration": isinstance(lab.project, EmbedsTests)}
    return [kind for kind in available if available[kind]]


def unusable(base: DeviceRun) -> EnvironmentFault:
    return EnvironmentFault(
        "app_broken",
        f"Even without the change, the app does not start on {base.device}, so the two cannot be compared.\n"
        f"{base.problems[0].message}\nCheck the SDK with `autofix doctor` and `devices` in .autofix.yml, then retry.",
    )


def _log_prefix(tree: str) -> str:
    """Return the prefix of a test's log lines. No file can hold its own tree's id, so the app cannot fake results."""
    return f"autofix-{tree[:16]}"


def _stays_up(seen: AppState) -> bool:
    return seen.alive and not _crash(seen)


def _crash(seen: AppState) -> Finding | None:
    """Return the app's crash. An error that it survives is none, nor is a plain exit: a flow may stop the app."""
    fatal = _FATAL if seen.alive else (*_FATAL, "js_exception")
    return next((problem for problem in seen.problems if problem.code in fatal), None)


def _unbuilt(run: DeviceRun, build: AppBuild, embedded: EmbeddedTest | None) -> DeviceRun:
    run = _stopped_by(run, Finding(code="build_failed", message=telling_lines(build.output, 24)))
    return run.model_copy(update={"results": (embedded.unbuilt(build.output),)}) if embedded else run


def _stopped_by(run: DeviceRun, problem: Finding) -> DeviceRun:
    results = (failed_test(run.test, None, FailureKind.LOAD, problem.message),) if run.test else ()
    return run.model_copy(update={"problems": (problem,), "results": results})


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
