"""The versions of a repository's learned instructions. They lie in autofix's home, where no agent can write."""

from pathlib import Path

from pydantic import ValidationError

from autofix.contracts.errors import EnvironmentFault, InputError
from autofix.contracts.learning import Instructions, Version
from autofix.host import files, locks
from autofix.host.home import Home
from autofix.report.job_view import fingerprint


class Versions:
    def __init__(self, home: Home, source: str) -> None:
        self._path: Path = home.root / "instructions" / f"{fingerprint(source.removesuffix('.git'))}.json"

    def read(self) -> Instructions:
        try:
            return Instructions.model_validate_json(self._path.read_bytes())
        except FileNotFoundError:
            return Instructions()
        except ValidationError:
            message = f"The learned instructions in {self._path} are damaged. Restore the file, or remove it."
            raise EnvironmentFault("instructions_damaged", message) from None

    def get(self, number: int | None = None) -> Version | None:
        """Return a version, by default the current one. None stands for version 0."""
        kept = self.read()
        number = kept.current if number is None else number
        if not 0 <= number <= len(kept.versions):
            raise InputError("unknown_version", f"There is no version {number}. `autofix instructions` lists them.")
        return kept.versions[number - 1] if number else None

    def text(self, number: int | None = None) -> str:
        version = self.get(number)
        return version.text if version else ""

    def studied(self, number: int) -> set[str]:
        """Return the cases that went into a version, or into one that it was made from."""
        version = self.get(number)
        return {*version.studied, *self.studied(version.parent)} if version else set()

    def add(self, version: Version) -> Version:
        """Number and store a version. An adopted one becomes current, unless the one that it beat no longer is."""
        with locks.hold(self._path.with_suffix(".lock")):
            kept = self.read()
            version = version.model_copy(update={"number": len(kept.versions) + 1})
            if version.adopted and version.parent != kept.current:
                reason = f"It beat version {version.parent}, but version {kept.current} has become current since."
                version = version.model_copy(update={"adopted": False, "reason": reason})
            current = version.number if version.adopted else kept.current
            self._write(Instructions(current=current, versions=(*kept.versions, version)))
        return version

    def roll_back(self, number: int | None) -> Instructions:
        """Go back to the version that the current one replaced, or to any that was once adopted."""
        with locks.hold(self._path.with_suffix(".lock")):
            if number is None:
                if not (current := self.get()):
                    raise InputError("nothing_to_roll_back", "No learned instructions are in use here.")
                number = current.parent
            if (wanted := self.get(number)) and not wanted.adopted:
                remedy = "To use its text all the same, put it under `instructions` in your config."
                raise InputError("version_refused", f"Version {number} was never adopted. {remedy}")
            self._write(self.read().model_copy(update={"current": number}))
        return self.read()

    def _write(self, instructions: Instructions) -> None:
        files.write_atomically(self._path, instructions.model_dump_json(indent=2) + "\n")
