"""Find the commits whose tests go from red to green, by running only the test files that they change."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from autofix.config.load import SIZE_LIMIT, load_user_config
from autofix.config.settings import Policy
from autofix.contracts.errors import AutofixError, InputError
from autofix.contracts.learning import HiddenTest, KnownFix
from autofix.contracts.model import Model
from autofix.contracts.reports import BugReport
from autofix.contracts.runs import FailureKind, Outcome, TestResult
from autofix.host import files, locks, scratch
from autofix.host.redact import redact
from autofix.host.sandbox import SANDBOXES
from autofix.host.text import telling_lines
from autofix.host.tree import Tree
from autofix.lab.context import cache_key
from autofix.lab.copies import CopyInputs
from autofix.lab.detect import find_project
from autofix.lab.lab import Lab
from autofix.learning.cases import Bug, CaseRepository
from autofix.proof.case import Case
from autofix.proof.compare import by_function
from autofix.report.job_view import STORE
from autofix.runtime.start import JobStarter
from autofix.sources.local_git import LocalGit

# This only skips most commits without copying them. The project itself says what a test is.
_MAY_HOLD_TESTS = re.compile(r"test|spec|\.rs$", re.IGNORECASE)
_TRAILER = re.compile(r"(?im)^([\w-]+-by|change-id):.*\n?")
_NO_TEST, _NO_CODE = "changes no test", "changes no code"


class _Examined(Model):
    found: Bug | str


def from_history(repo: CaseRepository, head: str | None, depth: int) -> Iterator[Bug | str]:
    """Yield, for each commit, newest first, its case or the reason why it gives none."""
    source = repo.source
    if not isinstance(source, LocalGit):
        raise InputError("no_repository", f"{source.location} has no Git history to mine. Try --from jobs.")
    user, config = load_user_config(repo.home.config_file), repo.options.config
    with scratch.folder() as folder:  # this brings a mirror up to date
        tip = source.take(folder, head)[1].base
    content = config and files.read_limited(config, SIZE_LIMIT, "a configuration")
    key = cache_key(source.location, repo.options.extra_requirements, repo.isolation.sandbox, user.grants, content)
    for line in source.git.text("rev-list", "--no-merges", "--parents", f"--max-count={depth}", tip).splitlines():
        commit, _, parent = line.partition(" ")
        if reason := _reason_to_skip(source, parent, commit, user.policy):
            yield reason
            continue
        try:
            with repo.progress.working(f"mining {commit[:10]}"):
                found = _examine_cached(repo, source, commit, repo.home.cache / "cases" / key / commit)
        except AutofixError as error:  # old commits often no longer set up; it may work another day
            repo.progress.say(f"{commit[:10]} is passed over: {telling_lines(error.message, 4)}")
            found = "cannot be set up"
        yield found


def _reason_to_skip(source: LocalGit, parent: str, commit: str, policy: Policy) -> str | None:
    if not parent:
        return "has no parent"
    records = source.git.records("diff-tree", "-r", "-z", "--numstat", "--no-renames", parent, commit)
    rows = [record.split("\t", 2) for record in records]
    if not any(_MAY_HOLD_TESTS.search(path) for _, _, path in rows):
        return _NO_TEST
    lines = sum(int(count) for row in rows for count in row[:2] if count != "-")
    return "too large" if len(rows) > policy.max_changed_files or lines > policy.max_changed_lines else None


def _examine_cached(repo: CaseRepository, source: LocalGit, commit: str, folder: Path) -> Bug | str:
    kept = folder.with_suffix(".json")
    with locks.hold(folder.with_suffix(".lock")):
        with suppress(OSError, ValueError):
            found = _Examined.model_validate_json(kept.read_bytes()).found
            if isinstance(found, str) or found.folder.is_dir():
                return found
        files.remove(folder)
        found = _examine(repo, source, commit, folder)
        if isinstance(found, str):
            files.remove(folder)
        files.write_atomically(kept, _Examined(found=found).model_dump_json())
        return found


def _examine(repo: CaseRepository, source: LocalGit, commit: str, folder: Path) -> Bug | str:
    store, origin, _ = source.take_branch(folder / STORE, f"{commit}^", commit)
    clues = tuple(change.path.encode(errors="replace").decode() for change in store.changes(origin.base, commit))
    message = store.git.raw("log", "--max-count=1", "--format=%B", commit).decode(errors="replace")
    report = BugReport(text=redact(_TRAILER.sub("", message)).strip())
    if not report.text:
        return "has no message"
    settings = JobStarter(repo.home, repo.progress).settings_at(repo.options, store, origin)
    project = find_project(Tree(store, store.tree_of(origin.base)), settings, clues)
    inputs = CopyInputs(store, project, settings, SANDBOXES[repo.isolation.sandbox], source.checkout)
    lab = Lab(inputs, origin.base, home=repo.home, source=origin.location, folder=folder)
    fix = _red_then_green(Case(lab, store.tree_of(commit)))
    if isinstance(fix, str):
        return fix
    return Bug(id=commit[:10], folder=folder, origin=origin, report=report, project_clues=clues, fix=fix)


def _red_then_green(case: Case) -> KnownFix | str:
    """Return the commit as a known fix if its tests fail twice without it and pass twice with it, or else why not."""
    lab = case.lab
    selection = [ref for ref in case.files_with_changed_tests if ref.file not in case.device_tests]
    if not selection:
        return _NO_TEST
    if case.tests_only == case.tree:
        return _NO_CODE
    before = by_function(lab.test(case.tests_only, selection).results)
    if not (red := {ref for ref, results in before.items() if _shows_a_bug(results)}):
        # No agent could guess the names that such a test uses.
        is_feature = any(result.failure for results in before.values() for result in results)
        return "its tests need a new name or do not load" if is_feature else "its tests pass without it"
    after = by_function(lab.test(case.tree, selection).results)
    if not (red := {ref for ref in red if passes(after[ref])}):
        return "its tests fail with it too"
    again = by_function(lab.test(case.tests_only, red, repeat=1).results)
    still = by_function(lab.test(case.tree, red, repeat=1).results)
    if not (red := {ref for ref in red if _shows_a_bug(again[ref]) and passes(still[ref])}):
        return "its tests are flaky"
    hidden = [ref for ref in after if ref in red or (passes(before[ref]) and passes(after[ref]))]
    return KnownFix(tree=case.tree, tests=tuple(HiddenTest(ref=ref, passes=passes(after[ref])) for ref in hidden))


def passes(results: list[TestResult]) -> int:
    """Count the passed results of one test function, or return 0 if any failed."""
    outcomes = [result.outcome for result in results]
    return 0 if Outcome.FAILED in outcomes else outcomes.count(Outcome.PASSED)


def _shows_a_bug(results: list[TestResult]) -> bool:
    kinds = {result.failure.kind for result in results if result.failure}
    return bool(kinds) and kinds <= {FailureKind.ASSERTION, FailureKind.EXCEPTION}
