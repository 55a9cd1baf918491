"""Workspaces inside a folder of the user's: a coding agent's own sandbox lets it write nowhere else."""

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


def move_in(workspaces: Path) -> None:
    """The folder ignores itself, so `git status` stays as it was."""
    files.write_atomically(workspaces.with_name(_IGNORE), "*\n")


def move_out(workspaces: Path) -> None:
    """Left there, its tests would be found by the user's own runner. A later round builds it again."""
    files.remove(workspaces)
    if workspaces.parent.is_dir() and all(path.name == _IGNORE for path in workspaces.parent.iterdir()):
        files.remove(workspaces.parent)
