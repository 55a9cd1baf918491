"""What `eval`, `evolve` and `instructions` answer."""

from datetime import datetime
from enum import StrEnum

from autofix.contracts.gates import Isolation
from autofix.contracts.model import Model
from autofix.contracts.runs import TestRef
from autofix.contracts.tasks import Usage


class HiddenTest(Model):
    ref: TestRef
    passes: int
    """How many of its results pass with the real fix. Ids of parameters need not be stable."""


class KnownFix(Model):
    """How a bug was really fixed. No agent sees it."""

    tree: str
    tests: tuple[HiddenTest, ...]


class CaseLine(Model):
    id: str
    """A commit or a job."""
    title: str
    hidden_tests: int


class TrialOutcome(StrEnum):
    SOLVED = "solved"
    UNSOLVED = "unsolved"
    NOT_JUDGED = "not_judged"  # the environment failed, which says nothing about the agent


class Trial(Model):
    """One job on one case."""

    case: str
    job_id: str
    outcome: TrialOutcome
    reason_code: str | None
    message: str
    seconds: float
    usage: Usage


class Comparison(Model):
    """Two sides on the same cases. A win is a case that only the second solved."""

    cases: int
    solved_before: int
    solved_after: int
    wins: int
    losses: int
    p_value: float
    """The chance of so many wins or more, if the second side were no better."""


class Score(Model):
    agent: str
    solved: int
    judged: int
    rate: float | None
    interval: tuple[float, float] | None
    """Wilson's, at 95%."""
    usage: Usage
    seconds: float
    against_first: Comparison | None
    trials: tuple[Trial, ...]


class Evaluation(Model):
    cases: tuple[CaseLine, ...]
    passed_over: dict[str, int]
    """How many commits or jobs gave no case, by reason."""
    instructions: int
    """The version that the agents had."""
    studied: tuple[str, ...]
    """The cases that this version was learned from, and on which it flatters."""
    isolation: Isolation
    scores: tuple[Score, ...]
    stopped: str | None
    """Why not every case was tried."""


class Version(Model):
    """Instructions that a model proposed, and what came of them."""

    number: int
    parent: int
    at: datetime
    text: str
    agent: str
    adopted: bool
    reason: str
    studied: tuple[str, ...]
    study: Comparison
    held_out: Comparison | None


class Instructions(Model):
    current: int = 0
    """Version 0 is none."""
    versions: tuple[Version, ...] = ()


class Evolution(Model):
    adopted: bool
    message: str
    current: int
    studied: tuple[str, ...]
    held_out: tuple[str, ...]
    proposals: tuple[Version, ...]
    usage: Usage
    trials: tuple[Trial, ...]
