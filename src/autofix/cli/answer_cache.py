"""Repeat a JSON answer that still holds. Agents poll `status` and `next`, and this loads next to nothing."""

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
    """The answer to `status|next --job ID --json [--home FOLDER]`, if the job has not changed since the last."""
    words = [word for word in arguments if word != "--json"]
    options = dict(zip(words[1::2], words[2::2], strict=False))
    is_plain = len(words) == 1 + 2 * len(options) and {"--job"} <= options.keys() <= {"--job", "--home"}
    if "--json" not in arguments or not is_plain or words[0] not in _COMMANDS:
        return None
    try:
        folder = (
            Home.locate(Path(options["--home"]) if "--home" in options else None).jobs / Path(options["--job"]).name
        )
        memo = json.loads(_file(folder, words[0]).read_bytes())
        holds = (
            memo["stamp"] == stamp(folder) and time.time() < memo["until"] and all(map(os.path.exists, memo["needs"]))
        )
    except (OSError, ValueError, KeyError):
        return None
    return str(memo["answer"]) if holds else None


def stamp(folder: Path) -> list[object]:
    """Take it before reading the job, so that a change in between spoils the memo."""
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
    """The answer holds `until` that time, and while the files that it `needs` exist."""
    from autofix.host import files

    if before == stamp(folder):
        memo = {"stamp": before, "answer": answer, "until": until, "needs": list(map(str, needs))}
        with suppress(OSError):  # a full disk must not stop `status`
            files.write_atomically(_file(folder, command), json.dumps(memo))


def _file(folder: Path, command: str) -> Path:
    return folder / f"last-{command}.json"
