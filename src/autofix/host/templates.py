"""Load the Jinja templates that ship with autofix."""

from collections.abc import Callable, Mapping

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined


def template_environment(folders: Mapping[str, str], **filters: Callable[..., object]) -> Environment:
    """Return the templates in `folders`, which maps packages to folders. A missing variable raises; HTML is escaped."""
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package, folder) for package, folder in folders.items()]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        autoescape=lambda name: str(name).endswith(".html"),
    )
    environment.filters |= filters
    return environment
