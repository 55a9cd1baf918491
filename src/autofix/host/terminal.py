"""Lend the user's terminal through a pseudo-terminal. With the real one, a program could type into their shell."""

import os
import select
import sys
import termios
import tty
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from autofix.contracts.errors import InputError
from autofix.host import stop

_KEYBOARD, _SCREEN = 0, 2  # stdout is kept for autofix's own result


class Relay:
    def __init__(self, our_side: int, program_side: int) -> None:
        self.program_side = program_side
        self._our_side = our_side
        self._typed = bytearray()
        self.readers: dict[int, Callable[[bytes], object]] = {_KEYBOARD: self._typed.extend, our_side: _show}

    def catch_up(self) -> None:
        """Pass on the window's size, and as much of what was typed as the program will take."""
        if (size := termios.tcgetwinsize(_SCREEN)) != termios.tcgetwinsize(self.program_side):
            termios.tcsetwinsize(self.program_side, size)
        with suppress(BlockingIOError):
            while self._typed:
                del self._typed[: os.write(self._our_side, self._typed)]


@contextmanager
def relayed() -> Iterator[Relay]:
    if not (os.isatty(_KEYBOARD) and os.isatty(_SCREEN)):
        raise InputError("no_terminal", "An interactive program needs a terminal. Run the command from one.")
    settings = termios.tcgetattr(_KEYBOARD)
    our_side, program_side = os.openpty()
    try:
        os.set_blocking(our_side, False)
        termios.tcsetattr(program_side, termios.TCSANOW, settings)
        tty.setraw(_KEYBOARD, termios.TCSANOW)
        relay = Relay(our_side, program_side)
        relay.catch_up()
        yield relay
    finally:
        os.close(our_side)
        os.close(program_side)
        termios.tcsetattr(_KEYBOARD, termios.TCSADRAIN, settings)


def typed_line() -> str:
    """Read a typed line, or "" at the end of input. Unlike `input`, this can be stopped in any thread."""
    while not select.select([sys.stdin], [], [], stop.POLL_SECONDS)[0]:
        stop.check()
    return sys.stdin.readline()


def _show(output: bytes) -> None:
    while output:
        output = output[os.write(_SCREEN, output) :]
