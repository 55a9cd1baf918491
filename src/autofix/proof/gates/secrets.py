"""No secret in added content, in any commit that would be delivered."""

from dataclasses import dataclass

from autofix.contracts.gates import GateStatus
from autofix.contracts.runs import Finding
from autofix.host.scanner import scan
from autofix.host.store import SUBMODULE, Change
from autofix.proof.case import Case, Judgement, evidence


@dataclass(frozen=True)
class _Text:
    content: bytes
    path: str
    where: str
    is_old: bool = False


def judge(case: Case) -> Judgement:
    texts = _texts(case)
    hits = scan(case.lab.home, [text.content for text in texts])
    old = {hit.secret for hit in hits if texts[hit.text].is_old}
    new: dict[str, Finding] = {}
    for hit in hits:
        if hit.secret not in old:
            text = texts[hit.text]
            new.setdefault(
                hit.secret, Finding(code=hit.rule, message=hit.rule + text.where, file=text.path, line=hit.line)
            )
    if not new:
        return Judgement(GateStatus.PASSED, None, "None in what the change adds")
    findings = list(new.values())
    message = f"The change adds a secret. {findings[0]}. Take it out of every commit, and revoke it if it is real."
    return Judgement(GateStatus.FAILED, "secret_found", message, evidence(findings=findings))


def _texts(case: Case) -> list[_Text]:
    """Whole files, since a rule may need context. What their old versions held too is not added."""
    store = case.lab.store
    texts: dict[tuple[str, bool], _Text] = {}

    def add(changes: list[Change], where: str, *, is_old: bool) -> None:
        for change in changes:
            entry = change.before if is_old else change.after
            if entry and entry.mode != SUBMODULE and (entry.oid, is_old) not in texts:
                texts[entry.oid, is_old] = _Text(store.blob(entry.oid), change.path, where, is_old)

    add(case.changes, "", is_old=False)
    add(case.changes, "", is_old=True)
    messages = [_Text(message.encode(errors="replace"), "the summary", "") for message in case.messages]
    for commit in case.commits:
        changes = store.changes(case.lab.base.id, commit)
        add(changes, f" in commit {commit[:10]}", is_old=False)
        add(changes, "", is_old=True)
        messages.append(_Text(store.git.raw("cat-file", "commit", commit), "the message", f" of commit {commit[:10]}"))
    return [*texts.values(), *messages]
