"""Declare JSON, which is parsed because a table of a test's answers can be kept in it."""

from autofix.languages.base import Language

LANGUAGE = Language(name="JSON", grammars={".json": "json"}, kinds={"collection": "array object"}, is_code=False)
