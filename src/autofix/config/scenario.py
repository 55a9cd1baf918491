"""One real use of a feature, as a design states it."""

from typing import Annotated

from pydantic import Field, StringConstraints

from autofix.config.settings import Section

Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Scenario(Section):
    name: Words
    run: Annotated[tuple[Annotated[str, Field(pattern=r"^[^\x00]*$")], ...], Field(min_length=1)]
    prints: Annotated[tuple[Words, ...], Field(min_length=1)]
    """Each of these must be part of the command's output."""
    exit_code: int = 0
