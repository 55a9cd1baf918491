"""Load the Jinja templates that ship with autofix."""

import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from importlib.util import cache_from_source
from pathlib import Path

import jinja2
from jinja2 import ChoiceLoader, Environment, FileSystemBytecodeCache, PackageLoader, StrictUndefined
from jinja2.bccache import Bucket


class _CompiledTemplates(FileSystemBytecodeCache):
    """Keeps compiled templates beside autofix's own bytecode: only someone who can alter autofix can alter them."""

    def __init__(self, variant: str) -> None:
        folder = Path(cache_from_source(__file__)).parent
        super().__init__(str(folder), f"template-%s.{variant}.{sys.implementation.cache_tag}")

    def get_source_checksum(self, source: str) -> str:
        """Also compile again after an upgrade, since Jinja and the options in this file shape the code too."""
        return super().get_source_checksum(f"{jinja2.__version__} {Path(__file__).stat().st_mtime_ns} {source}")

    def dump_bytecode(self, bucket: Bucket) -> None:
        if not sys.dont_write_bytecode:
            with suppress(OSError):  # the installation may be read-only
                Path(self.directory).mkdir(parents=True, exist_ok=True)
                super().dump_bytecode(bucket)


def template_environment(
    folders: Mapping[str, str], finalize: Callable[[object], object] | None = None, **filters: Callable[..., object]
) -> Environment:
    """Return the templates in `folders`, which maps packages to folders. A missing variable raises; HTML is escaped.

    Each value that a template prints goes through `finalize`.
    """
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package, folder) for package, folder in folders.items()]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        autoescape=lambda name: str(name).endswith(".html"),
        finalize=finalize,
        bytecode_cache=_CompiledTemplates("finalized" if finalize else "plain"),
    )
    environment.filters |= filters
    return environment
