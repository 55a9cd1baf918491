"""List the cells of a project's test matrix: its other Pythons, tox environments, CI values and extras."""

import re
import sys
from dataclasses import dataclass

from autofix.ecosystems.python.declarations import Declarations
from autofix.ecosystems.python.interpreter import OLDEST_MINOR, find_interpreter, installed_minors, tested_minors

_NO_FEATURE = re.compile(r"test(s|ing)?|dev|docs?|lint|typing")


@dataclass(frozen=True)
class Cell:
    """A cell differs from the usual set-up in one of these fields."""

    minor: int | None = None
    tox_environment: str | None = None
    ci_value: tuple[str, str] | None = None
    all_extras: bool = False


def other_cells(declared: Declarations) -> dict[str, Cell]:
    """Return the cells by name. The ends of a range come first, as a bug that depends on a version shows at one."""
    usual = find_interpreter(declared)
    if usual is None:
        return {}
    packages = {f"tox's {name}": Cell(tox_environment=name) for name in declared.tox.other_environments(usual.minor)}
    for name, values in declared.ci_matrix.items():
        packages |= {f"CI's {name} {value}": Cell(ci_value=(name, value)) for value in values[:-1]}
    tested = sorted(minor for minor in tested_minors(declared) if minor >= OLDEST_MINOR)
    installed = [minor for minor in tested if find_interpreter(declared, minor)]
    # The newest is worth a download, if the user does not have it.
    # The oldest is often listed and no longer tested, so the one before the usual is tried too.
    before = [minor for minor in installed if minor < usual.minor][-1:]
    ours = [minor for minor in installed if minor == sys.version_info.minor]  # this machine's index surely serves it
    minors = [it for it in (*ours, *installed[-1:], *installed[:1], *before, *tested[-1:]) if it != usual.minor]
    # A fix for a new Python's syntax often comes before the project lists that Python.
    newest = max(installed_minors())
    minors += [newest] if newest > max([*tested, usual.minor]) and find_interpreter(declared, newest) else []
    cells = dict(list(packages.items())[:1]) | {f"Python 3.{minor}": Cell(minor=minor) for minor in minors}
    if any(not _NO_FEATURE.fullmatch(name) for name in declared.extra_names):
        cells["all extras"] = Cell(all_extras=True)
    return cells | packages
