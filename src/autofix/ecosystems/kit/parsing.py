"""Read a project's files leniently. A broken one counts as empty, since its own tool will say what is wrong."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

Table = Mapping[str, Any]


def read_source(file: Path) -> str:
    return file.read_text("utf-8", "replace") if file.is_file() else ""


def read_settings_file(file: str | Path) -> str:
    try:
        return Path(file).read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        return ""


def parse_toml(text: str) -> Table:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError):
        return {}


def table(holder: object, *keys: str) -> Table:
    for key in keys:
        holder = holder.get(key) if isinstance(holder, Mapping) else None
    return holder if isinstance(holder, Mapping) else {}
