"""Keep workspaces in a folder of the user's, for a coding agent whose own sandbox lets it write nowhere else."""

import shutil
from pathlib import Path

from autofix.contracts.errors import InputError
from autofix.host import files

FOLDER = ".autofix-work"
_IGNORE = ".gitignore"


def place_in(folder: Path) -> str:
    folder = folder.expanduser().resolve()
    if not folder.is_dir():
        raise InputError("no_folder", f"{folder} is not a folder. Pass the agent's working folder as --workspace-in.")
    place = folder / FOLDER
    if place.is_symlink() or place.is_file():
        raise InputError("folder_taken", f"{place} is a file or a link, and autofix needs a folder there. Remove it.")
    return str(place)


def hide_from_git(workspaces: Path) -> None:
    """Make the folder ignore itself, so that `git status` stays as it was."""
    files.write_atomically(workspaces.with_name(_IGNORE), "*\n")


def remove(workspaces: Path, keep_in: Path | None = None) -> None:
    """Remove the workspaces, so that the user's test runner does not find them. Copy their files to `keep_in`."""
    if keep_in and workspaces.is_dir() and not keep_in.exists():
        partial = keep_in.with_suffix(".partial")
        files.remove(partial)
        partial.mkdir(parents=True)
        for tree in workspaces.glob("*/tree"):
            copy = partial / tree.relative_to(workspaces)
            shutil.copytree(tree, copy, symlinks=True, ignore=shutil.ignore_patterns("node_modules"))
        partial.rename(keep_in)
    files.remove(workspaces)
    if workspaces.parent.is_dir() and all(path.name == _IGNORE for path in workspaces.parent.iterdir()):
        files.remove(workspaces.parent)
