"""Drive Aider. It prints only for people, so its usage is read from the event log that it keeps on request."""

import re
from functools import partial

from autofix.agents.programs.agent_run import AgentRun
from autofix.contracts.tasks import Usage
from autofix.host import files
from autofix.host.parsing import parse_object

# It exits 0 whatever became of the message.
_MODEL_ERROR = re.compile(r"^litellm\.\w+:.*(?:\n.+)*", re.MULTILINE)
_TOO_LONG = re.compile(r"^Model \S+ has hit a token limit!", re.MULTILINE)
# Without a key it prints this, and then waits five minutes for a login in the browser.
_LOGIN_OFFER = b"OpenRouter provides free and paid access to many LLMs."


def drive(run: AgentRun) -> None:
    history, events = run.results / "aider-history.md", run.results / "aider-events.jsonl"
    kept = run.assignment.memory / history.name
    files.write_atomically(history, kept.read_bytes() if kept.exists() else b"")
    files.remove(events)
    arguments = [
        "--yes-always", "--no-pretty", "--no-stream", "--no-fancy-input", *run.model_option,
        # --yes-always would agree to each of these: an upgrade, telemetry, a page opened in the browser.
        "--no-check-update", "--no-analytics", "--no-show-release-notes", "--no-show-model-warnings",
        # It would decline every command that the model suggests, so the model is not invited to rely on one.
        "--no-suggest-shell-commands",
        f"--message-file={run.prompt_file()}", f"--analytics-log={events}",
        f"--chat-history-file={history}", "--restore-chat-history",
    ]  # fmt: skip
    done = run.execute(arguments, partial(_take, run), {"BROWSER": "true", "PYTHONUNBUFFERED": "1"})
    files.write_atomically(kept, run.read_if_written(history))
    logged = [parse_object(line) for line in run.read_if_written(events).splitlines()]
    replies = [event["properties"] for event in logged if event.get("event") == "message_send"]
    for reply in replies:
        read, written = reply.get("prompt_tokens", 0), reply.get("completion_tokens", 0)
        run.spend(Usage(input_tokens=read, output_tokens=written, cost_usd=reply.get("cost") or None))
    if too_long := _TOO_LONG.search(done.output):  # it logs this as a reply
        raise run.failure(too_long[0])
    # An error is also printed before a retry that succeeds, so only a message without a reply is a failure.
    messages = sum(event.get("event") == "message_send_starting" for event in logged)
    if not done.ok or not replies or len(replies) < messages:
        errors = _MODEL_ERROR.findall(done.output)
        raise run.failure(errors[-1] if errors else done.output)


def _take(run: AgentRun, line: bytes) -> None:
    if line.strip() == _LOGIN_OFFER:
        raise run.failure("No model's API key is set.")
    run.show(line.decode(errors="replace"))
