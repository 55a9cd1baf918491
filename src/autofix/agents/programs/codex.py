"""Codex, through its stream of JSON events."""

import shlex
from contextlib import suppress
from pathlib import Path

import genai_prices

from autofix.agents.programs.agent_run import AgentRun, Conversation, ConversationLost, Event, event_in
from autofix.contracts.tasks import Usage


def drive(shift: AgentRun) -> None:
    earlier = shift.conversation.id
    stream = _Stream(shift, earlier)
    arguments = ["exec", "--json", "--skip-git-repo-check", *shift.model_option]
    try:
        done = shift.run([*arguments, *(["resume", earlier] if earlier else []), "-"], stream.take)
    finally:
        stream.count()
    if earlier and not stream.started:
        raise ConversationLost
    if not (done.ok and stream.completed):
        raise shift.failure(stream.complaint or done.stderr)


class _Stream:
    def __init__(self, shift: AgentRun, earlier: str | None) -> None:
        self.started = self.completed = False
        self.complaint = ""
        self._shift = shift
        self._ledger = _Ledger(shift, earlier) if earlier else None
        if self._ledger:
            self._ledger.news()  # earlier tasks have counted these

    def take(self, line: bytes) -> None:
        event = event_in(line)
        self.count()
        match event:
            case {"type": "thread.started", "thread_id": str(thread)}:
                self.started = True
                if thread != self._shift.conversation.id:
                    self._shift.remember(Conversation(id=thread))
                    self._ledger = _Ledger(self._shift, thread)
            case {"type": "item.started", "item": {"type": "command_execution", "command": str(command)}}:
                self._step(f"$ {_without_shell(command)}")
            case {"type": "item.started", "item": {"type": "mcp_tool_call", "tool": str(tool)}}:
                self._step(tool)
            case {"type": "item.completed", "item": {"type": "file_change", "changes": list(changes)}}:
                self._step("Edit " + ", ".join(change.get("path", "") for change in changes))
            case {"type": "item.completed", "item": {"type": "agent_message", "text": str(text)}}:
                self._shift.say(text)
            case {"type": "error", "message": str(text)} | {"type": "turn.failed", "error": {"message": str(text)}}:
                self.complaint = text
                self._shift.show(text)
            case {"type": "turn.completed"}:
                self.completed = True
                self._settle(event.get("usage", {}))

    def count(self) -> None:
        for amount in self._ledger.news() if self._ledger else ():
            self._shift.spend(amount)

    def _step(self, activity: str) -> None:
        self._shift.step()
        self._shift.show(activity)

    def _settle(self, total: Event) -> None:
        """The stream's one figure is of the whole conversation. It makes up for whatever the ledger lacked."""
        before = self._ledger.total if self._ledger else Usage()
        self._shift.spend(
            Usage(
                input_tokens=max(total.get("input_tokens", 0) - before.input_tokens, 0),
                output_tokens=max(total.get("output_tokens", 0) - before.output_tokens, 0),
            )
        )


class _Ledger:
    """Codex's own record of a conversation. Unlike the stream, it has each request's usage as soon as it is known."""

    def __init__(self, shift: AgentRun, thread: str) -> None:
        variables = shift.confinement.variables
        home = variables.get("CODEX_HOME") or Path(variables.get("HOME") or Path.home(), ".codex")
        self.total = Usage()
        self._sessions = Path(home, "sessions")
        self._ending = f"-{thread}.jsonl"
        self._file: Path | None = None
        self._read = 0

    def news(self) -> list[Usage]:
        self._file = self._file or next(self._sessions.glob(f"*/*/*/rollout-*{self._ending}"), None)
        if not (self._file and self._file.is_file()):
            return []
        with self._file.open("rb") as stream:
            stream.seek(self._read)
            lines = [line for line in stream if line.endswith(b"\n")]
        self._read += sum(map(len, lines))
        records = [event["payload"] for event in map(event_in, lines) if event.get("type") == "token_usage_record"]
        amounts = [_priced(record.get("usage", {}), record.get("model", "")) for record in records]
        self.total = sum(amounts, self.total)
        return amounts


def _priced(usage: Event, model: str) -> Usage:
    """At list price: Codex names none, and a subscription pays none."""
    read, written = usage.get("input_tokens", 0), usage.get("output_tokens", 0)
    tokens = genai_prices.Usage(
        input_tokens=read, cache_read_tokens=usage.get("cached_input_tokens", 0), output_tokens=written
    )
    cost = None
    with suppress(LookupError):
        cost = float(genai_prices.calc_price(tokens, model, provider_id="openai").total_price)
    return Usage(input_tokens=read, output_tokens=written, cost_usd=cost)


def _without_shell(command: str) -> str:
    with suppress(ValueError):
        match shlex.split(command):
            case [_, "-lc" | "-c", script]:
                return script
    return command
