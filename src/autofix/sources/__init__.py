"""Open a source, and deliver to it."""

import os
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name

from autofix.contracts.errors import InputError
from autofix.contracts.sources import SourceKind
from autofix.host.git import Git
from autofix.host.home import Home
from autofix.sources.base import Source

# Each names a callable that takes a location and the home.
SOURCES = {
    SourceKind.LOCAL_GIT: "autofix.sources.local_git:LocalGit",
    SourceKind.LOCAL_DIRECTORY: "autofix.sources.folder:PlainFolder",
    SourceKind.REMOTE: "autofix.sources.remote:Remote",
}


def open_source(kind: SourceKind, location: str, home: Home) -> Source:
    opener: Callable[[str, Home], Source] = resolve_name(SOURCES[kind])
    return opener(location, home)


def source_at(path: Path, home: Home) -> Source:
    """Open the repository that holds the path, or else the folder itself."""
    folder = path.expanduser().resolve()
    if not folder.is_dir():
        raise InputError("no_source", f"{folder} is not a folder. Pass the project's folder as --source-path.")
    found = Git(folder).attempt("rev-parse", "--show-toplevel")
    if found.ok:
        return open_source(SourceKind.LOCAL_GIT, os.fsdecode(found.stdout).removesuffix("\n"), home)
    # A damaged repository must not pass for a plain folder, whose files a delivery changes.
    if "not a git repository (or any" not in found.output or (folder / ".git").exists():
        raise InputError("unusable_repository", f"git cannot use {folder}:\n{found.output.strip()}")
    return open_source(SourceKind.LOCAL_DIRECTORY, str(folder), home)
