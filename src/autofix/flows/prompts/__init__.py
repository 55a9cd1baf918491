"""What agents are told."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined

from autofix.host.text import fenced, shorten


def render(name: str, **values: object) -> str:
    return _templates().get_template(f"{name}.md").render(values).strip()


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader(__name__, "."), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters |= {"data": lambda text, limit=60_000: fenced(shorten(str(text), limit))}
    return templates
