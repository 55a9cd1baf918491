"""Give each check copy a fork server while the gates run, with a temp folder that lasts as long."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from contextvars import ContextVar
from pathlib import Path

from autofix.host import files, scratch
from autofix.host.sandbox.fork_server import ForkServer

_kept: ContextVar[tuple[ExitStack, dict[Path, tuple[Path, ForkServer]]] | None] = ContextVar("servers", default=None)


@contextmanager
def kept() -> Iterator[None]:
    """Let the runs in this block use fork servers, and end those afterwards."""
    with ExitStack() as stack:
        token = _kept.set((stack, {}))
        try:
            yield
        finally:
            _kept.reset(token)


@contextmanager
def temp_and_server(copy: Path, *, may_fork: bool) -> Iterator[tuple[Path, ForkServer | None]]:
    """Yield an empty temp folder for one use of this copy, and the copy's server if it may have one."""
    if not (found := _kept.get()) or not may_fork:
        with scratch.folder(scratch.short_root()) as temp:
            yield temp, None
        return
    stack, by_copy = found
    if copy not in by_copy:
        temp = stack.enter_context(scratch.folder(scratch.short_root()))
        by_copy[copy] = temp, stack.enter_context(closing(ForkServer()))
    temp, server = by_copy[copy]
    try:
        yield temp, server
    finally:
        temp.chmod(0o700)
        for path in temp.iterdir():
            files.remove(path)
