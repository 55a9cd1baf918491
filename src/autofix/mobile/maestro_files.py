"""Which files are Maestro's."""

from pathlib import PurePosixPath

from autofix.contracts.roles import Role

_FOLDERS = {".maestro", "maestro"}


def role(path: str) -> Role | None:
    """Maestro itself runs only the top of a folder: what lies deeper is for `runFlow`."""
    file = PurePosixPath(path)
    if _FOLDERS.isdisjoint(file.parts[:-1]) or file.suffix not in (".yaml", ".yml", ".js"):
        return None
    is_flow = file.parent.name in (*_FOLDERS, "flows") and file.suffix != ".js" and file.stem != "config"
    return Role.TEST if is_flow else Role.SUPPORT
