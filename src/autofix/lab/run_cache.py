"""Remember a job's runs on disk, so that a resumed job repeats none."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar, cast

from autofix.contracts.model import Model
from autofix.contracts.runs import Execution, TestResult, TestRun
from autofix.host import files, locks
from autofix.lab.context import LabContext, cache_key
from autofix.lab.project_set import key_of

Run = TypeVar("Run", bound=Model)


class RunCache:
    def __init__(self, lab: LabContext) -> None:
        self._lab = lab
        self._loaded: dict[str, Model] = {}

    def get_or_run(self, model: type[Run], key: object, run: Callable[[], Run]) -> Run:
        """Return the result that is stored under this key. If there is none, call `run` and store its result."""
        lab = self._lab
        name = self._name(key)
        if name not in self._loaded:
            path = lab.folder / "runs" / f"{name}.json"
            with locks.hold(path.with_suffix(".lock")):
                if (result := _read(model, path)) is None:
                    result = run()
                    files.write_atomically(path, result.model_dump_json())
                self._loaded[name] = result
        return cast(Run, self._loaded[name])

    def get(self, model: type[Run], key: object) -> Run | None:
        """Return the result that is stored under this key, without waiting for a run that is going on."""
        name = self._name(key)
        return cast(Run | None, self._loaded.get(name)) or _read(model, self._lab.folder / "runs" / f"{name}.json")

    def set_flag(self, name: object) -> None:
        """Record a fact for the rest of the job, also for its later attempts and retries."""
        files.write_atomically(self._lab.folder / "flags" / cache_key(name), "")

    def has_flag(self, name: object) -> bool:
        return (self._lab.folder / "flags" / cache_key(name)).exists()

    def _name(self, key: object) -> str:
        lab = self._lab
        commands = lab.settings.commands, lab.settings.extra_requirements  # a setup task tries several
        return cache_key(key, commands, lab.epoch, lab.toolchain, key_of(lab.project), lab.variant)


def results_of(execution: Execution, job_folder: Path) -> tuple[TestResult, ...]:
    """Return the results of the job's stored test run that has this execution. Nothing is run."""
    runs = (_read(TestRun, path) for path in (job_folder / "runs").glob("*.json"))
    return next((run.results for run in runs if run and run.execution == execution), ())


def _read(model: type[Run], path: Path) -> Run | None:
    """Load a stored run. Return None if it is missing, damaged or of another type."""
    try:
        return model.model_validate_json(path.read_bytes())
    except (OSError, ValueError):
        return None
