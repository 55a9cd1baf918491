"""Drive any agent that speaks version 1 of the Agent Client Protocol, which is JSON-RPC with one message a line."""

import json
from itertools import count

from autofix.agents.programs.agent_run import AgentRun, Event, describe_call
from autofix.contracts.tasks import Usage
from autofix.host import process
from autofix.host.parsing import parse_object

_VERSION = 1
_LINE_LIMIT = 64 * 1024 * 1024
_AUTH_REQUIRED = -32000
_NO_SUCH_METHOD = -32601


class _RequestFailed(Exception):
    """The agent answered a request with an error."""


def drive(run: AgentRun) -> None:
    argv = [*run.argv, *run.program.headless, *(run.model_option if run.program.takes_model else [])]
    folder, seconds = run.assignment.workspace, run.assignment.seconds_left
    with run.confinement.talk(argv, cwd=folder, timeout=seconds, env=run.variables) as pipes:
        try:
            _Client(run, pipes).do_task()
        except _RequestFailed as refusal:
            raise run.failure(str(refusal)) from None


class _Client:
    def __init__(self, run: AgentRun, pipes: process.RunningProcess) -> None:
        self._run = run
        self._pipes = pipes
        self._ids = count(1)
        self._live = False
        """This is false until the prompt is sent. Updates before then only replay the earlier conversation."""
        self._text: list[str] = []
        self._shown: dict[str, str] = {}

    def do_task(self) -> None:
        greeting = self._call("initialize", protocolVersion=_VERSION, clientCapabilities={})
        if greeting.get("protocolVersion") != _VERSION:
            raise _RequestFailed(f"It speaks ACP version {greeting.get('protocolVersion')}; autofix speaks {_VERSION}.")
        opened = self._open_session(greeting.get("agentCapabilities", {}).get("loadSession", False))
        session = self._run.read_conversation().id
        if self._run.model and not self._run.program.takes_model:
            self._choose_model(session, opened)
        self._live = True
        prompt = [{"type": "text", "text": self._run.assignment.task.instructions}]
        ending = self._call("session/prompt", sessionId=session, prompt=prompt)
        last_chunk = self._text[-1] if self._text else ""
        self._flush()
        usage = ending.get("usage") or {}
        read, written = usage.get("inputTokens") or 0, usage.get("outputTokens") or 0
        self._run.spend(Usage(input_tokens=read, output_tokens=written))
        if last_chunk.startswith(self._run.program.error_prefix):
            raise _RequestFailed(last_chunk)
        if ending.get("stopReason") == "max_turn_requests":
            raise self._run.out_of_steps()
        if ending.get("stopReason") != "end_turn":
            raise _RequestFailed(f"It stopped early: {ending.get('stopReason')}. {self._run.last_message}")

    def _open_session(self, can_load: bool) -> Event:
        place = {"cwd": str(self._run.assignment.workspace), "mcpServers": []}
        if can_load and (earlier := self._run.read_conversation().id):
            try:
                return self._call("session/load", sessionId=earlier, **place)
            except _RequestFailed:
                self._run.show("The earlier conversation is gone; starting a new one")
        opened = self._call("session/new", **place)
        self._run.save_conversation(opened.get("sessionId"))
        return opened

    def _choose_model(self, session: str | None, opened: Event) -> None:
        settings = [option for option in opened.get("configOptions") or () if option.get("category") == "model"]
        if not settings:
            raise _RequestFailed("It offers no choice of model over ACP. Leave out --model, and set it in the agent.")
        self._call("session/set_config_option", sessionId=session, configId=settings[0]["id"], value=self._run.model)

    def _call(self, method: str, **params: object) -> Event:
        """Send a request, and serve the agent until it answers."""
        number = next(self._ids)
        self._send(id=number, method=method, params=params)
        while line := self._pipes.stdout.readline(_LINE_LIMIT):
            match message := parse_object(line):
                case {"method": "session/update", "params": {"update": dict(update)}} if self._live:
                    self._update(update)
                case {"method": "session/request_permission", "id": request, "params": {"options": list(options)}}:
                    self._send(id=request, result={"outcome": _permission(options)})
                case {"method": _, "id": request}:
                    self._send(id=request, error={"code": _NO_SUCH_METHOD, "message": "Method not found"})
                case {"id": answered, "error": dict(error)} if answered == number:
                    heading = "Authentication required: " if error.get("code") == _AUTH_REQUIRED else ""
                    raise _RequestFailed(f"{heading}{error.get('message', '')} {error.get('data') or ''}")
                case {"id": answered} if answered == number:
                    return message.get("result") or {}
        done = self._pipes.finish()
        self._run.check_time(done)
        raise self._run.failure(done.stderr or f"It ended without an answer to the ACP request `{method}`.")

    def _send(self, **message: object) -> None:
        self._pipes.send(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    def _update(self, update: Event) -> None:
        match update:
            case {"sessionUpdate": "agent_message_chunk", "content": {"text": str(text)}}:
                self._text.append(text)
            case {"sessionUpdate": "tool_call", "toolCallId": str(call)}:
                self._flush()
                self._run.step()
                self._show_call(call, update)
            case {"sessionUpdate": "tool_call_update", "toolCallId": str(call)}:
                self._show_call(call, update)
            case {"sessionUpdate": "usage_update", "cost": {"amount": int(total) | float(total), "currency": "USD"}}:
                conversation = self._run.read_conversation()
                self._run.spend(Usage(cost_usd=max(total - conversation.cost_usd, 0)))
                self._run.save_conversation(conversation.id, total)

    def _show_call(self, call: str, update: Event) -> None:
        """Show a tool call whenever its text changes. Some agents announce one before they have its arguments."""
        words = describe_call(update["title"], update.get("rawInput")) if update.get("title") else None
        if words and words.removeprefix("$ ") != self._shown.get(call):
            self._shown[call] = words.removeprefix("$ ")
            self._run.show(words)

    def _flush(self) -> None:
        self._run.say("".join(self._text))
        self._text.clear()


def _permission(options: list[Event]) -> Event:
    """Allow the call, as the sandbox confines it. Avoid `allow_always`, which may be saved in the user's settings."""
    once = [option["optionId"] for option in options if option.get("kind") == "allow_once"]
    return {"outcome": "selected", "optionId": once[0]} if once else {"outcome": "cancelled"}
