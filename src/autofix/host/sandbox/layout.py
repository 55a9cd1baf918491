"""Turn the paths of an Access into rules about real paths, which is all that a kernel knows."""

import errno
import os
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

from autofix.host.sandbox.base import Access

LINUX_PROGRAMS = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/sys")
_PACKAGE_STORES = ("/nix/store", "/gnu/store", "/home/linuxbrew/.linuxbrew")
# Often links that lead out of /etc.
_NAMES_AND_CERTIFICATES = ("/etc/hosts", "/etc/resolv.conf", "/etc/ssl/certs", "/var/lib/ca-certificates")
# Root can read these by owning them, with no capability.
_SYSTEM_SECRETS = ("/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/ssh", "/etc/ssl/private")
_MOST_LINKS = 40


class Mode(IntEnum):
    HIDDEN = 0
    READ = 1
    WRITE = 2


@dataclass(frozen=True)
class Layout:
    rules: dict[Path, Mode]
    """Outer paths come first, so that a later rule wins."""
    links: dict[Path, Path]
    """These are the symbolic links on the way to what is shown."""

    def mode_of(self, path: Path) -> Mode:
        return next((self.rules[outer] for outer in (path, *path.parents) if outer in self.rules), Mode.HIDDEN)


def on_linux(access: Access) -> Layout:
    secrets = _SYSTEM_SECRETS if os.geteuid() == 0 else ()
    return lay_out(access, (*LINUX_PROGRAMS, *_PACKAGE_STORES, *_NAMES_AND_CERTIFICATES), secrets)


def lay_out(access: Access, system: Iterable[str], secrets: Iterable[str] = ()) -> Layout:
    wanted = {
        Mode.HIDDEN: (*access.hidden, *map(Path, secrets)),
        Mode.READ: (*access.readable, *map(Path, system), *(_top_folders(access) if access.reads_everywhere else ())),
        Mode.WRITE: access.writable,
    }
    # An earlier command may have left a link to anywhere in a folder that it could write.
    untrusted = [path.resolve() for path in access.writable]
    modes: dict[Path, Mode] = {}
    layout = Layout({}, {})
    for mode, paths in wanted.items():
        for path in dict.fromkeys(paths):
            try:
                real, links = _follow(path.absolute())
            except OSError:
                continue
            if mode is Mode.HIDDEN:
                modes[real] = mode
            elif not any(link.is_relative_to(folder) for link in links for folder in untrusted):
                modes[real] = mode
                layout.links.update(links)
    for path, mode in sorted(modes.items(), key=lambda rule: len(rule[0].parts)):
        if mode is Mode.WRITE or mode is not layout.mode_of(path):
            layout.rules[path] = mode
    return layout


def _top_folders(access: Access) -> list[Path]:
    """List the root's folders. Allowing the root itself would let hidden folders be listed and devices be read."""
    closed = {"/dev", "/proc", "/.vol", *map(os.path.realpath, access.hidden)}
    return [path for path in Path("/").iterdir() if os.path.realpath(path) not in closed]


def _follow(path: Path) -> tuple[Path, dict[Path, Path]]:
    """Return the real path and the links that lead there. Raise OSError if there is none."""
    real, links, ahead, followed = Path("/"), {}, list(reversed(path.parts)), 0
    while ahead:
        part = ahead.pop()
        step = real.parent if part == ".." else real / part
        if not step.is_symlink():
            real = step
            continue
        if (followed := followed + 1) > _MOST_LINKS:
            raise OSError(errno.ELOOP, os.strerror(errno.ELOOP))
        links[step] = step.readlink()
        ahead += reversed(links[step].parts)
    real.stat()
    return real, links
