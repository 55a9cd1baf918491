"""Score agents on the same cases."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from autofix.contracts.errors import EnvironmentFault, InputError
from autofix.contracts.learning import CaseLine, Evaluation, Score, Trial, TrialOutcome
from autofix.contracts.tasks import Usage
from autofix.learning import statistics
from autofix.learning.cases import Bug, CaseRepository
from autofix.learning.series import Budget, NamedAgent, series
from autofix.runtime.learned_instructions import Versions


@dataclass(frozen=True)
class Cases:
    bugs: list[Bug]
    """The newest bug comes first."""
    passed_over: dict[str, int]


def collect_cases(repo: CaseRepository, findings: Iterable[Bug | str], limit: int) -> Cases:
    bugs, reasons = [], Counter[str]()
    for found in findings:
        if isinstance(found, str):
            reasons[found] += 1
            continue
        bugs.append(found)
        repo.progress.say(f"Case {found.id}: {found.report.title}")
        if len(bugs) == limit:
            break
    cases = Cases(bugs, dict(reasons.most_common()))
    if not bugs:
        why = f" Passed over: {describe_skipped(cases.passed_over)}." if reasons else ""
        raise InputError(
            "no_cases",
            f"Found no case in {repo.source.location}.{why} A case is a commit whose tests fail without it and "
            "pass with it (--depth looks further back), or a proven job (--from jobs).",
        )
    return cases


def describe_skipped(passed_over: dict[str, int]) -> str:
    return "; ".join(f"{reason} ({count})" for reason, count in passed_over.items())


def evaluate(
    repo: CaseRepository, cases: Cases, agents: Sequence[NamedAgent], budget: Budget, version: int | None = None
) -> Evaluation:
    versions = Versions(repo.home, repo.source.location)
    version = versions.read().current if version is None else version
    learned, stopped = versions.text(version), None
    trials: list[list[Trial]] = [[] for _ in agents]
    try:
        with series(repo, budget, "eval", version, [each.choice.model_dump_json() for each in agents]) as running:
            for bug in cases.bugs:  # case by case, so that a series which stops early is still fair
                for agent, own in zip(agents, trials, strict=True):
                    own.append(running.run(bug, agent, learned, agent.name))
    except EnvironmentFault as fault:
        if not any(trials):
            raise
        stopped = fault.message
    studied = versions.studied(version)
    return Evaluation(
        cases=tuple(CaseLine(id=bug.id, title=bug.report.title, hidden_tests=len(bug.fix.tests)) for bug in cases.bugs),
        passed_over=cases.passed_over,
        instructions=version,
        studied=tuple(bug.id for bug in cases.bugs if bug.id in studied),
        isolation=repo.isolation,
        scores=tuple(_score(agent, own, trials[0]) for agent, own in zip(agents, trials, strict=True)),
        stopped=stopped,
    )


def _score(agent: NamedAgent, trials: list[Trial], first: list[Trial]) -> Score:
    judged = sum(trial.outcome is not TrialOutcome.NOT_JUDGED for trial in trials)
    solved = sum(trial.outcome is TrialOutcome.SOLVED for trial in trials)
    return Score(
        agent=agent.name,
        solved=solved,
        judged=judged,
        rate=round(solved / judged, 4) if judged else None,
        interval=statistics.wilson(solved, judged) if judged else None,
        usage=sum((trial.usage for trial in trials), Usage()),
        seconds=round(sum(trial.seconds for trial in trials), 1),
        against_first=None if trials is first else statistics.compared(first, trials),
        trials=tuple(trials),
    )
