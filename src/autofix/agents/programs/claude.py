"""Drive Claude Code through its stream of JSON events."""

from autofix.agents.programs.agent_run import AgentRun, ConversationLost, Event, describe_call
from autofix.contracts.tasks import Usage
from autofix.host.parsing import parse_object


def drive(run: AgentRun) -> None:
    earlier = run.read_conversation().id
    stream = _ClaudeStream(run)
    arguments = [
        "--print", "--output-format=stream-json", "--verbose", *run.model_option,
        "--permission-mode=acceptEdits", "--allowedTools=Bash", f"--add-dir={run.results}",
        # It stops itself at these two, and so still reports its cost.
        f"--max-turns={run.assignment.limits.agent_steps}",
        f"--max-budget-usd={run.dollars_left:.6f}",
        *([f"--resume={earlier}"] if earlier else []),
    ]  # fmt: skip
    done = run.execute(arguments, stream.take)
    result = stream.result
    if result.get("startup_failure_reason") == "resume_target_not_found":
        raise ConversationLost
    if result.get("subtype") == "error_max_turns":
        raise run.out_of_steps()
    if result.get("subtype") == "error_max_budget_usd":
        raise run.over_budget()
    if result.get("is_error", True):  # an API's failure has the subtype "success"
        raise run.failure(result.get("result") or "\n".join(result.get("errors", ())) or done.stderr)


class _ClaudeStream:
    def __init__(self, run: AgentRun) -> None:
        self.result: Event = {}
        self._run = run
        self._counted: set[str] = set()
        self._settled = Usage()

    def take(self, line: bytes) -> None:
        match parse_object(line):
            case {"type": "system", "subtype": "init", "session_id": str(session)}:
                self._run.save_conversation(session)
            case {"type": "system", "subtype": "api_retry"} as event:
                self._run.show(f"The model's API failed ({event.get('error')}); trying again")
            case {"type": "assistant", "message": dict(message)}:
                self._reply(message)
            case {"type": "result"} as event:
                self.result = event
                self._count_total(event)

    def _reply(self, message: Event) -> None:
        """Show a reply and count its input once. It comes again for each block, before its output is counted."""
        if message.get("id") not in self._counted:
            self._counted.add(message["id"])
            read = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
            self._run.spend(Usage(input_tokens=sum(message.get("usage", {}).get(key) or 0 for key in read)))
        for block in message.get("content", ()):
            match block:
                case {"type": "text", "text": str(text)}:
                    self._run.say(text)
                case {"type": "tool_use", "name": str(tool)}:
                    self._run.check_budget()
                    self._run.show(describe_call(tool, block.get("input")))

    def _count_total(self, result: Event) -> None:
        # `modelUsage` and `total_cost_usd` also hold the earlier tasks of a continued conversation.
        models: Event = result.get("model_usage_since_last_result", result.get("modelUsage")) or {}
        for model in models.values():
            read = ("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
            self._settled += Usage(
                input_tokens=sum(model.get(key, 0) for key in read),
                output_tokens=model.get("outputTokens", 0),
                cost_usd=model.get("costUSD"),
            )
        self._run.spend_up_to(self._settled)
