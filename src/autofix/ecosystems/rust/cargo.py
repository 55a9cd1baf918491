"""Read cargo's JSON output: a workspace's targets, and the outcome of a build."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from autofix.checkout import SandboxedCheckout
from autofix.ecosystems.kit.diagnostics import Diagnostic
from autofix.ecosystems.kit.results import location_in
from autofix.ecosystems.rust import syntax
from autofix.host.parsing import parse_toml, read_source
from autofix.host.process import ProcessResult

# An unresolved value, type, trait, import, path, method, field, variant or pattern.
_UNDEFINED = {"E0405", "E0412", "E0422", "E0425", "E0432", "E0433", "E0531", "E0559", "E0560", "E0599", "E0609"}
_NAMED_KINDS = ("bin", "test", "example", "bench")
_PACKAGE_FIELDS = (
    "name", "version", "description", "homepage", "repository", "license", "license_file", "rust_version", "readme",
)  # fmt: skip


@dataclass
class CargoTarget:
    package: dict[str, Any]
    details: dict[str, Any]

    @property
    def source(self) -> Path:
        return Path(self.details["src_path"])

    @property
    def folder(self) -> Path:
        return Path(self.package["manifest_path"]).parent

    @property
    def kind(self) -> str:
        return next((kind for kind in self.details["kind"] if kind in _NAMED_KINDS), "lib")

    @property
    def label(self) -> str:
        name = self.details["name"]
        suffix = {"lib": "", "test": f"::{name}"}.get(self.kind, f"::{self.kind}/{name}")
        return f"{self.package['name']}{suffix}"

    @property
    def selector(self) -> str:
        return "--lib" if self.kind == "lib" else f"--{self.kind}={self.details['name']}"

    @property
    def variables(self) -> dict[str, str]:
        """Return what cargo tells a test about its package. A field that the manifest lacks is empty."""
        numbers, _, pre = self.package["version"].partition("+")[0].partition("-")
        fields = {name: self.package.get(name) or "" for name in _PACKAGE_FIELDS}
        fields |= dict(zip(("version_major", "version_minor", "version_patch"), numbers.split("."), strict=True))
        fields |= {"version_pre": pre, "authors": ":".join(self.package["authors"])}
        manifest = {"CARGO_MANIFEST_DIR": str(self.folder), "CARGO_MANIFEST_PATH": self.package["manifest_path"]}
        return manifest | {f"CARGO_PKG_{name.upper()}": value for name, value in fields.items()}

    @cached_property
    def modules(self) -> dict[str, Path]:
        return syntax.module_files(self.source)

    def locate(self, test: str) -> tuple[Path, str]:
        """Return the file that holds a test, and the test's name within that file."""
        prefix = max((prefix for prefix in self.modules if test.startswith(prefix)), key=len, default="")
        return self.modules.get(prefix, self.source), test.removeprefix(prefix)


@dataclass(frozen=True)
class CargoBuild:
    done: ProcessResult
    tests: dict[Path, str]
    """This maps each target's source file to its test program."""
    variables: dict[str, str]
    """cargo would set these, so that the tests find the package's programs and libraries."""
    from_build_scripts: dict[str, dict[str, str]]
    """This maps a package's id to `OUT_DIR` and the variables that its build script sets."""
    errors: list[Diagnostic]
    warnings: list[Diagnostic]


def read_metadata(output: bytes) -> tuple[Path, list[CargoTarget]]:
    """Return the workspace's folder and its targets."""
    metadata = json.loads(output)
    targets = [CargoTarget(package, details) for package in metadata["packages"] for details in package["targets"]]
    return Path(metadata["workspace_root"]), targets


def configured_variables(checkout: SandboxedCheckout, package: Path) -> dict[str, str]:
    """Merge the `[env]` tables of the tree's cargo configuration. The nearest one wins."""
    variables = {}
    for folder in reversed([each for each in (package, *package.parents) if each.is_relative_to(checkout.tree)]):
        for name, value in parse_toml(read_source(folder / ".cargo" / "config.toml")).get("env", {}).items():
            setting = value if isinstance(value, dict) else {"value": value}
            variables[name] = str(folder / setting["value"] if setting.get("relative") else setting["value"])
    return variables


def build(checkout: SandboxedCheckout, arguments: Sequence[str], timeout: float) -> CargoBuild:
    messages: list[dict[str, Any]] = []

    def keep(line: bytes) -> None:
        if line.startswith(b'{"reason":'):  # a macro may print too
            messages.append(json.loads(line))

    done = checkout.run(["cargo", *arguments, "--message-format=json"], timeout=timeout, on_line=keep)
    tests, variables, from_scripts, libraries = {}, {}, {}, []
    found: dict[str, dict[Diagnostic, None]] = {"error": {}, "warning": {}}
    for message in messages:
        if program := message.get("executable"):
            if message["profile"]["test"]:
                tests[Path(message["target"]["src_path"])] = program
                libraries.append(str(Path(program).parent))
            else:
                variables[f"CARGO_BIN_EXE_{message['target']['name']}"] = program
        libraries += [path.rpartition("=")[2] for path in message.get("linked_paths", [])]
        if message["reason"] == "build-script-executed":
            from_scripts[message["package_id"]] = {"OUT_DIR": message["out_dir"], **dict(message["env"])}
        if message["reason"] == "compiler-message" and (diagnostic := _diagnostic(checkout, message)):
            found.setdefault(message["message"]["level"], {})[diagnostic] = None
    variables["LD_LIBRARY_PATH"] = ":".join(dict.fromkeys(libraries))
    return CargoBuild(done, tests, variables, from_scripts, list(found["error"]), list(found["warning"]))


def _diagnostic(checkout: SandboxedCheckout, message: dict[str, Any]) -> Diagnostic | None:
    reported = message["message"]
    span = next((span for span in reported["spans"] if span["is_primary"]), None)
    name = None
    if span and span["text"] and (reported["code"] or {}).get("code") in _UNDEFINED:
        line = span["text"][0]
        words = re.findall(r"\w+", line["text"][line["highlight_start"] - 1 : line["highlight_end"] - 1])
        name = words[-1] if words else None
    # Paths start at the workspace, which may lie above the project. An error inside a macro belongs to its caller.
    while span:
        for folder in (checkout.root, *checkout.root.parents):
            if place := location_in(checkout, folder / span["file_name"], span["line_start"]):
                return Diagnostic(place, checkout.portable(reported["message"]), name)
        span = (span["expansion"] or {}).get("span")
    return None
