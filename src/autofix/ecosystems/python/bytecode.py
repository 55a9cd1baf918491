"""Keep a bytecode cache that set-up fills once and that no run can change.

It lies in the environment, not in the tree. A file of the tree is looked up by its content, so one that differs from
what set-up saw is compiled afresh in each run, and all the others are not.
"""

from pathlib import Path

from autofix.checkout import SandboxedCheckout

WRITING = {"PYTHONDONTWRITEBYTECODE": ""}
_UNUSED = ("site-packages", "test", "idlelib", "lib2to3", "turtledemo")


def cache_of(checkout: SandboxedCheckout) -> Path:
    return checkout.env_dir / "bytecode"


def use_cache(checkout: SandboxedCheckout, standard_library: Path) -> None:
    cache = cache_of(checkout)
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


def compile_pytest(checkout: SandboxedCheckout) -> None:
    """Import pytest once, which compiles it. This reads nothing of the tree, so it can run beside a build."""
    argv = ["python", "-c", "import pytest"]
    checkout.offline().run(argv, cwd=checkout.env_dir, timeout=checkout.timeout, env=WRITING)


def finish_cache(checkout: SandboxedCheckout, probe: Path) -> None:
    """Switch what the tree's modules have left in the cache from times to hashes. Only its own Python can."""
    done = checkout.run(["python", "-I", "-S", "-B", probe / "check_by_hash.py", cache_of(checkout), checkout.tree])
    checkout.require(done, "Try again. If it fails again, please report this as a bug in autofix.")
