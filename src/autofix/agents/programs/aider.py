"""Drive Aider. It prints only for people, so its usage is read from the event log that it keeps on request."""

import re

from autofix.agents.programs.agent_run import AgentRun
from autofix.contracts.tasks import Usage
from autofix.host import files
from autofix.host.parsing import parse_object

# It exits 0 whatever became of the message.
_MODEL_ERROR = re.compile(r"^litellm\.\w+:.*(?:\n.+)*", re.MULTILINE)


def drive(run: AgentRun) -> None:
    history, events = run.results / "aider-history.md", run.results / "aider-events.jsonl"
    kept = run.assignment.memory / history.name
    files.write_atomically(history, kept.read_bytes() if kept.exists() else b"")
    files.remove(events)
    arguments = [
        "--yes-always", "--no-pretty", "--no-stream", "--no-fancy-input", *run.model_option,
        # --yes-always would agree to each of these: an upgrade, telemetry, a page opened in the browser.
        "--no-check-update", "--no-analytics", "--no-show-release-notes", "--no-show-model-warnings",
        f"--message-file={run.prompt_file()}", f"--analytics-log={events}",
        f"--chat-history-file={history}", "--restore-chat-history",
    ]  # fmt: skip
    done = run.execute(arguments, lambda line: run.show(line.decode(errors="replace")), {"BROWSER": "true"})
    files.write_atomically(kept, run.read_if_written(history))
    replies = [
        event["properties"]
        for event in map(parse_object, run.read_if_written(events).splitlines())
        if event.get("event") == "message_send"
    ]
    for reply in replies:
        read, written = reply.get("prompt_tokens", 0), reply.get("completion_tokens", 0)
        run.spend(Usage(input_tokens=read, output_tokens=written, cost_usd=reply.get("cost") or None))
    errors = _MODEL_ERROR.findall(done.output)
    if not done.ok or not replies or errors:
        raise run.failure(errors[-1] if errors else done.output)
