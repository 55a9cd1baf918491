"""Find the files that an agent's program needs in the folders that are otherwise hidden from it."""

import os
import re
import stat
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from autofix.agents.base import Needs
from autofix.agents.executables import script_of
from autofix.host import scratch
from autofix.host.credentials import is_credential
from autofix.host.tools import find_tool

# Not the whole folder above `bin`: cargo, docker and others keep their logins there.
_PARTS_OF_AN_INSTALLATION = ("lib", "lib64", "libexec", "pyvenv.cfg", "ssl", "versions", "installs", "plugins")
_TOOLCHAINS_IN_HOME = (
    ".pyenv", ".nvm", ".asdf", ".rbenv", ".volta", ".rustup", ".sdkman", ".virtualenvs", ".tool-versions",
    ".local/lib", ".local/pipx", "Library/Python", "Library/pnpm",
    *(f".local/share/{name}" for name in ("uv/python", "uv/tools", "pipx", "mise", "fnm", "pnpm", "virtualenvs")),
)  # fmt: skip
_SEARCH_PATHS = ("PATH", "PYTHONPATH", "NODE_PATH", "LD_LIBRARY_PATH")
_NOT_BESIDE_A_SCRIPT = re.compile(r"\..*|Library|snap|autofix-.*|ssh-.*|tmux-.*")
_ABSOLUTE_PATH = re.compile(r"""(?<![\w/.])/[^\s'"`:;,()<>|&]+""")
_NOT_FOR_THE_AGENT = re.compile(r"HOME|PWD|OLDPWD|PATH|_|AUTOFIX_(HOME|CACHE|AGENT_WRITE)")
_MOST_NEIGHBOURS = 500


def temp_folders() -> list[Path]:
    return list(dict.fromkeys(folder.resolve() for folder in (scratch.root(), Path("/tmp"), Path("/var/tmp"))))


def user_tools(hidden: Sequence[Path]) -> list[Path]:
    """Find the programs and libraries that the user has installed in folders that are otherwise hidden."""
    found = [Path.home() / name for name in _TOOLCHAINS_IN_HOME]
    for variable in _SEARCH_PATHS:
        for folder in map(Path, os.environ.get(variable, "").split(os.pathsep)):
            if folder.is_absolute() and not _is_shared(folder) and _lies_under(folder, hidden):
                found += [folder] if folder.resolve() not in hidden else []
                with suppress(OSError):
                    for program in folder.iterdir() if variable == "PATH" else ():
                        found += _installation(program)
    return _worth_showing(found)


def own_programs(needs: Needs) -> list[Path]:
    """Find the agent's programs and scripts, with their interpreters and libraries."""
    found: list[Path] = []
    for program in (*needs.programs, *(path for argv in needs.commands for path in _programs_of(argv))):
        found += [*_installation(program), *(path for each in _interpreter(program) for path in _installation(each))]
    return _worth_showing(found)


def _worth_showing(paths: list[Path]) -> list[Path]:
    return [path for path in dict.fromkeys(paths) if os.path.exists(path) and not _is_shared(path)]  # noqa: PTH110


def command_folders(
    argv: Sequence[str], variables: Mapping[str, str], source: Sequence[Path], opened: Sequence[Path]
) -> Iterator[Path]:
    """Yield what a user's own command is likely to read: its script's folder, and the paths that it is given."""
    script = _programs_of(argv)[-1:]
    for folder in {path.parent for each in script for path in (each, each.resolve())}:
        if _is_shared(folder):
            yield from _neighbours(folder)
        elif folder.name not in ("bin", "shims") and not _is_settings_folder(folder):
            yield folder
        yield from (root for root in source[:1] if folder.resolve().is_relative_to(root))
    for path in (Path(word.partition("=")[2] if word.startswith("-") else word) for word in argv[1:]):
        if path.is_absolute() and os.path.exists(path) and not _is_shared(path):  # noqa: PTH110 (any text)
            steps = (path, *path.parents[:-1])
            if not _is_settings_folder(path) and not any(is_credential(step.parent, step.name) for step in steps):
                yield path
    # A folder made for one run holds the script and its data in any arrangement.
    settings = [value for name, value in variables.items() if not _NOT_FOR_THE_AGENT.fullmatch(name)]
    for word in (*argv, *_ABSOLUTE_PATH.findall(" ".join([*argv, *settings]))):
        if word.startswith("/") and os.path.exists(word) and (entry := _folder_in_temp(Path(word).resolve())):  # noqa: PTH110
            yield from [] if _lies_under(Path(word), opened) else [entry]


def _programs_of(argv: Sequence[str]) -> list[Path]:
    """Return the program and, if that is an interpreter, the script that it runs."""
    tool, script = find_tool(argv[0]), script_of(argv)
    return [*([tool.path] if tool else []), *([Path(argv[script])] if script else [])]


def _installation(program: Path) -> Iterator[Path]:
    if not os.path.isfile(program):  # noqa: PTH113 (an unreadable link is no error)
        return
    for path in {program, program.resolve()}:
        yield path
        if "node_modules" in path.parts:
            yield Path(*path.parts[: path.parts.index("node_modules") + 1])
        elif path.parent.name in ("bin", "shims"):
            yield path.parent
            yield from (path.parent.parent / part for part in _PARTS_OF_AN_INSTALLATION)


def _interpreter(script: Path) -> list[Path]:
    with suppress(OSError), script.open("rb") as stream:
        if found := re.match(rb"#!\s*(/\S+)", stream.read(4096)):
            return [Path(os.fsdecode(found[1]))]
    return []


def _neighbours(folder: Path) -> list[Path]:
    """Return the user's newest visible files and folders in a folder that all programs share."""
    changed = {}
    for path in folder.iterdir():
        with suppress(OSError):
            status = path.lstat()
            ordinary = stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)
            wanted = not (_NOT_BESIDE_A_SCRIPT.fullmatch(path.name) or is_credential(folder, path.name))
            if ordinary and wanted and status.st_uid == os.getuid() and not _is_shared(path):
                changed[path] = status.st_mtime
    return sorted(changed, key=changed.__getitem__)[-_MOST_NEIGHBOURS:]


def _folder_in_temp(path: Path) -> Path | None:
    """Return the entry of a temp folder that holds this path, unless the path is in the user's home."""
    roots = [root for root in temp_folders() if root in path.parents]
    if not roots or path.is_relative_to(Path.home().resolve()) or path in temp_folders():
        return None
    root = max(roots, key=lambda root: len(root.parts))
    entry = root / path.relative_to(root).parts[0]
    return entry if (entry.is_dir() or entry.is_file()) and not is_credential(root, entry.name) else None


def _is_shared(folder: Path) -> bool:
    """Say whether this is the home folder, a temp folder or the root, which are never shown whole."""
    return folder.resolve() in (Path.home().resolve(), Path("/"), Path("/home"), Path("/Users"), *temp_folders())


def _is_settings_folder(folder: Path) -> bool:
    """Say whether many programs keep their logins in this folder."""
    return folder in (Path.home() / name for name in (".config", ".local", ".local/share", ".cache", "Library"))


def _lies_under(path: Path, folders: Sequence[Path]) -> bool:
    return any(path.is_relative_to(folder) or path.resolve().is_relative_to(folder) for folder in folders)
