"""Kill autofix at random moments, resume it at once, and check what each job leaves.

python -m benchmarks.faults [--kills 500] [--seed 1] [--lanes 1] [--only SCENARIO ...]
"""

import argparse
import json
import multiprocessing
import os
import random
import shutil
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from autofix.host.home import Home
from autofix.jobs.catalog import all_jobs
from benchmarks.faults import lives
from benchmarks.faults.scenarios import SCENARIOS, LocalFix, RemoteFix
from tests.support.gitea import Gitea

MOST_KILLS_OF_A_JOB = 40
MOST_COMMANDS = 200
MOST_FAILURES = 5


@dataclass
class Tally:
    jobs: int = 0
    stages: Counter[str] = field(default_factory=Counter)
    failures: list[str] = field(default_factory=list)

    def kills_in(self, stage: str | None) -> int:
        return self.stages[stage] if stage else self.stages.total()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--lanes", type=int, default=1, help="jobs of each scenario that run side by side")
    parser.add_argument("--only", nargs="+", choices=SCENARIOS, default=list(SCENARIOS))
    options = parser.parse_args()
    names = options.only * options.lanes
    shares = [(options.kills + place) // len(names) for place in range(len(names))]
    seeds = [f"{options.seed} {place}" for place in range(len(names))]
    tallies = {name: Tally() for name in names}
    lives.warm_up()
    with ProcessPoolExecutor(len(names), multiprocessing.get_context("fork")) as pool:
        for name, lane in zip(names, pool.map(_campaign, names, shares, seeds), strict=True):
            tallies[name].jobs += lane.jobs
            tallies[name].stages += lane.stages
            tallies[name].failures += lane.failures
    _print(tallies)
    return any(tally.failures for tally in tallies.values())


def _campaign(name: str, kills: int, seed: str) -> Tally:
    # Short, or autofix would take its temp folders elsewhere, and what it leaves behind would go unseen.
    root, tally = Path(tempfile.mkdtemp(prefix="faults-", dir="/tmp")).resolve(), Tally()
    _isolate(root)
    lives.adopt_orphans()
    with _forge() if _publishes(name) else nullcontext() as gitea:
        while (left := kills - tally.kills_in(SCENARIOS[name].only_stage)) and len(tally.failures) < MOST_FAILURES:
            dice = random.Random(f"{seed} {name} {tally.jobs}")
            _one_job(name, root, gitea, dice, min(left, MOST_KILLS_OF_A_JOB), tally)
    if not tally.failures:
        shutil.rmtree(root)
    return tally


def _publishes(name: str) -> bool:
    return issubclass(SCENARIOS[name], RemoteFix)


def _one_job(name: str, root: Path, gitea: Gitea | None, dice: random.Random, most: int, tally: Tally) -> None:
    folder, began, before = root / f"{name}-{tally.jobs}", time.monotonic(), tally.stages.total()
    os.environ["AUTOFIX_HOME"] = str(folder / "home")
    scenario = SCENARIOS[name](folder, folder / "home", gitea)
    tally.jobs += 1
    problems = []
    try:
        for stage in _run(scenario, dice, most):
            tally.stages[stage] += 1
    except AssertionError as failure:
        problems.append(str(failure) or repr(failure))
    problems += [f"orphan: {command}" for command in lives.orphans({gitea.pid} if gitea else set())]
    for left in (root / "tmp").iterdir():
        problems.append(f"temp folder: {left.name}")
        left.rename(folder / left.name)
    tally.failures += [f"{folder}: {problem}" for problem in problems]
    kills, seconds = tally.stages.total() - before, time.monotonic() - began
    print(f"{folder.name}: {kills} kills, {seconds:.0f} s, {'; '.join(problems) or 'ok'}", file=sys.stderr)
    if not problems:
        shutil.rmtree(folder)


def _run(scenario: LocalFix, dice: random.Random, most_kills: int) -> Iterator[str]:
    """Yields the stage of each kill."""
    home, last = Home.locate(), {}
    for _ in range(MOST_COMMANDS):
        jobs = list(all_jobs(home))
        command = scenario.go_on(jobs[0].id, last) if jobs else scenario.start()
        seed = dice.random() if most_kills else None
        life = lives.live(command, scenario.source, scenario.folder, seed, scenario.only_stage)
        last = life.answer
        if life.was_killed:
            most_kills -= 1
            yield _stage(home)
            scenario.check_source()
            continue
        assert last and "error" not in last and last.get("kind") != "blocked", f"{command[0]}: {last or life.errors}"  # noqa: PT018
        if "verdict" in last:
            break
    assert last.get("verdict") == scenario.verdict, f"it ended with {last}"
    assert len(list(all_jobs(home))) == 1, "a second job was made"
    proof = json.loads(Path(last["proofPath"]).read_bytes())
    assert (proof["predicate"]["verdict"], scenario.tree in json.dumps(proof["subject"])) == (scenario.verdict, True), (
        "stale proof"
    )
    scenario.check_end(last)


def _stage(home: Home) -> str:
    if not (job := next(all_jobs(home), None)):
        return "before the job has a record"
    state = job.state()
    if state.running:
        return state.running.stage
    return (
        "after the last step" if state.ended else "while an agent has a task" if state.open_tasks else "between steps"
    )


def _isolate(root: Path) -> None:
    kept = {name: os.environ[name] for name in ("PATH", "KF_RULE_CACHE_DIR") if name in os.environ}
    (root / "tmp").mkdir()
    (root / "user").mkdir()
    (root / "user/.gitconfig").write_text("[user]\nname = Test User\nemail = test@example.com\n")
    os.environ.clear()
    os.environ |= kept | {"HOME": str(root / "user"), "TMPDIR": str(root / "tmp"), "LANG": "C.UTF-8"}
    os.environ |= {"AUTOFIX_CACHE": str(root / "cache"), "GIT_CONFIG_NOSYSTEM": "1"}
    os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"


@contextmanager
def _forge() -> Iterator[Gitea]:
    if not (program := shutil.which("gitea")):
        sys.exit("`remote` and `publishing` need gitea on PATH. .ci/tools installs it; or leave them out with --only.")
    with tempfile.TemporaryDirectory(prefix="faults-gitea-", dir="/tmp") as folder:
        gitea = Gitea(program, Path(folder))
        try:
            gitea.start()
            os.environ |= {"GITEA_HOST": gitea.site.host, "GITEA_TOKEN": gitea.tokens["maintainer"]}
            yield gitea
        finally:
            gitea.stop()


def _print(tallies: dict[str, Tally]) -> None:
    print("| Scenario | Jobs | Kills | Failures |\n|---|---|---|---|")
    for name, tally in tallies.items():
        print(f"| {name} | {tally.jobs} | {tally.stages.total()} | {len(tally.failures)} |")
    stages = sum((tally.stages for tally in tallies.values()), Counter())
    print("\n| Killed | Kills |\n|---|---|")
    print(*(f"| {stage} | {kills} |" for stage, kills in stages.most_common()), sep="\n")
    failures = [failure for tally in tallies.values() for failure in tally.failures]
    # The other scenarios pass through that stage too, but have nothing to push.
    publishing = sum(tally.kills_in(lives.PUBLISHING) for name, tally in tallies.items() if _publishes(name))
    print(f"\n{publishing} kills in publishing to a forge")
    print(f"{stages.total()} kills, {len(failures)} failures", *failures, sep="\n")


if __name__ == "__main__":
    sys.exit(main())
