"""Keep new instructions only if they beat the current ones on cases that their author never saw."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from autofix.config.settings import AgentChoice
from autofix.contracts.errors import InputError
from autofix.contracts.learning import Comparison, Evolution, Trial, TrialOutcome, Version
from autofix.host import files
from autofix.host.text import counted
from autofix.learning import teacher
from autofix.learning.cases import Bug, CaseRepository
from autofix.learning.series import Budget, NamedAgent, Series, series
from autofix.learning.statistics import FEWEST_WINS, SIGNIFICANCE, compared, sign_test
from autofix.runtime.learned_instructions import Versions


def split(bugs: Sequence[Bug], studied: set[str]) -> tuple[list[Bug], list[Bug]]:
    """Return the oldest third to study, and the rest to hold out. A case that was once studied is never held out."""
    wanted = min(max(FEWEST_WINS, len(bugs) - len(bugs) // 3), len(bugs) - 1)
    held_out = [bug for bug in bugs if bug.id not in studied][:wanted]
    if len(held_out) < FEWEST_WINS:
        raise InputError(
            "too_few_cases",
            f"With {counted(len(bugs), 'case')}, no gain could be told from noise. It takes one to study and "
            f"{FEWEST_WINS} more that were never studied. Raise --limit or --depth.",
        )
    return [bug for bug in bugs if bug not in held_out], held_out


def evolve(
    repo: CaseRepository, bugs: Sequence[Bug], agent: NamedAgent, model: AgentChoice, budget: Budget, rounds: int
) -> Evolution:
    versions = Versions(repo.home, repo.source.location)
    parent = versions.read().current
    current = versions.text(parent)
    study, held_out = split(bugs, versions.studied(parent))
    most = len(study) * (1 + rounds) + 2 * len(held_out)
    repo.progress.say(f"{len(study)} to study and {len(held_out)} held out: at most {most} jobs")
    identity = (parent, [bug.id for bug in bugs], agent.choice.model_dump_json(), model.model_dump_json())
    with series(repo, budget, "evolve", *identity) as running:
        search = _Search(running, agent, model, study, current)
        best = search.best(rounds)
        result = _on_held_out(running, agent, held_out, current, best) if best != current else None
        kept = []
        for text, trials in search.proposals.items():
            final = result if text == best else None
            version = Version(
                number=0,
                parent=parent,
                at=datetime.now(UTC),
                text=text,
                agent=agent.name,
                adopted=final is not None and final.p_value <= SIGNIFICANCE,
                reason=_reason(text, final, len(held_out)),
                studied=tuple(bug.id for bug in study),
                study=compared(search.before, trials),
                held_out=final,
            )
            kept.append(versions.add(version))
    winner, now = next((version for version in kept if version.adopted), None), versions.read().current
    return Evolution(
        adopted=winner is not None,
        message=f"Version {now} is adopted. New jobs here get it." if winner else search.why_not(now),
        current=now,
        studied=tuple(bug.id for bug in study),
        held_out=tuple(bug.id for bug in held_out),
        proposals=tuple(kept),
        usage=running.usage,
        trials=tuple(running.trials),
    )


@dataclass
class _Search:
    """The search for better instructions. It holds only the cases to study, so the model can see no other."""

    running: Series
    agent: NamedAgent
    model: AgentChoice
    study: list[Bug]
    current: str
    before: list[Trial] = field(default_factory=list)
    proposals: dict[str, list[Trial]] = field(default_factory=dict)

    def best(self, rounds: int) -> str:
        self.before = self._run_trials(self.current, "current")
        best, trials = self.current, self.before
        for number in range(1, rounds + 1):
            if not (failed := [trial for trial in trials if trial.outcome is TrialOutcome.UNSOLVED]):
                break
            text = self._propose(number, best, failed)
            if not text or text == self.current or text in self.proposals:
                continue
            self.proposals[text] = [] if len(text) > teacher.LONGEST else self._run_trials(text, f"proposal {number}")
            if (change := compared(trials, self.proposals[text])).wins > change.losses:
                best, trials = text, self.proposals[text]
        return best

    def why_not(self, current: int) -> str:
        outcomes = {trial.outcome for trial in self.before}
        if TrialOutcome.UNSOLVED in outcomes:
            why = "No proposal was better by more than noise." if self.proposals else "The model proposed nothing new."
        elif TrialOutcome.SOLVED in outcomes:
            why = "The agent failed no case that it may study, so there is nothing to learn from."
        else:
            why = f"No case to study could be judged: {self.before[0].message}"
        return f"{why} Version {current} stays."

    def _run_trials(self, text: str, label: str) -> list[Trial]:
        return [self.running.run(bug, self.agent, text, f"study, {label}") for bug in self.study]

    def _propose(self, number: int, best: str, failed: list[Trial]) -> str:
        kept, repo = self.running.folder / f"proposal-{number}", self.running.repo
        if not kept.exists():
            self.running.require_budget(0)
            others = [text for text in self.proposals if text != best]
            with repo.progress.working(f"proposal {number}"):
                proposal = teacher.propose(repo.home, self.model, best, failed, others)
            files.write_atomically(kept, proposal.model_dump_json())
        proposal = teacher.Proposal.model_validate_json(kept.read_bytes())
        self.running.usage += proposal.usage
        return proposal.text


def _on_held_out(running: Series, agent: NamedAgent, bugs: list[Bug], current: str, proposed: str) -> Comparison:
    """Compare both texts on the held-out cases. Stop early only to refuse, as a lucky streak would adopt noise."""
    before, after = [], []
    for done, bug in enumerate(bugs, 1):
        before.append(running.run(bug, agent, current, "held out, current"))
        after.append(running.run(bug, agent, proposed, "held out, proposal"))
        so_far = compared(before, after)
        if sign_test(so_far.wins + len(bugs) - done, so_far.losses) > SIGNIFICANCE:
            break
    return compared(before, after)


def _reason(text: str, final: Comparison | None, held_out: int) -> str:
    if len(text) > teacher.LONGEST:
        return f"It is over {teacher.LONGEST:,} characters long, and was not tried."
    if not final:
        return "It did not do best on the studied cases."
    score = f"won {final.wins} and lost {final.losses}"
    if final.p_value <= SIGNIFICANCE:
        return f"It {score} of {final.cases} held-out cases (p = {final.p_value:.2g})."
    return f"Its gain did not hold beyond noise: it {score}, with {final.cases} of {held_out} held-out cases judged."
