"""What setup.py and noxfile.py declare, as far as it can be read without running them."""

import ast
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from autofix.ecosystems.python.manifests import strings

_SIZE_LIMIT = 10_000


def setup_arguments(module: ast.Module) -> dict[str, Any]:
    """The keywords of `setup()`. What only running would tell is None."""
    names = _constants(module)
    calls = [node for node in ast.walk(module) if isinstance(node, ast.Call) and _called(node) == "setup"]
    arguments: dict[str, Any] = {}
    for keyword in (keyword for call in calls for keyword in call.keywords):
        value = _value(keyword.value, names)
        arguments |= {keyword.arg: value} if keyword.arg else value if isinstance(value, dict) else {}
    return arguments


def nox_sessions(module: ast.Module) -> dict[str, list[str]]:
    """What each session installs. One that runs the tests is named `test`."""
    names = _constants(module)
    sessions: dict[str, list[str]] = {}
    for function in (node for node in module.body if isinstance(node, ast.FunctionDef)):
        calls = [node for node in ast.walk(function) if isinstance(node, ast.Call)]
        words = {call: [word for argument in call.args for word in _words(argument, names)] for call in calls}
        installed = [" \0".join(words[call]) for call in calls if _called(call) == "install"]
        lines = [line for text in installed for line in re.sub(r"(-[rec]) \0", r"\1 ", text).split(" \0")]
        runs_tests = any({"pytest", "unittest"} & set(words[call]) for call in calls if _called(call) == "run")
        kept = [line for line in lines if re.fullmatch(r"(-[rec] ?)?[\w.].*", line)]
        sessions.setdefault("test" if runs_tests and "test" not in sessions else f"nox {function.name}", kept)
    return sessions


def _called(call: ast.Call) -> str | None:
    return getattr(call.func, "attr", None) or getattr(call.func, "id", None)


def _words(node: ast.expr, names: Mapping[str, Any]) -> list[str]:
    return strings(_value(node.value if isinstance(node, ast.Starred) else node, names)) or [""]


def _constants(module: ast.Module) -> dict[str, Any]:
    names: dict[str, Any] = {}
    for statement in module.body:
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
                return [_value(item, names) for item in items]
            case ast.Dict(keys, values):
                return {_value(key, names): _value(item, names) for key, item in zip(keys, values, strict=True) if key}
            case ast.Call(ast.Name("dict"), [], keywords):
                return {keyword.arg: _value(keyword.value, names) for keyword in keywords}
            case ast.Subscript(holder, key):
                return _value(holder, names)[_value(key, names)]
            case ast.BinOp(left, ast.Add(), right):
                joined = _value(left, names) + _value(right, names)
                return joined if len(joined) < _SIZE_LIMIT else None
    return None
