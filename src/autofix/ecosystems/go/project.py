"""Set up, test and check a Go module or workspace."""

import json
import os
import posixpath
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from autofix.checkout import SandboxedCheckout
from autofix.config.settings import Commands, Settings
from autofix.contracts.roles import Role
from autofix.contracts.runs import CheckReport, TestReport
from autofix.ecosystems.base import Project, TestRequest
from autofix.ecosystems.go.runner import GoTest
from autofix.ecosystems.kit import configured
from autofix.ecosystems.kit.diagnostics import check_report
from autofix.host import process
from autofix.host.tools import InstalledTool, fingerprint, reported_version, require_tool
from autofix.host.tree import Tree

_MANIFESTS = ("go.mod", "go.sum", "go.work", "go.work.sum")
_SUPPORT_FOLDERS = {"testdata", "testutil", "testutils", "testhelper", "testhelpers", "__snapshots__"}
_DOWNLOAD_SETTINGS = ("GOPROXY", "GOPRIVATE", "GONOPROXY", "GOSUMDB", "GONOSUMDB", "GOINSECURE")
_USED = re.compile(r'(?m)^[ \t]*(?:use\s+)?"?([\w./-]{1,500})"?[ \t\r]*(?://.*)?$')
_INSTALL = "Install Go from https://go.dev/dl/."


def detect(base: Tree, folder: str, settings: Settings) -> "GoProject | None":
    if not any(str(PurePosixPath(folder, name)) in base for name in ("go.mod", "go.work")):
        return None
    commands = settings.commands_for("go")
    for above in () if settings.project.root else (PurePosixPath(folder), *PurePosixPath(folder).parents):
        modules = sorted({posixpath.normpath(path) for path in _USED.findall(base.text(str(above / "go.work")))})
        if modules and folder in (str(above), *(posixpath.normpath(above / module) for module in modules)):
            return GoProject(str(above), modules, commands)
    return GoProject(folder, ["."], commands)


class GoProject(Project):
    name = "go"
    leftovers: tuple[str, ...] = ("*.test", "go.work.sum", "coverage.out")

    def __init__(self, root: str, modules: Sequence[str], commands: Commands) -> None:
        self.root = root
        self._commands = commands
        options = configured.test_options(commands, "go")
        self._flags = [word for word in options if word != "." and not word.startswith("./")]
        self._patterns = [word for word in options if word not in self._flags] or [
            "./..." if module == "." else f"./{module}/..." for module in modules
        ]
        tags = re.search(r"(?:^|\0)--?tags[=\0]([^\0]+)", "\0".join(self._flags))
        self._packages = [*([f"-tags={tags[1]}"] if tags else []), *self._patterns]

    def describe(self) -> dict[str, str]:
        return {"runner": "go test", "dependencies": "go.mod"}

    def role(self, path: str) -> Role:
        if _SUPPORT_FOLDERS & set(PurePosixPath(path).parts[:-1]):
            return Role.SUPPORT
        return Role.TEST if path.endswith("_test.go") else Role.SOURCE

    def environment_inputs(self, tree: Tree) -> list[str]:
        """List the manifests of the whole tree, since `replace` and `use` may point anywhere in it."""
        manifests = [path for path in tree.entries if posixpath.basename(path) in _MANIFESTS]
        return [path for path in manifests if self.role(path) is Role.SOURCE]

    def toolchain(self) -> object:
        return fingerprint("go"), reported_version("go", "env", "GOROOT", "GOVERSION")

    def dependencies(self, tree: Tree) -> object:
        def directives(path: str) -> list[list[str]]:
            return sorted(filter(None, (line.partition("//")[0].split() for line in tree.text(path).splitlines())))

        return {path: directives(path) for path in self.environment_inputs(tree)}

    def set_up(self, checkout: SandboxedCheckout) -> None:
        assert checkout.downloads
        go_env = _ask_go(checkout)
        modules = checkout.downloads / "go"
        modules.mkdir(exist_ok=True)
        environment = checkout.environment
        environment.use(InstalledTool(Path(go_env["GOROOT"], "bin", "go")))
        configured.use_programs(checkout, self._commands)
        environment.readable.append(go_env["GOROOT"])
        caches = {"GOMODCACHE": str(modules), "GOCACHE": str(checkout.build_dir / "go")}
        environment.variables |= {**caches, "GOFLAGS": "-buildvcs=false"}
        online = {name: go_env[name] for name in _DOWNLOAD_SETTINGS}
        remedy = "Check that `go mod download` works in the project, and grant a private module's credentials."
        if not (checkout.root / "vendor" / "modules.txt").is_file():
            checkout.require(checkout.run(["go", "mod", "download"], env=online, credentials=True), remedy)
        configured.run_setup(checkout, self._commands)
        # Compiles without running anything, so that every job starts with a warm cache.
        checkout.run(["go", "list", "-e", "-export", "-test", "-f={{.ImportPath}}", *self._packages], env=online)
        version = checkout.require(checkout.run(["go", "env", "GOVERSION"], env=online), remedy)
        environment.versions["go"] = version.stdout.decode().strip()
        environment.readable.append(str(modules))  # only now, since this makes it read-only
        environment.variables["GOPROXY"] = "off"
        environment.test_command = ["go", "test", *self._flags, *self._patterns]

    def run_tests(self, checkout: SandboxedCheckout, request: TestRequest) -> TestReport:
        return GoTest(checkout, request, self._flags, lambda at: self.role(at.file).is_test_side).run(self._packages)

    def run_checks(self, checkout: SandboxedCheckout, changed: Sequence[str]) -> list[CheckReport]:
        vet = check_report(checkout, "go vet", checkout.run(["go", "vet", *self._packages]))
        reports = [vet, *configured.run_checks(checkout, self._commands)]
        if not self._commands.lint and any(checkout.root.glob(".golangci.*")):
            reports.append(CheckReport(name="golangci-lint", left_out=configured.NOT_CONFIGURED))
        return reports

    def format(self, checkout: SandboxedCheckout, paths: Sequence[str]) -> None:
        own = [path for path in paths if not {"testdata", "vendor"} & set(PurePosixPath(path).parts)]
        if sources := [checkout.tree / path for path in own if path.endswith(".go")]:
            checkout.run(["gofmt", "-w", *sources])


def _ask_go(checkout: SandboxedCheckout) -> dict[str, str]:
    """Run `go env` away from the project and unsandboxed, because a version manager's shim needs the user's home."""
    argv = [str(require_tool("go", _INSTALL).path), "env", "-json", "GOROOT", *_DOWNLOAD_SETTINGS]
    done = checkout.require(process.run(argv, cwd=Path("/"), env=os.environ, timeout=checkout.timeout), _INSTALL)
    return dict(json.loads(done.stdout))
