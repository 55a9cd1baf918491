"""pytest loads this module, which registers a small plugin for each task."""

from __future__ import annotations

import sys
from typing import Any

from .channel import Channel
from .limit import TimeLimit
from .plain import PlainRun
from .recorder import Recorder
from .selection import Selection

channel = Channel()


def pytest_plugin_registered(plugin: object, manager: Any) -> None:
    """Register the parts at the earliest moment, since they must be there before any conftest.py loads."""
    if plugin is sys.modules[__name__]:
        for part in (PlainRun, Selection, TimeLimit, Recorder):
            manager.register(part(channel), "autofix-" + part.__name__)
