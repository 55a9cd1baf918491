"""Keep the suite's result on a base for later jobs. No result of a change is ever shared."""

import hashlib
import time
from collections.abc import Callable
from pathlib import Path

from autofix.contracts.runs import TestRun
from autofix.host import files

# Tests read the clock, so an old result says less and less about today.
LONGEST_KEPT_SECONDS = 12 * 3600


def known_or_run(kept: Path, job_folder: Path, run: Callable[[], TestRun], *, is_fresh: bool) -> TestRun:
    """`kept` is named after all that the result depends on. `is_fresh` asks for a new run in any case."""
    log = kept.with_suffix(".log")
    try:
        if not is_fresh and time.time() - kept.stat().st_mtime < LONGEST_KEPT_SECONDS:
            known, output = TestRun.model_validate_json(kept.read_bytes()), log.read_bytes()
            if hashlib.sha256(output).hexdigest() == known.execution.log_sha256:
                files.write_atomically(job_folder / known.execution.log, output)
                return known.model_copy(update={"execution": known.execution.model_copy(update={"reused": True})})
    except (OSError, ValueError):
        pass
    done = run()
    if done.results and not done.problem:
        files.write_atomically(log, (job_folder / done.execution.log).read_bytes())
        files.write_atomically(kept, done.model_dump_json())
    return done
