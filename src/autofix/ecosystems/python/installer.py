"""Run uv in the sandbox."""

import re
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from uv import find_uv_bin

from autofix.checkout import SandboxedCheckout
from autofix.ecosystems.python import builds
from autofix.ecosystems.python.index import user_index
from autofix.host.parsing import Table
from autofix.host.process import ProcessResult

_SHOWN = 12
# Older releases of these cannot make the editable install that uv asks for.
_BUILD_TOOLS, _EDITABLE_SINCE = ("setuptools", "wheel", "poetry-core"), "2022-10-01"
# A requirement that may name something in the tree: a path has a slash or begins with a dot, or it is an archive.
_MAY_BE_LOCAL = re.compile(r"^(-e|--editable|-f|--find-links|\.)|file:|^[^:;]*/|\.(whl|zip|tar\.\w+)\b")


class Installer:
    def __init__(self, checkout: SandboxedCheckout, venv: Path, project_settings: Table | None = None) -> None:
        self._checkout = checkout
        self._venv = venv
        self._index = user_index(checkout.grants, project_settings or {})
        self.uv = Path(find_uv_bin()).resolve()

    def run(self, argv: Sequence[str | Path], **variables: str) -> ProcessResult:
        """Run a command that downloads packages. Only these see the user's index, and the credentials if granted."""
        checkout = self._checkout
        own = {
            "UV_CACHE_DIR": f"{checkout.downloads}/uv",
            "PIP_CACHE_DIR": f"{checkout.downloads}/pip",
            "UV_PYTHON_INSTALL_DIR": f"{checkout.env_dir}/python",
            "UV_LINK_MODE": "copy",  # through a hard link, whoever can write one environment would write them all
            "UV_SYSTEM_CERTS": "1",
            "NO_COLOR": "1",
            "PYTHONPYCACHEPREFIX": "",
        }
        if as_of := checkout.variant.as_of:
            variables = {"UV_EXCLUDE_NEWER": as_of.isoformat(), **variables}
        readable = [*checkout.environment.readable, str(self.uv), *self._index.readable]
        downloading = replace(checkout, environment=replace(checkout.environment, readable=readable))
        return downloading.run(argv, env=own | self._index.variables | variables, credentials=True)

    def create(self, python: str | Path) -> ProcessResult:
        return self.run([self.uv, "venv", "--no-config", "--no-project", "--python", python, self._venv])

    def install(
        self,
        lines: Sequence[str],
        *options: str,
        constraints: Sequence[str] = (),
        overrides: Sequence[str] = (),
        variables: Mapping[str, str] | None = None,
    ) -> ProcessResult:
        """Install the `lines` of a requirements file, in which `-c` is followed by the constraint itself."""
        lists = {
            "--requirements": [line for line in lines if not line.startswith("-c ")],
            "--constraints": [*constraints, *(line[3:] for line in lines if line.startswith("-c "))],
            "--overrides": overrides,
        }
        # --no-config is needed because a project's `required-version` would reject this uv.
        argv: list[str | Path] = [self.uv, "pip", "install", "--no-config", "--python", self._venv]
        argv += [*self._index.options, *options]
        if (as_of := self._checkout.variant.as_of) and as_of.date().isoformat() < _EDITABLE_SINCE:
            argv += [f"--exclude-newer-package={name}={_EDITABLE_SINCE}" for name in _BUILD_TOOLS]
        for option, entries in lists.items():
            if entries:
                with tempfile.NamedTemporaryFile("w", suffix=".txt", dir=self._checkout.temp, delete=False) as file:
                    file.writelines(f"{entry}\n" for entry in entries)
                argv += [option, file.name]
        is_local = any(_MAY_BE_LOCAL.search(line) for line in (*lines, *overrides, *self._index.options))
        with builds.installing(self._checkout, self._venv) if is_local else nullcontext():
            done = self.run(argv, **(variables or {}))
        asked = [line.partition(" --hash")[0] for line in lists["--requirements"]]
        shown = asked if len(asked) <= _SHOWN else [*asked[:_SHOWN], "..."]
        return replace(done, argv=("uv", "pip", "install", *(word for line in shown for word in _words(line))))


def without_credentials(checkout: SandboxedCheckout) -> SandboxedCheckout:
    return replace(checkout, grants=checkout.grants.model_copy(update={"registry_env": (), "registry_files": ()}))


def _words(line: str) -> list[str]:
    return line.split(maxsplit=1) if line.startswith("-") else [line]


def site_packages(venv: Path) -> Path:
    return next(venv.glob("lib/*/site-packages"))


def installed_versions(venv: Path) -> dict[str, str]:
    folders = (folder.stem.partition("-") for folder in site_packages(venv).glob("*.dist-info"))
    return {name.lower().replace("_", "-").replace(".", "-"): version for name, _, version in folders}
