"""Keep the modules that nyc preloads, such as a compiler, although autofix runs the tests without nyc."""

from collections.abc import Sequence
from itertools import pairwise

from autofix.ecosystems.node.packages import NodePackage
from autofix.host.parsing import parse_yaml, table

_SETTINGS_FILES = (".nycrc", ".nycrc.json", ".nycrc.yml", ".nycrc.yaml")


def preloads(package: NodePackage, options: Sequence[str]) -> list[str]:
    """Return Node's options for the modules that nyc's own options name, or else its settings."""
    words = [part for option in options for part in option.split("=", 1)]
    given = [value for flag, value in pairwise(words) if flag in ("--require", "-i")]
    in_files = (table(parse_yaml(package.text(name))) for name in _SETTINGS_FILES if package.has(name))
    configured = next(in_files, table(package.manifest, "nyc")).get("require", [])
    modules = given or (configured if isinstance(configured, list) else [configured])
    return [f"--require={module}" for module in modules]
