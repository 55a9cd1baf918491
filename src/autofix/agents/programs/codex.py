"""Drive Codex through its stream of JSON events."""

import shlex
from contextlib import suppress
from pathlib import Path

import genai_prices

from autofix.agents.programs.agent_run import AgentRun, ConversationLost, Event
from autofix.agents.programs.needs import codex_settings
from autofix.contracts.tasks import Usage
from autofix.host.parsing import parse_object, table

_LOGIN_CHECK_SECONDS = 60


def drive(run: AgentRun) -> None:
    earlier = run.read_conversation().id
    stream = _CodexStream(run, earlier)
    arguments = ["exec", "--json", "--skip-git-repo-check", *run.model_option]
    try:
        done = run.execute([*arguments, *(["resume", earlier] if earlier else []), "-"], stream.take)
    finally:
        stream.count()
    if earlier and not stream.started:
        raise ConversationLost
    if not (done.ok and stream.completed):
        raise run.failure(stream.error_text or done.stderr)


def _is_covered_by_plan(run: AgentRun) -> bool:
    """Tell whether a ChatGPT login pays. `codex exec` prefers CODEX_API_KEY to it, and another provider ignores it."""
    settings = codex_settings()
    provider = settings.get("model_provider", "openai")
    uses_login = provider == "openai" or table(settings, "model_providers", provider).get("requires_openai_auth")
    if run.confinement.variables.get("CODEX_API_KEY") or not uses_login:
        return False
    argv = [run.argv[0], *run.program.login_check]
    return "using ChatGPT" in run.confinement.run(argv, cwd=run.results, timeout=_LOGIN_CHECK_SECONDS).output


class _CodexStream:
    def __init__(self, run: AgentRun, earlier: str | None) -> None:
        self.started = self.completed = False
        self.error_text = ""
        self._run = run
        self._is_paid = not _is_covered_by_plan(run)
        self._log = _SessionLog(run, earlier) if earlier else None
        if self._log:
            self._log.read_new_usage()  # earlier tasks have counted these

    def take(self, line: bytes) -> None:
        event = parse_object(line)
        self.count()
        match event:
            case {"type": "thread.started", "thread_id": str(thread)}:
                self.started = True
                if thread != self._run.read_conversation().id:
                    self._run.save_conversation(thread)
                    self._log = _SessionLog(self._run, thread)
            case {"type": "item.started", "item": {"type": "command_execution", "command": str(command)}}:
                self._step(f"$ {_without_shell(command)}")
            case {"type": "item.started", "item": {"type": "mcp_tool_call", "tool": str(tool)}}:
                self._step(tool)
            case {"type": "item.completed", "item": {"type": "file_change", "changes": list(changes)}}:
                self._step("Edit " + ", ".join(change.get("path", "") for change in changes))
            case {"type": "item.completed", "item": {"type": "agent_message", "text": str(text)}}:
                self._run.say(text)
            case {"type": "error", "message": str(text)} | {"type": "turn.failed", "error": {"message": str(text)}}:
                self.error_text = text
                self._run.show(text)
            case {"type": "turn.completed"}:
                self.completed = True
                self._count_total(event.get("usage", {}))

    def count(self) -> None:
        for amount in self._log.read_new_usage() if self._log else ():
            self._run.spend(amount if self._is_paid else amount.model_copy(update={"cost_usd": None}))

    def _step(self, activity: str) -> None:
        self._run.step()
        self._run.show(activity)

    def _count_total(self, total: Event) -> None:
        """Count whatever the session log lacked, from the stream's total for the whole conversation."""
        self._run.spend_beyond(self._log.total if self._log else Usage(), _tokens(total))


class _SessionLog:
    """Codex's own record of a conversation. Unlike the stream, it has each request's usage as soon as it is known."""

    def __init__(self, run: AgentRun, thread: str) -> None:
        variables = run.confinement.variables
        home = variables.get("CODEX_HOME") or Path(variables.get("HOME") or Path.home(), ".codex")
        self.total = Usage()
        self._sessions = Path(home, "sessions")
        self._ending = f"-{thread}.jsonl"
        self._file: Path | None = None
        self._read = 0

    def read_new_usage(self) -> list[Usage]:
        self._file = self._file or next(self._sessions.glob(f"*/*/*/rollout-*{self._ending}"), None)
        if not (self._file and self._file.is_file()):
            return []
        with self._file.open("rb") as stream:
            stream.seek(self._read)
            lines = [line for line in stream if line.endswith(b"\n")]
        self._read += sum(map(len, lines))
        records = [event["payload"] for event in map(parse_object, lines) if event.get("type") == "token_usage_record"]
        amounts = [_priced(_tokens(record.get("usage", {})), record.get("model", "")) for record in records]
        self.total = sum(amounts, self.total)
        return amounts


def _tokens(usage: Event) -> Usage:
    read, cached, written = (usage.get(f"{kind}_tokens", 0) for kind in ("input", "cached_input", "output"))
    return Usage(input_tokens=read, cached_tokens=cached, output_tokens=written)


def _priced(used: Usage, model: str) -> Usage:
    """Return the usage at its list price, since Codex names none."""
    tokens = genai_prices.Usage(
        input_tokens=used.input_tokens, cache_read_tokens=used.cached_tokens, output_tokens=used.output_tokens
    )
    with suppress(LookupError):
        return used + Usage(cost_usd=float(genai_prices.calc_price(tokens, model, provider_id="openai").total_price))
    return used


def _without_shell(command: str) -> str:
    with suppress(ValueError):
        match shlex.split(command):
            case [_, "-lc" | "-c", script]:
                return script
    return command
