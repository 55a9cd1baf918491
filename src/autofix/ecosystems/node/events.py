"""Group the reporters' events by the process that wrote them."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel, ValidationError

from autofix.contracts.runs import FailureKind, Outcome
from autofix.host import files


class JsError(BaseModel, defer_build=True):
    name: str = ""
    message: str = ""
    stack: str = ""
    hint: FailureKind | None = None
    further: tuple[str, ...] = ()


class NodeEvent(BaseModel, defer_build=True):
    event: str
    source: str | None = None
    """The test file whose process wrote the event, where each file has a process."""
    key: str = ""
    file: str | None = None
    names: tuple[str, ...] = ()
    depth: int | None = None
    variant: str | None = None
    outcome: Outcome | None = None
    error: JsError | None = None
    reason: str | None = None
    status: str = ""
    stalled: bool = False


@dataclass
class NodeSession:
    """This collects the events of one test process."""

    file: str | None
    tests: dict[str, NodeEvent] = field(default_factory=dict)
    is_done: bool = False
    gaps: list[NodeEvent] = field(default_factory=list)
    end: NodeEvent | None = None

    def apply(self, event: NodeEvent) -> None:
        match event.event:
            case "started" | "finished":
                self.tests[event.key] = event
            case "forget":
                self._forget(event.key)
            case "incomplete":
                self.gaps.append(event)
            case "done":
                self.is_done = True
            case "exited":
                self.end = event

    def _forget(self, key: str) -> None:
        """Drop the test with this key, or else every test whose key begins with it."""
        if self.tests.pop(key, None) is None:
            self.tests = {name: test for name, test in self.tests.items() if not name.startswith(key)}

    @property
    def unfinished(self) -> list[NodeEvent]:
        """Return the innermost tests that began and never ended."""
        begun = [test for test in self.tests.values() if test.outcome is None]
        parents = {(test.file, test.names[:size]) for test in begun for size in range(len(test.names))}
        return [test for test in begun if (test.file, test.names) not in parents]


def read_sessions(path: Path) -> list[NodeSession]:
    sessions: list[NodeSession] = []
    latest: dict[str | None, NodeSession] = {}
    for event in _events(path) if files.is_plain(path) else ():  # the tests could write there too
        if event.event == "spawned":
            latest[event.source] = NodeSession(event.file)
            sessions.append(latest[event.source])
        elif event.source in latest:
            latest[event.source].apply(event)
    return sessions


def _events(path: Path) -> Iterator[NodeEvent]:
    with path.open("rb") as lines:
        for line in lines:
            with suppress(ValidationError):  # its process was killed while it wrote, which the session shows by itself
                yield NodeEvent.model_validate_json(line)
