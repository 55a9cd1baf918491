"""Find a Python that suits the project among the user's."""

import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from autofix.contracts.errors import EnvironmentFault
from autofix.ecosystems.python.declarations import Declarations
from autofix.ecosystems.python.requirements import specifier
from autofix.host import process

OLDEST_MINOR = 7


@dataclass(frozen=True)
class Interpreter:
    path: Path
    prefix: Path
    minor: int
    version: str


def required_python(declared: Declarations) -> str:
    poetry = str(declared.manifests.pyproject("tool", "poetry", "dependencies").get("python", ""))
    lowest = f">={min(re.findall(r'3[.][0-9]+', poetry), key=lambda v: int(v[2:]), default='3')}"
    own = lowest if "|" in poetry else specifier(poetry)
    for text in (*declared.metadata("requires-python", "python_requires"), own):
        try:
            return str(SpecifierSet(text))
        except InvalidSpecifier:
            continue
    return ""


def find_interpreter(
    declared: Declarations, only: int | None = None, as_of: datetime | None = None
) -> Interpreter | None:
    """Find a Python that meets `requires-python`, nearest to the pinned version or else to a tested one.

    With `only`, it must be Python 3.`only`. The packages of the date `as_of` need a Python that existed then.
    """
    required = SpecifierSet(required_python(declared))
    pinned, listed = _pinned(declared), tested_minors(declared)
    aim = pinned or min(max([sys.version_info.minor, min(listed, default=0)]), max(listed, default=99))
    if as_of:  # 3.8 came in October 2019, and one has followed each October
        aim = min(aim, as_of.year - 2011 - (as_of.month < 11))
    for minor, path in sorted(dict.fromkeys(_installed()), key=lambda it: (abs(it[0] - aim), it[0])):
        if minor < OLDEST_MINOR or only not in (None, minor) or not _allows(required, minor):
            continue
        if (found := _inspect(path, minor)) and found.version in required:
            return found
    return None


def installed_pythons() -> list[Path]:
    return sorted({path for _, path in _installed()})


def installed_minors() -> set[int]:
    return {minor for minor, _ in _installed()}


def _allows(required: SpecifierSet, minor: int) -> bool:
    return any(f"3.{minor}.{patch}" in required for patch in range(40))


def _pinned(declared: Declarations) -> int | None:
    manifests = declared.manifests
    texts = [manifests.text(name) for name in (*manifests.upwards(".python-version"), "runtime.txt")]
    texts += re.findall(r"(?m)^python .*", "\n".join(map(manifests.text, manifests.upwards(".tool-versions"))))
    texts.append(str(manifests.section("Pipfile", "requires").get("python_version")))
    texts += re.findall(r"(?m)^FROM python:\S+", manifests.text("Dockerfile"))
    found = re.search(r"(?m)^[^#\d\n]*3\.(\d+)", "\n".join(texts))
    return int(found[1]) if found else None


def tested_minors(declared: Declarations) -> set[int]:
    """List the versions that the project says it is tested on, since old code often breaks on a newer Python."""
    classifiers = re.findall(r"Python :: 3\.(\d+)", "\n".join(declared.metadata("classifiers")))
    environments = re.findall(r"\b(?:py3\.?|3\.)(\d\d?)\b", " ".join(declared.tox.environments))
    return {*map(int, classifiers + environments), *declared.ci.python_minors}


def _installed() -> Iterator[tuple[int, Path]]:
    home, variable = Path.home(), os.environ.get
    data = Path(variable("XDG_DATA_HOME") or home / ".local/share")
    managers = (
        Path(variable("PYENV_ROOT") or home / ".pyenv") / "versions",
        Path(variable("UV_PYTHON_INSTALL_DIR") or data / "uv/python"),
        data / "mise/installs/python",
        home / ".asdf/installs/python",
    )
    on_path = [Path(folder) for folder in os.get_exec_path() if folder.startswith("/") and not folder.endswith("shims")]
    managed = [folder for manager in managers for folder in sorted(manager.glob("*/bin"), reverse=True)]
    for folder in (Path(sys.base_prefix) / "bin", *on_path, *managed, Path("/usr/bin")):
        for path in folder.glob("python3.*"):
            if path.suffix[1:].isdigit():
                yield int(path.suffix[1:]), path.resolve()


def _inspect(path: Path, minor: int) -> Interpreter | None:
    question = "import sys; print('%d.%d.%d' % sys.version_info[:3], sys.base_prefix)"
    try:
        done = process.run([path, "-I", "-S", "-c", question], cwd=Path("/"), env={}, timeout=30)
    except EnvironmentFault:
        return None
    version, _, prefix = os.fsdecode(done.stdout).strip().partition(" ")
    return Interpreter(path, Path(prefix), minor, version) if done.ok else None
