"""Have pytest rewrite the assertions of only the tests that will run. In a long file, that is most of a short run."""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def rewriting_only(rewrite: Any, selected: Collection[str]) -> Iterator[None]:
    """Leave the other tests' assertions plain. They still hold, but would not explain a failure."""
    rewrite_all = rewrite.rewrite_asserts

    def rewrite_some(module: ast.Module, source: bytes, *others: Any) -> None:
        mentions = Counter(re.findall(rb"\w+", source))  # a test that is mentioned again may be called
        idle = [it for it in _tests_in(module) if it.name not in selected and mentions[it.name.encode()] == 1]
        bodies = [test.body for test in idle]
        for test in idle:
            test.body = []
        rewrite_all(module, source, *others)
        for number, test in enumerate(idle):
            test.body = bodies[number]

    rewrite.rewrite_asserts = rewrite_some
    try:
        yield
    finally:
        rewrite.rewrite_asserts = rewrite_all


def _tests_in(node: ast.Module | ast.ClassDef) -> Iterator[ast.FunctionDef | ast.AsyncFunctionDef]:
    for statement in node.body:
        if isinstance(statement, ast.ClassDef):
            yield from _tests_in(statement)
        elif isinstance(statement, (ast.FunctionDef, ast.AsyncFunctionDef)) and _is_plain_test(statement):
            yield statement


def _is_plain_test(function: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
    return function.name.startswith("test") and not any("fixture" in ast.dump(it) for it in function.decorator_list)
