"""The commands `eval`, `evolve` and `instructions`."""

import difflib
import math
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Literal

from typer import Argument, Option

from autofix.agents import open_agent
from autofix.cli.context import CliContext
from autofix.cli.options import LimitOptions, RepoUrl, SourceOptions, SourcePath, TeamOptions
from autofix.cli.progress import showing_progress
from autofix.config.settings import AgentChoice
from autofix.contracts.errors import Exit, InputError, Stopped
from autofix.contracts.learning import Comparison, Evaluation, Score, TrialOutcome, Version
from autofix.host.text import counted, elapsed
from autofix.learning import evaluation, evolution
from autofix.learning.cases import CaseRepository, from_jobs
from autofix.learning.mining import from_history
from autofix.learning.series import Budget, NamedAgent
from autofix.learning.statistics import SIGNIFICANCE, sign_test
from autofix.report.terminal import BOLD, DIM, GREEN, RED, YELLOW, coloured_patch, painted
from autofix.runtime import remotes
from autofix.runtime.learned_instructions import Versions

_case_option = partial(Option, rich_help_panel="The cases")
_MARKS = {TrialOutcome.SOLVED: ("✓", GREEN), TrialOutcome.UNSOLVED: ("✗", RED), TrialOutcome.NOT_JUDGED: ("!", YELLOW)}


@dataclass
class CaseOptions:
    origin: Annotated[
        Literal["history", "jobs"], _case_option("--from", help="Take bugs from past commits, or from proven jobs.")
    ] = "history"
    limit: Annotated[int, _case_option(metavar="N", min=1, help="How many bugs to use.")] = 20
    depth: Annotated[int, _case_option(metavar="N", min=1, help="How many commits to search.")] = 500
    base_branch: Annotated[str | None, _case_option(metavar="REV", help="Search back from here, not from HEAD.")] = None
    budget: Annotated[float, Option(metavar="DOLLARS", help="The total cost limit.", rich_help_panel="Limits")] = 50

    def within(self, limits: LimitOptions) -> Budget:
        if not 0 < self.budget < math.inf:
            raise InputError("usage", "--budget must be an amount above 0, such as 20.")
        return Budget(self.budget, limits.limits)

    def collect_cases(self, repo: CaseRepository) -> evaluation.Cases:
        findings = from_jobs(repo) if self.origin == "jobs" else from_history(repo, self.base_branch, self.depth)
        return evaluation.collect_cases(repo, findings, self.limit)


def evaluate(
    cli: CliContext,
    limits: LimitOptions,
    agent: TeamOptions,
    source: SourceOptions,
    cases: CaseOptions,
    against: Annotated[
        list[str] | None, Option(metavar="NAME", help="Compare with this agent or preset. Repeatable.")
    ] = None,
    version: Annotated[
        int | None, Option("--instructions", metavar="N", help="Use this version of the instructions; 0 for none.")
    ] = None,
    only_list: Annotated[bool, Option("--list", help="Only find the cases. No agent runs.")] = False,
) -> int:
    """Score an agent on this repository's own bugs, by tests that it never sees."""
    budget, rivals = cases.within(limits), (AgentChoice(name=name) for name in against or ())
    with _repository(cli, source) as repo:
        first = agent.team(cli.load_config())
        choices = [first, *(each.model_copy(update={"challenge": agent.challenge is not False}) for each in rivals)]
        named_agents = [] if only_list else [NamedAgent.of(repo, choice) for choice in choices]
        Versions(cli.home, repo.source.location).get(version)  # to refuse an unknown one before the long part
        result = evaluation.evaluate(repo, cases.collect_cases(repo), named_agents, budget, version)
    cli.emit(result) if cli.as_json else print("", *_evaluation_lines(result), sep="\n")
    is_whole = not result.stopped and all(score.judged for score in result.scores)
    return Exit.OK if is_whole else Exit.ENVIRONMENT


def evolve(
    cli: CliContext,
    limits: LimitOptions,
    agent: TeamOptions,
    source: SourceOptions,
    cases: CaseOptions,
    rounds: Annotated[int, Option(metavar="N", min=1, max=20, help="How many proposals to try.")] = 3,
    teacher: Annotated[
        str | None, Option(metavar="MODEL", help="The model that writes them. The built-in agent's by default.")
    ] = None,
    teacher_url: Annotated[str | None, Option(metavar="URL", help="The endpoint of the --teacher model.")] = None,
) -> None:
    """Learn instructions from failed attempts, and keep them only if they do better on other bugs."""
    budget = cases.within(limits)
    with _repository(cli, source) as repo:
        named_agent = NamedAgent.of(repo, agent.team(cli.load_config()))
        model = _teacher(named_agent.choice, teacher, teacher_url)
        result = evolution.evolve(repo, cases.collect_cases(repo).bugs, named_agent, model, budget, rounds)
    if cli.as_json:
        cli.emit(result)
        return
    for version in result.proposals:
        print("", *_version_lines(version), sep="\n")
    print(f"\n{painted(result.message, BOLD)}")
    seconds = elapsed(sum(trial.seconds for trial in result.trials))
    print(painted(f"{counted(len(result.trials), 'job')} in {seconds}. Cost: {result.usage.described}.", DIM))


def instructions(
    cli: CliContext,
    action: Annotated[Literal["list", "show", "compare", "rollback"], Argument(help="What to do.")] = "list",
    numbers: Annotated[
        list[int] | None, Argument(metavar="[VERSION]...", help="One, or two to compare. 0 is no instructions.")
    ] = None,
    source_path: SourcePath = None,
    repo_url: RepoUrl = None,
) -> None:
    """List, show, compare or roll back the instructions that `evolve` has learned."""
    versions = Versions(cli.home, remotes.locate(cli.home, source_path, repo_url)[0].location)
    numbers = numbers or []
    if len(numbers) not in {"list": (0,), "compare": (1, 2)}.get(action, (0, 1)):
        raise InputError("usage", "Usage: autofix instructions [list | show [N] | compare N [M] | rollback [N]]")
    number = numbers[0] if numbers else None
    match action:
        case "list":
            kept = versions.read()
            lines = [_summary(each, kept.current) for each in (None, *kept.versions)]
            cli.answer(kept, "\n".join(lines) if kept.versions else "No instructions yet. Run `autofix evolve`.")
        case "show":
            version = versions.get(number)
            cli.emit({"version": version}) if cli.as_json else print(*_version_lines(version), sep="\n")
        case "compare":
            _compare(cli, versions, numbers[0], numbers[1] if numbers[1:] else versions.read().current)
        case "rollback":
            kept = versions.roll_back(number)
            cli.answer(kept, f"New jobs here get {f'version {kept.current}' if kept.current else 'no instructions'}.")


@contextmanager
def _repository(cli: CliContext, source: SourceOptions) -> Iterator[CaseRepository]:
    try:
        with showing_progress(gates=False) as progress:
            yield CaseRepository(cli.home, source.project, progress)
    except (KeyboardInterrupt, Stopped):
        cli.warn("Nothing is lost. Run the same command again to continue.")
        raise


def _teacher(agent: AgentChoice, model: str | None, url: str | None) -> AgentChoice:
    if not model and agent.name != "builtin":
        raise InputError("no_model", "A model must propose the instructions. Pass --teacher PROVIDER:NAME.")
    base_url = url or (None if model else agent.base_url)
    choice = AgentChoice(name="builtin", model=model or agent.model, base_url=base_url)
    open_agent(choice)  # to refuse a missing key before any job is paid for
    return choice


def _evaluation_lines(result: Evaluation) -> Iterator[str]:
    for place, case in enumerate(result.cases):
        trials = [score.trials[place] if place < len(score.trials) else None for score in result.scores]
        marks = "".join(f"{painted(*_MARKS[trial.outcome]) if trial else '-'} " for trial in trials)
        facts = [f"{each.reason_code}, job {each.job_id}" for each in trials if each and each.reason_code]
        facts = facts if trials else [counted(case.hidden_tests, "hidden test")]
        yield f"  {marks}{case.id}  {painted(case.title[:72])}  {painted('; '.join(facts), DIM)}".rstrip()
    for score in result.scores:
        yield from ("", painted(score.agent, BOLD), *(f"  {painted(line)}" for line in _score_lines(score, result)))
    remarks = [
        result.passed_over and f"Skipped: {evaluation.describe_skipped(result.passed_over)}.",
        result.studied
        and f"Instructions {result.instructions} were learned from {len(result.studied)} of these cases.",
        result.scores and not result.isolation.files and "Without a sandbox, an agent could read the real fixes.",
        result.stopped and f"Stopped early: {result.stopped}",
    ]
    yield from (f"\n{painted(str(remark))}" for remark in remarks if remark)


def _score_lines(score: Score, result: Evaluation) -> Iterator[str]:
    if score.interval:
        low, high = score.interval
        yield f"Solved  {score.solved} of {score.judged}: {score.rate:.0%} (95% interval {low:.0%} to {high:.0%})"
    if unjudged := [trial for trial in score.trials if trial.outcome is TrialOutcome.NOT_JUDGED]:
        yield f"Left    {counted(len(unjudged), 'case')} not judged. {unjudged[0].message}"
    if score.trials:
        yield f"Cost    {score.usage.described}"
        yield f"Time    {elapsed(score.seconds)}, {elapsed(score.seconds / len(score.trials))} a case"
    if pair := score.against_first:
        # Either of the two may be the better one, so this test has two sides.
        chance = min(1, 2 * min(pair.p_value, sign_test(pair.losses, pair.wins)))
        word = "within noise" if chance > SIGNIFICANCE else "better" if pair.wins > pair.losses else "worse"
        yield f"Versus  {result.scores[0].agent}: won {pair.wins}, lost {pair.losses}; {word} (p = {chance:.2g})"


def _summary(version: Version | None, current: int) -> str:
    mark = "*" if (version.number if version else 0) == current else " "
    if not version:
        return f"{mark}  0  no instructions"
    fate = "adopted" if version.adopted else "refused"
    return f"{mark}{version.number:>3}  {version.at.astimezone():%Y-%m-%d}  {fate}  {version.reason}"


def _version_lines(version: Version | None, *, with_text: bool = True) -> Iterator[str]:
    if not version:
        yield painted("Version 0: no instructions", BOLD)
        return

    def score(name: str, pair: Comparison) -> str:
        return f"  {name:<9} {pair.solved_after} of {pair.cases} solved; version {version.parent}: {pair.solved_before}"

    yield painted(f"Version {version.number}, for {version.agent}: {'adopted' if version.adopted else 'refused'}", BOLD)
    yield f"  {painted(version.reason)}"
    comparisons = {"Studied": version.study, "Held out": version.held_out}
    yield from (score(name, pair) for name, pair in comparisons.items() if pair)
    if with_text:
        yield painted(textwrap.indent(version.text, "  | ", lambda _: True))


def _compare(cli: CliContext, versions: Versions, old: int, new: int) -> None:
    texts = (versions.text(number).splitlines() for number in (old, new))
    diff = "\n".join(difflib.unified_diff(next(texts), next(texts), f"version {old}", f"version {new}", lineterm=""))
    if cli.as_json:
        cli.emit({"old": versions.get(old), "new": versions.get(new), "diff": diff})
        return
    for number in (old, new):
        print(*_version_lines(versions.get(number), with_text=False), "", sep="\n")
    print(coloured_patch(diff) if diff else "Their texts are the same.")
