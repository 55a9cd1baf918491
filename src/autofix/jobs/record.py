"""Store a job as one movable folder, with its events in SQLite."""

import json
import operator
import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from functools import cache, reduce
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, TypeAdapter, ValidationError

from autofix.contracts.errors import EnvironmentFault, InputError
from autofix.contracts.model import Model
from autofix.host import locks, redact
from autofix.jobs.events import ApprovalAsked, Event, Noted, Started
from autofix.jobs.folder import DRIVER_LOCK, RECORD, STEP_LOCK, is_active
from autofix.jobs.state import State, fold

FORMAT_VERSION = 1
_INSERT = "INSERT INTO events (type, body) VALUES (?, ?)"
_SECRETS = "secrets-to-mask"
_MASKS = redact.EXPLANATIONS | dict.fromkeys(("text", "hints"), redact.without_tokens)


@cache
def _event_reader() -> TypeAdapter[Event]:
    any_event: Any = Annotated[reduce(operator.or_, Event.__subclasses__()), Field(discriminator="type")]
    return TypeAdapter(any_event)


def _masked(event: Event) -> str:
    if isinstance(event, ApprovalAsked):  # an approval shows exactly what it approves
        return event.model_dump_json()
    return json.dumps(redact.in_fields(json.loads(event.model_dump_json()), _MASKS), ensure_ascii=False)


class Job:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.id = folder.name
        self._events: list[Event] = []
        self._secrets: set[str] = set()
        self._reading = threading.Lock()

    def begin(self, started: Started) -> None:
        """Create the record with its first event. Until then, the folder does not count as a job."""
        partial = self.folder / f"{RECORD}.new"
        with self._open(partial) as database:
            database.execute("CREATE TABLE events (number INTEGER PRIMARY KEY, type TEXT NOT NULL, body TEXT NOT NULL)")
            database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            self._insert(database, [started])
        partial.replace(self.folder / RECORD)

    def events(self) -> list[Event]:
        with self._open() as database:
            return self._read(database)

    def state(self) -> State:
        return fold(self.events())

    def append(self, *events: Event) -> None:
        self.decide(lambda _: events)

    def decide(self, decision: Callable[[State], Sequence[Event]]) -> None:
        """Append what follows from the state, all or nothing, with no other writer in between."""
        with self._open() as database:
            database.execute("BEGIN IMMEDIATE")
            self._insert(database, decision(fold(self._read(database))))
            database.execute("COMMIT")

    def note(self, name: str, fact: Model) -> None:
        self.append(Noted(name=name, value=fact.model_dump(mode="json")))

    def keep_masking(self, text: str) -> None:
        """Have later processes mask the secrets in this text, which the job's folder must hold unchanged."""
        if notes := self._notes_of_secrets(text):
            with self._open() as database:
                database.executemany(_INSERT, [(note.type, note.model_dump_json()) for note in notes])

    def is_cancelled(self) -> bool:
        with self._open() as database:
            return database.execute("SELECT 1 FROM events WHERE type = 'cancelled'").fetchone() is not None

    def stepping(self) -> AbstractContextManager[None]:
        """Take the lock that is held while a step runs. It is never held while an agent works."""
        refusal = f"Another process is running a step of job {self.id}. Try again when it is done."
        return locks.hold_or_refuse(self.folder / STEP_LOCK, refusal, patience=0.2)

    def driving(self) -> AbstractContextManager[None]:
        """Take the lock of the one process that launches this job's agents. Other commands still work."""
        refusal = f"Job {self.id} is already running. `autofix status` shows how far it is."
        return locks.hold_or_refuse(self.folder / DRIVER_LOCK, refusal, patience=0.2)

    def is_active(self) -> bool:
        return is_active(self.folder)

    def _read(self, database: sqlite3.Connection) -> list[Event]:
        if (version := database.execute("PRAGMA user_version").fetchone()[0]) > FORMAT_VERSION:
            raise InputError(
                "newer_format",
                f"Job {self.id} has format {version}, and this autofix reads up to {FORMAT_VERSION}. Upgrade autofix.",
            )
        # The rows are fetched first: a thread must not wait for the database while it keeps others from the list.
        known = len(self._events)
        rows = database.execute("SELECT body FROM events WHERE number > ? ORDER BY number", (known,)).fetchall()
        with self._reading:
            for (body,) in rows[len(self._events) - known :]:
                event = _event_reader().validate_json(body)
                self._events.append(event)
                if isinstance(event, Noted) and event.name == _SECRETS:
                    self._secrets.add(str(event.value))
                    redact.register(str(event.value))
            return list(self._events)

    def _insert(self, database: sqlite3.Connection, events: Sequence[Event]) -> None:
        """Insert the events with their secrets masked, because whoever reads them later may not know the secrets.

        A secret in a field that must stay exact, such as a test's id, is in the record anyway. A note names it, so
        that readers mask it when they show that field.
        """
        rows = [(event.type, _masked(event)) for event in events]
        exact = "\n".join(body for _, body in rows)
        rows += [(note.type, note.model_dump_json()) for note in self._notes_of_secrets(exact)]
        database.executemany(_INSERT, rows)

    def _notes_of_secrets(self, text: str) -> list[Noted]:
        return [Noted(name=_SECRETS, value=secret) for secret in redact.secrets_in(text) if secret not in self._secrets]

    @contextmanager
    def _open(self, new: Path | None = None) -> Iterator[sqlite3.Connection]:
        address = new.as_uri() if new else f"{(self.folder / RECORD).as_uri()}?mode=rw"
        try:
            with closing(sqlite3.connect(address, uri=True, timeout=60, isolation_level=None)) as database:
                yield database
        except (sqlite3.Error, ValidationError) as error:
            raise EnvironmentFault(
                "record_unusable",
                f"Cannot use the record of job {self.id} in {self.folder}: {str(error).splitlines()[0]}. "
                "If the disk is full, free some space and run the command again.",
            ) from error
