"""Run every test once, in order, in this process, whatever the project's options say."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from typing import Any

import pytest

from .channel import Channel

# Setting an option, unlike blocking its plugin, keeps the project's `addopts` valid.
OPTIONS: dict[str, dict[str, object]] = {
    "pytest": {"maxfail": 0, "continue_on_collection_errors": True, "usepdb": False, "trace": False},
    "output": {"color": "no", "tbstyle": "short", "showlocals": False, "pastebin": None, "xmlpath": None},
    "cache": {"lf": False, "failedfirst": False, "newfirst": False, "stepwise": False, "stepwise_skip": False},
    "xdist": {"numprocesses": 0, "dist": "no", "distload": False, "tx": [], "looponfail": False},
    "cov": {"cov_source": [], "cov_fail_under": None},
    "randomly": {"randomly_reorganize": False},
    "random-order": {"random_order_enabled": False, "random_order_bucket": "none"},
    "benchmark": {"benchmark_disable": True},
    "testmon": {"testmon": False},
}
RERUNNING_PLUGINS = ("rerunfailures", "flaky", "pytest-retry")


def override(options: object) -> None:
    for group in OPTIONS.values():
        for name, value in group.items():
            if hasattr(options, name):
                setattr(options, name, value)


def ignore_empty_top_package(tree: str) -> None:
    """Keep a stray `__init__.py` at the top from making the copy's folder a package, as `my-project` is not one."""
    paths: Any = sys.modules.get("_pytest.pathlib")
    find, marker = getattr(paths, "resolve_package_path", None), os.path.join(tree, "__init__.py")
    if not find or not os.path.isfile(marker) or os.path.getsize(marker):
        return

    def package_of(path: Any) -> Any:
        found = find(path)
        if str(found) != tree:
            return found
        return next((it for it in (path, *path.parents) if it.parent == found and it.is_dir()), None)

    paths.resolve_package_path = package_of


class PlainRun:
    def __init__(self, channel: Channel) -> None:
        self._root = channel.request["root"]
        self._folder = os.path.normpath(channel.request["folder"])
        ignore_empty_top_package(channel.tree)
        sys.path.append(self._root)  # for a `-p` of the project's; last, so that it shadows no installed plugin

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: Any) -> Iterator[None]:
        override(early_config.known_args_namespace)
        sys.path.insert(0, self._root)  # as under `python -m pytest`
        yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: Any) -> Iterator[None]:
        override(config.option)
        yield

    def pytest_sessionstart(self) -> None:
        """Move to the folder in which the project runs its tests. By now pytest knows what it is to collect."""
        if self._folder != self._root and os.path.isdir(self._folder):
            os.chdir(self._folder)
            sys.path.insert(1, self._folder)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: Any) -> None:
        """Turn reruns off. By now those plugins have declared their markers, and conftest.py has been loaded."""
        override(session.config.option)
        manager = session.config.pluginmanager
        for name in RERUNNING_PLUGINS:
            if manager.has_plugin(name):
                manager.unregister(name=name)
