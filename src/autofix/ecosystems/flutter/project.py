"""Set up, test, check and build a package that has a pubspec.yaml."""

import posixpath
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from autofix.checkout import SandboxedCheckout
from autofix.config.settings import Settings
from autofix.contracts.devices import Platform
from autofix.contracts.roles import Role
from autofix.contracts.runs import CheckReport, Finding, TestReport
from autofix.ecosystems.base import Project, TestRequest
from autofix.ecosystems.flutter.events import read_events
from autofix.ecosystems.flutter.failures import DartPackage
from autofix.ecosystems.flutter.integration import IntegrationTest
from autofix.ecosystems.flutter.sdk import mirrors, sdk_fingerprint, use_dart, use_flutter
from autofix.ecosystems.kit import configured
from autofix.host import files
from autofix.host.parsing import parse_yaml, table
from autofix.host.text import telling_lines
from autofix.host.tree import Tree
from autofix.mobile.app_project import maestro_role
from autofix.mobile.toolchains import NATIVE_LEFTOVERS, build_step, sole_artifact, use_toolchain

_DEPENDENCY_KEYS = ("dependencies", "dev_dependencies", "dependency_overrides", "environment")
_MANIFESTS = ("pubspec.yaml", "pubspec.lock", "pubspec_overrides.yaml")
_APP_FOLDERS = {Platform.ANDROID: "android/app", Platform.IOS: "ios/Runner.xcodeproj"}
# By default a debug build sends the framework's errors to an attached debugger, and logs nothing of a red screen.
_LOG_ERRORS = "--dart-define=flutter.inspector.structuredErrors=false"
_DIAGNOSTIC = re.compile(r"^(?:INFO|WARNING|ERROR)\|(?!TODO\|)\w+\|(\w+)\|(.+?)\|(\d+)\|\d+\|\d+\|(.*)", re.MULTILINE)


class DartProject(Project):
    name = "flutter"
    leftovers: tuple[str, ...] = (
        ".dart_tool/", ".flutter-plugins", ".flutter-plugins-dependencies", "ephemeral/",
        "GeneratedPluginRegistrant.*", "Generated.xcconfig", "flutter_export_environment.sh",
        *NATIVE_LEFTOVERS,
    )  # fmt: skip

    def __init__(self, base: Tree, root: str, settings: Settings) -> None:
        self.root = root
        self._base = base
        self._settings = settings
        self._commands = settings.commands_for(self.name)
        pubspec = table(parse_yaml(base.text(self._at("pubspec.yaml"))))
        self._package_name = str(pubspec.get("name"))
        sections = [pubspec.get(key) for key in _DEPENDENCY_KEYS]
        uses_flutter = any(isinstance(each, dict) and {"flutter", "flutter_test"} & set(each) for each in sections)
        self._tool = "flutter" if uses_flutter else "dart"
        self.platforms = tuple(
            platform for platform, folder in _APP_FOLDERS.items() if uses_flutter and base.under(self._at(folder))
        )
        self.leftovers += (f"/{self._at('build')}/", f"/{self._at('pubspec.lock')}")

    def describe(self) -> dict[str, str]:
        lock = "pubspec.lock" if self._at("pubspec.lock") in self._base else "pubspec.yaml"
        platforms = {"platforms": ", ".join(self.platforms)} if self.platforms else {}
        return {"runner": f"{self._tool} test", "dependencies": lock, **platforms}

    def role(self, path: str) -> Role:
        file = PurePosixPath(posixpath.relpath(path, self.root))
        if role := maestro_role(path):
            return role
        if file.name in ("dart_test.yaml", "flutter_test_config.dart") or file.parts[0] == "test_driver":
            return Role.HARNESS
        if file.parts[0] in ("test", "integration_test"):
            return Role.TEST if file.name.endswith("_test.dart") else Role.SUPPORT
        return Role.SOURCE

    def environment_inputs(self, tree: Tree) -> list[str]:
        """List all the tree's manifests, for workspaces and path dependencies, and the inputs of generated code."""
        return [path for path in tree.entries if path.endswith((*_MANIFESTS, "l10n.yaml", ".arb"))]

    def toolchain(self) -> object:
        return sdk_fingerprint(self._tool), mirrors()

    def dependencies(self, tree: Tree) -> object:
        pubspecs = {path: table(parse_yaml(tree.text(path))) for path in tree.entries if path.endswith(_MANIFESTS)}
        return {path: [spec.get(key) for key in (*_DEPENDENCY_KEYS, "packages")] for path, spec in pubspecs.items()}

    def set_up(self, checkout: SandboxedCheckout) -> None:
        assert checkout.downloads
        cache = checkout.downloads / "pub"
        cache.mkdir(exist_ok=True)
        checkout.environment.variables |= {"PUB_CACHE": str(cache), "CI": "true", "FLUTTER_SUPPRESS_ANALYTICS": "true"}
        checkout.environment.variables |= mirrors()  # offline too: pub resolves again if its server has changed
        (use_flutter if self._tool == "flutter" else use_dart)(checkout)
        if self._commands.setup:
            configured.run_setup(checkout, self._commands)
        else:
            remedy = "Check that the command works in your checkout, or set commands.flutter.setup in .autofix.yml."
            checkout.require(checkout.run((self._tool, "pub", "get"), credentials=True), remedy)
        if self._tool == "flutter":  # fetch the test engine; a failure shows when a test needs it
            checkout.run(["flutter", "precache", "--universal"])
        else:
            _precompile_runner(checkout)
        checkout.environment.readable.append(str(cache))
        checkout.environment.test_command = list(self._test_command)

    def run_tests(self, checkout: SandboxedCheckout, request: TestRequest) -> TestReport:
        """Run whole files, since filtering by name would save too little time to be worth the quoting."""
        wanted = dict.fromkeys(ref.file for ref in request.only or ())
        paths = [posixpath.relpath(file, self.root) for file in wanted if (checkout.tree / file).is_file()]
        paths = [file for file in paths if file.startswith("test/")]
        if not paths and (request.only is not None or not any(checkout.root.glob("test/**/*_test.dart"))):
            return TestReport(results=())
        events = checkout.temp / "events.jsonl"
        command = (paths and self._commands.targeted_test) or self._test_command
        options = (f"--file-reporter=json:{events}", f"--timeout={request.test_timeout:.0f}s")
        done = checkout.run([*command, *options, *paths], timeout=request.timeout)
        stream = events.read_text(errors="replace") if events.is_file() and not events.is_symlink() else ""
        package = DartPackage(self._package_name, self.root, checkout.relative)
        report = read_events(stream, package, timed_out=done.timed_out)
        if report.problem:
            report = report.model_copy(update={"problem": f"{report.problem}\n{telling_lines(done.output)}"})
        return TestReport.model_validate_json(checkout.portable(report.model_dump_json()))

    def run_checks(self, checkout: SandboxedCheckout, changed: Sequence[str]) -> list[CheckReport]:
        return [_analyze(checkout), *configured.run_checks(checkout, self._commands)]

    def format(self, checkout: SandboxedCheckout, paths: Sequence[str]) -> None:
        """Run `dart format`, but only if the rest of the code shows that the project uses it at this line width."""
        ours = [checkout.tree / path for path in paths if path.endswith(".dart")]
        others = [checkout.tree / path for path in self._base.under(self._at("lib")) if path.endswith(".dart")]
        sample = [path for path in others if path not in ours and path.is_file()][:20]
        if ours and sample and checkout.run(["dart", "format", "--output=none", "--set-exit-if-changed", *sample]).ok:
            checkout.run(["dart", "format", *ours])

    def build_app(self, checkout: SandboxedCheckout, platform: Platform, entry: Path | None = None) -> Path:
        android, ios = self._settings.devices.android, self._settings.devices.ios
        use_toolchain(checkout, platform)
        target = [f"--target={entry}"] if entry else []
        if platform is Platform.IOS:
            options = [*_flavor(ios.scheme), *ios.build_args, _LOG_ERRORS, *target]
            build_step(checkout, ["flutter", "build", "ios", "--debug", "--simulator", "--no-pub", *options])
            return sole_artifact(checkout.root.glob("build/ios/iphonesimulator/*.app"), "devices.ios.scheme")
        mode = "debug" if entry else android.build_type or "debug"
        options = [*_flavor(android.flavor), *android.build_args, _LOG_ERRORS, *target]
        # With --no-pub the list of plugins is not written again, and a release build lacks those of dev_dependencies.
        options += ["--no-pub"] if android.build_type in (None, "debug") else []
        build_step(checkout, ["flutter", "build", "apk", f"--{mode}", *options])
        apks = checkout.root.glob(f"build/app/outputs/flutter-apk/*-{mode}.apk")
        return sole_artifact(apks, "devices.android.flavor")

    def embedded_test(self, path: str) -> IntegrationTest | None:
        if self.platforms and path.startswith(f"{self._at('integration_test')}/") and self.role(path) is Role.TEST:
            return IntegrationTest(path, self._package_name, self.root, self.build_app)
        return None

    @property
    def _test_command(self) -> tuple[str, ...]:
        return self._commands.test or (("flutter", "test", "--no-pub") if self._tool == "flutter" else ("dart", "test"))

    def _at(self, name: str) -> str:
        return posixpath.normpath(posixpath.join(self.root, name))


def detect(base: Tree, root: str, settings: Settings) -> DartProject | None:
    found = posixpath.normpath(posixpath.join(root, "pubspec.yaml")) in base
    return DartProject(base, root, settings) if found else None


def _precompile_runner(checkout: SandboxedCheckout) -> None:
    """Compile the test runner once for all runs. Pub may rewrite the result, so it is kept in the build folder."""
    for folder in (checkout.root, *checkout.root.parents):  # a workspace keeps it at its top
        compiled = folder / ".dart_tool/pub/bin"
        if compiled.resolve().is_relative_to(checkout.tree) and (folder / ".dart_tool/package_config.json").is_file():
            files.remove(compiled)
            compiled.parent.mkdir(exist_ok=True)
            compiled.symlink_to(checkout.build_dir)
    checkout.run(["dart", "test", "--version"])


def _analyze(checkout: SandboxedCheckout) -> CheckReport:
    """Run `dart analyze`. `flutter analyze` uses the same analyzer, but has no machine-readable output."""
    done = checkout.run(["dart", "analyze", "--format=machine", "."])
    findings = []
    for code, path, line, escaped in _DIAGNOSTIC.findall(done.output):
        message = checkout.portable(re.sub(r"\\(.)", r"\1", escaped))
        findings.append(Finding(code=code.lower(), message=message, file=checkout.relative(path), line=int(line)))
    ran = done.ok or (findings and not done.timed_out)
    problem = None if ran else telling_lines(checkout.portable(done.output))
    return CheckReport(name="analyze", findings=tuple(findings), problem=problem)


def _flavor(name: str | None) -> list[str]:
    return [f"--flavor={name}"] if name else []
