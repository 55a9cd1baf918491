"""Read the request from autofix, and write events back to it."""

from __future__ import annotations

import os
import sys
from json import dumps, load
from os import getpid, write  # bound now, because tests patch them
from typing import Any


class Channel:
    def __init__(self) -> None:
        with open(os.environ.pop("AUTOFIX_PROBE_REQUEST"), encoding="utf-8") as stream:
            self.request: dict[str, Any] = load(stream)
        self.tree: str = self.request["tree"]
        self._descriptor = os.open(self.request["events"], os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        self._process = getpid()
        self._hide()

    def send(self, event: str, **facts: object) -> None:
        """Write an event without buffering, so that it survives a crash."""
        if getpid() == self._process:  # a test's forked child may run on into pytest's code
            write(self._descriptor, dumps(dict(facts, event=event)).encode() + b"\n")

    def relative(self, path: object) -> str | None:
        """Return the path within the tree, or None if it lies outside."""
        text, prefix = os.path.normpath(str(path)), self.tree + "/"
        return text[len(prefix) :] if text.startswith(prefix) else None

    def _hide(self) -> None:
        """Undo the settings that loaded this plugin, so that a pytest started by the tests does not load it."""
        for name, value in self.request["restore"].items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
        sys.path[:] = [folder for folder in sys.path if folder != self.request["probe"]]
