"""Run a command, and turn any error into a message and an exit code."""

import errno
import json
import os
import signal
import sys
import tempfile
import traceback
from collections.abc import Callable, Sequence

import typer

from autofix.cli.app import NAMES, command_line
from autofix.contracts.errors import AutofixError, EnvironmentFault, Exit, Stopped
from autofix.host.disk import DiskFull
from autofix.host.redact import redact
from autofix.host.text import visible


def run(arguments: Sequence[str], once_imported: Callable[[], None] = lambda: None) -> int:
    """Return the command's exit code. `once_imported` is called between loading the command and running it."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        return _dispatch(arguments, once_imported)
    except AutofixError as error:
        reason_code, message, exit_code = error.reason_code, error.message, error.exit_code
    except (KeyboardInterrupt, Stopped, typer.Abort):
        reason_code, message, exit_code = "interrupted", "Interrupted.", Exit.INTERRUPTED
    except typer.TyperException as error:
        reason_code, message, exit_code = "usage", _usage_message(error), Exit.USAGE
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return Exit.OK
    except OSError as error:
        fault = _system_fault(error)
        reason_code, message, exit_code = fault.reason_code, fault.message, fault.exit_code
    except Exception as error:
        reason_code, message, exit_code = "internal_error", _bug_message(error), Exit.ENVIRONMENT
    if "--json" in arguments:
        print(json.dumps({"error": {"reasonCode": reason_code, "message": redact(message)}}))
    elif message:
        print(f"autofix: {visible(redact(message))}", file=sys.stderr)
    return exit_code


def _dispatch(arguments: Sequence[str], once_imported: Callable[[], None]) -> int:
    # --json and --home belong to each command, and people also type them before it.
    place = 0
    while place < len(arguments) and arguments[place].partition("=")[0] in ("--json", "--home"):
        place += 2 if arguments[place] == "--home" else 1
    name = arguments[place] if place < len(arguments) and arguments[place] in NAMES else None
    words = [name, *arguments[:place], *arguments[place + 1 :]] if name else list(arguments[place:])
    commands = command_line(name)
    once_imported()
    exit_code = commands.main(words, prog_name="autofix", standalone_mode=False)
    return int(exit_code or 0)


def _usage_message(error: typer.TyperException) -> str:
    context, message = getattr(error, "ctx", None), error.format_message().rstrip()
    return f"{message}\nSee `{context.command_path} --help`." if context and message else message


def _system_fault(error: OSError) -> EnvironmentFault:
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return DiskFull(error.filename)
    where = f" ({error.filename})" if error.filename else ""
    remedy = "Fix that and run the command again; `autofix doctor` checks this machine."
    return EnvironmentFault("system_error", f"{error.strerror or error}{where}. {remedy}")


def _bug_message(error: Exception) -> str:
    details = redact(f"Python {sys.version} on {sys.platform}\n{traceback.format_exc()}")
    start = f"This is a bug in autofix ({type(error).__name__}). Your jobs are kept. Please report it with"
    try:
        with tempfile.NamedTemporaryFile("w", prefix="autofix-crash-", suffix=".log", delete=False) as log:
            log.write(details)
    except OSError:
        return f"{start} this:\n{details}"
    return f"{start} {log.name}"
