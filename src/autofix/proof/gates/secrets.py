"""No secret in added content, in any commit that would be delivered."""

import json
import os
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import kingfisher  # type: ignore[import-untyped]

from autofix.contracts.errors import EnvironmentFault
from autofix.contracts.gates import GateStatus
from autofix.contracts.runs import Finding
from autofix.host import locks, process, scratch
from autofix.host.store import SUBMODULE, Change
from autofix.host.text import telling_lines
from autofix.proof.case import Case, Judgement, evidence

_FOUND_SOME = 200
_NO_WAY_TO_HIDE = ("--no-ignore", "--no-dedup", "--git-history=none")
_OFFLINE = ("--no-validate", "--no-update-check", "--redact")


@dataclass(frozen=True)
class _Text:
    content: bytes
    path: str
    where: str
    is_old: bool = False


class _Hit(NamedTuple):
    text: int
    line: int
    rule: str
    mark: str
    """The same for equal secrets, and never the secret itself."""


def judge(case: Case) -> Judgement:
    texts = _texts(case)
    hits = _scan(case, texts)
    old = {hit.mark for hit in hits if texts[hit.text].is_old}
    new: dict[str, Finding] = {}
    for hit in hits:
        if hit.mark not in old:
            text = texts[hit.text]
            new.setdefault(
                hit.mark, Finding(code=hit.rule, message=hit.rule + text.where, file=text.path, line=hit.line)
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


def _scan(case: Case, texts: list[_Text]) -> list[_Hit]:
    rules = Path(os.environ.get("KF_RULE_CACHE_DIR") or case.lab.home.cache / "secret-rules")
    with scratch.folder() as folder:
        # Under names of our own: the scanner passes over some paths, such as lock files and vendored code.
        for number, text in enumerate(texts):
            Path(folder, f"{number}.txt").write_bytes(text.content)
        argv = [kingfisher.get_binary_path(), "scan", ".", *_OFFLINE, *_NO_WAY_TO_HIDE, "--quiet", "--format=jsonl"]
        # The first scan compiles the rules for all later ones.
        with nullcontext() if any(rules.glob("*.vscdb")) else locks.hold(rules.with_suffix(".lock")):
            done = process.run(
                [*argv, "--rule-cache-dir", rules], cwd=folder, env={"HOME": str(folder)}, timeout=600, limit=None
            )
    if done.exit_code not in (0, _FOUND_SOME):
        raise EnvironmentFault("scanner_failed", f"The secret scanner failed:\n{telling_lines(done.output)}")
    records = (record for record in map(json.loads, done.stdout.splitlines()) if "finding" in record)
    return sorted(_hit(record["rule"], record["finding"]) for record in records)


def _hit(rule: dict[str, Any], finding: dict[str, Any]) -> _Hit:
    return _Hit(int(Path(finding["path"]).stem), finding["line"], rule["name"], finding["snippet"])
