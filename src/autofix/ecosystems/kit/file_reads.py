"""Find out which of a tree's files a step of set-up reads, from their access times."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from autofix.checkout import SandboxedCheckout

VERSION_LINE = re.compile(r"(?im)^(?:_*version\w*\b[^=\n]*=.*|(?:major|minor|micro|patch) *=.*|v?\d+\.\d[\w.+-]*\r?)$")
ARCHIVE = re.compile(r"\.(whl|zip|tgz|tar(\.\w+)?)$")
# The usual mount option, relatime, records a read only if the last one is older than the file's content.
_LONG_AGO = 10**9


@contextmanager
def watch(checkout: SandboxedCheckout) -> Iterator[set[str]]:
    """Yield a set that, after the block, holds the files that were read or written and the folders that were listed.

    A folder's path ends in a slash. Where the file system keeps no access times, everything counts as read.
    """
    before = {path: _forget_reads(checkout.tree / path) for path in ("./", *checkout.checked_out)}
    used: set[str] = set()
    yield used
    is_recorded = _records_reads(checkout)
    for path, modified in before.items():
        try:
            status = (checkout.tree / path).lstat()
        except OSError:
            used.add(path)
            continue
        is_written = status.st_mtime_ns != modified and not path.endswith("/")
        if not stat.S_ISLNK(status.st_mode) and (status.st_atime_ns != _LONG_AGO or is_written or not is_recorded):
            used.add(path)


@contextmanager
def building(checkout: SandboxedCheckout) -> Iterator[None]:
    """Run a step that builds something from the tree, so that a change to what it reads sets up anew."""
    with watch(checkout) as used:
        yield
    checkout.environment.built_from += sorted(used)


def _forget_reads(path: Path) -> int | None:
    """Set the access time back, and return the time of modification."""
    with suppress(OSError):  # an earlier step may have removed it
        status = path.lstat()
        if status.st_atime_ns != _LONG_AGO:
            os.utime(path, ns=(_LONG_AGO, status.st_mtime_ns), follow_symlinks=False)
        return status.st_mtime_ns
    return None


def _records_reads(checkout: SandboxedCheckout) -> bool:
    """Try it through the sandbox, since a container may see the folder through another file system."""
    probe = checkout.build_dir / f"read-probe-{os.urandom(8).hex()}"
    probe.write_text("probe")
    _forget_reads(probe)
    checkout.confinement().run(["cat", probe], cwd=checkout.tree, timeout=checkout.timeout)
    is_recorded = probe.stat().st_atime_ns != _LONG_AGO
    probe.unlink()
    return is_recorded
