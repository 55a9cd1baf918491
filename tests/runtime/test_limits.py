from autofix.config.settings import AgentChoice
from autofix.contracts.progress import Progress
from autofix.contracts.reports import BugReport
from autofix.report.job_view import JobView
from autofix.runtime import team
from autofix.runtime.job_requests import FixRequest, ProjectOptions
from autofix.runtime.start import JobStarter
from tests.support.jobs import ISSUE


def test_the_command_line_goes_before_the_leads_limits_and_a_role_keeps_its_own(user, home):
    role = AgentChoice(limits={"max_cost": 2})
    agent = AgentChoice(command=("true",), limits={"max_cost": 9}, roles={"challenge": role})
    job = JobStarter(home, Progress()).fix(
        FixRequest(ProjectOptions(), BugReport(text=ISSUE), agent, limits={"max_cost": 1})
    )
    # The record is read anew between choosing an agent and launching it.
    chosen = [team.agent_for(JobView.of(job), kind, "main") for kind in ("repair", "challenge")]
    assert [team.limits_for(JobView.of(job), each).max_cost for each in chosen] == [1, 2]
