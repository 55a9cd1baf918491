"""Read where and with which variables a project's CI or tox calls the tests."""

import posixpath
import re
import sys
from functools import cached_property
from pathlib import Path

from autofix.ecosystems.python.ci import Call, ci_of
from autofix.ecosystems.python.manifests import Manifests
from autofix.ecosystems.python.tox import NEEDS_A_SERVER, Tox

_DJANGO_SETTINGS = re.compile(
    r"""(?:DJANGO_SETTINGS_MODULE\s*[=:]\s*|--(?:settings|ds)[= ])["']?([\w.]+)["']?(?:\s|$)"""
)
# These would change how autofix installs, starts or observes the tests.
_RESERVED = re.compile(
    r"(?i)(PATH|HOME|TMPDIR|VIRTUAL_ENV|(PYTHON(?!PATH)|PYTEST_|AUTOFIX|COV|PIP_|UV_|LD_).*|.*PROXY)"
)


class SuiteCalls:
    def __init__(self, manifests: Manifests) -> None:
        self._manifests = manifests
        self._ci = ci_of(manifests)
        self._tox = Tox(manifests)

    @cached_property
    def folder(self) -> str:
        """Return the folder in which the tests run, relative to the project's."""
        folders = {call.folder for call in self._calls}
        folder = folders.pop() if len(folders) == 1 else "."
        is_above = bool(re.fullmatch(r"[./]+", folder))
        holds_tests = folder.startswith("test") and self._manifests.has_folder(folder)
        return folder if is_above or holds_tests else "."

    @cached_property
    def paths(self) -> list[str]:
        """Return the files and folders that the calls name. A call that names none stands for its own folder."""
        return [path for call in self._calls for path in self._ci.paths_in(call) or [call.folder]]

    @cached_property
    def django_settings(self) -> str | None:
        texts = [" ".join(call.words) for call in self._calls]
        texts += map(self._manifests.text, ("tox.ini", *sorted(self._ci.files_read)))
        modules = _DJANGO_SETTINGS.findall("\n".join(texts))
        modules.sort(key=lambda module: bool(NEEDS_A_SERVER.search(module)))
        endings = {module: f"/{module.replace('.', '/')}" for module in modules}
        files = [f"/{name}".removesuffix(".py").removesuffix("/__init__") for name in self._manifests.files]
        return next((module for module, end in endings.items() if any(name.endswith(end) for name in files)), None)

    @cached_property
    def commands(self) -> list[tuple[str, ...]]:
        """Return the calls that start in the project's own folder."""
        return [call.words for call in self._calls if call.folder == "."]

    def variables(self, minor: int, tox_environment: str | None, root: Path) -> dict[str, str]:
        """Return the variables that tox sets for the tests, for a project that is checked out at `root`."""
        lines = self._tox.values("setenv", tox_environment or self._tox.usual_environment(minor), minor)
        found = (re.fullmatch(r"(\w+)\s*=\s*(.*)", line) for line in lines)
        start = root / self._tox.folder
        return {
            it[1]: re.sub(r"(?<![^:])\.(?=/|:|$)", lambda _: str(start), it[2])
            for it in found
            if it and not _RESERVED.fullmatch(it[1])
        }

    @cached_property
    def _calls(self) -> list[Call]:
        job, tox, minor = self._ci.test_job, self._tox, sys.version_info.minor
        environment = tox.usual_environment(minor)
        folder = posixpath.normpath(posixpath.join(tox.folder, *tox.values("changedir", environment, minor)[:1], "."))
        from_tox = [Call(folder, tuple(words)) for words in tox.test_commands(environment, minor)]
        return list(filter(self._ci.is_test_call, [*(job.calls if job else []), *from_tox]))
