"""Choose the ports for a set-up or build that runs a change's code, which must not reach other local services."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from autofix.config.settings import Settings
from autofix.ecosystems.base import Project
from autofix.host.addresses import Ports, ports_named
from autofix.host.files import read_start
from autofix.host.tree import Tree

_GIT_PORT = 9418
_NAMES_A_REGISTRY = re.compile(r"index|registry|(?<!no_)proxy|mirror|find_links|hosted_url|storage_base_url", re.I)
_NAMES_A_FILE = ("PIP_CONFIG_FILE", "UV_CONFIG_FILE", "NPM_CONFIG_USERCONFIG", "GOENV")
_NATIVE_BUILD_FILES = (".gradle", ".gradle.kts", "gradle.properties", "gradle-wrapper.properties", "Podfile", "Gemfile")
_IN_HOME = (".npmrc", ".yarnrc", ".yarnrc.yml", ".pip/pip.conf", ".cargo/config.toml")
_IN_SETTINGS_FOLDER = ("pip.conf", "pip/pip.conf", "uv/uv.toml", "go/env")


def registry_ports(project: Project, settings: Settings, base: Tree, changed: Tree) -> Ports:
    """Open on this machine only what the user or the base names. The change may name another machine's registry."""
    in_base, in_change = _manifests(project, base), _manifests(project, changed)
    commands = [word for each in settings.commands.values() for word in each.setup or ()]
    trusted = [*_user_settings(settings), *in_base, *([] if settings.setup_is_proposed else commands)]
    granted = settings.grants.ports
    return ports_named(trusted, here=granted, elsewhere=(_GIT_PORT, *granted, *ports_named(in_change).elsewhere))


def _manifests(project: Project, tree: Tree) -> list[str]:
    of_apps = (path for path in tree.entries if path.endswith(_NATIVE_BUILD_FILES))
    return [tree.text(path) for path in {*project.environment_inputs(tree), *of_apps}]


def _user_settings(settings: Settings) -> Iterator[str]:
    home, grants = Path.home(), settings.grants
    for name, value in os.environ.items():
        if name.upper() in _NAMES_A_FILE:
            yield read_start(Path(value))
        elif _NAMES_A_REGISTRY.search(name) or name in grants.registry_env:
            yield value
    yield from (read_start(home / name) for name in (*_IN_HOME, *grants.registry_files))
    own_folder = os.environ.get("XDG_CONFIG_HOME") or home / ".config"
    for folder in (own_folder, home / "Library/Application Support", "/etc", "/etc/xdg"):
        yield from (read_start(Path(folder, name)) for name in _IN_SETTINGS_FOLDER)
