"""Find the test files that a change can reach, for `--suite affected`."""

from autofix.contracts.roles import Role
from autofix.contracts.runs import TestRef
from autofix.languages.prose import is_prose
from autofix.languages.registry import import_name_of, language_of
from autofix.proof.case import Case


def affected_tests(case: Case) -> tuple[TestRef, ...] | None:
    """Return the affected test files, or None when in doubt, which means the whole suite.

    The search follows names rather than imports, so that it also finds `import_module("name")`.
    """
    lab = case.lab
    reached = {change.path for change in case.changes if not is_prose(change.path)}
    newest = set(reached)
    while newest:
        names = {import_name_of(path) for path in newest}
        if "" in names or any(lab.project.role(path) is Role.HARNESS for path in newest):
            return None
        users = lab.store.mentioning(case.tree, names)
        newest = {path for path in users if (it := language_of(path)) and it.imported_by_name} - reached
        reached |= newest
    tests = sorted(path for path in reached if lab.project.role(path) is Role.TEST)
    changed = {change.path for change in case.changes}
    # Code that no old test names may still be reached through an alias or an entry point.
    if case.changed(Role.SOURCE) and not any(path in lab.base for path in tests) and changed & lab.base.entries.keys():
        return None
    return tuple(TestRef(file=path) for path in tests)
