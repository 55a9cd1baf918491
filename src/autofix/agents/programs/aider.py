"""Aider, which prints only for people: its usage comes from the event log that it keeps on request."""

import re

from autofix.agents.programs.agent_run import AgentRun, event_in
from autofix.contracts.tasks import Usage
from autofix.host import files

# It exits 0 whatever became of the message.
_COMPLAINT = re.compile(r"^litellm\.\w+:.*(?:\n.+)*", re.MULTILINE)


def drive(shift: AgentRun) -> None:
    history, events = shift.results / "aider-history.md", shift.results / "aider-events.jsonl"
    kept = shift.assignment.memory / history.name
    files.write_atomically(history, kept.read_bytes() if kept.exists() else b"")
    files.remove(events)
    arguments = [
        *("--yes-always", "--no-pretty", "--no-stream", "--no-fancy-input", *shift.model_option),
        # --yes-always would agree to each of these: an upgrade, telemetry, a page opened in the browser.
        *("--no-check-update", "--no-analytics", "--no-show-release-notes", "--no-show-model-warnings"),
        *(f"--message-file={shift.prompt_file()}", f"--analytics-log={events}"),
        *(f"--chat-history-file={history}", "--restore-chat-history"),
    ]
    done = shift.run(arguments, lambda line: shift.show(line.decode(errors="replace")), {"BROWSER": "true"})
    files.write_atomically(kept, shift.left_behind(history))
    replies = [
        event["properties"]
        for event in map(event_in, shift.left_behind(events).splitlines())
        if event.get("event") == "message_send"
    ]
    for reply in replies:
        read, written = reply.get("prompt_tokens", 0), reply.get("completion_tokens", 0)
        shift.spend(Usage(input_tokens=read, output_tokens=written, cost_usd=reply.get("cost") or None))
    complaints = _COMPLAINT.findall(done.output)
    if not done.ok or not replies or complaints:
        raise shift.failure(complaints[-1] if complaints else done.output)
