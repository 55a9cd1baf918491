"""The answers of `eval`, `evolve` and `instructions`."""

from datetime import datetime
from enum import StrEnum

from autofix.contracts.gates import Isolation
from autofix.contracts.model import Model
from autofix.contracts.runs import TestRef
from autofix.contracts.tasks import Usage


class HiddenTest(Model):
    ref: TestRef
    passes: int
    """This many of its results pass with the real fix. They are counted since ids of parameters may vary."""


class KnownFix(Model):
    """The real fix of a bug, with its tests. No agent sees it."""

    tree: str
    tests: tuple[HiddenTest, ...]


class CaseLine(Model):
    id: str
    """This is the id of a commit or a job."""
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
    """A comparison of two sides on the same cases. A win is a case that only the second solved."""

    cases: int
    solved_before: int
    solved_after: int
    wins: int
    losses: int
    p_value: float
    """This is the chance of so many wins or more, if the second side were no better."""


class Score(Model):
    agent: str
    solved: int
    judged: int
    rate: float | None
    interval: tuple[float, float] | None
    """This is the 95% Wilson interval of the rate."""
    usage: Usage
    seconds: float
    against_first: Comparison | None
    trials: tuple[Trial, ...]


class Evaluation(Model):
    cases: tuple[CaseLine, ...]
    passed_over: dict[str, int]
    """This counts the commits or jobs that gave no case, by reason."""
    instructions: int
    """The agents had this version of the instructions."""
    studied: tuple[str, ...]
    """That version was learned from these cases, so it scores too well on them."""
    isolation: Isolation
    scores: tuple[Score, ...]
    stopped: str | None
    """This says why not every case was tried."""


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
    """Version 0 means no instructions."""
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
