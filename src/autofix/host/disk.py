"""Tell a full disk from a fault of the code that ran on it."""

import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from autofix.contracts.errors import EnvironmentFault

FULL_BYTES = 1 << 20
# A program may have removed what it could not finish. With more room than this, its complaint is about something else.
TIGHT_BYTES = 100 << 20
_COMPLAINT = re.compile(rb"No space left on device|ENOSPC")


class DiskFull(EnvironmentFault):
    def __init__(self, place: str | Path | None) -> None:
        problem = f"The disk {f'that holds {place} ' if place else ''}is full."
        remedy = "Free some space (`autofix clean` can), and go on with `autofix resume`."
        super().__init__("disk_full", f"{problem} {remedy}")


def require_room(places: Iterable[Path], outputs: Iterable[bytes]) -> None:
    """Raise DiskFull if one of these places is full, or is nearly full and a program's output says so."""
    free = {place: shutil.disk_usage(place).free for place in places if place.is_dir()}
    if tight := [place for place in free if free[place] < TIGHT_BYTES]:
        fullest = min(tight, key=free.__getitem__)
        if free[fullest] < FULL_BYTES or any(map(_COMPLAINT.search, outputs)):
            raise DiskFull(fullest)
