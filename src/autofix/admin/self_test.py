"""Find out by trying whether autofix works on this machine: with each toolchain, an agent and a device."""

import os
import platform
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from importlib.metadata import version
from pathlib import Path

from autofix.admin import demo
from autofix.admin.doctor import Check, check
from autofix.config.settings import AgentChoice
from autofix.contracts.errors import EnvironmentFault
from autofix.contracts.gates import GateStatus, Verdict
from autofix.contracts.model import Model
from autofix.contracts.progress import Progress
from autofix.contracts.runs import Outcome, TestReport
from autofix.host import files, scratch, stop
from autofix.host.home import Home
from autofix.host.parsing import parse_yaml, table
from autofix.host.redact import redact
from autofix.host.sandbox import SANDBOXES
from autofix.host.store import FILE, Entry
from autofix.host.tools import find_tool, reported_version
from autofix.host.tree import Tree
from autofix.lab.copies import CopyInputs
from autofix.lab.detect import find_project
from autofix.lab.device_runner import DeviceRunner
from autofix.lab.lab import Lab
from autofix.mobile.app_project import is_app
from autofix.runtime.context import JobContext
from autofix.runtime.job_requests import DeviceRequest, ProjectOptions
from autofix.runtime.run_loop import drive
from autofix.runtime.start import JobStarter, folder_clue
from autofix.sources import source_at

# Where these checks pass, they name the user, their folders or their phone.
_PERSONAL = ("identity", "storage", "config", "device")


class Sample(Model):
    """A tiny project with a bug, as `samples.yml` describes it."""

    program: str
    unless: str | None = None
    files: dict[str, str]
    fix: tuple[str, str, str]

    @property
    def is_installed(self) -> bool:
        if not find_tool(self.program) or (self.unless and find_tool(self.unless)):
            return False
        # A Mac has a `javac` even with no JDK, which only says where to get one.
        return self.program != "javac" or "javac " in reported_version("javac", "-version")


def samples() -> dict[str, Sample]:
    described = table(parse_yaml(Path(demo.__file__).with_name("samples.yml").read_text(encoding="utf-8")))
    return {name: Sample.model_validate(fields) for name, fields in described.items()}


def run_trials(
    home: Home, sandbox: str, agent: AgentChoice | None, folder: Path, device: DeviceRequest | None
) -> Iterator[Check]:
    """Run the trials side by side in the named sandbox. With a `device`, the app in `folder` is started on it."""
    trials: dict[str, Callable[[], str]] = {"python fix": partial(_whole_job, home, sandbox, None)}
    for name, sample in samples().items():
        if sample.is_installed:
            trials[f"{name} fix"] = partial(prove_sample, home, sandbox, name, sample)
    if agent:
        trials["agent fix"] = partial(_whole_job, home, sandbox, agent)
    if device:
        trials["app start"] = partial(_start_app, home, ProjectOptions(folder, sandbox=sandbox, device=device))
    with closing(stop.ThreadPool((os.cpu_count() or 1) + 1)) as pool:
        futures = [pool.submit(_timed_check, name, trial) for name, trial in trials.items()]
        yield from (future.result() for future in futures)


def _timed_check(name: str, trial: Callable[[], str]) -> Check:
    started = time.monotonic()
    return check(name, lambda: f"{trial()} ({time.monotonic() - started:.0f} s)")


def _whole_job(home: Home, sandbox: str, agent: AgentChoice | None) -> str:
    """Run the demo, which also uses a workspace, an agent's confinement and the gates."""
    choice = agent or demo.STAND_IN.model_copy(update={"challenge": False})  # its second round would show nothing new
    context = JobContext(home, demo.start_demo(JobStarter(home, Progress()), choice, {}, sandbox))
    drive(context)
    view = context.read_view()
    if view.verdict in (Verdict.PROVEN, Verdict.TESTED):
        return f"a whole job with {'your' if agent else 'a scripted'} agent ended as {view.verdict}"
    doubts = (gate.message for gate in view.gates if gate.status not in (GateStatus.PASSED, GateStatus.SKIPPED))
    why = view.why_blocked or next(doubts, "")
    raise EnvironmentFault("self_test_failed", f"{why}\n`autofix status --job {context.job.id}` says more.")


def prove_sample(home: Home, sandbox: str, name: str, sample: Sample) -> str:
    """Show that the sample's test fails without its fix and passes with it."""
    path, bug, mended = sample.fix
    with scratch.folder() as folder:
        for file, text in sample.files.items():
            files.write_atomically(folder / file, text)
        demo.make_repository(folder)
        with _open_lab(home, ProjectOptions(folder, sandbox=sandbox), f"self-test {name}") as lab:
            fix = {path: Entry(FILE, lab.store.add_blob(sample.files[path].replace(bug, mended).encode()))}
            _expect(Outcome.FAILED, lab.test(lab.base.id), "Without the fix")
            _expect(Outcome.PASSED, lab.test(lab.store.overlay(lab.base.id, fix)), "With the fix")
            versions = lab.pool.environment().versions
    return ", ".join(["a test fails without its fix and passes with it", *versions.values()])


def _expect(outcome: Outcome, report: TestReport, when: str) -> None:
    if report.problem or {result.outcome for result in report.results} != {outcome}:
        said = [report.problem or "", *(result.failure.message for result in report.results if result.failure)]
        message = f"{when}, the test should have {outcome}, and did not.\n" + "\n".join(filter(None, said))
        raise EnvironmentFault("self_test_failed", message.strip())


def _start_app(home: Home, options: ProjectOptions) -> str:
    with _open_lab(home, options) as lab:
        if not is_app(lab.project):
            raise EnvironmentFault("not_an_app", "To try a device, run this in your Flutter or React Native app.")
        run = DeviceRunner(lab, lab.pool, lab.runs).start(lab.base.id)
    device = f"the {run.device.platform} device ({run.device.kind})"
    if not run.stayed_up:
        problems = (problem.message for problem in run.problems)
        raise EnvironmentFault("self_test_failed", "\n".join([f"The app does not run on {device}.", *problems]))
    return f"your last commit built in the sandbox, and stayed up on {device}"


@contextmanager
def _open_lab(home: Home, options: ProjectOptions, cache_name: str | None = None) -> Iterator[Lab]:
    """Yield a lab on the last commit of the options' folder, with no job around it."""
    assert options.source_path
    assert options.sandbox
    source = source_at(options.source_path, home)
    home.cache.mkdir(parents=True, exist_ok=True)
    with scratch.folder(home.cache) as folder:
        store, origin = source.take(folder / "git", None)
        settings = JobStarter(home, Progress()).settings_at(options, store, origin)
        clue = folder_clue(options.source_path, source)
        project = find_project(Tree(store, store.tree_of(origin.base)), settings, clue)
        inputs = CopyInputs(store, project, settings, SANDBOXES[options.sandbox], source.checkout)
        yield Lab(inputs, origin.base, home=home, source=cache_name or source.location, folder=folder)


def summary(checks: Sequence[Check]) -> str:
    """Return the results as Markdown for a bug report, without the user's name, home folder and secrets."""
    lines = [f"autofix {version('issue-autofix')}, Python {platform.python_version()}, {platform.platform()}"]
    for each in checks:
        message = "" if each.status == "ok" and each.name in _PERSONAL else each.message.replace("\n", "\n" + " " * 21)
        lines.append(f"{each.status:<8}{each.name:<13}{message}".rstrip())
    return redact("\n".join(["````text", *lines, "````"])).replace(f"{Path.home()}/", "~/")
