"""Collect the facts about an exception from which autofix tells what kind of failure it is."""

from __future__ import annotations

import re
import sys
from traceback import format_exception_only, walk_tb
from types import CodeType
from typing import Any

from .channel import Channel

_ABSENT = [
    (ImportError, r"cannot import name '(?P<name>\w+)' from '(?P<owner>[\w.]+)'"),
    (ImportError, r"No module named '(?P<owner>[\w.]+)\.(?P<name>\w+)'"),
    (AttributeError, r"object at (?P<owner>[\w.]+) has no attribute '(?P<name>\w+)'"),
    (AttributeError, r"'(?P<owner>[\w.]+)'.{0,500} (?:has no|does not have the) attribute '(?P<name>\w+)'"),
    (AttributeError, r"<(?P<owner>[\w.]+) object .{0,500} (?:has no|does not have the) attribute '(?P<name>\w+)'"),
    (TypeError, r"\b(?P<owner>\w+)(?:\.\w+)?\(\) got an unexpected keyword argument '(?P<name>\w+)'"),
]


def describe(error: BaseException, channel: Channel) -> dict[str, Any]:
    layers = _layers(error)
    error = layers[-1]
    text = "".join(format_exception_only(type(error), error))[:4000]
    name, owner = _absent(error, text)
    frames = [frame for layer in layers for frame in _frames(layer, name, channel)]
    source = channel.relative(error.filename) if isinstance(error, SyntaxError) else None
    return {
        "types": [kind.__name__ for kind in type(error).__mro__],
        "text": _doctest_text(error) if _is(error, "DocTestFailure") else text,
        "frames": frames[:100] + frames[100:][-100:],
        "unparsable": source if source and source.endswith(".py") else None,
        "absent_name": name,
        "absent_from": _defining_files(owner, channel) if owner else [],
        "absent_module": error.name if isinstance(error, ModuleNotFoundError) else None,
    }


def file_of(module: object) -> str | None:
    file = _namespace(module).get("__file__")
    return file if isinstance(file, str) else None


def _namespace(holder: object) -> Any:
    """Return an object's attributes without triggering a lazy module or a proxy."""
    try:
        return object.__getattribute__(holder, "__dict__")
    except AttributeError:
        return {}


def _is(error: BaseException, *names: str) -> bool:
    return any(kind.__name__ in names for kind in type(error).__mro__)


def _layers(error: Any) -> list[BaseException]:
    """List the error and those that pytest, doctest or a task group wrapped in it, outermost first."""
    if _is(error, "CollectError", "ConftestImportFailure"):
        inner = error.__cause__ or error.__context__
    elif _is(error, "MultipleDoctestFailures"):
        inner = error.failures[0]
    elif _is(error, "UnexpectedException") and hasattr(error, "example"):
        inner = error.exc_info[1]
    else:
        inner = error.exceptions[0] if _is(error, "BaseExceptionGroup") else None
    return [error, *(_layers(inner) if inner else [])]


def _frames(error: Any, name: str | None, channel: Channel) -> list[dict[str, Any]]:
    """List the error's frames that lie in the tree, outermost first."""
    frames = []
    if _is(error, "DocTestFailure", "UnexpectedException") and hasattr(error, "example"):
        line = (error.test.lineno or 0) + error.example.lineno + 1
        frames.append({"file": channel.relative(error.test.filename), "line": line, "function": "<doctest>"})
    for frame, line in walk_tb(error.__traceback__):
        code = frame.f_code
        # Cython names its sources relative to the build, so there the module's own file has to tell.
        file = code.co_filename if not code.co_filename.endswith(".pyx") else frame.f_globals.get("__file__")
        passes = name is not None and _passes_keyword(code, name)
        frames.append({"file": channel.relative(file), "line": line, "function": code.co_name, "passes_name": passes})
    return [frame for frame in frames if frame["file"]]


def _passes_keyword(code: CodeType, name: str) -> bool:
    return any(name in value if isinstance(value, tuple) else value is name for value in code.co_consts)


def _doctest_text(error: Any) -> str:
    return f"{error.example.source.strip()}: expected {error.example.want.strip()}, got {error.got.strip()}"[:4000]


def _absent(error: BaseException, text: str) -> tuple[str | None, str | None]:
    """Return the name that does not exist, and the module, class or function that was asked for it."""
    for kind, pattern in _ABSENT:
        found = re.search(pattern, text) if isinstance(error, kind) else None
        if found:
            return sys.intern(found.group("name")), found.group("owner")
    bare = re.fullmatch(r"AttributeError: (\w+)\s*", text)  # as enums and many a __getattr__ say it
    holder = getattr(error, "obj", None)
    if bare and holder is not None:
        return bare.group(1), (holder if isinstance(holder, type) else type(holder)).__name__
    return None, None


def _defining_files(owner: str, channel: Channel) -> list[str]:
    """List the files of the tree that are, or that define, something of this name."""
    files = []
    for name, module in list(sys.modules.items()):
        file = channel.relative(file_of(module))
        if file and (name == owner or _defines(module, name, owner.rpartition(".")[2])):
            files.append(file)
    return files


def _defines(module: object, module_name: str, name: str) -> bool:
    for key, value in list(_namespace(module).items()):
        if issubclass(type(value), type):
            if value.__module__ == module_name and (key == name or name in vars(value)):
                return True
        elif key == name and type(value).__name__ in ("function", "_lru_cache_wrapper"):
            return bool(value.__module__ == module_name)
    return False
