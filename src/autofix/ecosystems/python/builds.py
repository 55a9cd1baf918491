"""Tell an install that only points at the tree from one that copies, compiles or generates something out of it."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from autofix.checkout import SandboxedCheckout
from autofix.ecosystems.kit import file_reads
from autofix.ecosystems.python.manifests import FolderFiles

_METADATA = re.compile(
    r"(^|/)(__pycache__|\.eggs|\.pdm-build|[^/]+\.(egg|dist)-info)/|(^|/)_*(scm_)?version_*\.py$|\.lock$"
)
# uv builds a local package again once the change time of one of these moves, and watching a file moves it.
_BUILD_KEYS = ("pyproject.toml", "setup.py", "setup.cfg")
_POINTER = re.compile(r"^\.gitignore$|\.pth$|\.egg-link$|^_[^/]*editable[^/]*$")


@contextmanager
def installing(checkout: SandboxedCheckout, venv: Path) -> Iterator[None]:
    """Note what the install read. A plain editable one takes no more than its version from those files."""
    files, records = _modified(checkout), _local_records(venv)
    known = {path for path in checkout.read_by_installs if posixpath.basename(path) in _BUILD_KEYS}
    with file_reads.watch(
        replace(checkout, checked_out=[it for it in checkout.checked_out if it not in known])
    ) as used:
        yield
    # uv may have taken a build from an earlier install, and then this one depends on what that one read.
    checkout.read_by_installs |= used
    used |= checkout.read_by_installs
    written = [path for path, time in _modified(checkout).items() if files.get(path) != time]
    rewritten = (record for record, time in _local_records(venv).items() if records.get(record) != time)
    rows = (line for record in rewritten for line in record.read_text(errors="replace").splitlines())
    installed = [row.split(",")[0] for row in rows]
    names = {posixpath.basename(path) for path in used}
    # A program in bin is a copy of one of the tree's scripts, or else only calls an entry point.
    copied = [path for path in installed if "/bin/" not in path or path.rpartition("/")[2] in names]
    made = [*written, *(path for path in copied if not _POINTER.search(path))]
    if all(map(_METADATA.search, made)):
        checkout.environment.version_from += [path for path in sorted(used) if _holds_version(checkout, path)]
        archives = set(filter(file_reads.ARCHIVE.search, used))
        used &= archives | {f"{posixpath.dirname(path)}/" for path in archives}  # as for --find-links
    checkout.environment.built_from += sorted(used)


def _holds_version(checkout: SandboxedCheckout, path: str) -> bool:
    """Tell whether a build may have read the project's version from this path, which can be `.git`."""
    file = checkout.tree / path
    if path == ".git" or not file.is_file() or not (path.endswith(".py") or "version" in file.name.lower()):
        return path == ".git"
    return bool(file_reads.VERSION_LINE.search(file.read_text("utf-8-sig", "replace")))


def _modified(checkout: SandboxedCheckout) -> dict[str, int]:
    return {path: (checkout.tree / path).lstat().st_mtime_ns for path in FolderFiles(checkout.tree).entries}


def _local_records(venv: Path) -> dict[Path, int]:
    """Map the RECORD file of each package that was installed from a local path to the time it was written."""
    origins = venv.glob("lib/*/site-packages/*.dist-info/direct_url.json")
    records = (origin.with_name("RECORD") for origin in origins if b'"file:' in origin.read_bytes())
    return {record: record.stat().st_ctime_ns for record in records if record.is_file()}
