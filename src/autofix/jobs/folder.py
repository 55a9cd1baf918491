"""Read facts about a job from its folder, without opening its record."""

from pathlib import Path

from autofix.host import locks

RECORD = "events.sqlite"
STEP_LOCK, DRIVER_LOCK = "step.lock", "driver.lock"
_CHANGE_COUNTER = slice(24, 28)  # of SQLite's file header; every commit raises it


def revision(folder: Path) -> int:
    with (folder / RECORD).open("rb") as record:
        return int.from_bytes(record.read(_CHANGE_COUNTER.stop)[_CHANGE_COUNTER])


def is_active(folder: Path) -> bool:
    return any(locks.is_held(folder / name) for name in (STEP_LOCK, DRIVER_LOCK))
