"""Name one of the ways in which a project can be set up."""

from datetime import datetime

from autofix.contracts.model import Model


class SetupVariant(Model):
    """With neither field, this is the usual set-up: the project's default cell, with today's versions."""

    cell: str | None = None
    """One of the project's `matrix_cells`, or OWN_COMMAND."""
    as_of: datetime | None = None
    """No package that was published after this moment is installed."""

    def __str__(self) -> str:
        versions = f"package versions as of {self.as_of:%Y-%m-%d}" if self.as_of else None
        return " and ".join(filter(None, [self.cell, versions])) or "the usual set-up"
