"""Drive any agent that speaks version 1 of the Agent Client Protocol, which is JSON-RPC with one message a line."""

import json
from itertools import count

from autofix.agents.programs.agent_run import AgentRun, Event, describe_call
from autofix.contracts.tasks import Usage
from autofix.host import process
from autofix.host.parsing import parse_object, tables

_VERSION = 1
_LINE_LIMIT = 64 * 1024 * 1024
_AUTH_REQUIRED = -32000
_NO_SUCH_METHOD = -32601


class _RequestFailed(Exception):
    """The agent answered a request with an error."""


class _LoginNeeded(_RequestFailed):
    """The error says that the agent is not logged in."""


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
        can_load = greeting.get("agentCapabilities", {}).get("loadSession", False)
        try:
            opened = self._open_session(can_load)
        except _LoginNeeded:
            if not (method := self._login_by_variables(greeting)):
                raise
            self._call("authenticate", methodId=method)
            opened = self._open_session(can_load)
        session = self._run.read_conversation().id
        if self._run.model and not self._run.program.takes_model:
            self._choose_model(session, opened)
        self._live = True
        prompt = [{"type": "text", "text": self._run.assignment.task.instructions}]
        ending = self._call("session/prompt", sessionId=session, prompt=prompt)
        last_chunk = self._text[-1] if self._text else ""
        self._flush()
        self._run.spend(_tokens(ending.get("usage") or {}))
        if last_chunk.startswith(self._run.program.error_prefix):
            raise _RequestFailed(last_chunk)
        if ending.get("stopReason") == "max_turn_requests":
            # autofix sets no such limit. Gemini CLI also gives this reason when it detects a loop.
            raise _RequestFailed(
                "It stopped itself: its model went in circles, or it reached its own maximum of turns."
            )
        if ending.get("stopReason") != "end_turn":
            raise _RequestFailed(f"It stopped early: {ending.get('stopReason')}. {self._run.last_message}")

    def _login_by_variables(self, greeting: Event) -> str | None:
        """Find a login method whose variables are all set. Any other method would wait for a person."""
        for method in tables(greeting.get("authMethods")):
            names = [each.get("name", "") for each in tables(method.get("vars")) if not each.get("optional")]
            if method.get("type") == "env_var" and names and all(map(self._run.confinement.variables.get, names)):
                return method.get("id")
        return None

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
                    said = f"{error.get('message', '')} {error.get('data') or ''}"
                    if error.get("code") == _AUTH_REQUIRED:
                        raise _LoginNeeded(f"Authentication required: {said}")
                    raise _RequestFailed(said)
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


def _tokens(usage: Event) -> Usage:
    """Read a turn's usage. Agents differ on whether the input includes the cache's tokens, and the total tells."""
    read, cached, written, total = (
        usage.get(f"{kind}Tokens") or 0 for kind in ("input", "cachedRead", "output", "total")
    )
    if cached > read or total >= read + cached + written:
        read += cached
    return Usage(input_tokens=read, cached_tokens=cached, output_tokens=written)


def _permission(options: list[Event]) -> Event:
    """Allow the call, as the sandbox confines it. Avoid `allow_always`, which may be saved in the user's settings."""
    once = [option["optionId"] for option in options if option.get("kind") == "allow_once"]
    return {"outcome": "selected", "optionId": once[0]} if once else {"outcome": "cancelled"}
