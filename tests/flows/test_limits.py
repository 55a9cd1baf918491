from autofix.config.settings import AgentChoice
from autofix.contracts.progress import Progress
from autofix.contracts.reports import BugReport
from autofix.flows import team
from autofix.flows.standing import Standing
from autofix.flows.start import FixRequest, Starter, Where
from tests.support.jobs import ISSUE


def test_the_command_line_goes_before_the_leads_limits_and_a_role_keeps_its_own(user, home):
    role = AgentChoice(limits={"max_cost": 2})
    agent = AgentChoice(command=("true",), limits={"max_cost": 9}, roles={"challenge": role})
    job = Starter(home, Progress()).fix(FixRequest(Where(), BugReport(text=ISSUE), agent, limits={"max_cost": 1}))
    # The record is read anew between choosing an agent and launching it.
    chosen = [team.agent_for(Standing.of(job), kind, "main") for kind in ("repair", "challenge")]
    assert [team.limits_for(Standing.of(job), each).max_cost for each in chosen] == [1, 2]
