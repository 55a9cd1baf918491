"""Any agent that speaks version 1 of the Agent Client Protocol: JSON-RPC, one message a line."""

import json
from itertools import count

from autofix.agents.programs.agent_run import AgentRun, Conversation, Event, call_in_words, event_in
from autofix.contracts.tasks import Usage
from autofix.host import process

_VERSION = 1
_LINE_LIMIT = 64 * 1024 * 1024
_AUTH_REQUIRED = -32000
_NO_SUCH_METHOD = -32601


class _Refused(Exception):
    """The agent answered a request with an error."""


def drive(shift: AgentRun) -> None:
    assignment = shift.assignment
    with shift.confinement.talk(
        [*shift.argv, *shift.program.headless, *(shift.model_option if shift.program.takes_model else [])],
        cwd=assignment.workspace,
        timeout=assignment.seconds_left,
        env=shift.variables,
    ) as pipes:
        try:
            _Client(shift, pipes).do_task()
        except _Refused as refusal:
            raise shift.failure(str(refusal)) from None


class _Client:
    def __init__(self, shift: AgentRun, pipes: process.RunningProcess) -> None:
        self._shift = shift
        self._pipes = pipes
        self._ids = count(1)
        self._live = False
        """Until the prompt is sent, updates only replay the earlier conversation."""
        self._text: list[str] = []
        self._shown: dict[str, str] = {}

    def do_task(self) -> None:
        greeting = self._call("initialize", protocolVersion=_VERSION, clientCapabilities={})
        if greeting.get("protocolVersion") != _VERSION:
            raise _Refused(f"It speaks ACP version {greeting.get('protocolVersion')}; autofix speaks {_VERSION}.")
        opened = self._open_session(greeting.get("agentCapabilities", {}).get("loadSession", False))
        session = self._shift.conversation.id
        if self._shift.model and not self._shift.program.takes_model:
            self._choose_model(session, opened)
        self._live = True
        prompt = [{"type": "text", "text": self._shift.assignment.task.instructions}]
        ending = self._call("session/prompt", sessionId=session, prompt=prompt)
        last_chunk = self._text[-1] if self._text else ""
        self._flush()
        usage = ending.get("usage") or {}
        read, written = usage.get("inputTokens") or 0, usage.get("outputTokens") or 0
        self._shift.spend(Usage(input_tokens=read, output_tokens=written))
        if last_chunk.startswith(self._shift.program.error_prefix):
            raise _Refused(last_chunk)
        if ending.get("stopReason") == "max_turn_requests":
            raise self._shift.out_of_steps()
        if ending.get("stopReason") != "end_turn":
            raise _Refused(f"It stopped early: {ending.get('stopReason')}. {self._shift.last_words}")

    def _open_session(self, can_load: bool) -> Event:
        place = {"cwd": str(self._shift.assignment.workspace), "mcpServers": []}
        if can_load and (earlier := self._shift.conversation.id):
            try:
                return self._call("session/load", sessionId=earlier, **place)
            except _Refused:
                self._shift.show("The earlier conversation is gone; starting a new one")
        opened = self._call("session/new", **place)
        self._shift.remember(Conversation(id=opened.get("sessionId")))
        return opened

    def _choose_model(self, session: str | None, opened: Event) -> None:
        settings = [option for option in opened.get("configOptions") or () if option.get("category") == "model"]
        if not settings:
            raise _Refused("It offers no choice of model over ACP. Leave out --model, and set it in the agent.")
        self._call("session/set_config_option", sessionId=session, configId=settings[0]["id"], value=self._shift.model)

    def _call(self, method: str, **params: object) -> Event:
        """Send a request, and serve the agent until it answers."""
        number = next(self._ids)
        self._send(id=number, method=method, params=params)
        while line := self._pipes.stdout.readline(_LINE_LIMIT):
            match message := event_in(line):
                case {"method": "session/update", "params": {"update": dict(update)}} if self._live:
                    self._update(update)
                case {"method": "session/request_permission", "id": request, "params": {"options": list(options)}}:
                    self._send(id=request, result={"outcome": _permission(options)})
                case {"method": _, "id": request}:
                    self._send(id=request, error={"code": _NO_SUCH_METHOD, "message": "Method not found"})
                case {"id": answered, "error": dict(error)} if answered == number:
                    heading = "Authentication required: " if error.get("code") == _AUTH_REQUIRED else ""
                    raise _Refused(f"{heading}{error.get('message', '')} {error.get('data') or ''}")
                case {"id": answered} if answered == number:
                    return message.get("result") or {}
        done = self._pipes.finish()
        self._shift.check_time(done)
        raise self._shift.failure(done.stderr or f"It ended without an answer to the ACP request `{method}`.")

    def _send(self, **message: object) -> None:
        self._pipes.send(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    def _update(self, update: Event) -> None:
        match update:
            case {"sessionUpdate": "agent_message_chunk", "content": {"text": str(text)}}:
                self._text.append(text)
            case {"sessionUpdate": "tool_call", "toolCallId": str(call)}:
                self._flush()
                self._shift.step()
                self._show_call(call, update)
            case {"sessionUpdate": "tool_call_update", "toolCallId": str(call)}:
                self._show_call(call, update)
            case {"sessionUpdate": "usage_update", "cost": {"amount": int(total) | float(total), "currency": "USD"}}:
                conversation = self._shift.conversation
                self._shift.spend(Usage(cost_usd=max(total - conversation.cost_usd, 0)))
                self._shift.remember(Conversation(id=conversation.id, cost_usd=total))

    def _show_call(self, call: str, update: Event) -> None:
        """Whenever its words change: some agents announce a call before they have its arguments."""
        words = call_in_words(update["title"], update.get("rawInput")) if update.get("title") else None
        if words and words.removeprefix("$ ") != self._shown.get(call):
            self._shown[call] = words.removeprefix("$ ")
            self._shift.show(words)

    def _flush(self) -> None:
        self._shift.say("".join(self._text))
        self._text.clear()


def _permission(options: list[Event]) -> Event:
    """The sandbox is the guard, not this. Never `allow_always`, which an agent may save in the user's settings."""
    once = [option["optionId"] for option in options if option.get("kind") == "allow_once"]
    return {"outcome": "selected", "optionId": once[0]} if once else {"outcome": "cancelled"}
