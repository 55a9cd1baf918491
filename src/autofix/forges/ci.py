"""Read the CI results of one commit. It passes only if checks ran on that very commit and passed."""

import re

from autofix.contracts.forges import CiCheck, CiReport, CiState, PullRequest
from autofix.forges.base import Forge
from autofix.forges.http import ForgeError
from autofix.host.redact import redact
from autofix.host.text import plain, shorten

TAIL_CHARACTERS = 8_000
SUMMARY_CHARACTERS = 2_000
_KEPT_BYTES = 512 * 1024
_WORST_FIRST = (CiState.FAILED, CiState.RUNNING, CiState.NEEDS_PERSON, CiState.PASSED)
_RUNNER_MARKS = re.compile(
    r"^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z (?:[0-9a-f]{2}[OE][ +])?|section_(?:start|end):\d+:\S+|##\[(?:end)?group\]",
    re.MULTILINE,
)
_CLEAN_UP = "\nPost job cleanup.\n"


def report(forge: Forge, pull: PullRequest, commit: str) -> CiReport:
    if pull.head_commit != commit:
        return CiReport(state=CiState.STALE, commit=commit, pull_request_url=pull.url, checks=())
    checks = tuple(map(_cleaned, forge.checks(pull)))
    states = {check.state for check in checks}
    state = next((state for state in _WORST_FIRST if state in states), CiState.ABSENT)
    return CiReport(state=state, commit=commit, pull_request_url=pull.url, checks=checks)


def log_tail(forge: Forge, check: CiCheck) -> str:
    """Return the end of a check's log without the runner's timestamps and markers, or say why there is none."""
    if not check.log_route:
        return ""
    kept, cut = bytearray(), False
    try:
        for chunk in forge.log(check.log_route):
            kept += chunk
            cut = cut or len(kept) > _KEPT_BYTES
            del kept[:-_KEPT_BYTES]
    except ForgeError as error:
        return f"The log could not be read: {error.message}"
    # A cut may fall inside a secret, whose remainder redaction would not know.
    whole_words = re.sub(rb"^\S*", b"", kept) if cut else kept
    text = _RUNNER_MARKS.sub("", plain(whole_words.decode(errors="replace")))
    if "##[error]" in (steps := text.partition(_CLEAN_UP)[0]):
        text = steps  # on GitHub, pages of tidying up follow the failure
    text = "\n".join(line.rstrip() for line in redact(text).splitlines() if line.strip())
    return text if len(text) <= TAIL_CHARACTERS else f"[earlier lines cut]\n{text[-TAIL_CHARACTERS:]}"


def _cleaned(check: CiCheck) -> CiCheck:
    summary = shorten(redact(plain(check.summary)), SUMMARY_CHARACTERS)
    url = check.url and redact(plain(check.url))
    return check.model_copy(update={"name": redact(plain(check.name)), "url": url, "summary": summary})
