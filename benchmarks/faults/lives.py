"""Run one autofix command in a process that may be killed. Linux only.

Moments are counted in effects, not in seconds, so a slow machine gets the same spread as a quick one. An effect is a
write, rename or removal of a file, the start of a program, a connection, or a commit to the job's record.
"""

import ctypes
import json
import os
import random
import signal
import sqlite3
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from autofix.cli import error_handler
from autofix.contracts.model import Model
from autofix.jobs.flow import FLOWS, flow_named

# The chance of dying at each effect. Delivering and publishing take few effects, and have the most to lose.
HAZARD, LATE_HAZARD = 1 / 110, 1 / 25
PUBLISHING = "publish_check"
LATE_STAGES = ("source_delivery", PUBLISHING)
AIMED_HAZARD = 1 / 15  # for a job that is killed in one stage only
LONGEST_DELAY = 0.03
_EFFECTS = ("os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.symlink", "subprocess.Popen", "socket.connect")
_USED = (
    "autofix.cli.fix",
    "autofix.cli.job_control",
    "autofix.cli.agent_steps",
    "autofix.ecosystems.node.project",
    "autofix.ecosystems.react_native.project",
    "httpx",
    "jinja2",
)
_PR_SET_CHILD_SUBREAPER = 36


@dataclass(frozen=True)
class Life:
    was_killed: bool
    answer: dict
    errors: str


def warm_up() -> None:
    """Lives are forks of this process, so they share its imports."""
    for name in (*_USED, *(flow_named(flow).plan.partition(":")[0] for flow in FLOWS)):
        import_module(name)
    models = [Model]
    for model in models:
        model.model_rebuild(raise_errors=False)
        models += model.__subclasses__()


def adopt_orphans() -> None:
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def live(arguments: list[str], cwd: Path, scratch: Path, seed: float | None, only_stage: str | None) -> Life:
    """Without a seed it comes to no harm. With `only_stage`, it comes to none outside that stage."""
    out, err = scratch / "stdout", scratch / "stderr"
    sys.stdout.flush()
    if not (child := os.fork()):
        try:
            for descriptor, (path, mode) in enumerate([(Path(os.devnull), "r"), (out, "w"), (err, "w")]):
                with path.open(mode) as file:
                    os.dup2(file.fileno(), descriptor)
            os.chdir(cwd)
            os.setsid()
            if seed is not None:
                _Doom(random.Random(seed), only_stage).install()
            error_handler.run([*arguments, "--json"])
            sys.stdout.flush()
        finally:
            os._exit(0)
    was_killed = os.WIFSIGNALED(os.waitpid(child, 0)[1])
    return Life(was_killed, {} if was_killed else json.loads(out.read_text() or "{}"), err.read_text())


def orphans(spare: set[int], patience: float = 60) -> list[str]:
    """The commands of those that do not end by themselves. They are ended."""
    deadline = time.monotonic() + patience
    while (alive := _children() - spare) and time.monotonic() < deadline:
        for child in alive:
            os.waitpid(child, os.WNOHANG)
        time.sleep(0.05)
    commands = [Path(f"/proc/{child}/cmdline").read_text().replace("\0", " ") for child in alive]
    for child in alive:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
    return commands


def _children() -> set[int]:
    found = set()
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            if int(stat.read_bytes().rpartition(b")")[2].split()[1]) == os.getpid():
                found.add(int(stat.parent.name))
    return found


class _Doom:
    def __init__(self, dice: random.Random, only_stage: str | None) -> None:
        self._dice = dice
        self._only_stage = only_stage
        self._hazard = 0 if only_stage else HAZARD
        self._connect = sqlite3.connect

    def install(self) -> None:
        sqlite3.connect = self._traced
        sys.addaudithook(self._audit)

    def _traced(self, *arguments, **options) -> sqlite3.Connection:
        database = self._connect(*arguments, **options)
        database.set_trace_callback(self._statement)
        return database

    def _statement(self, sql: str) -> None:
        if "step_began" in sql and self._only_stage:
            self._hazard = AIMED_HAZARD if f'"{self._only_stage}"' in sql else 0
        elif "step_began" in sql:
            self._hazard = LATE_HAZARD if any(f'"{stage}"' in sql for stage in LATE_STAGES) else HAZARD
        elif sql == "COMMIT":
            self._effect()

    def _audit(self, event: str, details: tuple) -> None:
        # What is removed below an open folder is part of one effect, the removal of that folder.
        is_part = event in ("os.remove", "os.rmdir") and details[1] not in (None, -1)
        is_new = event != "os.mkdir" or not Path(os.fsdecode(details[0])).exists()
        if event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR):
            if not isinstance(details[0], int) and not os.path.isdir(details[0]) and not details[2] & os.O_APPEND:  # noqa: PTH112
                self._effect()
        elif event in _EFFECTS and is_new and not is_part:
            self._effect()

    def _effect(self) -> None:
        if self._dice.random() >= self._hazard:
            return
        if self._dice.random() < 0.5:
            os.kill(os.getpid(), signal.SIGKILL)
        # The other half falls a moment later: inside the effect, or while the program that it starts is at work.
        self._hazard = 0
        threading.Timer(self._dice.uniform(0, LONGEST_DELAY), os.kill, (os.getpid(), signal.SIGKILL)).start()
