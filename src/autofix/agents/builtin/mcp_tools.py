"""Offer the model the tools of the user's MCP servers."""

import json
import os
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from concurrent.futures import Future
from contextlib import asynccontextmanager, contextmanager, suppress
from functools import partial

import anyio
from anyio import to_thread
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp import Client, MCPError, types
from mcp.shared.message import SessionMessage
from pydantic import ValidationError
from pydantic_ai.tools import ToolDefinition

from autofix.agents.base import Assignment
from autofix.agents.builtin import extensions
from autofix.agents.builtin.background import event_loop, wait
from autofix.agents.builtin.tools import Arguments, Tool
from autofix.agents.builtin.workspace import ToolError
from autofix.config.settings import McpServer
from autofix.contracts.errors import EnvironmentFault
from autofix.host import redact
from autofix.host.process import RunningProcess
from autofix.host.text import telling_lines

START_SECONDS = 120
CALL_SECONDS = 300
MESSAGE_LIMIT = 64 * 1024 * 1024

Connection = tuple[Client, list[types.Tool]]
Streams = tuple[MemoryObjectReceiveStream[SessionMessage | Exception], MemoryObjectSendStream[SessionMessage]]


@contextmanager
def server_tools(name: str, server: McpServer, assignment: Assignment) -> Iterator[list[Tool]]:
    """Start the server, yield its tools, and end it afterwards."""
    argv = [word.replace("{workspace}", str(assignment.workspace)) for word in server.command]
    for variable in server.env:
        redact.register(os.environ.get(variable, ""))
    confined = extensions.confinement(assignment, server.env)
    with confined.talk(argv, cwd=extensions.FOLDER, timeout=assignment.seconds_left) as process, event_loop() as loop:
        connected: Future[Connection] = Future()
        loop.start_task_soon(_stay_connected, process, connected)
        try:
            client, offered = wait(connected)
        except Exception:
            said = telling_lines(redact.redact(process.finish().output))
            message = f"The MCP server {name} did not start. Check its command.\n{said}".strip()
            raise EnvironmentFault("mcp_server_failed", message) from None

        def call(tool: str, arguments: Arguments) -> str:
            seconds = min(CALL_SECONDS, max(assignment.seconds_left, 1))
            request: Callable[[], Awaitable[types.CallToolResult]] = partial(client.call_tool, tool, arguments, seconds)
            try:
                return _text_of(wait(loop.start_task_soon(request)))
            except (MCPError, RuntimeError) as error:
                raise ToolError(f"The server failed: {error}") from None

        yield [Tool(_definition(name, tool), partial(call, tool.name)) for tool in offered]


async def _stay_connected(process: RunningProcess, connected: Future[Connection]) -> None:
    try:
        async with Client(_transport(process), read_timeout_seconds=START_SECONDS) as client:
            page = await client.list_tools()
            offered = list(page.tools)
            while page.next_cursor:
                page = await client.list_tools(cursor=page.next_cursor)
                offered += page.tools
            connected.set_result((client, offered))
            await anyio.sleep_forever()
    except Exception as error:
        if not connected.done():
            connected.set_exception(error)


@asynccontextmanager
async def _transport(process: RunningProcess) -> AsyncIterator[Streams]:
    """Speak MCP's stdio transport with our own process, which is confined and ends even if autofix is killed."""
    received, incoming = anyio.create_memory_object_stream[SessionMessage | Exception]()
    outgoing, to_send = anyio.create_memory_object_stream[SessionMessage]()

    async def listen() -> None:
        with received, suppress(anyio.BrokenResourceError):
            while line := await to_thread.run_sync(process.stdout.readline, MESSAGE_LIMIT):
                with suppress(ValidationError):  # some servers print a banner there
                    await received.send(SessionMessage(types.jsonrpc_message_adapter.validate_json(line)))

    async def speak() -> None:
        with to_send:
            async for each in to_send:
                line = each.message.model_dump_json(by_alias=True, exclude_unset=True)
                await to_thread.run_sync(process.send, f"{line}\n".encode())

    with incoming, outgoing:
        async with anyio.create_task_group() as pumps:
            pumps.start_soon(listen)
            pumps.start_soon(speak)
            try:
                yield incoming, outgoing
            finally:
                process.finish()  # so that neither pump is left waiting on a pipe
                pumps.cancel_scope.cancel()


def _definition(server: str, tool: types.Tool) -> ToolDefinition:
    name = re.sub(r"[^A-Za-z0-9_-]", "_", f"{server}__{tool.name}")[:64]  # what every provider accepts
    return ToolDefinition(name=name, description=tool.description, parameters_json_schema=tool.input_schema)


def _text_of(result: types.CallToolResult) -> str:
    blocks = [block.text if block.type == "text" else f"[{block.type} left out]" for block in result.content]
    text = "\n".join(blocks) or json.dumps(result.structured_content)
    if result.is_error:
        raise ToolError(text)
    return text
