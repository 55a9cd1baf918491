"""Drive Claude Code through its stream of JSON events."""

from autofix.agents.programs.agent_run import AgentRun, ConversationLost, Event, describe_call
from autofix.contracts.tasks import Usage
from autofix.host.parsing import parse_object

_GO_ON = "Your work is covered by a subscription, so the budget is renewed. Go on with the task."


def drive(run: AgentRun) -> None:
    steps_left, prompt = run.assignment.limits.agent_steps, ""
    while True:
        stream = _ClaudeStream(run)
        done = run.execute(_arguments(run, steps_left), stream.take, prompt=prompt)
        result = stream.result
        # It holds list prices against the budget even where nobody pays them. The budget is passed all the same,
        # since a plan can run out in mid-task and go on with paid credits.
        if not (result.get("subtype") == "error_max_budget_usd" and stream.is_covered_by_plan):
            break
        steps_left, prompt = steps_left - max(stream.requests, 1), _GO_ON
        if steps_left <= 0:
            raise run.out_of_steps()
        run.check_budget()
    if result.get("startup_failure_reason") == "resume_target_not_found":
        raise ConversationLost
    if result.get("subtype") == "error_max_turns":
        raise run.out_of_steps()
    if result.get("subtype") == "error_max_budget_usd":
        raise run.over_budget()
    if result.get("is_error", True):  # an API's failure has the subtype "success"
        raise run.failure(result.get("result") or "\n".join(result.get("errors", ())) or done.stderr)


def _arguments(run: AgentRun, steps: int) -> list[str]:
    earlier = run.read_conversation().id
    return [
        "--print", "--output-format=stream-json", "--verbose", *run.model_option,
        "--permission-mode=acceptEdits", "--allowedTools=Bash", f"--add-dir={run.results}",
        # It stops itself at these two, and so still reports its cost.
        f"--max-turns={steps}", f"--max-budget-usd={run.dollars_left:.6f}",
        *([f"--resume={earlier}"] if earlier else []),
    ]  # fmt: skip


class _ClaudeStream:
    def __init__(self, run: AgentRun) -> None:
        self.result: Event = {}
        self._run = run
        self._counted: set[str] = set()
        self._settled = run.used
        self._uses_paid_credits: list[bool] = []
        """This has an entry for each report on a subscription's allowance. With an API key there is none."""

    @property
    def requests(self) -> int:
        return len(self._counted)

    @property
    def is_covered_by_plan(self) -> bool:
        return bool(self._uses_paid_credits) and not any(self._uses_paid_credits)

    def take(self, line: bytes) -> None:
        match parse_object(line):
            case {"type": "system", "subtype": "init", "session_id": str(session)}:
                self._run.save_conversation(session)
            case {"type": "system", "subtype": "api_retry"} as event:
                self._run.show(f"The model's API failed ({event.get('error')}); trying again")
            case {"type": "rate_limit_event", "rate_limit_info": {"isUsingOverage": bool(is_paid)} as allowance}:
                self._uses_paid_credits.append(is_paid or bool(allowance.get("overageInUse")))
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
            usage = message.get("usage", {})
            cached = usage.get("cache_read_input_tokens") or 0
            self._run.spend(Usage(input_tokens=sum(usage.get(key) or 0 for key in read), cached_tokens=cached))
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
                cached_tokens=model.get("cacheReadInputTokens", 0),
                cost_usd=None if self.is_covered_by_plan else model.get("costUSD"),
            )
        self._run.spend_beyond(self._run.used, self._settled)
