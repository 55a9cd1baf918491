"""pytest loads this module, which registers a small plugin for each task."""

from __future__ import annotations

import atexit
import gc
import sys
from typing import Any

from _pytest._code import code
from _pytest.assertion import rewrite

from .bytecode import RewrittenModules
from .channel import Channel
from .limit import TimeLimit
from .plain import PlainRun
from .recorder import Recorder
from .selection import PYTEST_MAJOR, Selection
from .tracebacks import remember_statements

channel = Channel()
if PYTEST_MAJOR >= 6 and channel.relative(rewrite.__file__) is None:  # else the change may alter the rewriting itself
    RewrittenModules(rewrite, channel.request)
    remember_statements(code)
_spare_the_collector = getattr(gc, "freeze", lambda: None)  # PyPy has none
_spare_the_collector()


def pytest_plugin_registered(plugin: object, manager: Any) -> None:
    """Register the parts at the earliest moment, since they must be there before any conftest.py loads."""
    if plugin is sys.modules[__name__]:
        for part in (PlainRun, Selection, TimeLimit, Recorder):
            manager.register(part(channel), "autofix-" + part.__name__)


def pytest_unconfigure() -> None:
    """Keep Python from searching all objects for garbage as it exits, which is a tenth of a short run."""
    atexit.register(_spare_the_collector)
