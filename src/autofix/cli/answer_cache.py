"""Cache the JSON answers of `status` and `next`. Agents poll these, and a cached answer needs almost no imports."""

import json
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from autofix.host.home import Home
from autofix.jobs import folder as job_folder

_COMMANDS = ("status", "next")


def recall(arguments: Sequence[str]) -> str | None:
    """Return the cached answer to `status|next --job ID --json [--home FOLDER]`, if the job is unchanged."""
    words = [word for word in arguments if word != "--json"]
    options = dict(zip(words[1::2], words[2::2], strict=False))
    is_plain = len(words) == 1 + 2 * len(options) and {"--job"} <= options.keys() <= {"--job", "--home"}
    if "--json" not in arguments or not is_plain or words[0] not in _COMMANDS:
        return None
    try:
        home = Home.locate(Path(options["--home"]) if "--home" in options else None)
        folder = home.jobs / Path(options["--job"]).name
        cached = json.loads(_file(folder, words[0]).read_bytes())
        is_current = cached["stamp"] == stamp(folder) and time.time() < cached["until"]
        is_valid = is_current and all(map(os.path.exists, cached["needs"]))
    except (OSError, ValueError, KeyError):
        return None
    return str(cached["answer"]) if is_valid else None


def stamp(folder: Path) -> list[object]:
    """Return a value that changes with the job. Take it before reading the job, so that no change is missed."""
    installed = Path(__file__).stat().st_mtime_ns
    return [str(folder), installed, job_folder.revision(folder), job_folder.is_active(folder)]


def keep(
    folder: Path,
    command: str,
    before: list[object],
    answer: str,
    until: float = float("inf"),
    needs: Sequence[Path] = (),
) -> None:
    """Cache the answer. It is valid `until` that time, and while the files that it `needs` exist."""
    from autofix.host import files

    if before == stamp(folder):
        cached = {"stamp": before, "answer": answer, "until": until, "needs": list(map(str, needs))}
        with suppress(OSError):  # a full disk must not stop `status`
            files.write_atomically(_file(folder, command), json.dumps(cached))


def _file(folder: Path, command: str) -> Path:
    return folder / f"last-{command}.json"
