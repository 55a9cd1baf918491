"""Check that the change is small, is plain text, and touches no protected file."""

from collections.abc import Iterator

from pathspec import GitIgnoreSpec

from autofix.contracts.gates import GateStatus
from autofix.contracts.runs import Finding
from autofix.host.store import SUBMODULE, SYMLINK
from autofix.host.text import counted, is_utf16
from autofix.proof.case import Case, Judgement, evidence, objection
from autofix.proof.frozen_tests import restored_files
from autofix.proof.heuristics.made_up_secrets import may_hold_examples

LARGEST_FILE = 2 * 1024 * 1024
_FROZEN = "holds a test that showed the bug, and the fix may not edit that test. To change it, answer test_is_wrong"
_BINARY = "is binary, and a fix may add only text files"
_CI, _CREDENTIALS = "CI configuration", "a key or credential file"
_AGENT, _HOOK = "an agent's settings", "a hook"
SETTINGS_OF_TOOLS = ("autofix's own settings", _AGENT)
_ONLY_TO_REVIEW = ("ci_changed", "instructions_changed", "dependency_changed", "example_credentials")

# Spaces separate the gitignore patterns. Paths are matched in lower case, as some file systems ignore case.
PROTECTED = {
    "autofix's own settings": ".autofix.yml .autofix/",
    _CI: (
        ".github/workflows/ .github/actions/ .gitlab-ci.yml .gitlab/ci/ .gitea/workflows/ .ci/ .forgejo/workflows/ "
        ".gitcode/workflows/ .circleci/ .buildkite/ .woodpecker* .drone.yml .travis.yml .cirrus.yml jenkinsfile "
        "azure-pipelines*.yml bitbucket-pipelines.yml appveyor.yml .appveyor.yml bitrise.yml codemagic.yaml"
    ),
    "git's own settings": ".gitattributes .gitmodules .lfsconfig",
    _HOOK: ".pre-commit-config.yaml .husky/ .githooks/ lefthook.yml .lefthook* .github/hooks/",
    _AGENT: (
        ".claude/ .codex/ .cursor/ .gemini/ .opencode/ .agents/ .mcp.json .aider.conf.yml agents.md claude.md "
        "gemini.md opencode.json .cursorrules .github/copilot-instructions.md"
    ),
    _CREDENTIALS: (".env* *.jks *.keystore *.p12 *.pfx *.p8 *.key *.mobileprovision id_rsa id_dsa id_ecdsa id_ed25519"),
}


def judge(case: Case) -> Judgement:
    counts = case.lab.store.line_counts(case.lab.base.id, case.tree)
    lines = sum(sum(count) for count in counts.values() if count)
    binaries = [change.path for change in case.changes if change.after and counts[change.path] is None]
    unreadable = {path: doubt for path in binaries if (doubt := _binary_to_review(case, path))}
    found = [*_forbidden_paths(case), *_forbidden_kinds(case)]
    doubts = [finding for finding in found if finding.code in _ONLY_TO_REVIEW]
    violations = [finding for finding in found if finding not in doubts]
    violations += _size_violations(case, lines)
    violations += [_about(path, "frozen_test_changed", _FROZEN) for path in restored_files(case)]
    violations += [_about(path, "binary_file", _BINARY) for path in binaries if path not in unreadable]
    doubts += unreadable.values()
    doubts += _unfiltered(case)
    if not violations and case.changes_dependencies:
        doubts.append(Finding(code="dependency_changed", message="the dependencies changed. Check what they pull in"))
    if refusal := objection(violations, doubts, evidence(findings=violations or doubts)):
        return refusal
    return Judgement(GateStatus.PASSED, None, f"{counted(len(case.changes), 'file')}, {counted(lines, 'line')}")


def _forbidden_paths(case: Case) -> Iterator[Finding]:
    protected = {what: GitIgnoreSpec.from_lines(patterns.split()) for what, patterns in PROTECTED.items()}
    policies = case.lab.settings.policies
    allowed = [GitIgnoreSpec.from_lines(policy.allowed_write_globs) for policy in policies]
    denied = [GitIgnoreSpec.from_lines(map(str.lower, policy.denied_write_globs)) for policy in policies]
    for change in case.changes:
        path = change.path
        kinds = [what for what, spec in protected.items() if spec.match_file(path.lower())]
        if what := next((what for what in kinds if not _protected_to_review(case, path, what)), None):
            yield _about(path, "protected_path", f"is protected ({what}), so a fix may not change it")
        elif any(spec.match_file(path.lower()) for spec in denied):
            yield _about(path, "denied_path", "matches policy.denied_write_globs, so a fix may not change it")
        elif not all(spec.match_file(path) for spec in allowed):
            yield _about(path, "path_not_allowed", "is outside policy.allowed_write_globs, so a fix may not change it")
        elif kinds and (doubt := _protected_to_review(case, path, kinds[0])):
            yield doubt


def _protected_to_review(case: Case, path: str, what: str) -> Finding | None:
    """Return a point to review if the file only has a protected name, or if a person may well change it."""
    if what == _CI and not case.must_have_test:
        return _about(path, "ci_changed", "is CI configuration, which autofix does not run. Check what it does")
    if what == _HOOK and path.endswith(".pre-commit-config.yaml") and not case.must_have_test:  # as routine as CI
        return _about(path, "ci_changed", "lists hooks, and autofix runs only the base's. Check what the new ones do")
    if what == _AGENT and path.lower().endswith(".md") and not case.must_have_test:
        return _about(path, "instructions_changed", "holds instructions for coding agents. Check what it tells them")
    if what == _CREDENTIALS and may_hold_examples(case, path):
        return _about(path, "example_credentials", "is named like a credential file. Check that it holds only examples")
    return None


def _binary_to_review(case: Case, path: str) -> Finding | None:
    if case.lab.project.role(path).is_test_side:
        return _about(path, "binary_fixture", "is a binary test fixture. Check what it holds")
    if path in case.lab.base or is_utf16(case.lab.tree(case.tree).read(path) or b""):
        return _about(path, "binary_changed", "is binary or UTF-16, so the diff does not show it. Check what it holds")
    return None


def _forbidden_kinds(case: Case) -> Iterator[Finding]:
    plain: dict[str, str] = {}
    for change in case.changes:
        submodules = [entry for entry in (change.before, change.after) if entry and entry.mode == SUBMODULE]
        if len(submodules) == 2 and not case.must_have_test:
            yield _about(change.path, "dependency_changed", "is a submodule at another commit. Check what that brings")
        elif submodules:
            yield _about(change.path, "submodule", "is a submodule or a nested repository, which a fix may not change")
        elif change.after and change.after.mode == SYMLINK:
            yield _about(change.path, "symlink", "is a symbolic link, and a fix may add only plain files")
        elif change.after:
            plain[change.path] = change.after.oid
    for path, size in zip(plain, case.lab.store.sizes(plain.values()), strict=True):
        if size > LARGEST_FILE:
            yield _about(path, "file_too_large", f"has {size:,} bytes, and a fix may hold no file over 2 MB")


def _unfiltered(case: Case) -> Iterator[Finding]:
    """Find the files that `git add` would have encrypted or moved to Git LFS. autofix runs no filter program."""
    store = case.lab.store
    filters = store.filters(case.tree, (change.path for change in case.changes if change.after))
    pointers = store.lfs_pointers(case.tree, store.entries(case.tree)) if filters else {}
    for path, name in filters.items():
        if name == "lfs" and path not in pointers:
            yield _about(path, "filter_not_run", "belongs in Git LFS, but would be committed whole. Add it yourself")
        elif "crypt" in name:
            yield _about(path, "filter_not_run", "belongs encrypted, and autofix does not encrypt. Check that it is")


def _size_violations(case: Case, lines: int) -> Iterator[Finding]:
    policies = case.lab.settings.policies
    if not case.changes and not case.unrepaired:
        yield Finding(code="empty_change", message="No file was changed")
    for noun, number, most in (
        ("file", len(case.changes), min(policy.max_changed_files for policy in policies)),
        ("line", lines, min(policy.max_changed_lines for policy in policies)),
    ):
        if number > most:
            message = f"{counted(number, noun)} changed, over policy.max_changed_{noun}s ({most:,}). It must be smaller"
            yield Finding(code=f"too_many_{noun}s", message=message)


def _about(path: str, code: str, predicate: str) -> Finding:
    return Finding(code=code, message=f"this file {predicate}", file=path)
