"""The storage that the server and its workers share: a folder, or anything else that fsspec can open."""

import hashlib
import secrets
import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

from fsspec.core import url_to_fs
from fsspec.implementations.local import LocalFileSystem
from pydantic import Field

from autofix.contracts.errors import InputError
from autofix.contracts.model import M, Model
from autofix.host import files
from autofix.jobs.state import State

# The folders keep the names under which running servers have stored their files.
COMMANDS, SUMMARIES, DETAILS = "orders", "cards", "sheets"
HANDLED_NOTE = "orders"
CommandKind = Literal["start", "revise", "approve", "resume", "cancel", "ci", "review"]


class JobCommand(Model):
    kind: CommandKind
    text: str = ""
    """This is the issue, the feedback, the fingerprint or the reason, depending on `kind`."""
    limits: dict[str, float] = Field(default_factory=dict)
    """The job's new limits, for `resume`."""
    repo_url: str | None = None
    """Only `start` uses this field and those below it."""
    hints: tuple[str, ...] = ()
    yes: bool = False
    needs: str | None = None


class HandledCommands(Model):
    """The note in a job's record of the commands that it has taken in."""

    commands: Annotated[tuple[str, ...], Field(alias="orders")] = ()
    ci_rounds: int = 0
    needs: str | None = None

    @classmethod
    def of(cls, state: State) -> "HandledCommands":
        return state.note(HANDLED_NOTE, cls) or cls()


class SharedStore:
    def __init__(self, url: str) -> None:
        try:
            self.filesystem, self._root = url_to_fs(url, use_listings_cache=False)
        except (ImportError, ValueError) as error:
            message = f"Cannot open the storage: {str(error).rstrip('.')}. Give a folder, or install s3fs for S3."
            raise InputError("bad_storage", message) from None
        self.folder = Path(self._root) if isinstance(self.filesystem, LocalFileSystem) else None
        if self.folder:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def path(self, name: str) -> str:
        return f"{self._root.rstrip('/')}/{name}"

    def write(self, name: str, content: bytes | Model) -> None:
        """Write a file atomically, which an object store does by itself."""
        content = content if isinstance(content, bytes) else content.model_dump_json().encode()
        if self.folder:
            files.write_atomically(self.folder / name, content)
        else:
            self.filesystem.pipe_file(self.path(name), content)

    def read(self, name: str) -> bytes | None:
        with suppress(FileNotFoundError):
            return bytes(self.filesystem.cat_file(self.path(name)))
        return None

    def load(self, name: str, model: type[M]) -> M | None:
        content = self.read(name)
        return model.model_validate_json(content) if content else None

    def remove(self, name: str) -> None:
        with suppress(FileNotFoundError):
            self.filesystem.rm_file(self.path(name))

    def listing(self, folder: str) -> dict[str, str]:
        """Return a folder's sorted file names, each with a version that changes when its content does."""
        if self.folder:  # fsspec fails on a file that goes while it lists
            stamps = {}
            for path in (self.folder / folder).glob("[!.]*"):
                with suppress(FileNotFoundError):
                    found = path.stat()
                    stamps[path.name] = f"{found.st_ino} {found.st_mtime_ns}"
            return dict(sorted(stamps.items()))
        with suppress(FileNotFoundError):
            listed = self.filesystem.ls(self.path(folder), detail=True)
            return dict(sorted((each["name"].rpartition("/")[2], str(each)) for each in listed))
        return {}

    def add_command(self, job_id: str, command: JobCommand) -> str:
        """Store a command and return its name. It stays until the job is idle, so commands mark unfinished work."""
        name = f"{job_id}.{time.time_ns()}-{secrets.token_hex(2)}"
        self.write(f"{COMMANDS}/{name}", command)
        return name

    def remove_command(self, command_name: str) -> None:
        self.remove(f"{COMMANDS}/{command_name}")

    def commands(self, job_id: str) -> dict[str, JobCommand]:
        """Return a job's commands by name, oldest first."""
        names = (name for name in self.listing(COMMANDS) if name.startswith(f"{job_id}."))
        return {name: command for name in names if (command := self.load(f"{COMMANDS}/{name}", JobCommand))}

    def jobs_with_commands(self) -> list[str]:
        return list(dict.fromkeys(name.partition(".")[0] for name in self.listing(COMMANDS)))

    def link(self, *key: object, to: str) -> None:
        """Remember which job an issue, a pull request, a commit or a delivery belongs to."""
        self.write(_link_name(key), to.encode())

    def linked_job(self, *key: object) -> str | None:
        content = self.read(_link_name(key))
        return content.decode() if content else None


def _link_name(key: tuple[object, ...]) -> str:
    return f"links/{hashlib.sha256(repr(key).lower().encode()).hexdigest()}"
