"""Keep the user's paths, devices and secrets out of reports and proofs, which are made to be passed on."""

import re
import sys
from collections.abc import Mapping
from pathlib import Path

from autofix.contracts.devices import DeviceKind
from autofix.contracts.gates import Evidence, GateResult, GateStatus
from autofix.host import scratch
from autofix.host.redact import in_fields, redact, without_secrets, without_tokens
from autofix.proof.gate_table import GATES
from autofix.report.data import ReportData

_WITHHELD = "Left out, because the change holds a secret"
# Paths, git's ids and autofix's own names. A reader or a replay looks things up by them.
_EXACT = ("file", "test", "log", "screenshot", "branch", "base", "tree", "commit", "job_id", "name", "reason_code")
_URL = re.compile(r"\b[a-z][a-z0-9+]{0,15}://\S+")
_FOLDERS = re.compile(r"(?<![^\s=:,\"'])(?:~|<machine>)?/(?:[^/\s:,]+/)+")


def shareable(data: ReportData, own_folders: Mapping[Path, str]) -> ReportData:
    """Return the data with all but the patch masked. `own_folders` maps folders to the names that replace them."""
    if any(gate.reason_code == "secret_found" for gate in data.gates):
        data = _without_quotations(data)
    folders = {Path.home(): "~", scratch.root(): "/tmp"}
    folders |= dict.fromkeys((Path(sys.prefix), Path(sys.base_prefix), Path(__file__).parents[1]), "<machine>")
    names = {str(folder): name for folder, name in {**folders, **own_folders}.items() if _is_personal(folder)}
    for run in data.device_runs:
        # A phone's name is often its owner's.
        personal = (run.device.name,) if run.device.kind is DeviceKind.PHYSICAL else ()
        names |= dict.fromkeys((run.device.id, *personal, *([str(run.device)] if personal else [])), "<device>")
    known = re.compile(rf"(?<![\w.-])(?:{'|'.join(map(re.escape, sorted(names, key=len, reverse=True)))})(?![\w-])")

    def without_paths(text: str) -> str:
        return known.sub(lambda found: names[found[0]], text.encode(errors="replace").decode())

    masks = {
        **dict.fromkeys(_EXACT, without_paths),
        **dict.fromkeys(("id", "function"), lambda name: without_tokens(without_paths(name))),
        "patch": str,
        **dict.fromkeys(("findings_patch", "mending_patch", "statement"), without_secrets),
    }
    masked = in_fields(data.model_dump(by_alias=False), masks, default=lambda text: redact(without_paths(text)))
    return ReportData.model_validate(masked)


def without_locations(command: str) -> str:
    """Mask the URLs and absolute folders in a command. Only a file's own name is kept."""
    return _FOLDERS.sub("<machine>/", _URL.sub("<url>", command))


def _is_personal(folder: Path) -> bool:
    """Say whether the folder needs masking. /app or /usr/local says nothing of a user, and may be a test's data."""
    return len(folder.parts) > 2 and folder != Path("/usr/local")


def _without_quotations(data: ReportData) -> ReportData:
    """Remove whatever may quote the line that holds a secret, such as tracebacks, test ids and mutants."""

    def bare(gate: GateResult) -> GateResult:
        if (gate.name in GATES and not GATES[gate.name].quotes_code) or gate.status is GateStatus.SKIPPED:
            return gate
        return gate.model_copy(update={"message": _WITHHELD, "evidence": Evidence()})

    milestones = tuple(milestone.model_copy(update={"detail": ""}) for milestone in data.milestones)
    emptied = {"suite": (), "green_output": "", "summary": None, "milestones": milestones}
    return data.model_copy(update={"gates": tuple(map(bare, data.gates)), **emptied})
