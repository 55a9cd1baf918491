"""Render the prompts that the built-in agent sends to its model."""

from autofix.host.redact import without_secrets
from autofix.host.templates import template_environment
from autofix.host.text import fenced

_templates = template_environment({__name__: "."}, fenced=fenced)


def render(name: str, **values: object) -> str:
    text = _templates.get_template(f"{name}.md").render(values).strip()
    return without_secrets(text).encode(errors="replace").decode()
