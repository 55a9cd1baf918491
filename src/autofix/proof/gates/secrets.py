"""Check that the change adds no secret, in its files or in any commit that would be delivered."""

from dataclasses import dataclass

from autofix.contracts.gates import GateStatus
from autofix.contracts.runs import Finding
from autofix.host.scanner import note_as_harmless, scan
from autofix.host.store import SUBMODULE, Change
from autofix.host.text import is_utf16
from autofix.languages.syntax import ParsedFile
from autofix.proof.case import Case, Judgement, evidence
from autofix.proof.heuristics.made_up_secrets import looks_made_up, may_hold_examples


@dataclass(frozen=True)
class _ScanText:
    content: bytes
    path: str
    origin: str
    is_old: bool = False


def judge(case: Case) -> Judgement:
    texts = _texts(case)
    hits = scan(case.lab.home, [text.content for text in texts])
    for text in texts:
        if not hits and ParsedFile.is_code(text.path):
            note_as_harmless(text.content.decode(errors="replace"))
    old = {hit.secret for hit in hits if texts[hit.text].is_old}
    new: dict[str, Finding] = {}
    made_up: dict[str, Finding] = {}
    for hit in hits:
        if hit.secret not in old:
            text = texts[hit.text]
            finding = Finding(code=hit.rule, message=hit.rule + text.origin, file=text.path, line=hit.line)
            is_example = may_hold_examples(case, text.path) and looks_made_up(hit, text.content)
            (made_up if is_example else new).setdefault(hit.secret, finding)
    if doubts := [] if new else list(made_up.values()):
        message = (
            f"Please review: a test or template holds what looks like a secret. {doubts[0]}. Check that it is made up."
        )
        return Judgement(GateStatus.REVIEW, "example_secret", message, evidence(findings=doubts))
    if not new:
        return Judgement(GateStatus.PASSED, None, "The change adds no secret")
    findings = list(new.values())
    message = f"The change adds a secret. {findings[0]}. Take it out of every commit, and revoke it if it is real."
    return Judgement(GateStatus.FAILED, "secret_found", message, evidence(findings=findings))


def _texts(case: Case) -> list[_ScanText]:
    """Return the texts to scan: whole files, since a rule may need context, and their old versions to compare."""
    store = case.lab.store
    texts: dict[tuple[str, str, bool], _ScanText] = {}

    def add(changes: list[Change], origin: str, *, is_old: bool) -> None:
        for change in changes:
            entry = change.before if is_old else change.after
            if entry and entry.mode != SUBMODULE and (entry.oid, change.path, is_old) not in texts:
                content = store.blob(entry.oid)
                # Both forms are scanned, since any file can start with a byte order mark.
                if is_utf16(content):
                    content = content.decode("utf-16", errors="replace").encode() + b"\n" + content
                texts[entry.oid, change.path, is_old] = _ScanText(content, change.path, origin, is_old)

    add(case.changes, "", is_old=False)
    add(case.changes, "", is_old=True)
    messages = [_ScanText(message.encode(errors="replace"), "the summary", "") for message in case.messages]
    for commit in case.commits:
        changes = store.changes(case.lab.base.id, commit)
        add(changes, f" in commit {commit[:10]}", is_old=False)
        add(changes, "", is_old=True)
        message = store.git.raw("cat-file", "commit", commit)
        messages.append(_ScanText(message, "the message", f" of commit {commit[:10]}"))
    return [*texts.values(), *messages]
