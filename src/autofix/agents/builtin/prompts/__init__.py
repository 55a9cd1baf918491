"""What the built-in agent says to its model."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from autofix.host.redact import without_secrets
from autofix.host.text import fenced

_templates = Environment(loader=PackageLoader(__name__, "."), undefined=StrictUndefined, trim_blocks=True)
_templates.filters["fenced"] = fenced


def render(name: str, **values: object) -> str:
    text = _templates.get_template(f"{name}.md").render(values).strip()
    return without_secrets(text).encode(errors="replace").decode()
