"""What agents are told."""

import re
import shlex
from functools import cache

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from autofix.host.text import fenced, shorten


def render(name: str, **values: object) -> str:
    return _templates().get_template(f"{name}.md").render(values).strip()


@cache
def _templates() -> Environment:
    folders = ChoiceLoader([PackageLoader(__name__, "."), PackageLoader("autofix.autopilot", "prompts")])
    templates = Environment(loader=folders, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    templates.filters |= {"data": lambda text, limit=60_000: fenced(shorten(str(text), limit))}
    templates.filters["command"] = _command
    return templates


def _command(argv: tuple[str, ...]) -> str:
    """As one would type it. `shlex` alone makes code with single quotes hard to read."""
    return " ".join(
        f'"{word}"' if "'" in word and not re.search(r'["$`\\!]', word) else shlex.quote(word) for word in argv
    )
