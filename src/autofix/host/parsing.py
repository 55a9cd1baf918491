"""Read other programs' files and output leniently. What is broken counts as empty: its own tool will say why."""

import json
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

Table = Mapping[str, Any]


def read_source(file: Path) -> str:
    return file.read_text("utf-8", "replace") if file.is_file() else ""


def read_object(file: Path) -> dict[str, Any]:
    return parse_object(read_source(file).removeprefix("\ufeff"))


def parse_object(text: str | bytes) -> dict[str, Any]:
    """Parse a JSON object. Any other text or value counts as empty."""
    try:
        value = json.loads(text)
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


def parse_yaml(text: str, *, as_strings: bool = False) -> Any:
    """Parse YAML, or return None. With `as_strings` every value stays text, so that 3.10 does not become 3.1."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        return YAML(typ="base" if as_strings else "safe").load(text)
    except (YAMLError, RecursionError):
        return None


def parse_toml(text: str) -> Table:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError):
        return {}


def table(holder: object, *keys: str) -> Table:
    for key in keys:
        holder = holder.get(key) if isinstance(holder, Mapping) else None
    return holder if isinstance(holder, Mapping) else {}


def tables(value: object) -> list[Table]:
    """Return the tables in a list, and none for any other value."""
    return [entry for entry in value if isinstance(entry, Mapping)] if isinstance(value, list) else []
