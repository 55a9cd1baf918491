"""Have Python find the bytecode of the tree's files by their content. Their times change with every switch of tree."""

import os
import sys
from contextlib import suppress
from importlib.util import source_hash

_CHECK_THE_HASH = (0b11).to_bytes(4, "little")  # PEP 552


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
