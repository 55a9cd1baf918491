"""Run pytest with autofix's plugin."""

import hashlib
import json
import posixpath
import shlex
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from autofix.checkout import SandboxedCheckout
from autofix.config.settings import Commands
from autofix.contracts.runs import TestReport
from autofix.ecosystems.base import TestRequest
from autofix.ecosystems.kit.live_count import LiveCount
from autofix.ecosystems.python import bytecode
from autofix.ecosystems.python.failures import PytestClassifier
from autofix.ecosystems.python.layout import PythonLayout
from autofix.ecosystems.python.pytest_config import PytestConfig
from autofix.ecosystems.python.results import PytestResults, read_events
from autofix.host import files
from autofix.host.activity import counting_tests
from autofix.host.tree import Tree

_PROBE = Path(__file__).with_name("autofix_probe")
_MOST_CACHED_FILES = 10
LEAST_LOAD_SECONDS = 15.0
"""However short the limit for a test, a file has this long to load, because the first one imports all the libraries."""


@dataclass(frozen=True)
class PluginSetup:
    variables: dict[str, str]
    events: Path
    stuck: Path


@dataclass(frozen=True)
class PytestRunner:
    config: PytestConfig
    layout: PythonLayout
    commands: Commands
    base: Tree

    def command(self, *, targeted: bool = False) -> list[str]:
        return _as_pytest((self.commands.targeted_test if targeted else None) or self.commands.test or ["pytest"])

    def command_for_people(self) -> list[str]:
        command = self.command()
        return ["python", "-m", *command, *self.config.implied_options] if command[0] == "pytest" else command

    def collect_command(self) -> list[str]:
        """Return the test command if it is pytest itself, or else plain `pytest`, so that options can be added."""
        return self.command() if self.command()[0] == "pytest" else ["pytest"]

    def run(self, checkout: SandboxedCheckout, request: TestRequest) -> TestReport:
        with self.plugin_setup(checkout, request) as plugin:
            argv = self.command(targeted=request.only is not None)
            server = ["python", str(_probe_in(checkout) / "fork_server.py"), str(checkout.tree)]
            purpose = "list" if request.list_only else "test"
            run = partial(checkout.run_forked, server, purpose) if _may_fork(checkout, request, argv) else checkout.run
            with counting_tests(LiveCount(plugin.events)):
                done = run(argv, env=plugin.variables, timeout=request.timeout)
        tally = PytestResults(PytestClassifier(self.layout.role, checkout.portable), request.test_timeout)
        for event in read_events(plugin.events):
            tally.add(event)
        stuck = files.read_start(plugin.stuck, 8000) if files.is_plain(plugin.stuck) else ""
        return tally.report(done, checkout.portable(done.output), checkout.portable(stuck))

    @contextmanager
    def plugin_setup(self, checkout: SandboxedCheckout, request: TestRequest) -> Iterator[PluginSetup]:
        """Prepare the plugin for one run. Variables load it, so that it also reaches pytest behind `make test`."""
        folder = Path(tempfile.mkdtemp(prefix="probe-", dir=checkout.temp))
        probe = _probe_in(checkout).parent
        events, stuck, asked = folder / "events", folder / "stuck", folder / "request.json"
        usual = checkout.confinement().variables
        details = {
            "tree": str(checkout.tree),
            "root": str(checkout.root),
            "folder": str(checkout.root / ("." if self.commands.test else self.config.calls.folder)),
            "probe": str(probe),
            "events": str(events),
            "stuck": str(stuck),
            "only": None if request.only is None else [(ref.file, ref.function) for ref in request.only],
            "skip": [(ref.file, ref.function) for ref in request.skip],
            "list_only": request.list_only,
            "test_seconds": request.test_timeout,
            "most_slow_failures": request.most_slow_failures,
            "load_seconds": max(request.test_timeout, LEAST_LOAD_SECONDS),
            "set_up_bytecode": str(bytecode.cache_of(checkout) / "rewritten"),
            # Any run can write here, so it must never supply a file of the base.
            "job_bytecode": str(checkout.build_dir / "rewritten"),
            "changed_tests": self._changed_tests(checkout, request),
            "packages": self.layout.packages,
            "restore": {name: usual.get(name) for name in ("PYTHONPATH", "PYTEST_ADDOPTS")},
        }
        asked.write_text(json.dumps(details))
        with self.config.base_options(checkout) as options:
            options += ["-p", f"{_PROBE.name}.plugin"]
            if "no:cacheprovider" not in " ".join(self.config.words("addopts")):  # or the key would be unknown
                options += ["-o", f"cache_dir={folder / 'cache'}"]
            variables = {
                "AUTOFIX_PROBE_REQUEST": str(asked),
                "PYTHONPATH": ":".join(filter(None, [str(probe), usual.get("PYTHONPATH")])),
                "PYTEST_ADDOPTS": shlex.join(options),
                "HYPOTHESIS_STORAGE_DIRECTORY": str(folder / "hypothesis"),
            }
            yield PluginSetup(variables, events, stuck)

    def _changed_tests(self, checkout: SandboxedCheckout, request: TestRequest) -> list[str]:
        paths = list(dict.fromkeys(ref.file for ref in request.only or ()))[:_MOST_CACHED_FILES]
        return [str(checkout.tree / path) for path in paths if checkout.read(path) != self.base.read(path)]


def install_probe(checkout: SandboxedCheckout) -> Path:
    """Copy the plugin into the environment, where it is compiled only once. Return its folder."""
    return shutil.copytree(_PROBE, _probe_in(checkout), ignore=shutil.ignore_patterns("__pycache__"))


@cache
def probe_version() -> str:
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(_PROBE.glob("*.py")))).hexdigest()


def _may_fork(checkout: SandboxedCheckout, request: TestRequest, argv: Sequence[str]) -> bool:
    """Tell whether a run may share its start with others. The suite never does, nor may the tree shadow pytest."""
    is_suite = request.only is None and not request.list_only
    return argv[0] == "pytest" and not is_suite and "PYTHONPATH" not in checkout.confinement().variables


def _probe_in(checkout: SandboxedCheckout) -> Path:
    return checkout.env_dir / "probe" / _PROBE.name


def _as_pytest(argv: Sequence[str]) -> list[str]:
    """Rewrite a test command to call pytest directly, which also runs unittest's and Django's suites."""
    words = [posixpath.basename(word) for word in argv]
    for name in ("pytest", "py.test"):
        if name in words and words[0] not in ("make", "tox", "nox"):
            return ["pytest", *argv[words.index(name) + 1 :]]
    if "unittest" in words or ({"manage.py", "django-admin", "django"} & set(words) and "test" in words):
        return ["pytest", *(word.replace("--settings=", "--ds=") for word in argv if word.startswith("--settings="))]
    return list(argv)
