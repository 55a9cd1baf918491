"""Start the command, wait for it, and end whatever it leaves behind."""

import json
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from . import SupervisorPlan, kernel
from .jail import enter_namespaces, restrict

_GRACE_SECONDS = 1
_CANNOT_CONFINE, _CANNOT_START = 126, 127


def main(parent: str, plan_text: str, *argv: str) -> NoReturn:
    plan: SupervisorPlan = json.loads(plan_text)
    if "undo" not in plan:
        kernel.adopt_orphans()
    # We are in the command's process group, so it gets the same signals. We outlast it to clear up.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: signal.alarm(_GRACE_SECONDS))
    for number in (signal.SIGINT, signal.SIGQUIT):
        signal.signal(number, lambda *_: None)
    if os.getppid() != int(parent):
        sys.exit(_CANNOT_START)

    child = _start(plan, list(argv))
    signal.signal(signal.SIGALRM, lambda *_: _kill(child))
    while (ended := os.wait())[0] != child:
        pass
    signal.signal(signal.SIGALRM, signal.SIG_IGN)
    code = os.waitstatus_to_exitcode(ended[1])
    if "undo" not in plan:
        _end_children()
    elif code:
        silent = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
        os.waitpid(os.posix_spawn(plan["undo"][0], list(plan["undo"]), os.environ, file_actions=silent), 0)
    os._exit(code if code >= 0 else 128 - code)


def _start(plan: SupervisorPlan, argv: list[str]) -> int:
    if plan.get("broker"):
        from .broker import Broker  # most commands need no sockets or threads

        broker = Broker(plan["jail"], plan.get("web_ports", ()))
        child = os.fork() or _confine_and_exec(plan, argv, once_confined=broker.intercept)
        broker.serve()
        return child
    if not (plan.get("relay") or plan.get("web_ports")):
        return os.fork() or _confine_and_exec(plan, argv)
    from .relay import carry_ports

    # The command says which process has the new network namespace, and waits until the ports are open in it.
    (read_pid, write_pid), (wait, release) = os.pipe(), os.pipe()
    child = os.fork() or _confine_and_exec(plan, argv, (write_pid, wait))
    os.close(write_pid)
    try:
        with os.fdopen(read_pid, "rb") as pipe:
            if message := pipe.read():
                carry_ports(json.loads(message)["child-pid"], plan["relay"], plan.get("web_ports", ()))
    except OSError as error:
        print(f"autofix: cannot open the granted ports in the sandbox: {error}", file=sys.stderr, flush=True)
        _end_children()
        os._exit(_CANNOT_CONFINE)
    os.write(release, b"\n")
    return child


def _confine_and_exec(
    plan: SupervisorPlan,
    argv: list[str],
    pause: tuple[int, int] | None = None,
    once_confined: Callable[[], None] = lambda: None,
) -> NoReturn:
    code, action = _CANNOT_CONFINE, "confine"
    try:
        if jail := plan.get("jail"):
            enter_namespaces(jail)
            if pause:
                os.write(pause[0], json.dumps({"child-pid": os.getpid()}).encode())
                os.close(pause[0])
                os.read(pause[1], 1)
            restrict(jail, plan.get("web_ports", ()))
            once_confined()
        elif pause:
            for option, descriptor in zip(("--info-fd", "--block-fd"), pause, strict=True):
                os.set_inheritable(descriptor, True)
                argv[1:1] = [option, str(descriptor)]
        for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and that would be inherited
            signal.signal(number, signal.SIG_DFL)
        code, action = _CANNOT_START, "start"
        os.execvp(argv[0], argv)
    except OSError as error:
        print(f"autofix: cannot {action} {argv[0]}: {error.strerror}", file=sys.stderr, flush=True)
    finally:
        os._exit(code)


def _end_children() -> None:
    """Kill every descendant. The children of each one that dies become ours, so none is missed."""
    with suppress(ChildProcessError):
        os.waitpid(-1, os.WNOHANG)  # nearly always there is none, and this raises
        while killed := [child for child in kernel.children() if _kill(child)]:
            for child in killed:
                os.waitpid(child, 0)


def _kill(process: int) -> bool:
    try:
        os.kill(process, signal.SIGKILL)
    except (ProcessLookupError, PermissionError):
        return False
    return True
