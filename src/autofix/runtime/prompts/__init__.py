"""Render the prompts that agents get."""

import re
import shlex

from autofix.host.templates import template_environment
from autofix.host.text import fenced, shorten
from autofix.jobs.flow import FLOWS, flow_named


def render(name: str, **values: object) -> str:
    packages = ["autofix.runtime", *filter(None, (flow_named(flow).prompts for flow in FLOWS))]
    templates = template_environment(dict.fromkeys(packages, "prompts"), data=_data, command=_command)
    return templates.get_template(f"{name}.md").render(values).strip()


def _data(text: object, limit: int = 60_000) -> str:
    return fenced(shorten(str(text), limit))


def _command(argv: tuple[str, ...]) -> str:
    """Quote a command as a person would type it. `shlex` alone makes code with single quotes hard to read."""
    return " ".join(
        f'"{word}"' if "'" in word and not re.search(r'["$`\\!]', word) else shlex.quote(word) for word in argv
    )
