"""Expected failures. Each message says what happened and what to do next."""

from enum import IntEnum


class Exit(IntEnum):
    OK = 0
    REJECTED = 1
    USAGE = 2
    ENVIRONMENT = 3
    NEEDS_PERSON = 4
    INTERRUPTED = 130


class AutofixError(Exception):
    exit_code: Exit

    def __init__(self, reason_code: str, message: str) -> None:
        super().__init__(message)
        self.reason_code = reason_code
        self.message = message


class InputError(AutofixError):
    """The command line or an input is wrong."""

    exit_code = Exit.USAGE


class EnvironmentFault(AutofixError):
    """The machine, a service or a budget stopped the work. It says nothing about the change."""

    exit_code = Exit.ENVIRONMENT


class NeedsPerson(AutofixError):
    """Only a person may do this, and none is there."""

    exit_code = Exit.NEEDS_PERSON


class Stopped(BaseException):
    """The work was told to stop. Like KeyboardInterrupt, it passes through `except Exception`."""
