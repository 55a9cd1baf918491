"""Set up, test and check a Cargo package or workspace."""

import os
import posixpath
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path, PurePosixPath

from autofix.checkout import SandboxedCheckout
from autofix.config.settings import Settings
from autofix.contracts.roles import Role
from autofix.contracts.runs import CheckReport, TestReport
from autofix.ecosystems.base import Project, TestRequest
from autofix.ecosystems.kit import configured
from autofix.ecosystems.kit.diagnostics import check_report
from autofix.ecosystems.rust import cargo, syntax
from autofix.ecosystems.rust.runner import CargoTest
from autofix.host.parsing import Table, parse_toml
from autofix.host.tools import find_tool, fingerprint, require_tool
from autofix.host.tree import Tree

_INPUT = re.compile(r"(^|/)(Cargo\.(toml|lock)|rust-toolchain(\.toml)?|\.cargo/config(\.toml)?)$")
_HARNESS = re.compile(r"(^|/)(\.cargo/config(\.toml)?|\.config/nextest\.toml)$")
_TEST_MODULE = re.compile(r"(^|/)(tests|\w+_tests?)\.rs$")
_CRATE_ROOT = re.compile(r"(^|/)((lib|main|build)|(bin|examples)/[^/]+)\.rs$")
_SUPPORT_FOLDERS = {"tests", "benches", "testdata", "test_data", "snapshots", "proptest-regressions"}
_AUTOMATION = re.compile(r"\.github/workflows/.*|(.*/)?(\.gitlab-ci\.yml|Makefile|[jJ]ustfile|Cargo\.toml)")
_INSTALL = "Install Rust from https://rustup.rs."


def detect(base: Tree, folder: str, settings: Settings) -> "RustProject | None":
    here = PurePosixPath(folder)
    if str(here / "Cargo.toml") not in base:
        return None
    # A member is tested with its whole workspace, where its dependents are.
    for above in () if settings.project.root else (here, *here.parents):
        if (workspace := _toml(base, str(above / "Cargo.toml")).get("workspace")) is not None:
            excluded = any(here.is_relative_to(above / path) for path in workspace.get("exclude", []))
            return RustProject(base, folder if excluded else str(above), settings)
    return RustProject(base, folder, settings)


class RustProject(Project):
    name = "rust"

    def __init__(self, base: Tree, root: str, settings: Settings) -> None:
        self.root = root
        self._base = base
        self._test_modules = cache(lambda path: syntax.test_modules(base.text(path)))
        self._commands = settings.commands_for("rust")
        options = configured.test_options(self._commands, "cargo")
        split = options.index("--") if "--" in options else len(options)
        self._flags = [word for word in options[:split] if word not in ("--workspace", "--all", "--no-fail-fast")]
        self._test_flags = options[split + 1 :]
        is_workspace = "workspace" in _toml(base, str(PurePosixPath(root, "Cargo.toml")))
        if is_workspace and not any(word.startswith(("-p", "--package")) for word in self._flags):
            self._flags.append("--workspace")
        self._is_locked = any(str(folder / "Cargo.lock") in base for folder in PurePosixPath(root, "file").parents)
        self.leftovers: tuple[str, ...] = (
            f"/{PurePosixPath(root, 'target')}/",
            "*.rs.bk", "*.snap.new", "*.pending-snap",
            *(() if self._is_locked else ("Cargo.lock",)),
        )  # fmt: skip

    def describe(self) -> dict[str, str]:
        return {"runner": "cargo test", "dependencies": "Cargo.lock" if self._is_locked else "Cargo.toml"}

    def role(self, path: str) -> Role:
        if _HARNESS.search(path):
            return Role.HARNESS
        # Folders count from the nearest crate, since a workspace may keep a member under tests/.
        parents = PurePosixPath(path).parents
        crate = next((folder for folder in parents if str(folder / "Cargo.toml") in self._base), parents[-1])
        folders = PurePosixPath(path).relative_to(crate).parts[:-1]
        if _SUPPORT_FOLDERS.isdisjoint(folders):
            return Role.TEST if _TEST_MODULE.search(path) or self._is_declared_for_tests(path) else Role.SOURCE
        is_helper = (_SUPPORT_FOLDERS | {"common", "support", "fixtures", "ui"}) - {"tests"} & set(folders)
        return Role.TEST if path.endswith(".rs") and not is_helper else Role.SUPPORT

    def test_part(self, path: str, before: bytes | None, after: bytes | None) -> bytes | None:
        if not path.endswith(".rs") or self.role(path).is_test_side or after is None:
            return None
        try:
            if before is None:
                # Until a `mod` line names it, a new module is not compiled, so a fix inside it stays out of reach.
                return after if not _CRATE_ROOT.search(path) and syntax.has_bare_tests(after.decode()) else None
            merged = syntax.with_tests_of(before.decode(), after.decode())
        except UnicodeDecodeError:  # rustc refuses such a file too
            return None
        return None if merged is None else merged.encode()

    def environment_inputs(self, tree: Tree) -> list[str]:
        """List the manifests of the whole tree, since a path dependency may lie anywhere in it."""
        return [path for path in tree.entries if _INPUT.search(path)]

    def toolchain(self) -> object:
        """Identify the toolchain, including rustup's state: under rustup the programs on PATH never change."""
        home = _rustup_home()
        settings = [file.read_bytes() for file in home.glob("settings.toml")]
        return fingerprint("cargo", "rustc", *sorted(home.glob("toolchains/*/bin/rustc"))), settings

    def dependencies(self, tree: Tree) -> object:
        wanted: dict[str, object] = {}
        for path in self.environment_inputs(tree):
            if path.endswith("Cargo.lock"):
                # The workspace's own packages have no source, and their versions are no dependency.
                wanted[path] = [package for package in _toml(tree, path).get("package", []) if "source" in package]
            elif path.endswith("Cargo.toml"):
                manifest = _toml(tree, path)
                tables = [manifest, manifest.get("workspace", {})]
                keys = re.compile("dependencies$|^(target|patch|replace)$")
                wanted[path] = [{key: value for key, value in table.items() if keys.search(key)} for table in tables]
        return wanted

    def set_up(self, checkout: SandboxedCheckout) -> None:
        assert checkout.downloads
        environment = checkout.environment
        _use_toolchain(checkout)
        configured.use_programs(checkout, self._commands)
        cargo_home = checkout.downloads / "cargo"
        cargo_home.mkdir(exist_ok=True)
        environment.variables |= {"CARGO_HOME": str(cargo_home), "CARGO_TARGET_DIR": str(checkout.build_dir / "target")}
        remedy = "Check that `cargo fetch` works in the project, and grant a private registry's credentials."
        checkout.require(checkout.run(["cargo", "fetch"], credentials=True), remedy)
        configured.run_setup(checkout, self._commands)
        # Build scripts may download too, and every job then starts with its dependencies compiled.
        checkout.run(["cargo", "test", "--no-run", *self._flags])
        environment.readable.append(str(cargo_home))  # only now, since this makes it read-only
        environment.variables["CARGO_NET_OFFLINE"] = "true"
        environment.versions["rustc"] = checkout.run(["rustc", "--version"]).output.strip()
        environment.test_command = ["cargo", "test", *self._flags]

    def run_tests(self, checkout: SandboxedCheckout, request: TestRequest) -> TestReport:
        return CargoTest(checkout, request, self._flags, self._test_flags, self.role).run()

    def run_checks(self, checkout: SandboxedCheckout, changed: Sequence[str]) -> list[CheckReport]:
        reports = configured.run_checks(checkout, self._commands)
        if self._commands.lint or not self._asks_for_clippy():
            return reports
        if not checkout.run(["cargo", "clippy", "--version"]).ok:
            problem = "clippy is not installed. Run `rustup component add clippy`."
            return [*reports, CheckReport(name="clippy", problem=problem)]
        build = cargo.build(checkout, ["clippy", "--all-targets", *self._flags], checkout.timeout)
        return [*reports, check_report(checkout, "clippy", build.done, build.errors + build.warnings)]

    def format(self, checkout: SandboxedCheckout, paths: Sequence[str]) -> None:
        """Run rustfmt through stdin, because given a file it also rewrites the modules that the file declares."""
        for path in paths:
            file = checkout.tree / path
            if not path.endswith(".rs") or file.resolve() != file or not file.is_file():
                continue
            # Where the project does not keep to rustfmt, it would bury the fix in unrelated lines.
            old = self._base.read(path)
            is_tidy = old is None or self._formatted(checkout, path, old) == old
            if is_tidy and (new := self._formatted(checkout, path, file.read_bytes())):
                file.write_bytes(new)

    def _is_declared_for_tests(self, path: str) -> bool:
        """Tell whether the base has `#[cfg(test)] mod name;` for this file."""
        if not path.endswith(".rs"):
            return False
        folder, name = posixpath.split(path.removesuffix(".rs").removesuffix("/mod"))
        parents = (f"{folder}.rs", *(posixpath.join(folder, file) for file in ("mod.rs", "lib.rs", "main.rs")))
        return any(name in self._test_modules(parent) for parent in parents if parent in self._base)

    def _formatted(self, checkout: SandboxedCheckout, path: str, source: bytes) -> bytes | None:
        editions = []
        for folder in PurePosixPath(path).parents:
            manifest = _toml(self._base, str(folder / "Cargo.toml"))
            editions += [table.get("package", {}).get("edition") for table in (manifest, manifest.get("workspace", {}))]
        edition = next((each for each in editions if isinstance(each, str)), "2015")
        folder_of_file = checkout.tree / posixpath.dirname(path)
        argv = ["rustfmt", f"--edition={edition}"]
        done = checkout.confinement().run(argv, cwd=folder_of_file, timeout=checkout.timeout, stdin=source)
        return done.stdout if done.ok else None

    def _asks_for_clippy(self) -> bool:
        return any(
            path.endswith("clippy.toml") or (_AUTOMATION.fullmatch(path) and "clippy" in self._base.text(path))
            for path in self._base.entries
        )


def _use_toolchain(checkout: SandboxedCheckout) -> None:
    """Put the user's toolchain that `rust-toolchain.toml` picks first on PATH, so that it runs without rustup."""
    environment = checkout.environment
    for name in ("cargo", "rustc"):
        environment.use(require_tool(name, _INSTALL))
    rustup_home = _rustup_home()
    if find_tool("rustup") and rustup_home.is_dir():
        environment.readable.append(str(rustup_home))
        environment.variables |= {"RUSTUP_HOME": str(rustup_home), "RUSTUP_AUTO_INSTALL": "0"}
    asked = checkout.run(["rustc", "--print", "sysroot"])
    sysroot = checkout.require(asked, "Run `rustup toolchain install` in the project.").stdout.decode().strip()
    environment.path.insert(0, f"{sysroot}/bin")


def _rustup_home() -> Path:
    return Path(os.environ.get("RUSTUP_HOME") or Path.home() / ".rustup")


def _toml(tree: Tree, path: str) -> Table:
    return parse_toml(tree.text(path))
