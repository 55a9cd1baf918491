"""Read a stored git tree without checking it out."""

from functools import cached_property

from autofix.host.store import EXECUTABLE, FILE, Entry, Store


class Tree:
    def __init__(self, store: Store, tree_id: str) -> None:
        self.store = store
        self.id = tree_id
        self._contents: dict[str, bytes] = {}

    @cached_property
    def entries(self) -> dict[str, Entry]:
        return self.store.entries(self.id)

    def __contains__(self, path: str) -> bool:
        return path in self.entries

    def under(self, folder: str) -> list[str]:
        """List every path below the folder; "." is the top."""
        return [path for path in self.entries if folder == "." or path.startswith(f"{folder}/")]

    def read(self, path: str) -> bytes | None:
        entry = self.entries.get(path)
        if entry is None or entry.mode not in (FILE, EXECUTABLE):
            return None
        if path not in self._contents:
            self._contents[path] = self.store.blob(entry.oid)
        return self._contents[path]

    def text(self, path: str) -> str:
        """Return the file's text, or an empty string if there is no such file."""
        return (self.read(path) or b"").decode("utf-8-sig", errors="replace")
