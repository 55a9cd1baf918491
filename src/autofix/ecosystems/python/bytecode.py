"""Keep a bytecode cache that set-up fills once and that no run can change.

It lies in the environment, not in the tree. Python trusts it by a source's size and second of change, so a file that
another tree replaces is compiled afresh in each run, and all the others are not.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from autofix.checkout import SandboxedCheckout

WRITING = {"PYTHONDONTWRITEBYTECODE": ""}
_UNUSED = ("site-packages", "test", "idlelib", "lib2to3", "turtledemo")


def use_cache(checkout: SandboxedCheckout, standard_library: Path) -> None:
    cache = checkout.env_dir / "bytecode"
    checkout.environment.variables |= {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONPYCACHEPREFIX": str(cache)}
    # With a prefix Python looks nowhere else, so what came compiled with it is linked in.
    folders = [standard_library]
    for folder in folders:
        mirror = cache / folder.relative_to("/")
        mirror.mkdir(parents=True, exist_ok=True)
        for file in folder.glob("__pycache__/*[0-9].pyc"):
            if ".opt-" not in file.name:
                (mirror / file.name).symlink_to(file)
        folders += [file.parent for file in folder.glob("*/__init__.py") if file.parent.name not in _UNUSED]


@contextmanager
def compiling() -> Iterator[None]:
    """Make the block last over a second, so that no later version of a file has the time of the compiled one."""
    end = time.monotonic() + 1.05
    yield
    time.sleep(max(0, end - time.monotonic()))
