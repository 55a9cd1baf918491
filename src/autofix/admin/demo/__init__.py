"""Start the demo: a job on a small project with a bug, with a script in place of an agent."""

import shutil
import sys
import tempfile
from pathlib import Path

from autofix.admin.demo.stand_in import PARTIAL
from autofix.config.settings import AgentChoice
from autofix.host.git import WITHOUT_USER_CONFIG, Git
from autofix.jobs.record import Job
from autofix.runtime.job_requests import FixRequest, ProjectOptions, read_report
from autofix.runtime.start import JobStarter

_HERE = Path(__file__).parent
STAND_IN = AgentChoice(command=(sys.executable, str(_HERE / "stand_in.py")))


def start_demo(
    starter: JobStarter, agent: AgentChoice | None, limits: dict[str, float], sandbox: str | None = None
) -> Job:
    demos = starter.home.root / "demos"
    demos.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(dir=demos, prefix="bill-"))
    shutil.copytree(_HERE / "project", folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
    make_repository(folder)
    report = read_report(None, _HERE / "issue.md")
    assert report
    starter.progress.say(f"The bug: {report.title}\nThe project: {folder}")
    if not agent:
        starter.progress.say(
            "No model runs here: a scripted stand-in plays both the fixer and the second agent. Every check is real.\n"
            f"Its first fix looks right, and passes its new test and all the old ones:\n{PARTIAL}"
        )
    options = ProjectOptions(folder, sandbox=sandbox)
    request = FixRequest(options, report, agent=agent or STAND_IN, publish=False, limits=limits)
    return starter.fix(request)


def make_repository(folder: Path) -> None:
    git = Git(folder, WITHOUT_USER_CONFIG)
    git.raw("init", "--quiet", "--initial-branch=main")
    git.raw("add", "--all")
    git.raw("-c", "user.name=autofix", "-c", "user.email=autofix@localhost", "commit", "--message=Split a bill")
