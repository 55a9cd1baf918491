"""Read a stored git tree without checking it out."""

from collections.abc import Iterable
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
        if self._is_unread(path):
            self._contents[path] = self.store.blob(self.entries[path].oid)
        return self._contents.get(path)

    def text(self, path: str) -> str:
        """Return the file's text, or an empty string if there is no such file."""
        return (self.read(path) or b"").decode("utf-8-sig", errors="replace")

    def texts(self, paths: Iterable[str]) -> dict[str, str]:
        """Map each path to its text. For many files this is far quicker than `text`."""
        paths = list(paths)
        if unread := list(filter(self._is_unread, paths)):
            self._contents.update(zip(unread, self.store.blobs(self.entries[it].oid for it in unread), strict=True))
        return {path: self.text(path) for path in paths}

    def _is_unread(self, path: str) -> bool:
        return path not in self._contents and path in self.entries and self.entries[path].mode in (FILE, EXECUTABLE)
