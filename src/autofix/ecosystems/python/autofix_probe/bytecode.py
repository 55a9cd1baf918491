"""Find the test modules that pytest has rewritten by their content. Their times change with every switch of tree."""

from __future__ import annotations

import _imp
import marshal
import os
import sys
from contextlib import suppress
from hashlib import sha256
from typing import Any

from .assertions import rewriting_only


class RewrittenModules:
    """This stands in for pytest's cache of the modules whose assertions it has rewritten."""

    def __init__(self, rewrite: Any, request: dict[str, Any]) -> None:
        self._rewrite = rewrite
        self._compile = rewrite._rewrite_test
        self._request = request
        rewrite._rewrite_test = self._load
        rewrite._read_pyc = rewrite._write_pyc = lambda *_, **__: None

    def _load(self, path: Any, config: Any) -> tuple[Any, Any]:
        is_changed = str(path) in self._request["changed_tests"]
        if is_changed and all(function for _, function in self._request["only"]):
            with rewriting_only(self._rewrite, {name.rpartition("::")[2] for _, name in self._request["only"]}):
                return self._compile(path, config)  # type: ignore[no-any-return]
        with open(path, "rb") as stream:
            key = sha256(stream.read() + str(config.getini("enable_assertion_pass_hook")).encode()).hexdigest()
        kept = os.path.join(self._request["job_bytecode" if is_changed else "set_up_bytecode"], key)
        kept += f".{sys.flags.optimize}.pyc"
        with suppress(OSError, ValueError, EOFError, TypeError), open(kept, "rb") as stream:
            code = marshal.loads(stream.read())
            _imp._fix_co_filename(code, str(path))  # type: ignore[attr-defined]
            return None, code
        status, code = self._compile(path, config)
        if is_changed or not sys.dont_write_bytecode:
            with suppress(OSError):
                os.makedirs(os.path.dirname(kept), exist_ok=True)
                with open(kept, "wb") as target:
                    target.write(marshal.dumps(code))
        return status, code
