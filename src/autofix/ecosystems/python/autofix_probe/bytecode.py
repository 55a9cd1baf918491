"""Find the bytecode of the tree's files by their content. Their times change with every switch of the tree."""

from __future__ import annotations

import _imp
import marshal
import os
import sys
from contextlib import suppress
from hashlib import sha256
from importlib.util import source_hash
from typing import Any

_CHECK_THE_HASH = (0b11).to_bytes(4, "little")  # PEP 552


class RewrittenModules:
    """This stands in for pytest's cache of the modules whose assertions it has rewritten."""

    def __init__(self, rewrite: Any, request: dict[str, Any]) -> None:
        self._compile = rewrite._rewrite_test
        self._request = request
        rewrite._rewrite_test = self._load
        rewrite._read_pyc = rewrite._write_pyc = lambda *_, **__: None

    def _load(self, path: Any, config: Any) -> tuple[Any, Any]:
        is_changed = str(path) in self._request["changed_tests"]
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


def check_by_hash(cache: str, tree: str) -> None:
    """Have Python check the tree's compiled modules against a hash of their source, and remove pytest's own."""
    for folder, _, names in os.walk(cache):
        sources = folder[len(cache) :]
        for name in names:
            compiled, source = os.path.join(folder, name), os.path.join(sources, name.partition(".")[0] + ".py")
            if "-pytest-" in name or "-PYTEST" in name:
                os.remove(compiled)
            elif source.startswith(tree + "/"):
                _mark_with_hash(compiled, source)


def _mark_with_hash(compiled: str, source: str) -> None:
    with open(compiled, "r+b") as stream:
        header = stream.read(16)
        with suppress(OSError), open(source, "rb") as text:
            status = os.fstat(text.fileno())
            stamp = b"".join((int(it) % 2**32).to_bytes(4, "little") for it in (0, status.st_mtime, status.st_size))
            if header[4:] == stamp:
                stream.seek(4)
                stream.write(_CHECK_THE_HASH + source_hash(text.read()))
                return
    os.remove(compiled)


if __name__ == "__main__":
    check_by_hash(*sys.argv[1:])
