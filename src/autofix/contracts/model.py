"""The base of every record that autofix stores or prints."""

from typing import TypeVar

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel


class Model(BaseModel):
    """A record that is immutable, camelCase in JSON, and strict about unknown keys."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        extra="forbid",
        frozen=True,
        defer_build=True,  # a command pays only for the models that it uses
    )


M = TypeVar("M", bound=Model)
