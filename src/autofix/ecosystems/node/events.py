"""Fold the reporters' events into what each process achieved."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from autofix.contracts.runs import FailureKind, Outcome


class Thrown(BaseModel):
    model_config = ConfigDict(defer_build=True)

    name: str = ""
    message: str = ""
    stack: str = ""
    hint: FailureKind | None = None
    further: tuple[str, ...] = ()


class Event(BaseModel):
    model_config = ConfigDict(defer_build=True)

    event: str
    key: str = ""
    file: str | None = None
    names: tuple[str, ...] = ()
    depth: int | None = None
    variant: str | None = None
    outcome: Outcome | None = None
    error: Thrown | None = None
    status: str = ""
    stalled: bool = False


@dataclass
class Session:
    """One process, from its start to its end."""

    file: str | None
    tests: dict[str, Event] = field(default_factory=dict)
    is_done: bool = False
    gaps: list[Event] = field(default_factory=list)
    end: Event | None = None

    def apply(self, event: Event) -> None:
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
        """One test by its key, or all of a group by how their keys begin."""
        if self.tests.pop(key, None) is None:
            self.tests = {name: test for name, test in self.tests.items() if not name.startswith(key)}

    @property
    def unfinished(self) -> list[Event]:
        """The innermost tests that began and never ended."""
        begun = [test for test in self.tests.values() if test.outcome is None]
        parents = {(test.file, test.names[:size]) for test in begun for size in range(len(test.names))}
        return [test for test in begun if (test.file, test.names) not in parents]


def read_sessions(path: Path) -> list[Session]:
    sessions: list[Session] = []
    for event in _events(path):
        if event.event == "spawned":
            sessions.append(Session(event.file))
        elif sessions:
            sessions[-1].apply(event)
    return sessions


def _events(path: Path) -> Iterator[Event]:
    if path.resolve() != path or not path.is_file():  # the tests could write there too
        return
    with path.open("rb") as lines:
        for line in lines:
            try:
                yield Event.model_validate_json(line)
            except ValidationError:
                continue  # its process was killed while it wrote, which the session shows by itself
