"""Arrange the mounts of a new mount namespace, for what Landlock alone cannot do."""

import os
import struct

from . import HIDDEN, WRITE, Mounts, kernel

_OPEN_TREE, _MOVE_MOUNT, _MOUNT_SETATTR = 428, 429, 442
_CURRENT_FOLDER, _EMPTY_PATH, _RECURSIVE = -100, 0x1000, 0x8000
_CLONE, _FROM_DESCRIPTOR, _READ_ONLY = 1, 4, 1


def arrange(mounts: Mounts) -> None:
    """Give the command its own temp folders and terminals, and make all that it may not write read-only.

    Landlock does not guard a file's mode or times, and a read-only mount does.
    """
    folder = os.getcwd()
    # Copied first, because the new temp folders cover some of them.
    shown = {path: _copy(path, writable=mode == WRITE) for path, mode in mounts["paths"].items() if mode != HIDDEN}
    folders = set(filter(os.path.isdir, mounts["paths"]))
    _make_read_only(os.open("/", os.O_PATH))
    kernel.call("mount", b"devpts", b"/dev/pts", b"devpts", 0, b"newinstance,ptmxmode=0666")
    for path in mounts["private"]:
        _mount_empty_folder(path)
    for path in mounts["paths"]:
        if path in folders:
            os.makedirs(path, exist_ok=True)
        elif not os.path.exists(path):
            os.makedirs(os.path.dirname(path), exist_ok=True)
            os.mknod(path)
        if path in shown:
            _attach(shown[path], path)
        elif path in folders:
            _mount_empty_folder(path)
        else:
            _attach(_copy(os.devnull, writable=False), path)
    for link, target in mounts["links"].items():
        if not os.path.lexists(link):
            os.makedirs(os.path.dirname(link), exist_ok=True)
            os.symlink(target, link)
    os.chdir(folder)  # or it would stay on the mount that is now covered


def _copy(path: str, *, writable: bool) -> int:
    mount = kernel.call("syscall", _OPEN_TREE, _CURRENT_FOLDER, os.fsencode(path), _CLONE | _RECURSIVE | os.O_CLOEXEC)
    if not writable:
        _make_read_only(mount)
    return mount


def _make_read_only(mount: int) -> None:
    attributes = struct.pack("QQQQ", _READ_ONLY, 0, 0, 0)
    kernel.call("syscall", _MOUNT_SETATTR, mount, b"", _EMPTY_PATH | _RECURSIVE, attributes, len(attributes))


def _attach(mount: int, path: str) -> None:
    kernel.call("syscall", _MOVE_MOUNT, mount, b"", _CURRENT_FOLDER, os.fsencode(path), _FROM_DESCRIPTOR)
    os.close(mount)


def _mount_empty_folder(path: str) -> None:
    kernel.call("mount", b"tmpfs", os.fsencode(path), b"tmpfs", 0, None)
