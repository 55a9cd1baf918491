"""The two files through which autofix and an agent talk."""

from datetime import datetime
from enum import StrEnum

from autofix.contracts.model import Model

COMMIT_KINDS = ("repair", "implement", "auto_fix")
"""The summary of a task of these kinds becomes the commit message."""
LONGEST_SUBJECT = 72


class Task(Model):
    job_id: str
    task_id: str
    handoff_nonce: str
    kind: str
    worktree_path: str
    expected_result_file: str
    deadline_at: datetime
    instructions: str
    """This is the whole prompt, feedback included."""
    feedback: str | None


class AnswerStatus(StrEnum):
    DONE = "done"
    CANNOT_REPRODUCE = "cannot_reproduce"
    ALREADY_FIXED = "already_fixed"
    TEST_IS_WRONG = "test_is_wrong"
    NEEDS_INFO = "needs_info"
    UNTESTABLE = "untestable"
    GAVE_UP = "gave_up"


class Answer(Model):
    """What an agent says of its work. None of it is evidence."""

    status: AnswerStatus
    summary: str
    tests: tuple[str, ...] = ()
    """These are the ids of tests that already fail on the base and reproduce the bug."""
    notes: tuple[str, ...] = ()
    """These hold what it learned about the project, each with a title as its first line. A person may keep them."""


class TaskResult(Answer):
    job_id: str
    task_id: str
    handoff_nonce: str


class Usage(Model):
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = None
    """This is None when no price is known, or when a subscription covers the work."""
    cached_tokens: int = 0
    """This many of the input tokens came from the provider's prompt cache."""

    @property
    def counted_tokens(self) -> int:
        """Return what counts toward the token limit. A cached token costs about a tenth, and so counts as one tenth."""
        return self.input_tokens - self.cached_tokens + self.cached_tokens // 10 + self.output_tokens

    @property
    def described(self) -> str:
        tokens = self.input_tokens + self.output_tokens
        parts = [f"${self.cost_usd:.2f}" if self.cost_usd is not None else "", f"{tokens:,} tokens" if tokens else ""]
        return ", ".join(filter(None, parts)) or "not reported"

    def __add__(self, other: "Usage") -> "Usage":
        costs = [cost for cost in (self.cost_usd, other.cost_usd) if cost is not None]
        return Usage(
            input_tokens=self.input_tokens + other.input_tokens,
            cached_tokens=self.cached_tokens + other.cached_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            cost_usd=sum(costs) if costs else None,
        )
