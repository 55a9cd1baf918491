"""Read what setup.py and noxfile.py declare, as far as that is possible without running them."""

import ast
import posixpath
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

from autofix.ecosystems.python.commands import NOT_TESTS, installed_by, pip_requirements, runs_tests
from autofix.ecosystems.python.manifests import strings

_SIZE_LIMIT = 10_000
UNKNOWN = "$?"
"""This stands for an argument that only running the file would show."""


@lru_cache(32)
def setup_arguments(module: ast.Module) -> dict[str, Any]:
    """Return the keyword arguments of `setup()`, with None for a value that only running it would show."""
    names = _constants(module)
    calls = [node for node in ast.walk(module) if isinstance(node, ast.Call) and _called(node) == "setup"]
    arguments: dict[str, Any] = {}
    for keyword in (keyword for call in calls for keyword in call.keywords):
        value = _value(keyword.value, names)
        arguments |= {keyword.arg: value} if keyword.arg else value if isinstance(value, dict) else {}
    return arguments


def nox_sessions(module: ast.Module) -> dict[str, list[str]]:
    """Return what each session installs. The one that runs the tests is named `test`."""
    names = _constants(module)
    sessions: dict[str, list[str]] = {}
    for function in (node for node in module.body if isinstance(node, ast.FunctionDef)):
        calls = [node for node in ast.walk(function) if isinstance(node, ast.Call)]
        words = {call: [word for argument in call.args for word in _words(argument, names)] for call in calls}
        lines = [line for call in calls if _called(call) == "install" for line in pip_requirements(words[call])]
        commands = [words[call] for call in calls if _called(call) in ("run", "run_install", "run_always")]
        lines += [line for command in commands for line in installed_by(command)]
        is_test = any(map(runs_tests, commands)) and not NOT_TESTS.search(function.name.replace("_", "-"))
        sessions.setdefault("test" if is_test and "test" not in sessions else f"nox {function.name}", lines)
    return sessions


def nox_commands(module: ast.Module) -> Iterator[list[str]]:
    """Yield the words of each `session.run`, as they are when nox is given no arguments of its own."""
    shared = _constants(module, {"__file__": "noxfile.py"})
    for function in (node for node in module.body if isinstance(node, ast.FunctionDef)):
        names = _constants(function, shared)
        for call in ast.walk(function):
            if isinstance(call, ast.Call) and _called(call) == "run":
                values = [_value(it.value if isinstance(it, ast.Starred) else it, names) for it in call.args]
                words = [word for value in values for word in (value if isinstance(value, list) else [value])]
                yield [word if isinstance(word, str) else UNKNOWN for word in words]


def _called(call: ast.Call) -> str | None:
    return getattr(call.func, "attr", None) or getattr(call.func, "id", None)


def _words(node: ast.expr, names: Mapping[str, Any]) -> list[str]:
    return strings(_value(node.value if isinstance(node, ast.Starred) else node, names)) or [""]


def _constants(scope: ast.Module | ast.FunctionDef, outer: Mapping[str, Any] | None = None) -> dict[str, Any]:
    names = dict(outer or {})
    for statement in scope.body:
        match statement:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                names[name] = _value(value, names)
            case ast.Assign([ast.Subscript(ast.Name(name), ast.Constant(key))], value):
                if isinstance(names.get(name), dict):
                    names[name] = {**names[name], key: _value(value, names)}
    return names


def _value(node: ast.expr, names: Mapping[str, Any]) -> Any:
    with suppress(TypeError, LookupError, RecursionError):
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name):
                return names.get(name)
            case ast.List(items) | ast.Tuple(items):
                parts = (
                    _value(it.value, names) if isinstance(it, ast.Starred) else [_value(it, names)] for it in items
                )
                return [item for part in parts for item in part][:_SIZE_LIMIT]
            case ast.Dict(keys, values):
                return {_value(key, names): _value(item, names) for key, item in zip(keys, values, strict=True) if key}
            case ast.Call(ast.Name("dict"), [], keywords):
                return {keyword.arg: _value(keyword.value, names) for keyword in keywords}
            case ast.Subscript(holder, key):
                return _value(holder, names)[_value(key, names)]
            case ast.BinOp(left, ast.Add(), right):
                joined = _value(left, names) + _value(right, names)
                return joined if len(joined) < _SIZE_LIMIT else None
            case ast.Attribute(_, "posargs"):
                return []
            case ast.BoolOp(ast.Or(), [first, second]) if _value(first, names) is not None:
                return _value(first, names) or _value(second, names)
            case ast.JoinedStr(pieces):
                text = "".join(_value(it.value if isinstance(it, ast.FormattedValue) else it, names) for it in pieces)
                return text if len(text) < _SIZE_LIMIT else None
            case _ if "__file__" in names:
                return _path(node, names)
    return None


def _path(node: ast.expr, names: Mapping[str, Any]) -> str | None:
    """Work out a pathlib or os.path expression, as a path from the project's folder."""
    match node:
        case ast.BinOp(left, ast.Div(), right):
            parts = [_value(left, names), _value(right, names)]
        case ast.Attribute(inner, "parent") | ast.Call(ast.Attribute(_, "dirname"), [inner]):
            parts = [_value(inner, names), ".."]
        case ast.Call(ast.Attribute(inner, "resolve" | "absolute" | "as_posix"), []):
            parts = [_value(inner, names)]
        case ast.Call(_, arguments) if _called(node) in ("Path", "str", "fspath", "abspath") or (
            ast.unparse(node.func).endswith("path.join")
        ):
            parts = [_value(argument, names) for argument in arguments]
        case _:
            return None
    return posixpath.normpath(posixpath.join(".", *parts))[:_SIZE_LIMIT]
