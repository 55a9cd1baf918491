"""Recognise Maestro's flows and their helper files."""

from pathlib import PurePosixPath

from autofix.contracts.roles import Role

_FOLDERS = {".maestro", "maestro"}


def role(path: str) -> Role | None:
    """Return the role of a Maestro file. Maestro runs only a folder's top files; deeper ones serve `runFlow`."""
    file = PurePosixPath(path)
    if _FOLDERS.isdisjoint(file.parts[:-1]) or file.suffix not in (".yaml", ".yml", ".js"):
        return None
    is_flow = file.parent.name in (*_FOLDERS, "flows") and file.suffix != ".js" and file.stem != "config"
    return Role.TEST if is_flow else Role.SUPPORT
