"""Claude Code, through its stream of JSON events."""

from autofix.agents.programs.agent_run import AgentRun, Conversation, ConversationLost, Event, call_in_words, event_in
from autofix.contracts.tasks import Usage


def drive(shift: AgentRun) -> None:
    earlier = shift.conversation.id
    stream = _Stream(shift)
    arguments = [
        *("--print", "--output-format=stream-json", "--verbose", *shift.model_option),
        *("--permission-mode=acceptEdits", "--allowedTools=Bash", f"--add-dir={shift.results}"),
        # It stops itself at these two, and so still reports its cost.
        f"--max-turns={shift.assignment.limits.agent_steps}",
        f"--max-budget-usd={shift.dollars_left:.6f}",
        *([f"--resume={earlier}"] if earlier else []),
    ]
    done = shift.run(arguments, stream.take)
    result = stream.result
    if result.get("startup_failure_reason") == "resume_target_not_found":
        raise ConversationLost
    if result.get("subtype") == "error_max_turns":
        raise shift.out_of_steps()
    if result.get("subtype") == "error_max_budget_usd":
        raise shift.over_budget()
    if result.get("is_error", True):  # an API's failure has the subtype "success"
        raise shift.failure(result.get("result") or "\n".join(result.get("errors", ())) or done.stderr)


class _Stream:
    def __init__(self, shift: AgentRun) -> None:
        self.result: Event = {}
        self._shift = shift
        self._counted: set[str] = set()
        self._settled = Usage()

    def take(self, line: bytes) -> None:
        match event_in(line):
            case {"type": "system", "subtype": "init", "session_id": str(session)}:
                self._shift.remember(Conversation(id=session))
            case {"type": "system", "subtype": "api_retry"} as event:
                self._shift.show(f"The model's API failed ({event.get('error')}); trying again")
            case {"type": "assistant", "message": dict(message)}:
                self._reply(message)
            case {"type": "result"} as event:
                self.result = event
                self._settle(event)

    def _reply(self, message: Event) -> None:
        """A reply comes once for each of its blocks, before its output has been counted."""
        if message.get("id") not in self._counted:
            self._counted.add(message["id"])
            read = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
            self._shift.spend(Usage(input_tokens=sum(message.get("usage", {}).get(key) or 0 for key in read)))
        for block in message.get("content", ()):
            match block:
                case {"type": "text", "text": str(text)}:
                    self._shift.say(text)
                case {"type": "tool_use", "name": str(tool)}:
                    self._shift.check_budget()
                    self._shift.show(call_in_words(tool, block.get("input")))

    def _settle(self, result: Event) -> None:
        # `modelUsage` and `total_cost_usd` also hold the earlier tasks of a continued conversation.
        models: Event = result.get("model_usage_since_last_result", result.get("modelUsage")) or {}
        for model in models.values():
            read = ("inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
            self._settled += Usage(
                input_tokens=sum(model.get(key, 0) for key in read),
                output_tokens=model.get("outputTokens", 0),
                cost_usd=model.get("costUSD"),
            )
        self._shift.reach(self._settled)
