"""For `--suite affected`: the test files that a change can reach. When in doubt, all of them."""

from pathlib import PurePosixPath

from autofix.contracts.roles import Role
from autofix.contracts.runs import TestRef
from autofix.proof.case import Case

# In these languages a file is used only by those that name it.
_IMPORTED_BY_NAME = (".py", ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".dart")
_STANDS_FOR_ITS_FOLDER = ("__init__", "__main__", "index")
_PROSE = (".md", ".rst")


def affected_tests(case: Case) -> tuple[TestRef, ...] | None:
    """Follows names, not imports, so that it also finds `import_module("name")`. None is the whole suite."""
    lab = case.lab
    reached = {change.path for change in case.changes if not change.path.endswith(_PROSE)}
    newest = set(reached)
    while newest:
        names = {_name_of(path) for path in newest}
        if "" in names or any(_acts_unnamed(case, path) for path in newest):
            return None
        users = lab.store.mentioning(case.tree, names)
        newest = {path for path in users if path.endswith(_IMPORTED_BY_NAME)} - reached
        reached |= newest
    tests = sorted(path for path in reached if lab.project.role(path) is Role.TEST)
    changed = {change.path for change in case.changes}
    # Code that no old test names may still be reached through an alias or an entry point.
    if case.changed(Role.SOURCE) and not any(path in lab.base for path in tests) and changed & lab.base.entries.keys():
        return None
    return tuple(TestRef(file=path) for path in tests)


def _acts_unnamed(case: Case, path: str) -> bool:
    return not path.endswith(_IMPORTED_BY_NAME) or case.lab.project.role(path) is Role.HARNESS


def _name_of(path: str) -> str:
    file = PurePosixPath(path)
    if file.stem not in _STANDS_FOR_ITS_FOLDER:
        return file.stem
    # JavaScript also reaches an index as "..", or by its package's name.
    return file.parent.name if file.suffix == ".py" else ""
