"""The commands `bundle-path`, `mcp` and `stop-hook`, which the plugin for coding agents uses."""

import json
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Option

import autofix
from autofix.cli.context import CliContext
from autofix.contracts.errors import AutofixError, InputError
from autofix.host.redact import redact
from autofix.runtime.stop_hook import reason_to_go_on


def bundle_path(cli: CliContext) -> None:
    """Print the folder of the plugin for Codex and Claude Code."""
    folder = str(Path(autofix.__file__).with_name("plugin"))
    cli.answer({"bundlePath": folder}, folder)


def mcp(
    cli: CliContext,
    wait: Annotated[
        float, Option(metavar="SECONDS", min=0, help="How long `next` waits before it answers busy.")
    ] = 50,  # many clients give a tool one minute
) -> None:
    """Run an MCP server on stdin and stdout, whose tools start and run jobs."""
    if not find_spec("mcp"):
        raise InputError("extra_missing", "MCP support is not installed. In autofix's clone, run: pip install '.[mcp]'")
    from autofix.mcp.server import serve

    serve(cli.home, wait, lambda job: cli.command("approve", job))


def stop_hook(
    cli: CliContext,
    verify: Annotated[
        bool, Option("--verify", help="Instead, verify the uncommitted change, and hold on a fault.")
    ] = False,
) -> None:
    """Keep a coding agent working while its job waits for it. This is the plugin's Stop hook."""
    # Input that we cannot use lets the agent stop. To a client, the exit status of a usage error would mean "go on".
    try:
        path = Path(json.load(sys.stdin)["cwd" if verify else "transcript_path"])
    except (ValueError, LookupError, TypeError):
        path = None
    if verify:
        cli.emit(_verified(cli, path or Path()))
        return
    reason = reason_to_go_on(cli.home, path) if path and path.is_file() else None
    cli.emit({"decision": "block", "reason": reason} if reason else {})


def _verified(cli: CliContext, folder: Path) -> dict[str, object]:
    from autofix.runtime.verify_hook import verify_on_stop  # imported late, so that the usual hook starts quickly

    try:
        return verify_on_stop(cli.home, folder)
    except AutofixError as error:
        return {"systemMessage": f"autofix could not check the change. {redact(error.message)}"}
