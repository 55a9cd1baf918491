"""Name the reason why an agent's program could not work."""

import re

from autofix.agents.programs.catalog import Program
from autofix.contracts.errors import EnvironmentFault
from autofix.host.redact import redact
from autofix.host.text import telling_lines

_NO_QUOTA = re.compile(
    r"quota|credit balance|(out of|insufficient|no more) (\w+ )?(credits|usage|funds)|(usage|rate|spend\w{0,9}).?limit"
    r"|(hit|reached) your .{0,30}limit|resource.exhausted|too many requests|payment required|\b(402|429)\b(?![-./:]\w)",
    re.IGNORECASE,
)
_NO_LOGIN = re.compile(
    r"not (logged|signed) in|(log|sign) ?in again|run .{0,12}login|unauthori[sz]ed|authenticat|\b401\b(?![-./:]\w)"
    r"|(invalid|incorrect|missing|no) .{0,30}api.?key|api.?key .{0,30}(missing|not valid|not set)",
    re.IGNORECASE,
)


def failure(program: Program, job_id: str, error_text: str) -> EnvironmentFault:
    """Classify the program's own error. Never pass a command's output: a test may also print 401."""
    said = telling_lines(redact(error_text))
    said = f"It said:\n{said}\n" if said else "It gave no reason. "
    resume = f"run `autofix resume --job {job_id}`."
    if _NO_QUOTA.search(error_text):
        remedy = f"Wait for the limit to reset or raise it, then {resume}"
        return EnvironmentFault("out_of_quota", f"{program.title} is out of quota. {said}{remedy}")
    if _NO_LOGIN.search(error_text):
        remedy = f"{program.log_in}, then {resume}"
        return EnvironmentFault("not_logged_in", f"{program.title} is not logged in. {said}{remedy}")
    return EnvironmentFault("agent_failed", f"{program.title} failed. {said}Correct that, then {resume}")
