"""Enforce a task's limits on time, steps, tokens and cost. Every request of the agent passes through here."""

from collections.abc import Sequence

from pydantic_ai.messages import ModelMessage, ModelResponse
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from autofix.agents.base import Assignment
from autofix.agents.builtin.endpoint import Endpoint
from autofix.agents.builtin.history import tokens_in
from autofix.contracts.errors import EnvironmentFault
from autofix.contracts.tasks import Usage
from autofix.host import stop


class BudgetedModel:
    def __init__(self, endpoint: Endpoint, assignment: Assignment) -> None:
        self._endpoint = endpoint
        self._assignment = assignment
        self._spent = assignment.spent
        self._last = Usage()
        self._steps = 0

    def context_tokens(self) -> int | None:
        return self._endpoint.context_tokens(self._assignment.seconds_left)

    def ask(
        self, messages: Sequence[ModelMessage], settings: ModelSettings, tools: Sequence[ToolDefinition] = ()
    ) -> ModelResponse:
        stop.check()
        self._check_time()
        self._check_spending(tokens_in(messages))
        try:
            response = self._endpoint.ask(messages, settings, tools, self._assignment.seconds_left)
        except EnvironmentFault:
            self._check_time()  # if our deadline cut the request short, the endpoint is not to blame
            raise
        self._steps += 1
        self._last = usage_of(messages, response)
        self._spent += self._last
        self._assignment.on_usage(self._last)
        return response

    def _check_time(self) -> None:
        if self._assignment.seconds_left <= 0:
            raise EnvironmentFault("agent_timeout", "The agent reached the task's deadline. Allow more with --timeout.")

    def _check_spending(self, prompt_tokens: int) -> None:
        """Stop before the request that would pass a limit, not after it."""
        limits = self._assignment.limits
        if self._steps >= limits.agent_steps:
            problem = f"The agent did not finish in {limits.agent_steps} steps (limits.agent_steps)."
            raise EnvironmentFault("step_limit", f"{problem} Resume the job to allow as many again.")
        tokens = self._spent.counted_tokens
        # The next prompt begins as the last one did, so as much of it will come from the cache.
        cached = min(self._last.cached_tokens, prompt_tokens)
        if tokens + Usage(input_tokens=prompt_tokens, cached_tokens=cached).counted_tokens > limits.agent_tokens:
            limit = limits.agent_tokens
            problem = f"The job has used {tokens:,} tokens, and the next step would pass its limit of {limit:,}."
            raise EnvironmentFault("token_limit", f"{problem} Raise it with --max-tokens.")
        cost = self._spent.cost_usd or 0
        if cost + (self._last.cost_usd or 0) >= limits.max_cost:
            problem = f"The job has cost ${cost:.2f}, and the next step would pass its limit of ${limits.max_cost:.2f}."
            raise EnvironmentFault("cost_limit", f"{problem} Raise it with --max-cost.")


def usage_of(messages: Sequence[ModelMessage], response: ModelResponse) -> Usage:
    usage = response.usage
    if not usage.total_tokens:  # some servers report nothing, and the limit must still hold
        return Usage(input_tokens=tokens_in(messages), output_tokens=tokens_in([response]))
    try:
        cost = float(response.cost().total_price if usage.cost is None else usage.cost)
    except (LookupError, ValueError):
        cost = None
    read, cached = usage.input_tokens, usage.cache_read_tokens
    return Usage(input_tokens=read, cached_tokens=cached, output_tokens=usage.output_tokens, cost_usd=cost)
