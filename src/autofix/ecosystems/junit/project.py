"""Set up and test a project of which autofix knows only the test command and the reports that it writes."""

import os
import posixpath
import re
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from autofix.checkout import SandboxedCheckout
from autofix.config.settings import Commands, Settings
from autofix.contracts.roles import Role
from autofix.contracts.runs import CheckReport, Outcome, TestRef, TestReport
from autofix.ecosystems.base import Project, TestRequest
from autofix.ecosystems.junit.builds import Gradle, Maven, find_build
from autofix.ecosystems.kit import configured
from autofix.ecosystems.kit.diagnostics import compile_failures, read_diagnostics
from autofix.ecosystems.kit.junit_reports import JunitReports
from autofix.ecosystems.kit.own_command import DeclaredCommand, OwnCommand, configured_command, make_target
from autofix.ecosystems.kit.results import Location, why_stopped, with_unique_ids
from autofix.ecosystems.kit.time_budget import TimeBudget
from autofix.host.parsing import read_source
from autofix.host.tools import InstalledTool, find_tool, fingerprint, require_tool
from autofix.host.tree import Tree

_MANIFEST = re.compile(
    r"(^|/)(pom\.xml|\.mvn/.+|[^/]+\.gradle(\.kts)?|gradle\.(properties|lockfile)|gradle/.{1,300}\.(toml|properties)"
    r"|build\.sbt|Gemfile(\.lock)?|composer\.(json|lock)|[^/]+\.[cf]sproj|mix\.(exs|lock)|Package\.(swift|resolved))$"
)
_HARNESS = re.compile(r"(^|/)(\.mvn/.+|junit-platform\.properties|testng\.xml|phpunit\.xml(\.dist)?|\.rspec)$")
_TEST_FOLDER = re.compile(r"/([Tt]ests?|specs?|testFixtures|[\w.]+Tests?)/")
_TEST_FILE = re.compile(r"(^|/)(test_\w+|Test[A-Z]\w*|\w+(Tests?|TestCase|IT|Spec|[_.]test|[_.]spec))\.\w+$")
_UNDEFINED = re.compile(r"symbol: +\w+ (\w+)|Unresolved reference:? '?(\w+)")
_CRASHED = re.compile(r"forked VM terminated|Process 'Gradle Test Executor \d+' finished with non-zero")


def detect(base: Tree, folder: str, settings: Settings) -> "JunitProject | None":
    commands = settings.commands_for("junit")
    if commands.test:
        is_here = folder == (settings.project.root or ".")
        if is_here and not commands.report and (declared := configured_command(folder, commands)):
            return OwnCommandProject(base, folder, commands, declared)
        return JunitProject(folder, commands, commands.test, commands.report or "", None) if is_here else None
    if found := find_build(base, folder, climb=not settings.project.root):
        root, build = found
        return JunitProject(root, commands, build.test, commands.report or build.report, build)
    return None


class JunitProject(Project):
    name = "junit"

    def __init__(
        self, root: str, commands: Commands, test: Sequence[str], report: str, build: Maven | Gradle | None
    ) -> None:
        self.root = root
        self.leftovers: tuple[str, ...] = (f"/{PurePosixPath(root, report)}", *(build.leftovers if build else ()))
        self._commands = commands
        self._test = test
        self._report = report
        self._build = build

    def describe(self) -> dict[str, str]:
        return {"runner": self._build.name if self._build else shlex.join(self._test), "reports": self._report}

    def role(self, path: str) -> Role:
        if _HARNESS.search(path) or path in self._named_files(self._test, self._commands.targeted_test):
            return Role.HARNESS
        inside = f"/{path.removeprefix(f'{self.root}/')}"
        if "/src/main/" in inside.partition("/src/test/")[0]:
            return Role.SOURCE
        if _TEST_FILE.search(inside) and "/resources/" not in inside:
            return Role.TEST
        return Role.SUPPORT if _TEST_FOLDER.search(inside) else Role.SOURCE

    def environment_inputs(self, tree: Tree) -> list[str]:
        named = self._named_files(self._commands.setup)
        return [path for path in tree.entries if _MANIFEST.search(path) or path in named]

    def toolchain(self) -> object:
        java = Path(os.environ.get("JAVA_HOME", "/"), "bin", "java")
        return fingerprint("java", java, self._test[0].rpartition("/")[2])

    def dependencies(self, tree: Tree) -> object:
        """Return the build files whole. They are programs, so any edit may change what is installed."""
        return {path: tree.text(path).split() for path in self.environment_inputs(tree)}

    def set_up(self, checkout: SandboxedCheckout) -> None:
        configured.use_programs(checkout, self._commands)
        java_home = os.environ.get("JAVA_HOME", "")
        has_home = java_home and Path(java_home).is_dir()
        if java := InstalledTool(Path(java_home, "bin", "java")) if has_home else find_tool("java"):
            checkout.environment.use(java)
        kept = self._build.keep_downloads(checkout) if self._build else []
        configured.run_setup(checkout, self._commands)
        if self._build:
            self._download(checkout, self._build)
        checkout.environment.readable += kept  # only now, since this makes them read-only
        checkout.environment.test_command = [*self._test, *(self._build.offline if self._build else ())]

    def run_tests(self, checkout: SandboxedCheckout, request: TestRequest) -> TestReport:
        budget = TimeBudget(request)
        argv = [*self._test, *(self._build.offline if self._build else ())]
        if request.only is not None:
            refs = [ref for ref in request.only if (checkout.tree / ref.file).is_file() or ref.function]
            if not refs:
                return TestReport(results=())
            if self._commands.targeted_test:
                files = dict.fromkeys(posixpath.relpath(ref.file, self.root) for ref in refs)
                argv = [*self._commands.targeted_test, *files]
            elif self._build:
                argv += self._build.select(refs)
        reports = JunitReports(checkout, self._report, self._is_test)
        done = checkout.run(argv, timeout=budget.left)
        crashed = bool(_CRASHED.search(done.output))
        if crashed and self._build and self._build.after_crash:
            done = checkout.run([*argv, *self._build.after_crash], timeout=budget.left)
        results, unreadable = reports.read()
        errors = [] if done.ok else read_diagnostics(checkout, _without_warnings(done.output), _UNDEFINED)
        failed = any(result.outcome is Outcome.FAILED for result in results)
        if errors and not failed:
            results += compile_failures(checkout, (), errors, self._is_test)
        # A known build is told to go on after a failing test, and Maven then exits 0.
        explained = done.ok or (failed and not isinstance(self._build, Maven))
        if done.timed_out or crashed or not explained:
            return TestReport(results=with_unique_ids(results), problem=why_stopped(checkout, done))
        silent = not results and request.only is None
        nothing = f"The test command wrote no results to {self._report}. Check `commands.junit.report`."
        return TestReport(results=with_unique_ids(results), problem=unreadable or (nothing if silent else None))

    def run_checks(self, checkout: SandboxedCheckout, changed: Sequence[str]) -> list[CheckReport]:
        build_files = (checkout.root / name for name in ("pom.xml", "build.gradle", "build.gradle.kts"))
        build = "" if self._commands.lint else "\n".join(map(read_source, build_files))
        linters = sorted(set(re.findall(r"\b(checkstyle|spotless|spotbugs|pmd|detekt|ktlint)\b", build)))
        left_out = [CheckReport(name=name, left_out=configured.NOT_CONFIGURED) for name in linters]
        return configured.run_checks(checkout, self._commands) + left_out

    def format(self, checkout: SandboxedCheckout, paths: Sequence[str]) -> None:
        """Do nothing, since no formatter is known for these projects."""

    def _download(self, checkout: SandboxedCheckout, build: Maven | Gradle) -> None:
        """Run one test in each module, because Maven and Gradle download the test runner only when they need it."""
        if "/" not in self._test[0]:
            checkout.environment.use(require_tool(self._test[0], f"Install {build.name}."))
        # This runs in a scratch copy, since classes and reports left in the tree would be mistaken for another tree's.
        scratch = checkout.temp / "tree"
        shutil.copytree(checkout.tree, scratch, symlinks=True)
        paths = (file.relative_to(scratch).as_posix() for file in sorted(scratch.glob("**/src/test/**/*")))
        samples = {path.partition("src/test/")[0]: TestRef(file=path) for path in paths if self.role(path) is Role.TEST}
        argv = [*self._test, *build.online(checkout), *(build.select(list(samples.values())) if samples else ())]
        done = checkout.run(argv, cwd=scratch / self.root, credentials=True)
        if not any((scratch / self.root).glob(self._report)):
            checkout.require(done, f"Check that `{self._test[0]} test` works in the project.")

    def _is_test(self, place: Location) -> bool:
        return self.role(place.file).is_test_side

    def _named_files(self, *commands: Sequence[str] | None) -> set[str]:
        """Return each word of these commands as a path, to find the scripts that they run."""
        return {posixpath.normpath(f"{self.root}/{word}") for argv in commands for word in argv or ()}


class OwnCommandProject(JunitProject):
    """A project in any language, of which autofix knows the test command and no reports."""

    def __init__(self, base: Tree, root: str, commands: Commands, declared: DeclaredCommand) -> None:
        super().__init__(root, commands, declared.argv, "", None)
        self.leftovers = ()
        self._own = OwnCommand(declared, base, root, self.role, commands)

    def describe(self) -> dict[str, str]:
        return self._own.describe()

    def role(self, path: str) -> Role:
        usual = super().role(path)
        if path in self._named_files(self._test) and _TEST_FILE.search(path):
            return Role.TEST  # as in `python test_all.py`
        return Role.HARNESS if self._own.is_defined_in(path) else usual

    def run_tests(self, checkout: SandboxedCheckout, request: TestRequest) -> TestReport:
        return self._own.run(checkout, request)


def detect_makefile(base: Tree, folder: str, settings: Settings) -> OwnCommandProject | None:
    """Detect a project by its Makefile's test target. That is a last resort, since projects of every kind have one."""
    declared = make_target(base, folder)
    return OwnCommandProject(base, folder, settings.commands_for("junit"), declared) if declared else None


def _without_warnings(output: str) -> str:
    return re.sub(r"(?m)^(\[(WARNING|INFO)\] |w: |.*: warning: ).*", "", output)
