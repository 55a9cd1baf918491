"""Check a coding agent's work in place whenever it ends its turn, and send it back while a gate objects."""

from pathlib import Path

from autofix.contracts.errors import InputError
from autofix.contracts.gates import GateStatus
from autofix.contracts.model import Model
from autofix.contracts.progress import Progress
from autofix.host import files
from autofix.host.home import Home
from autofix.report.job_view import REPORT, fingerprint
from autofix.runtime import prompts
from autofix.runtime.context import JobContext
from autofix.runtime.job_requests import ProjectOptions, VerifyRequest
from autofix.runtime.run_loop import drive
from autofix.runtime.start import JobStarter
from autofix.runtime.stop_hook import MOST_HOLDS
from autofix.sources import source_at
from autofix.sources.local_git import LocalGit
from autofix.sources.working_tree import working_tree


class LastCheck(Model):
    tree: str = ""
    holds: int = 0
    """How often in a row the agent was sent back."""


def verify_on_stop(home: Home, folder: Path) -> dict[str, object]:
    """Return the hook's answer. Each state of the files is checked once, and only while some are uncommitted."""
    source = source_at(folder, home)
    if not (isinstance(source, LocalGit) and source.uncommitted()):
        return {}
    note = home.cache / "stop-hook" / fingerprint(source.location)
    last = LastCheck.model_validate_json(note.read_bytes()) if note.exists() else LastCheck()
    with working_tree(source.git) as current:
        if current.tree == last.tree:
            return {}
        try:
            job = JobStarter(home, Progress()).verify(VerifyRequest(ProjectOptions(folder)), current)
        except InputError as refusal:
            if refusal.reason_code == "no_change":
                return {}
            raise
    context = JobContext(home, job)
    drive(context)
    view = context.read_view()
    verdict = (view.verdict or "inconclusive").replace("_", " ")
    objections = [gate for gate in view.gates if gate.status is GateStatus.FAILED or gate.reason_code == "no_test"]
    objections = [gate for gate in objections if gate.status is not GateStatus.SKIPPED]
    is_held = bool(objections) and last.holds < MOST_HOLDS
    files.write_atomically(note, LastCheck(tree=current.tree, holds=last.holds + 1 if is_held else 0).model_dump_json())
    if not is_held:
        return {"systemMessage": f"autofix: {verdict}. The report is {context.job.folder / REPORT}"}
    feedback = prompts.render("feedback", gates=objections, survivors=())
    return {"decision": "block", "reason": prompts.render("verify-hook", verdict=verdict, feedback=feedback)}
