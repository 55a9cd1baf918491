"""Import pytest once, and fork a process for each run that autofix asks for.

`host/sandbox/fork_server.py` is the other side, and describes what the two say to each other.
"""

from __future__ import annotations

import gc
import json
import os
import runpy
import sys
from importlib import import_module
from typing import Any


def main(tree: str) -> None:
    program = os.path.join(os.path.dirname(sys.executable), "pytest")
    sys.path[0] = os.path.dirname(program)  # as when that program is started
    for name in import_module("_pytest.config").default_plugins:
        import_module("_pytest." + name)
    import_module("pytest")
    files = [str(getattr(module, "__file__", "")) for module in list(sys.modules.values())]
    if any(file.startswith(tree + "/") for file in files):  # pytest uses the project, which differs from run to run
        return
    gc.freeze()
    request = _serve()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(1, 2)
    os.chdir(request["cwd"])
    os.environ.update(request["env"])
    sys.argv[:] = request["argv"]
    sys.path_importer_cache.clear()  # it lists the folders of an earlier tree
    runpy.run_path(program, run_name="__main__")


def _serve() -> dict[str, Any]:
    """Fork for each request, and return it in the child."""
    unused = _sandbox_state()
    os.write(1, b"ready\n")
    for line in sys.stdin:
        request: dict[str, Any] = json.loads(line)
        child = os.fork()
        if not child:
            return request
        status = os.waitpid(child, 0)[1]
        code = 128 + os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
        if _sandbox_state() != unused:
            os._exit(code)
        os.write(1, request["end"].encode() + bytes([code]))
    os._exit(0)


def _sandbox_state() -> list[object]:
    """Describe what a run can leave in the sandbox: processes, files in memory, connections and shared memory."""
    mounts = (line.split()[3:6] for line in _lines("/proc/self/mountinfo") if " - tmpfs " in line)
    # A mount with another root shows a folder of the host.
    in_memory = [place for root, place, options in mounts if root == "/" and options.startswith("rw")]
    tables = ("net/tcp", "net/tcp6", "sysvipc/msg", "sysvipc/sem", "sysvipc/shm")
    return [
        [name for name in os.listdir("/proc") if name.isdigit()],
        [os.statvfs(place).f_ffree for place in in_memory if os.path.isdir(place)],
        [len(_lines("/proc/" + name)) for name in tables if os.path.exists("/proc/" + name)],
    ]


def _lines(path: str) -> list[str]:
    with open(path, errors="replace") as stream:
        return stream.readlines()


if __name__ == "__main__":
    main(sys.argv[1])
