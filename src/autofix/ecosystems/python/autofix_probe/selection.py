"""Narrow the suite to the requested tests.

Files named as arguments would be collected even where the suite ignores them. Pruning keeps a selection a true part
of the suite.
"""

from __future__ import annotations

from typing import Any

import pytest

from .channel import Channel

PYTEST_MAJOR = int(pytest.__version__.split(".")[0])


def path_of(node: Any) -> str:
    return str(getattr(node, "path", None) or node.fspath)


def function_of(item: Any) -> str:
    """Return the test's name as `Class::test`, without parameters."""
    classes = [node.name for node in item.listchain() if isinstance(node, pytest.Class)]
    name = getattr(item, "originalname", None) or item.name
    return "::".join([*classes, name.partition("[")[0] if isinstance(item, pytest.Function) else name])


class Selection:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        only = channel.request["only"]
        self._everything = only is None
        self._wanted = {(file, function) for file, function in only or ()}
        self._skipped = {(file, function) for file, function in channel.request["skip"]}
        self._on_the_way = set()
        for file, _ in self._wanted:
            parts = file.split("/")
            self._on_the_way |= {"/".join(parts[: end + 1]) for end in range(len(parts))}

    if PYTEST_MAJOR >= 7:

        def pytest_ignore_collect(self, collection_path: object) -> bool | None:
            return self._prunes(collection_path)

    else:

        def pytest_ignore_collect(self, path: object) -> bool | None:  # type: ignore[misc]
            return self._prunes(path)

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        if not self._everything:
            items[:] = [item for item in items if self._wants(item)]
        if self._skipped:
            items[:] = [
                it for it in items if (self._channel.relative(path_of(it)), function_of(it)) not in self._skipped
            ]

    def pytest_deselected(self, items: list[Any]) -> None:
        """Report the requested tests that the project's own options leave out."""
        for item in filter(self._wants, items):
            file = self._channel.relative(path_of(item))
            self._channel.send("deselected", id=item.nodeid, file=file, function=function_of(item))

    def _prunes(self, path: object) -> bool | None:
        """Return True to skip a path, or None to leave the decision to pytest and the project."""
        file = self._channel.relative(path)
        if (file, None) in self._skipped and file not in self._on_the_way:  # it hangs while it loads
            return True
        kept = self._everything or file is None or file in self._on_the_way or file.endswith("__init__.py")
        return None if kept else True

    def _wants(self, item: Any) -> bool:
        file = self._channel.relative(path_of(item))
        return (file, None) in self._wanted or (file, function_of(item)) in self._wanted
