"""Load the model-labelled fixes in cases/, and confirm each label with its bug's check.

python -m benchmarks.challenge.fixes FOLDER [--only ID ...]

A check must pass on the right fix, and fail on the base and on each wrong fix. The checks run the packages' code
with no sandbox.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from ruamel.yaml import YAML

from benchmarks.corpus.materialize import inside
from benchmarks.corpus.run import HERE as CORPUS
from benchmarks.corpus.run import cases, ready

CASES = Path(__file__).parent / "cases"
# What the packages import when a check runs. Setuptools supplies distutils, which Python 3.12 dropped.
PYPI_DEPENDENCIES = ("setuptools", "wcwidth")
NPM_DEPENDENCIES = ("reusify@1",)


@dataclass(frozen=True)
class Edit:
    """Text that replaces lines first..last of the base, counted from 1. With last = first - 1 it is inserted."""

    file: str
    first: int
    last: int
    text: str


@dataclass(frozen=True)
class Fix:
    """One fix of a bug. Its tests map each new file's path to its text."""

    bug: str
    name: str
    label: Literal["partial", "breaks", "hides", "right"]
    why: str
    edits: tuple[Edit, ...]
    tests: dict[str, str]


def stored() -> dict[str, Any]:
    return {file.stem: YAML(typ="safe").load(file) for file in sorted(CASES.glob("*.yml"))}


def fixes() -> list[Fix]:
    return [
        Fix(bug, name, fix["label"], fix["why"], tuple(Edit(**edit) for edit in fix["edits"]), fix["tests"])
        for bug, case in stored().items()
        for name, fix in case["fixes"].items()
    ]


def bug_folder(bug: str, folder: Path) -> Path:
    """Return the folder with the bug's repository and report, after downloading it if need be."""
    return ready((cases() | cases(CORPUS / "more-cases.json"))[bug], folder)


def write(fix: Fix, folder: Path) -> None:
    """Apply the fix and add its tests to a checkout of the base."""
    # Editing from the bottom up keeps the base's line numbers valid.
    for edit in sorted(fix.edits, key=lambda edit: (edit.first, edit.last), reverse=True):
        file = inside(folder, edit.file)
        lines = file.read_bytes().splitlines(keepends=True)
        lines[edit.first - 1 : edit.last] = [edit.text.encode()]
        file.write_bytes(b"".join(lines))
    for name, text in fix.tests.items():
        file = inside(folder, name)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode())


def interpreters(folder: Path) -> dict[str, str]:
    """Install what the packages import into the folder, and return the program that runs each ecosystem's checks."""
    python = folder / "checks-venv" / "bin" / "python"
    if not (folder / "checks-installed").exists():
        subprocess.run([sys.executable, "-m", "venv", folder / "checks-venv"], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *PYPI_DEPENDENCIES], check=True)
        subprocess.run(["npm", "install", "--ignore-scripts", "--prefix", str(folder), *NPM_DEPENDENCIES], check=True)
        (folder / "checks-installed").touch()
    return {"pypi": str(python), "npm": "node"}


def passes(check: str, interpreter: str, base: Path, fix: Fix | None) -> bool:
    """Run the check on a copy of the base, with the fix applied if there is one."""
    # The copy lies beside the base, so that node finds the folder's node_modules.
    with tempfile.TemporaryDirectory(dir=base.parent) as temporary:
        copy = Path(temporary) / "repo"
        shutil.copytree(base, copy, ignore=shutil.ignore_patterns(".git"))
        if fix:
            write(fix, copy)
        run = subprocess.run([interpreter, "-"], input=check.encode(), cwd=copy, capture_output=True, timeout=120)
        return run.returncode == 0


def main() -> None:
    checks = {bug: case["check"] for bug, case in stored().items()}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the downloads")
    parser.add_argument("--only", nargs="+", metavar="ID", choices=checks)
    options = parser.parse_args()
    folder = options.folder.resolve()
    known, programs, every = cases() | cases(CORPUS / "more-cases.json"), interpreters(folder), fixes()
    held: list[bool] = []
    for bug in options.only or checks:
        base = bug_folder(bug, folder) / "repo"
        for fix in [None, *(fix for fix in every if fix.bug == bug)]:
            name, label = (fix.name, fix.label) if fix else ("-", "base")
            held.append(passes(checks[bug], programs[known[bug]["ecosystem"]], base, fix) == (label == "right"))
            print(f"{bug:<36}{name:<3}{label:<9}{'holds' if held[-1] else 'DOES NOT HOLD'}", flush=True)
    print(f"{sum(held)} of {len(held)} hold")
    raise SystemExit(0 if all(held) else 1)


if __name__ == "__main__":
    main()
