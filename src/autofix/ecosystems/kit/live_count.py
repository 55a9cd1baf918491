"""Count tests while they run, from the file of events that a runner's plugin writes."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from autofix.host import files
from autofix.host.activity import TestCount

_LINE_LIMIT = 1024 * 1024


class LiveCount:
    """Each call reads the events that are new. The pytest plugin and the Node reporters name theirs alike."""

    def __init__(self, events: Path) -> None:
        self._events = events
        self._offset = 0
        self._total = 0
        self._finished: set[str] = set()
        self._running: dict[str, str] = {}
        self._processes: dict[object, str] = {}
        self._current: tuple[str, str] | None = None
        self._failed: list[tuple[str, str]] = []

    def __call__(self) -> TestCount:
        if files.is_plain(self._events):  # the tests could write there too
            with suppress(OSError), self._events.open("rb") as stream:
                stream.seek(self._offset)
                while (line := stream.readline(_LINE_LIMIT)).endswith(b"\n") or len(line) == _LINE_LIMIT:
                    self._offset += len(line)
                    with suppress(ValueError, KeyError, TypeError, AttributeError):
                        self._add(json.loads(line))
        return TestCount(len(self._finished), self._total, [*self._running.values()], self._current, [*self._failed])

    def _add(self, event: dict[str, Any]) -> None:
        process = self._processes.get(source := event.get("source"), "")
        match event:
            case {"event": "collected", "count": int(count)}:
                self._total += count
            case {"event": "spawned"}:
                self._processes[source] = f"{self._offset} "
            case {"event": "exited"}:
                self._running = {key: name for key, name in self._running.items() if not key.startswith(process)}
            case {"event": "started", "id": str(name)}:
                self._running = {str(self._offset): name}
                self._current = str(event.get("file")), str(event.get("function"))
            case {"event": "phase", "outcome": "failed"} if self._current:
                self._failed.append(self._current)
            case {"event": "ended"}:
                self._finished.update(self._running)
                self._running, self._current = {}, None
            case {"event": "started", "key": key, "names": names}:
                self._running[f"{process}{key}"] = " > ".join(names)
            case {"event": "finished" | "forget" as kind, "key": key}:
                self._running.pop(f"{process}{key}", None)
                if kind == "finished":
                    self._finished.add(f"{process}{key}")
