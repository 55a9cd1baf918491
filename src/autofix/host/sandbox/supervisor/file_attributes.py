"""Tell whether a command may change a file's mode, owner, times or extended attributes. Landlock has no such right."""

import os
import re
from collections.abc import Mapping

from . import WRITE

# How a call names its file: by a path, by that of a link itself, by a descriptor, or by a descriptor and a path.
_PATH, _LINK, _DESCRIPTOR, _BOTH = range(4)
_ON_EVERY_MACHINE = (452, 463, 466)  # fchmodat2, setxattrat, removexattrat
# The forms of chmod, chown, utime, setxattr and removexattr.
_NUMBERS = {
    "x86_64": {
        _PATH: (90, 92, 132, 235, 188, 197),
        _LINK: (94, 189, 198),
        _DESCRIPTOR: (91, 93, 190, 199),
        _BOTH: (268, 260, 261, 280, *_ON_EVERY_MACHINE),
    },
    "aarch64": {_PATH: (5, 14), _LINK: (6, 15), _DESCRIPTOR: (52, 55, 7, 16), _BOTH: (53, 54, 88, *_ON_EVERY_MACHINE)},
}
CALLS = {call: form for form, calls in _NUMBERS.get(os.uname().machine, {}).items() for call in calls}
# Which argument holds the flags of fchownat, utimensat, and the three above.
_FLAGS = {260: 4, 54: 4, 280: 3, 88: 3, 452: 3, 463: 2, 466: 2}
_CURRENT_FOLDER, _NO_FOLLOW = -100, 0x100
_LONGEST_PATH = 4096


def may_change(thread: int, call: int, arguments: tuple[int, ...], rules: Mapping[str, int]) -> bool:
    """Judge the file that the call names. Raise OSError if there is none, which the kernel then reports itself."""
    form, process = CALLS[call], f"/proc/{thread}"
    descriptor = _CURRENT_FOLDER if form in (_PATH, _LINK) else _signed(arguments[0])
    pointer = 0 if form == _DESCRIPTOR else arguments[form == _BOTH]
    path = re.sub("^/(proc/self|proc/thread-self|dev(?=/fd/))", process, _string(process, pointer) if pointer else "")
    start = f"{process}/cwd" if descriptor == _CURRENT_FOLDER else f"{process}/fd/{descriptor}"
    follows = not path or not (form == _LINK or _says_not_to_follow(call, arguments))
    file = os.open(os.path.join(start, path) if path else start, os.O_PATH | (0 if follows else os.O_NOFOLLOW))
    try:
        real, has_a_name = os.readlink(f"/proc/self/fd/{file}"), os.fstat(file).st_nlink > 0
    finally:
        os.close(file)
    around = [rule for rule in rules if f"{real}/".startswith(f"{rule}/")]
    is_own = bool(around) and rules[max(around, key=len)] == WRITE
    return is_own or not has_a_name or not real.startswith("/") or real.startswith("/dev/pts/")


def _says_not_to_follow(call: int, arguments: tuple[int, ...]) -> bool:
    return call in _FLAGS and bool(arguments[_FLAGS[call]] & _NO_FOLLOW)


def _signed(argument: int) -> int:
    return int.from_bytes(argument.to_bytes(8, "little")[:4], "little", signed=True)


def _string(process: str, pointer: int) -> str:
    with open(f"{process}/mem", "rb", buffering=0) as memory:
        return os.fsdecode(os.pread(memory.fileno(), _LONGEST_PATH, pointer).partition(b"\0")[0])
